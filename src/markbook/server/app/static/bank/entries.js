// @ts-check
// How a question of the bank is shown: its difficulty, and all that is known of it.

import { dated, t, tn } from "../language.js";
import { element, percent, shortened, written } from "../page.js";

/** What the server last said. `forecast` comes later than the rest. */
export const known = {
  /** @type {Bank} */
  bank: { questions: [], drafts: [], notices: [] },
  /** @type {Map<string, BankQuestion>} */
  byKey: new Map(),
  /** @type {BankForecast | null} */
  forecast: null,
};

/** @type {(question: BankQuestion) => BankDifficulty | null} */
export const difficultyOf = (question) =>
  question.measured ?? known.forecast?.predictions[question.key]?.difficulty ?? null;

export const marksOf = (number) => tn("{number} mark", "{number} marks", { number });

/** @type {(question: BankQuestion) => HTMLElement} */
export function difficulty(question) {
  const found = difficultyOf(question);
  if (!found) {
    const unknown = known.forecast ? t("Cannot tell yet") : t("Predicting…");
    return element("span.quiet", question.uses.length ? t("Still being marked") : unknown);
  }
  const [range, dot] = [element("i"), element("b")];
  Object.assign(range.style, { left: percent(found.low), right: percent(1 - found.high) });
  dot.style.left = percent(found.value);
  const figures = { value: percent(found.value), low: percent(found.low), high: percent(found.high) };
  return element(
    question.measured ? "span.difficulty" : "span.difficulty.predicted",
    element("span.scale", { "aria-hidden": "true" }, range, dot),
    question.measured
      ? t("Measured {value} ({low} to {high})", figures)
      : t("Predicted {value} ({low} to {high})", figures),
  );
}

/** @type {(question: BankQuestion) => HTMLElement} */
export const facts = (question) =>
  element(
    "div.facts",
    difficulty(question),
    element("span.quiet", marksOf(question.marks)),
    question.topic && written("span.tag", question.topic),
    question.flags.map((flag) => element("span.tag.review", flag)),
    question.measured && !question.is_linked && element("span.tag.review", t("class not compared")),
  );

/** @type {(question: BankQuestion) => HTMLElement | null} */
export function similar(question) {
  const keys = known.forecast?.predictions[question.key]?.similar ?? [];
  const rows = keys.flatMap((key) => {
    const one = known.byKey.get(key);
    if (!one?.measured) return [];
    const lost = element("b", t("{share} lost", { share: percent(one.measured.value) }));
    return [element("li", written("span", shortened(one.text, 90)), " ", lost)];
  });
  return rows.length ? element("div.similar.quiet", t("Most like these past questions:"), element("ul", rows)) : null;
}

/** @type {(use: BankUse) => string} */
function used(use) {
  const about = { test: use.test, date: dated(use.date), number: use.n, lost: percent(use.difficulty ?? 0) };
  return use.difficulty === null
    ? t("{test}, {date}: still being marked", about)
    : tn("{test}, {date}: {number} answer, {lost} lost", "{test}, {date}: {number} answers, {lost} lost", about);
}

/** @type {(question: BankQuestion) => HTMLElement} */
export function particulars(question) {
  /** @type {[string, string[]][]} */
  const parts = [
    [t("Reference answer"), question.references],
    [t("Wrong options"), question.distractors],
    [t("Mark scheme"), [question.scheme].filter(Boolean)],
    [t("Set in"), question.uses.length ? question.uses.map(used) : [t("No test yet")]],
  ];
  return element(
    "dl",
    parts.map(([name, texts]) => texts.length > 0 && [element("dt.caption", name), texts.map((text) => written("dd", text))]),
  );
}
