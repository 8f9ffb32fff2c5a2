// @ts-check
// How much is left, and how far to trust the automatic marks.

import { byId, counted, element, fill, notices, percent } from "../page.js";
import { looking } from "../state.js";
import { goToQuestion, markAgain, startSpotCheck } from "./actions.js";
import { judgeStatus } from "./judge.js";
import { TRUST, openSettings } from "./settings.js";

/** @type {(counts: Record<Group["status"], number>, isCounting: boolean) => HTMLElement} */
function bar(counts, isCounting) {
  const parts = ["teacher", "auto", "review"].map((status) => {
    const part = element(isCounting && status !== "teacher" ? "span" : `span.${status}`);
    part.style.flexGrow = counts[status];
    return part;
  });
  return element("span.bar", { "aria-hidden": "true" }, parts);
}

/** @param {BookScreen} screen */
export function drawQuestions({ questions, question: open, meter }) {
  const left = ({ review, reopened }) =>
    meter.is_counting ? "…" : review ? `${review} left` : reopened ? "look again" : "✓ done";
  const buttons = questions.map((question) =>
    element(
      "button",
      {
        id: `question-${question.id}`,
        "aria-current": question.id === open.id ? "true" : null,
        onclick: () => goToQuestion(question.id),
      },
      element("span.spread", element("b", question.label), element("span.quiet", left(question))),
      element("span.quiet.wording", { dir: "auto" }, question.text),
      bar(question, meter.is_counting),
    ),
  );
  fill("questions", buttons);
}

/** @param {Meter} meter */
function trustSentence(meter) {
  const allowed = percent(meter.max_error, 1);
  const wrong = "off by over a fifth of the maximum";
  if (meter.is_counting) return null;
  if (meter.trust === "none")
    return "You see every answer. The only automatic marks are for blanks, and for answers equal to one that you marked.";
  if (meter.kind === "bound" && meter.max_error >= 1) return "You allowed any error, so there is no bound.";
  if (meter.kind === "bound")
    return `At most ${allowed} of the automatic marks are ${wrong} (90% confidence, from ${meter.tested_on} of your marks).`;
  if (meter.kind === "estimate")
    return `The share wrong is an estimate, not a promise. A mark is wrong if it is ${wrong}.`;
  if (!meter.review)
    return "No mark rests on the model. The automatic ones are blanks, or match the key or an answer that you marked.";
  if (meter.trust === "estimate")
    return `After a few of your marks on each question, the model takes the answers that it is surest of, until an estimated ${allowed} of them would be wrong.`;
  const more = meter.more_marks ? ` Try about ${meter.more_marks} more.` : "";
  return `The model only suggests until your marks show that it is wrong at most ${allowed} of the time.${more}`;
}

/** @param {Meter} meter */
function activity(meter) {
  if (meter.trouble) return element("p.notice", `No suggestions, but you can mark by hand. ${meter.trouble}`);
  const reading = meter.unread ? `Reading: ${counted(meter.unread, "answer")} to go.` : "Learning…";
  return element("p.quiet", { id: "activity" }, meter.is_learning ? reading : "Up to date with your marks.");
}

/** @param {Meter} meter */
function advice({ spot_check }) {
  if (spot_check.left)
    return element("p.notice", "Every answer has a mark, but the spot check is unfinished.");
  if (spot_check.failed && spot_check.size)
    return element("p.notice", "Every answer has a mark, but check more before you stop.");
  return element("p.notice.good", element("b", "You can stop."), " Every answer has a mark.");
}

/** @type {(meter: Meter, isAsked: boolean) => void} `isAsked`: the card is asking for a mark. */
export function drawMeter(meter, isAsked) {
  const figure = (status, words, value) => [
    element("dt", status && element(`span.dot.${status}`), words),
    element("dd", { id: `count-${status || "error"}` }, value),
  ];
  const known = (value) => (meter.is_counting ? "…" : value.toLocaleString("en"));
  fill(
    "meter",
    element(
      "div.part",
      element(
        "p",
        element("b.big", { id: "remaining" }, known(meter.review)),
        meter.is_counting ? " counting what is left" : " left to mark",
      ),
      bar(meter, meter.is_counting),
      element(
        "dl.figures",
        figure("teacher", "Marked by you", meter.teacher - meter.imported - meter.by_markers),
        meter.by_markers > 0 && figure("markers", "By your markers", meter.by_markers),
        meter.imported > 0 && figure("imported", "From your files", meter.imported),
        figure("auto", "Automatic", known(meter.auto)),
        meter.error !== null &&
          meter.kind !== "none" &&
          figure(null, "Estimated share wrong", percent(meter.error, 1)),
      ),
      meter.can_stop && !isAsked ? advice(meter) : activity(meter),
      meter.reopened > 0 &&
        element(
          "p.notice",
          `To look at again after an edit: ${counted(meter.reopened, "mark")}. `,
          element("button.plain", { id: "look-again", onclick: markAgain }, "Show me"),
        ),
    ),
    element(
      "div.part.trust",
      element(
        "div.spread",
        element("h2", TRUST[meter.trust].doing),
        element(
          "button.plain",
          { id: "settings-open", "aria-label": "Change how this is marked", onclick: openSettings },
          "Change",
        ),
      ),
      element("p.quiet", trustSentence(meter)),
      element(
        "p",
        element(
          "button.plain.link",
          { onclick: openSettings },
          meter.starts_from
            ? `Starts from ${counted(meter.starts_from, "earlier book")}`
            : "Start from an earlier book",
        ),
      ),
      judgeStatus(meter),
      notices(meter.warnings),
    ),
  );
  drawSpotCheck(meter);
}

/** @param {Meter} meter Green only for a finished check that found no more than the error allowed. */
export function verdict({ spot_check: { checked, wrong, failed, left }, max_error }) {
  const found = `${wrong} of the ${checked} that you checked ${wrong === 1 ? "was" : "were"} wrong`;
  const allowed = `the ${percent(max_error, 1)} allowed`;
  if (failed)
    return element(
      "p.notice",
      `${found}: clearly more than ${allowed}. The model has learnt from these. Mark what it hands back, then check again.`,
    );
  if (left) return element(wrong ? "p.notice" : "p.quiet", `So far, ${found}.`);
  if (wrong > max_error * checked)
    return element(
      "p.notice",
      `${found}. That is over ${allowed}, but may be chance. Check more to be sure.`,
    );
  return element("p.notice.good", `${found}, which is within ${allowed}.`);
}

/** @param {Meter} meter */
function drawSpotCheck(meter) {
  const { checked, left, size } = meter.spot_check;
  const button = (words, onclick) => element("button", { id: "check", onclick }, words);
  let action = size > 0 && button(checked ? `Check ${size} more` : "Start a spot check", startSpotCheck);
  if (left) action = button(`Go on with the check: ${left} left`, startSpotCheck);
  if (looking.checking) action = button("Pause the check", () => goToQuestion(looking.question));
  byId("spot-check").classList.toggle("unused", !checked && !left);
  byId("spot-check").hidden = !checked && !left && !size;
  fill(
    "spot-check",
    element("h2", "Spot check"),
    checked
      ? verdict(meter)
      : element(
          "p.quiet",
          `Mark ${counted(left || size, "automatic answer")}, drawn at random, without seeing the model's mark.`,
        ),
    action,
  );
}
