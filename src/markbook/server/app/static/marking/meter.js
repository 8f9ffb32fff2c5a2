// @ts-check
// How much is left, and how far to trust the automatic marks.

import { byId, counted, element, fill, percent } from "../page.js";
import { looking } from "../state.js";
import { goToQuestion, startSpotCheck } from "./actions.js";

function bar(counts) {
  const parts = ["teacher", "auto", "review"].map((status) => {
    const part = element(`span.${status}`);
    part.style.flexGrow = counts[status];
    return part;
  });
  return element("span.bar", { "aria-hidden": "true" }, parts);
}

export function drawQuestions(screen) {
  const buttons = screen.questions.map((question) =>
    element(
      "button",
      {
        id: `question-${question.id}`,
        "aria-current": question.id === screen.question.id ? "true" : null,
        onclick: () => goToQuestion(question.id),
      },
      element(
        "span.spread",
        element("b", question.label),
        element("span.quiet", question.review ? `${question.review} left` : "✓ done"),
      ),
      element("span.quiet.wording", { dir: "auto" }, question.text),
      bar(question),
    ),
  );
  fill("questions", buttons);
}

function trustSentence(meter) {
  const allowed = percent(meter.max_error, 1);
  if (meter.kind === "bound" && meter.max_error >= 1) return "You allowed any error, so there is no bound.";
  if (meter.kind === "bound") {
    return `At most ${allowed} of the automatic marks are off by over a fifth of the maximum (90% confidence, from ${meter.tested_on} of your marks).`;
  }
  if (meter.kind === "estimate")
    return "From the model's own validation, on another class. A spot check tests it here.";
  if (!meter.review)
    return "No mark rests on the model. The automatic ones are blanks, or match the key or an answer that you marked.";
  const more = meter.more_marks ? ` Try about ${meter.more_marks} more.` : "";
  return `The model only suggests until your marks show that it is wrong at most ${allowed} of the time.${more}`;
}

function activity(meter) {
  if (meter.trouble) return element("p.notice", `No suggestions, but you can mark by hand. ${meter.trouble}`);
  const reading = meter.unread ? `Reading: ${counted(meter.unread, "answer")} to go. Mark on.` : "Learning…";
  return element(
    "p.quiet",
    { id: "activity" },
    meter.is_up_to_date ? "Up to date with your marks." : reading,
  );
}

function advice(meter) {
  if (meter.spot_check.failed && meter.kind !== "none")
    return element("p.notice", "Every answer has a mark, but check more before you stop.");
  return element("p.notice.good", element("b", "You can stop."), " Every answer has a mark.");
}

export function drawMeter({ meter }) {
  const figure = (status, words, value) => [
    element("dt", status && element(`span.dot.${status}`), words),
    element("dd", { id: `count-${status || "error"}` }, value),
  ];
  const error = meter.kind === "none" || meter.error === null ? "–" : percent(meter.error, 1);
  fill(
    "meter",
    element(
      "div.part",
      element("p", element("b.big", { id: "remaining" }, meter.review.toLocaleString("en")), " left to mark"),
      bar(meter),
      element(
        "dl.figures",
        figure("teacher", "Marked by you", meter.teacher),
        figure("auto", "Automatic", meter.auto),
      ),
    ),
    element(
      "div.part",
      element("dl.figures", figure(null, "Estimated error", error)),
      element("p.quiet", trustSentence(meter)),
      meter.can_stop ? advice(meter) : activity(meter),
    ),
  );
  drawSpotCheck(meter);
}

function drawSpotCheck(meter) {
  const { checked, wrong, failed, size } = meter.spot_check;
  byId("spot-check").hidden = meter.kind === "none" && !checked;
  const found = `${wrong} of the ${checked} that you checked ${wrong === 1 ? "was" : "were"} wrong`;
  const verdict = failed
    ? element(
        "p.notice",
        `${found}: more than the estimate allows. The model has learnt from these; mark what it hands back, then check again.`,
      )
    : element("p.notice.good", `${found}, which fits the estimate.`);
  fill(
    "spot-check",
    element("h2", "Spot check"),
    checked
      ? verdict
      : element(
          "p.quiet",
          `Mark ${size} automatic answers, drawn at random, without seeing the model's mark.`,
        ),
    looking.checking
      ? element("button", { id: "check", onclick: () => goToQuestion(looking.question) }, "End the check")
      : meter.kind !== "none" &&
          element(
            "button",
            { id: "check", onclick: startSpotCheck },
            checked ? `Check ${size} more` : "Start a spot check",
          ),
  );
}
