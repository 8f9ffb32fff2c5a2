// @ts-check
// The card when no answer is open: a question or the whole book is done, or a spot check has ended.

import { t, tn } from "../language.js";
import { element, fill, keyHint, shortened } from "../page.js";
import { lookAt } from "../screen.js";
import { state } from "../state.js";
import { goToQuestion, markAgain, startSpotCheck } from "./actions.js";
import { verdict } from "./meter.js";

const main = (words, onclick) =>
  element("button.primary", { id: "onward", onclick }, words, " ", keyHint("Enter"));
const finish = () => (location.hash = "finish");

/** @type {(counts: Record<Group["status"], number>) => string} */
function shares({ teacher, auto }) {
  const values = { answers: tn("{number} answer", "{number} answers", { number: teacher }), number: auto };
  return state.screen.meter.by_markers
    ? tn(
        "You and your markers marked {answers}, and {number} is automatic.",
        "You and your markers marked {answers}, and {number} are automatic.",
        values,
      )
    : tn("You marked {answers}, and {number} is automatic.", "You marked {answers}, and {number} are automatic.", values);
}

/** @param {BookScreen} screen */
export function drawPause(screen) {
  const [title, words, buttons] = pause(screen);
  const parts = state.hasJustChecked
    ? [
        element("h2", t("The spot check is finished")),
        verdict(screen.meter),
        screen.meter.can_stop || element("p", words),
      ]
    : [element("h2", title), element("p", words)];
  fill(
    "card",
    element(
      "div.pause",
      parts.filter((part) => part !== true),
      element("div.row", buttons),
    ),
  );
}

/** @type {(screen: BookScreen) => [string, string, unknown]} */
function pause({ meter, question, questions, next_question }) {
  const next = questions.find((other) => other.id === next_question);
  const check = meter.spot_check;
  if (meter.is_resuming && !state.willNotWait) {
    const begin = () => {
      state.willNotWait = true;
      lookAt({});
    };
    return [
      t("Picking up where you left off"),
      t("Your marks are all here. The model is reading the answers again, to see which still need you."),
      element("button", { onclick: begin }, t("Mark without waiting")),
    ];
  }
  if (question.reopened || (meter.reopened && !next))
    return [
      t("Some marks came before an edit"),
      tn("To look at again: {number} mark.", "To look at again: {number} marks.", {
        number: question.reopened || meter.reopened,
      }),
      main(t("Look again"), markAgain),
    ];
  if (next)
    return [
      t("This question is done"),
      shares(question),
      main(t("Go to {question}", { question: shortened(next.label, 30) }), () => goToQuestion(next.id)),
    ];
  if (!meter.can_stop) return [t("One moment"), t("The model is taking in your last marks."), null];
  const wantsCheck = check.left > 0 || (check.size > 0 && (!check.checked || check.failed));
  const buttons = wantsCheck
    ? [
        main(check.left ? t("Finish the spot check") : t("Spot check {number}", { number: check.size }), startSpotCheck),
        element("button", { onclick: finish }, t("Export now")),
      ]
    : main(t("Export marks"), finish);
  return [t("All marked"), shares(meter), buttons];
}
