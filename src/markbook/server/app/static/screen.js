// @ts-check
// Getting the screen from the server: on request, after a change, and while the model learns.

import { byId, complain, fill } from "./page.js";
import { get, post } from "./requests.js";
import { listeners, looking, state } from "./state.js";

/** @type {<T>(work: () => Promise<T>) => Promise<T>} */
function inTurn(work) {
  const done = state.queue.then(work);
  state.queue = done.catch(() => {});
  return done;
}

// `keepsCard` is for news that the teacher did not ask for, which must leave the open answer where it is.
function show(screen, keepsCard = false) {
  const before = state.screen;
  state.screen = screen;
  byId("book").textContent = screen.book;
  keepUp();
  for (const listener of listeners.screen) listener(before, keepsCard);
}

function keepUp() {
  clearTimeout(state.timer);
  const { meter } = state.screen;
  const look = async () => {
    if (document.hidden) return keepUp();
    try {
      await inTurn(async () => show(await get("api/screen", looking), true));
      for (const listener of listeners.news) listener();
    } catch (error) {
      complain(error.message);
      state.timer = setTimeout(keepUp, 5000);
    }
  };
  state.timer = setTimeout(look, meter.is_up_to_date || meter.trouble ? 3000 : 350);
}

export function lookAt(where, keepsCard = false) {
  return inTurn(async () => {
    const screen = await get("api/screen", { ...looking, ...where });
    Object.assign(looking, where);
    show(screen, keepsCard);
  }).catch((error) => complain(error.message));
}

// The screen moves on only when the server has said that the change is saved. Gives the error, if any.
export function change(path, body, then, saved, keepsCard = false) {
  return inTurn(async () => {
    try {
      const screen = await post(path, { ...(body instanceof Function ? body() : body), then });
      Object.assign(looking, then);
      if (keepsCard)
        Object.assign(state.screen.card, { seen: screen.card.seen, comment: screen.card.comment });
      complain(null);
      show(screen, keepsCard);
      fill("saved", saved);
    } catch (error) {
      complain(error.message);
      fill("saved", "Not saved.");
      if (error.status === 409) lookAt({});
      return /** @type {Error} */ (error);
    }
  });
}
