// @ts-check
// The card when no answer is open: a question or the whole book is done, or a spot check has ended.

import { counted, element, fill, keyHint, shortened } from "../page.js";
import { lookAt } from "../screen.js";
import { state } from "../state.js";
import { goToQuestion, markAgain, startSpotCheck } from "./actions.js";
import { verdict } from "./meter.js";

const main = (words, onclick) =>
  element("button.primary", { id: "onward", onclick }, words, " ", keyHint("Enter"));
const finish = () => (location.hash = "finish");

/** @type {(counts: Record<Group["status"], number>) => string} */
const shares = ({ teacher, auto }) =>
  `You marked ${counted(teacher, "answer")}, and ${auto} ${auto === 1 ? "is" : "are"} automatic.`;

/** @param {BookScreen} screen */
export function drawPause(screen) {
  const [title, words, buttons] = pause(screen);
  const parts = state.hasJustChecked
    ? [
        element("h2", "The spot check is finished"),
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
      "Picking up where you left off",
      "Your marks are all here. The model is reading the answers again, to see which still need you.",
      element("button", { onclick: begin }, "Mark without waiting"),
    ];
  }
  if (question.reopened || (meter.reopened && !next))
    return [
      "Some marks came before an edit",
      `To look at again: ${counted(question.reopened || meter.reopened, "mark")}.`,
      main("Look again", markAgain),
    ];
  if (next)
    return [
      "This question is done",
      shares(question),
      main(`Go to ${shortened(next.label, 30)}`, () => goToQuestion(next.id)),
    ];
  if (!meter.can_stop) return ["One moment", "The model is taking in your last marks.", null];
  const wantsCheck = check.left > 0 || (check.size > 0 && (!check.checked || check.failed));
  const buttons = wantsCheck
    ? [
        main(check.left ? "Finish the spot check" : `Spot check ${check.size}`, startSpotCheck),
        element("button", { onclick: finish }, "Export now"),
      ]
    : main("Export marks", finish);
  return ["All marked", shares(meter), buttons];
}
