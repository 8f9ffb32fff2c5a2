// @ts-check
// Getting the screen from the server: on request, after a change, and while the model learns.

import { t } from "./language.js";
import { byId, complain, fill } from "./page.js";
import { get, post } from "./requests.js";
import { listeners, looking, state } from "./state.js";

const PATIENCE = 2500; // milliseconds
const LONGEST_CLICK = 1000;
const NO_ANSWER = t("Markbook is not answering. Nothing more is saved until it does. Still waiting…");

/** @type {<T>(work: () => Promise<T>) => Promise<T>} */
function inTurn(work) {
  const done = state.queue.then(async () => {
    const timer = setTimeout(() => complain(NO_ANSWER), PATIENCE);
    try {
      return await work();
    } finally {
      clearTimeout(timer);
      if (byId("alert").textContent.startsWith(NO_ANSWER)) complain(null);
    }
  });
  state.queue = done.catch(() => {});
  return done;
}

/**
 * @param {BookScreen} screen
 * @param {boolean} isNews The teacher did not ask to move, so whatever is open must stay.
 */
function show(screen, isNews) {
  const before = state.screen;
  state.screen = screen;
  byId("book").textContent = byId("book").dataset.name || screen.book;
  stop(screen.stopped);
  keepUp();
  for (const listener of listeners.screen) listener(before, isNews);
}

/** @param {string | null} why The book takes no more changes, so nothing on the page can be used. */
function stop(why) {
  if (!why) return;
  byId("stopped-why").textContent = why;
  if (!byId("stopped").open) byId("stopped").showModal();
  complain(null);
}

async function lookForNews() {
  if (document.hidden) return keepUp();
  try {
    await inTurn(async () => {
      const screen = await get("api/screen", looking);
      await state.released;
      show(screen, true);
    });
    for (const listener of listeners.news) listener();
  } catch (error) {
    complain(error.message);
    clearTimeout(state.timer);
    state.timer = setTimeout(keepUp, 5000);
  }
}

function keepUp() {
  const { meter } = state.screen;
  const isBusy = !meter.trouble && (meter.is_learning || (!meter.is_up_to_date && !meter.review));
  clearTimeout(state.timer);
  state.timer = setTimeout(lookForNews, isBusy ? 350 : meter.judge ? 1000 : 3000);
}

/** @param {Partial<typeof looking>} where */
export function lookAt(where, isNews = false) {
  return inTurn(async () => {
    const screen = await get("api/screen", { ...looking, ...where });
    Object.assign(looking, where);
    show(screen, isNews);
  }).catch((error) => complain(error.message));
}

/**
 * The screen moves on only when the server has said that the change is saved.
 * @param {string} path
 * @param {object | (() => object)} body A function is called when the request's turn comes.
 * @param {Partial<typeof looking>} where The teacher's place afterwards.
 * @param {(reply: any) => unknown} onSaved Runs before the new screen is drawn, and gives the words to show.
 * @returns {Promise<{error?: Error, doubts?: DoubtfulMark[]}>} With `doubts`, nothing was saved.
 */
export function change(path, body, where, onSaved, isNews = false) {
  fill("saved", t("Saving…"));
  return inTurn(async () => {
    try {
      const then = { ...looking, ...where };
      const reply = await post(path, { ...(body instanceof Function ? body() : body), then });
      if (reply.second_look) {
        fill("saved", t("Not saved."));
        return { doubts: reply.second_look };
      }
      Object.assign(looking, where);
      complain(null);
      fill("saved", onSaved(reply));
      show(reply, isNews);
      return {};
    } catch (error) {
      complain(error.message);
      fill("saved", t("Not saved."));
      if (error.status === 409) lookAt({});
      if (error.status === 503) lookForNews();
      return { error };
    }
  });
}

byId("stopped").onclose = () => stop(state.screen.stopped);

// News waits for a click to end, which would be lost if its button were drawn again.
addEventListener("pointerdown", () => {
  state.released = new Promise((done) => {
    addEventListener("pointerup", () => setTimeout(done), { once: true });
    setTimeout(done, LONGEST_CLICK);
  });
});

// Coming back to this tab, the teacher must not mark against what another has changed.
const catchUp = () => state.screen && lookForNews();
addEventListener("focus", catchUp);
document.addEventListener("visibilitychange", catchUp);
