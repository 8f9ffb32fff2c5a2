// @ts-check
// Joining entry.js to the page: keys and clicks go in, and what it asks for is done.

import { t } from "../language.js";
import { byId, complain, fill, points } from "../page.js";
import { get } from "../requests.js";
import { lookAt } from "../screen.js";
import { keepDrafts, listeners, state } from "../state.js";
import { focusWork, goToQuestion, saveMarks, showBatches, skip, undo } from "./actions.js";
import { meaningOf, step, withTyped } from "./entry.js";
import "./typing.js";

const A_LINE = 28; // pixels
const HINTS = {
  "too soon": t("That came too soon to be for this answer, so it was ignored."),
  lapsed: t("The maximum, the scheme or a saved mark has changed, so what you had entered for it was dropped."),
  "not amended": t("That answer could not be opened again. It has the whole number only."),
  "more rows": t("There were more below. Read these too, then confirm."),
  hidden: t("The answer was out of sight, so nothing was marked. Here it is."),
};

/** @param {import("./entry.js").Effect} event */
export function enter(event) {
  const before = state.entry;
  const [entry, ...effects] = step(before, { ...event, at: performance.now(), isInView: isInView() });
  state.entry = entry;
  if (byId("typed").value !== entry.typed) byId("typed").value = entry.typed;
  if (["typed", "drafts", "row"].some((part) => entry[part] !== before[part])) {
    keepDrafts(entry.slots.length > 1 ? withTyped(entry) : entry);
    if (event.type !== "shown") for (const listener of listeners.entry) listener();
  }
  for (const effect of effects) EFFECTS[effect.type](effect);
}

/** The dock sticks to the foot of the window, over whatever is behind it. */
const footOfView = () => Math.min(byId("dock").getBoundingClientRect().top, innerHeight);

/** A group is not confirmed until its last row has been on the screen. */
export function noteRowsSeen() {
  const rows = byId("batch")?.getBoundingClientRect();
  state.hasSeenRows ||= rows?.height > 0 && rows.bottom < footOfView() + A_LINE / 2;
}

const isStartInView = () =>
  (byId("answer") ?? byId("batch"))?.getBoundingClientRect().top + A_LINE < footOfView();

function isInView() {
  noteRowsSeen();
  return isStartInView() && (state.hasSeenRows || !byId("batch"));
}

function hint({ code }) {
  fill("hint", HINTS[code]);
  byId("hint").getAnimations()[0]?.cancel();
  byId("hint").animate({ visibility: ["visible", "visible"] }, code === "too soon" ? 2000 : 6000);
}

function stepQuestion(by) {
  const { questions, question } = state.screen;
  const next = questions[questions.findIndex((other) => other.id === question.id) + by];
  if (next) goToQuestion(next.id);
}

/** @type {Record<string, (effect: any) => unknown>} */
const EFFECTS = {
  hint,
  undo,
  skip,
  previous: () => stepQuestion(-1),
  next: () => stepQuestion(1),
  groups: () => showBatches(!state.screen.in_batches),
  comment: () => byId("comment")?.focus(),
  onward: () => byId("onward")?.click(),
  "show row": () => byId("batch").children[state.entry.row ?? -1]?.scrollIntoView({ block: "nearest" }),
  wake: ({ after, since }) => setTimeout(() => enter({ type: "wake", since }), after),

  dismiss() {
    complain(null);
    focusWork();
  },

  refuse({ highest, lacksDigit }) {
    complain(
      lacksDigit
        ? t("Press Escape and type the whole mark, such as 0.5. Nothing was marked.")
        : t("A mark here is a number from 0 to {highest}. Nothing was marked: press Escape and type it again.", {
            highest: points(highest),
          }),
    );
  },

  reveal() {
    if (isStartInView()) {
      scrollBy(0, 0.8 * footOfView());
      return hint({ code: "more rows" });
    }
    byId("sheet").scrollIntoView();
    hint({ code: "hidden" });
  },

  async save({ marks }) {
    await saveMarks(marks, () => enter({ type: "saved" }));
    enter({ type: "settled" });
  },

  async count({ stamp, criteria }) {
    const score = await get(`api/questions/${state.screen.question.id}/points`, { criteria }).then(
      (reply) => reply.points,
      (error) => complain(error.message),
    );
    enter({ type: "counted", stamp, criteria, score: score ?? null });
  },

  async reopen({ answer }) {
    await lookAt({ answer, batch: [] });
    enter({ type: "reopened" });
  },
};

/** @param {KeyboardEvent & {target: any}} press */
export function onKey(press) {
  const { target } = press;
  if (byId("page-mark").hidden || document.querySelector("dialog[open]") || !state.screen?.question) return;
  if (target.matches("input:not([type=checkbox], #typed), select, textarea:not(#comment)")) return;
  const event = meaningOf(state.entry, press, target.matches("#typed, #comment"));
  if (target.id === "comment") {
    if (event?.type !== "cancel" && (event?.type !== "accept" || press.shiftKey)) return;
    press.preventDefault();
    return focusWork();
  }
  // On a button or a link, Enter means that control, unless it ends a number.
  const isOnControl = target.closest("button, a, summary") && !state.entry.typed;
  if (!event || (event.type === "accept" && isOnControl)) return;
  press.preventDefault();
  // A key held down must not mark a run of answers unread.
  if (!press.repeat) enter(event);
}
