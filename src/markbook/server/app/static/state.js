// @ts-check
// All that the page remembers. Other modules keep nothing between events.

import { NO_ENTRY } from "./marking/entry.js";

// A tab goes from book to book. What it keeps for one page is put aside while it shows another.
function turnToThisPage() {
  const { page, aside = "{}", tab, ...kept } = { ...sessionStorage };
  if (page === location.pathname) return;
  const { [location.pathname]: own, ...others } = { ...JSON.parse(aside), [page ?? location.pathname]: kept };
  for (const name of Object.keys(kept)) sessionStorage.removeItem(name);
  Object.assign(sessionStorage, own, { page: location.pathname, aside: JSON.stringify(others) });
}
turnToThisPage();
addEventListener("pageshow", turnToThisPage);

// A copy of a tab inherits its storage, so the tab's name is stored only across a reload.
const tab = sessionStorage.tab ?? Math.random().toString(36).slice(2);
const forgetTab = () => sessionStorage.removeItem("tab");
forgetTab();
addEventListener("pageshow", forgetTab);
addEventListener("pagehide", () => (sessionStorage.tab = tab));

/** Comments typed and not yet saved. Like the drafts of marks, they outlast a reload, and go with the tab. */
export const comments = {
  /** @type {(name: number | string) => string | null} */
  get: (name) => sessionStorage.getItem(`comment ${name}`),
  /** @type {(name: number | string, text: string | null) => void} */
  set: (name, text) =>
    text === null
      ? sessionStorage.removeItem(`comment ${name}`)
      : sessionStorage.setItem(`comment ${name}`, text),
};

/** A group's comment is never taken for that of its first answer. */
export const commentName = () => state.screen.card?.id ?? `group ${state.screen.batch?.rows[0].id}`;

/** @param {import("./marking/entry.js").Entry} entry */
export const keepDrafts = ({ drafts }) => (sessionStorage.drafts = JSON.stringify(drafts));

// What was open comes back after a reload if it has work that is not saved.
addEventListener("pagehide", () => {
  const { slots, drafts, typed } = state.entry;
  const hasWork =
    slots.length > 0 && (typed || slots.some(({ stamp }) => stamp in drafts) || comments.get(commentName()));
  const { answer, batch, marking_again } = looking;
  sessionStorage.open = JSON.stringify(hasWork ? { answer, batch, marking_again } : {});
});
const wasOpen = JSON.parse(sessionStorage.open ?? "{}");

/** Where the teacher is. It goes with each request, and the server answers with the screen for it. */
export const looking = {
  tab,
  question: Number(sessionStorage.question) || null,
  /** @type {number | null} */
  answer: wasOpen.answer ?? null,
  /** @type {number[]} */
  batch: wasOpen.batch ?? [],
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
  marking_again: Boolean(wasOpen.marking_again),
  /** @type {number[] | null} The answers still to come of those chosen under Results. */
  chosen: null,
};

export const state = {
  /** The server's latest screen. Null only until the first one comes. */
  screen: /** @type {BookScreen} */ (/** @type {unknown} */ (null)),
  /** @type {Record<string, string | null>} What each part of the page was last drawn from. */
  drawn: {},
  /** @type {Promise<unknown>} Requests go one at a time, so that each sees what the last one left. */
  queue: Promise.resolve(),
  /** @type {Promise<unknown>} Pending while a click is under way. */
  released: Promise.resolve(),
  timer: 0,
  /** What the teacher has entered for what is open. */
  entry: { ...NO_ENTRY, drafts: JSON.parse(sessionStorage.drafts ?? "{}") },
  /** The open answer was put forward as needing a mark. */
  wasAsked: false,
  /** @type {number | null} A question that the teacher chose out of turn. */
  stayingOn: null,
  hasJustChecked: false,
  willNotWait: false,
  showsSource: false,
  hasSeenRows: false,
  /** @type {Record<string, any>} What the sections in book/ remember. */
  book: { upload: { columns: {}, turn: 0 }, overview: null },
};

/** @type {{screen: ((before: BookScreen | null, isNews: boolean) => void)[], news: (() => void)[], entry: (() => void)[]}} */
export const listeners = { screen: [], news: [], entry: [] };
