// @ts-check
// All that the page remembers. Other modules keep nothing between events.

// A copy of a tab inherits its storage, so the tab's name is stored only across a reload.
const tab = sessionStorage.tab ?? Math.random().toString(36).slice(2);
const forgetTab = () => sessionStorage.removeItem("tab");
forgetTab();
addEventListener("pageshow", forgetTab);
addEventListener("pagehide", () => (sessionStorage.tab = tab));

/** Comments typed and not yet saved, by answer. They outlast a reload, and go when the tab is closed. */
export const drafts = {
  /** @type {(answer: number) => string | null} */
  get: (answer) => sessionStorage.getItem(`draft ${answer}`),
  /** @type {(answer: number, text: string | null) => void} */
  set: (answer, text) =>
    text === null
      ? sessionStorage.removeItem(`draft ${answer}`)
      : sessionStorage.setItem(`draft ${answer}`, text),
};

const wasOpen = Number(sessionStorage.answer);

/** Where the teacher is. It goes with each request, and the server answers with the screen for it. */
export const looking = {
  tab,
  question: Number(sessionStorage.question) || null,
  answer: drafts.get(wasOpen) === null ? null : wasOpen,
  /** @type {number[]} */
  batch: [],
  /** @type {number[]} */
  skipped: [],
  /** @type {string[]} */
  leaves: [],
  listing: "next",
  shown: 6,
  names: false,
  checking: false,
  /** @type {boolean | null} Null leaves it to the book's setting. */
  in_batches: JSON.parse(sessionStorage.in_batches ?? "null"),
  marking_again: false,
};

export const state = {
  /** The server's latest screen. Null only until the first one comes. */
  screen: /** @type {BookScreen} */ (/** @type {unknown} */ (null)),
  /** @type {Record<string, string | null>} What each part of the page was last drawn from. */
  drawn: {},
  /** @type {Promise<unknown>} Requests go one at a time, so that each sees what the last one left. */
  queue: Promise.resolve(),
  timer: 0,
  isSaving: false,
  /** Until this time, what is on the card cannot have been read, and no mark is taken for it. */
  readyAt: 0,
  /** The same for Enter, which often follows a digit out of habit. */
  acceptAt: 0,
  /** The open answer was put forward as needing a mark. */
  wasAsked: false,
  /** @type {number | null} A question that the teacher chose out of turn. */
  stayingOn: null,
  hasJustChecked: false,
  willNotWait: false,
  showsSource: false,
  /** @type {{digit: string, timer: number} | null} A digit that may yet become a longer number. */
  typing: null,
  /** @type {{digit: string, answer: number, at: number} | null} The last digit saved as a mark. */
  lastDigit: null,
  /** @type {string | null} What is typed while the page goes back to that digit's answer. */
  amending: null,
  /** @type {Map<number, number>} The marks that the teacher has corrected in a batch, by answer. */
  corrections: new Map(),
  hasSeenRows: false,
  /** @type {number | null} The row of the batch that a digit goes to. With none it goes to all. */
  row: null,
  /** @type {{criteria: number[], points: Promise<number>, shown: number | null} | null} Once the teacher has ticked. */
  ticks: null,
  /** Counts the readings of a scheme asked for, so that only the latest is shown. */
  readings: 0,
  /** @type {Promise<unknown>} */
  reading: Promise.resolve(),
  /** @type {Record<string, any>} What the sections in book/ remember. */
  book: { upload: { columns: {}, turn: 0 }, overview: null },
};

/** @type {{screen: ((before: BookScreen | null, isNews: boolean) => void)[], news: (() => void)[]}} */
export const listeners = { screen: [], news: [] };
