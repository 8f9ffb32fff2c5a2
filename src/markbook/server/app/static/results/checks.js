// @ts-check
// Going from the results to the marking card with some answers, and back once they have been seen.

import { t } from "../language.js";
import { byId, element } from "../page.js";
import { lookAt } from "../screen.js";
import { listeners, looking, state } from "../state.js";

const MOST_CHOSEN = 300; // As the server allows. The rest are offered afterwards.

const count = element("b");
const back = () => (location.hash = "results");
const banner = element(
  "div.notice.good.spread",
  { id: "chosen", hidden: "" },
  count,
  element("button", { onclick: back }, t("Back to the results")),
);
byId("work").prepend(banner);

/** @param {number[]} wanted */
export async function check(wanted) {
  const answers = wanted.slice(0, MOST_CHOSEN);
  Object.assign(state.book, { chosen: answers, scrolled: scrollY });
  state.willNotWait = true;
  await lookAt({ chosen: answers, answer: null, batch: [], checking: false, marking_again: false });
  if (looking.chosen) location.hash = "mark";
}

listeners.screen.push(() => {
  banner.hidden = !looking.chosen;
  if (!looking.chosen) return;
  const { chosen } = state.book;
  const isOpen = (answer) => answer in (state.screen.card?.seen ?? {});
  const at = chosen.findIndex(isOpen);
  if (at < 0) return leave(), back();
  looking.chosen = chosen.slice(at).filter((answer) => !isOpen(answer));
  count.textContent = t("From the results: {number} of {all}", { number: at + 1, all: chosen.length });
});

function leave() {
  Object.assign(looking, { chosen: null, answer: null, batch: [] });
  banner.hidden = true;
}

addEventListener("hashchange", () => looking.chosen && location.hash !== "#mark" && leave());
