// @ts-check
// All that the page remembers. Other modules keep nothing between events.

/** Where the teacher is. It goes with each request, and the server answers with the screen for it. */
export const looking = {
  question: Number(sessionStorage.question) || null,
  /** @type {number | null} */
  answer: null,
  listing: "next",
  shown: 6,
  names: false,
  checking: false,
};

export const state = {
  /** @type {any} The server's latest screen. */
  screen: null,
  /** @type {Record<string, string | null>} What each part of the page was last drawn from. */
  drawn: {},
  /** @type {Promise<unknown>} Requests go one at a time, so that each sees what the last one left. */
  queue: Promise.resolve(),
  timer: 0,
  isMovingOn: false,
  /** @type {number | null} */
  stayingOn: null,
  checksLeft: 0,
  /** @type {Set<number>} */
  skipped: new Set(),
  suggestedAt: 0,
  /** @type {{last: any, text: string | null}} A mark such as 2.5, while it is being typed. */
  decimal: { last: null, text: null },
  /** @type {Record<string, any>} What the sections in book/ remember. */
  book: { upload: { columns: {}, turn: 0 }, overview: null },
};

/** @type {{screen: ((before: any, keepsCard: boolean) => void)[], news: (() => void)[]}} */
export const listeners = { screen: [], news: [] };
