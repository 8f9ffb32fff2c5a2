// @ts-check
// How much is left, and how far to trust the automatic marks.

import { locale, sentences, t, tParts, tn } from "../language.js";
import { byId, element, fill, notices, percent } from "../page.js";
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
    meter.is_counting ? "…" : review ? t("{number} left", { number: review }) : reopened ? t("look again") : t("✓ done");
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
  const values = { allowed: percent(meter.max_error, 1), number: meter.tested_on };
  if (meter.is_counting) return null;
  if (meter.trust === "none")
    return t(
      "You see every answer. The only automatic marks are for blanks, and for answers equal to one that you marked.",
    );
  if (meter.kind === "bound" && meter.max_error >= 1) return t("You allowed any error, so there is no bound.");
  if (meter.kind === "bound" && meter.by_markers)
    return t(
      "At most {allowed} of the automatic marks are off by over a fifth of the maximum (90% confidence, from {number} of your team's marks).",
      values,
    );
  if (meter.kind === "bound")
    return t(
      "At most {allowed} of the automatic marks are off by over a fifth of the maximum (90% confidence, from {number} of your marks).",
      values,
    );
  if (meter.kind === "estimate")
    return t(
      "The share wrong is an estimate, not a promise. A mark is wrong if it is off by over a fifth of the maximum.",
    );
  if (!meter.review)
    return t(
      "No mark rests on the model. The automatic ones are blanks, or match the key or an answer that you marked.",
    );
  if (meter.trust === "estimate")
    return t(
      "After a few of your marks on each question, the model takes the answers that it is surest of, until an estimated {allowed} of them would be wrong.",
      values,
    );
  return sentences([
    t("The model only suggests until your marks show that it is wrong at most {allowed} of the time.", values),
    meter.more_marks && t("Try about {number} more.", { number: meter.more_marks }),
  ]);
}

/** @param {Meter} meter */
function activity(meter) {
  if (meter.trouble)
    return element("p.notice", sentences([t("No suggestions, but you can mark by hand."), meter.trouble]));
  const reading = meter.unread
    ? tn("Reading: {number} answer to go.", "Reading: {number} answers to go.", { number: meter.unread })
    : t("Learning…");
  return element("p.quiet", { id: "activity" }, meter.is_learning ? reading : t("Up to date with your marks."));
}

/** @param {Meter} meter */
function advice({ spot_check }) {
  if (spot_check.left)
    return element("p.notice", t("Every answer has a mark, but the spot check is unfinished."));
  if (spot_check.failed && spot_check.size)
    return element("p.notice", t("Every answer has a mark, but check more before you stop."));
  return element("p.notice.good", element("b", t("You can stop.")), " ", t("Every answer has a mark."));
}

/** @type {(meter: Meter, isAsked: boolean) => void} `isAsked`: the card is asking for a mark. */
export function drawMeter(meter, isAsked) {
  const figure = (status, words, value) => [
    element("dt", status && element(`span.dot.${status}`), words),
    element("dd", { id: `count-${status || "error"}` }, value),
  ];
  const known = (value) => (meter.is_counting ? "…" : value.toLocaleString(locale));
  const left = element("b.big", { id: "remaining" }, known(meter.review));
  fill(
    "meter",
    element(
      "div.part",
      element(
        "p",
        meter.is_counting
          ? tParts("{left} counting what is left", { left })
          : tParts("{left} left to mark", { left }),
      ),
      bar(meter, meter.is_counting),
      element(
        "dl.figures",
        figure("teacher", t("Marked by you"), meter.teacher - meter.imported - meter.by_markers),
        meter.by_markers > 0 && figure("markers", t("By your markers"), meter.by_markers),
        meter.imported > 0 && figure("imported", t("From your files"), meter.imported),
        figure("auto", t("Automatic"), known(meter.auto)),
        meter.error !== null &&
          meter.kind !== "none" &&
          figure(null, t("Estimated share wrong"), percent(meter.error, 1)),
      ),
      meter.can_stop && !isAsked ? advice(meter) : activity(meter),
      meter.reopened > 0 &&
        element(
          "p.notice",
          tn("To look at again after an edit: {number} mark.", "To look at again after an edit: {number} marks.", {
            number: meter.reopened,
          }),
          " ",
          element("button.plain", { id: "look-again", onclick: markAgain }, t("Show me")),
        ),
    ),
    element(
      "div.part.trust",
      element(
        "div.spread",
        element("h2", TRUST[meter.trust].doing),
        element(
          "button.plain",
          { id: "settings-open", "aria-label": t("Change how this is marked"), onclick: openSettings },
          t("Change"),
        ),
      ),
      element("p.quiet", trustSentence(meter)),
      element(
        "p",
        element(
          "button.plain.link",
          { onclick: openSettings },
          meter.starts_from
            ? tn("Starts from {number} earlier book", "Starts from {number} earlier books", {
                number: meter.starts_from,
              })
            : t("Start from an earlier book"),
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
  const values = { number: wrong, checked, allowed: percent(max_error, 1) };
  if (failed)
    return element(
      "p.notice",
      sentences([
        tn(
          "{number} of the {checked} that you checked was wrong: clearly more than the {allowed} allowed.",
          "{number} of the {checked} that you checked were wrong: clearly more than the {allowed} allowed.",
          values,
        ),
        t("The model has learnt from these. Mark what it hands back, then check again."),
      ]),
    );
  if (left)
    return element(
      wrong ? "p.notice" : "p.quiet",
      tn(
        "So far, {number} of the {checked} that you checked was wrong.",
        "So far, {number} of the {checked} that you checked were wrong.",
        values,
      ),
    );
  if (wrong > max_error * checked)
    return element(
      "p.notice",
      sentences([
        tn(
          "{number} of the {checked} that you checked was wrong.",
          "{number} of the {checked} that you checked were wrong.",
          values,
        ),
        t("That is over the {allowed} allowed, but may be chance. Check more to be sure.", values),
      ]),
    );
  return element(
    "p.notice.good",
    tn(
      "{number} of the {checked} that you checked was wrong, which is within the {allowed} allowed.",
      "{number} of the {checked} that you checked were wrong, which is within the {allowed} allowed.",
      values,
    ),
  );
}

/** @param {Meter} meter */
function drawSpotCheck(meter) {
  const { checked, left, size } = meter.spot_check;
  const button = (words, onclick) => element("button", { id: "check", onclick }, words);
  const start = checked ? t("Check {number} more", { number: size }) : t("Start a spot check");
  let action = size > 0 && button(start, startSpotCheck);
  if (left) action = button(t("Go on with the check: {number} left", { number: left }), startSpotCheck);
  if (looking.checking) action = button(t("Pause the check"), () => goToQuestion(looking.question));
  byId("spot-check").classList.toggle("unused", !checked && !left);
  byId("spot-check").hidden = !checked && !left && !size;
  fill(
    "spot-check",
    element("h2", t("Spot check")),
    checked
      ? verdict(meter)
      : element(
          "p.quiet",
          tn(
            "Mark {number} automatic answer, drawn at random, without seeing the model's mark.",
            "Mark {number} automatic answers, drawn at random, without seeing the model's mark.",
            { number: left || size },
          ),
        ),
    action,
  );
}
