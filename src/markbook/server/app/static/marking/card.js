// @ts-check
// The open answer, and the parts that a batch shares with it.

import { series, t } from "../language.js";
import {
  STATUS_WORDS,
  byId,
  element,
  fill,
  keyHint,
  outOf,
  percent,
  points,
  shortened,
  written,
} from "../page.js";
import { address } from "../requests.js";
import { lookAt } from "../screen.js";
import { commentName, comments, state } from "../state.js";
import { pullOut, saveComment, skip } from "./actions.js";
import { drawCriteria } from "./criteria.js";
import { editQuestion } from "./editor.js";
import { marksOf } from "./entry.js";
import { settledReadings } from "./guesses.js";
import { enter } from "./input.js";
import { answerText, hasFormula, richText } from "./rich.js";

const MOST_BUTTONS = 11;

/** @param {Card} card */
export const answerOf = (card) => answerText("div.answer", card, { id: "answer", "aria-live": "polite" });

/** @param {Card} card */
export function drawCard(card) {
  const isLong = card.text.length > 280 || card.text.split("\n").length > 5;
  fill(
    "card",
    element("div.about", { id: "about" }),
    element(
      `div.reading${isLong ? ".long" : ""}`,
      element("div", answerOf(card), rest(card), card.size > 1 && members(card)),
      element(
        state.screen.question.criteria.length ? "div.beside.ticking" : "div.beside",
        element("div.references", { id: "reference" }),
        element("div", { id: "suggestion" }),
      ),
    ),
    commentBox(card.size, card.comment, saveComment),
  );
  updateCard(card);
}

/** @param {Card} card What may change while it is open. The comment and a typed mark are left alone. */
export function updateCard(card, hasChanged = false) {
  const { is_checking } = state.screen;
  const isSettled = state.wasAsked && card.status === "auto" && !isAsking(card);
  fill(
    "about",
    element(`span.tag.${isAsking(card) ? "review" : card.status}`, whyShown(card)),
    isSettled && element("span.quiet", t("It no longer needs your mark.")),
    card.size > 1 && element("span.tag", t("{number} students wrote this", { number: card.size })),
    card.size === 1 && card.members[0].name && element("span.tag", { dir: "auto" }, card.members[0].name),
    card.is_exported && element("span.tag", t("Exported: accept any change under Finish")),
    element(
      "span.tools",
      hasFormula(card.rich) && sourceButton(),
      card.is_apart &&
        !card.other_marks.length &&
        element("button.plain", { onclick: () => pullOut(card.id, false) }, t("Put back")),
      !is_checking &&
        element("button.plain", { id: "skip", onclick: skip }, isAsking(card) ? t("Skip") : t("Move on")),
    ),
  );
  if (state.screen.question.criteria.length) drawCriteria();
  else drawReferences();
  drawSuggestion(card, hasChanged);
  offerComments([card.suggestion?.comment, ...card.comments]);
  const [{ score, isEntered }] = marksOf(state.entry);
  const give = (score) => enter({ type: "score", score });
  const mark = score === null ? "…" : points(score);
  const offer = card.is_reopened ? t("Keep {mark}", { mark }) : t("Accept {mark}", { mark });
  fill("scores", markButtons("give", card.maximum, card.score, score, give));
  fill(
    "confirm",
    (score !== null || isEntered) && acceptButton(isEntered ? t("Give {mark}", { mark }) : offer),
    card.status === "teacher" &&
      element("button.clear", { id: "clear", onclick: () => enter({ type: "clear" }) }, t("Clear my mark")),
  );
}

/** @type {(card: Card) => boolean} Whether the card is asking for a mark. */
export const isAsking = (card) =>
  card.status === "review" ||
  card.is_check ||
  card.is_reopened ||
  (card.status === "auto" && card.sampled === true && !state.screen.meter.can_stop);

/** @param {Card} card */
function whyShown(card) {
  if (card.why) return card.why;
  if (card.is_check) return t("Spot check, {number} to go", { number: state.screen.meter.spot_check.left });
  const given = { marker: card.marker, mark: points(card.score) };
  if (card.is_reopened && card.marker) return t("{marker} gave {mark} before the change", given);
  if (card.is_reopened && card.scan) return t("You gave {mark} before its picture or question changed", given);
  if (card.is_reopened) return t("You gave {mark} before the question was edited", given);
  if (!isAsking(card)) return card.given_by ?? STATUS_WORDS[card.status];
  if (card.other_marks.length)
    return series(card.other_marks.map(([marker, score]) => t("{marker} gave {mark}", { marker, mark: points(score) })));
  if (card.is_apart) return t("Pulled out of its group");
  return card.sampled ? t("Drawn at random, to test the model") : t("Needs your judgement");
}

/** @param {Group} group A very long answer comes only in part. */
export const rest = ({ id, is_cut, length }) =>
  is_cut &&
  element(
    "p.rest",
    element(
      "a",
      { href: address(`api/answers/${id}`), target: "_blank", rel: "noreferrer" },
      t("This is only the start. Read all {number} characters", { number: length }),
    ),
  );

export function sourceButton() {
  const toggle = () => {
    state.showsSource = !state.showsSource;
    state.drawn = {};
    lookAt({});
  };
  return element(
    "button.plain",
    { id: "source", onclick: toggle },
    state.showsSource ? t("Show formulas") : t("Show as typed"),
  );
}

/** @param {Card} card */
function members(card) {
  const rows = card.members.map((member) =>
    element(
      "li.spread",
      element(
        "span.grow",
        member.name && element("bdi.quiet", member.name, ": "),
        written("span", shortened(member.text, 200)),
      ),
      element("button.plain", { onclick: () => pullOut(member.id) }, t("Pull out")),
    ),
  );
  return element(
    "details.members",
    element("summary", t("One mark goes to all {number}. Show them", { number: card.size })),
    element("ul", rows),
  );
}

export function drawReferences() {
  const { scheme } = state.screen.question;
  if (scheme) return fill("reference", element("h2.caption", t("Mark scheme")), written("p", scheme));
  const texts = state.screen.question.rich_references.map((rich) => richText("p", rich));
  const none = [
    element("p.quiet", t("None yet. Suggestions are better with one.")),
    element("p", element("button", { onclick: editQuestion }, t("Add a reference or a mark scheme"))),
  ];
  fill(
    "reference",
    element("h2.caption", texts.length > 1 ? t("References") : t("Reference")),
    texts.length ? texts : none,
    settledReadings(state.screen.question),
  );
}

/** @type {(card: Card, hasChanged: boolean) => void} */
function drawSuggestion(card, hasChanged) {
  const { suggestion } = card;
  const mark = (value, note) =>
    element(
      `p.suggested${hasChanged ? ".changed" : ""}`,
      { id: "suggested" },
      outOf(value, card.maximum),
      note && element("span.quiet", ` · ${note}`),
    );
  const isOwn = card.status === "teacher" && !card.is_reopened;
  const none = state.screen.meter.trouble ? t("None.") : t("The model is getting ready. You need not wait for it.");
  /** @type {unknown} */
  let body = element("p.quiet", none);
  if (card.is_check) body = element("p.quiet", t("Hidden, so that your mark is a fair test."));
  else if (isOwn) body = mark(card.score);
  else if (card.is_blind) body = element("p.quiet", t("Hidden, so that the mark is your own."));
  else if (card.instead !== null) body = mark(card.instead, t("by the question alone, as it is now"));
  else if (suggestion?.confidence === 0) body = element("p.quiet.text", card.reason); // It was not read.
  else if (suggestion && suggestion.mark !== null)
    body = [
      mark(suggestion.mark, t("{share} sure", { share: percent(Math.floor(100 * (suggestion.confidence ?? 0)) / 100) })),
      element("p.quiet.text", card.reason),
      card.nearest && written("p.quiet", t("That answer: “{answer}”", { answer: card.nearest })),
      suggestion.opinion !== null &&
        element(
          "p",
          { id: "opinion" },
          t("The language model's mark: {mark}", { mark: outOf(suggestion.opinion, card.maximum) }),
        ),
    ];
  fill("suggestion", element("h2.caption", isOwn ? (card.given_by ?? t("Your mark")) : t("Suggested")), body);
}

/** @type {(size: number, saved: string | null, onchange: (() => void) | null) => HTMLElement} */
export function commentBox(size, saved, onchange) {
  const name = commentName();
  return element(
    "div.comment",
    element(
      "label",
      size > 1 ? t("Comment for these {number} students", { number: size }) : t("Comment for the student"),
      element("textarea", {
        id: "comment",
        rows: 1,
        dir: "auto",
        maxlength: 5000,
        value: comments.get(name) ?? saved ?? "",
        placeholder: saved === null ? t("It is added after any comment that a student has already.") : null,
        oninput: (event) => comments.set(name, event.target.value),
        onchange,
      }),
    ),
    element("div.offers", { id: "offers" }),
  );
}

/** @param {(string | null | undefined)[]} others Those left on other answers, to use again. */
export function offerComments(others) {
  const use = (text) => () => {
    const box = byId("comment");
    box.value = box.value.includes(text) ? box.value : `${box.value} ${text}`.trim();
    for (const type of ["input", "change"]) box.dispatchEvent(new Event(type));
  };
  const sentence = state.screen.card?.suggestion?.judge_feedback;
  const judged =
    sentence &&
    element(
      "p.judged",
      element("span.quiet", t("The language model would say:"), " "),
      written("span", sentence),
      element("button.plain", { id: "use-feedback", onclick: use(sentence) }, t("Use as the comment")),
    );
  const offers = [...new Set(others)].flatMap((text) =>
    text
      ? [element("button.offer", { title: text, dir: "auto", onclick: use(text) }, shortened(text, 60))]
      : [],
  );
  fill("offers", judged || null, offers.length > 0 && element("span.quiet", t("Use again:")), offers);
}

export const acceptButton = (words) =>
  element("button.primary", { id: "accept", onclick: () => enter({ type: "accept" }) }, words, " ", keyHint("Enter"));

/** @type {(id: string, maximum: number, given: number | null, offered: number | null, give: (score: number) => void, most?: number) => HTMLElement[]} */
export function markButtons(id, maximum, given, offered, give, most = MOST_BUTTONS) {
  if (!maximum) maximum = Math.max(1, given ?? 0); // Out of nothing, any mark is a bonus.
  const step = state.screen.question.buttons_step;
  const unit =
    [1, 2, 4, 5, 10, 20].map((times) => times * step).find((size) => maximum / size < most) ??
    maximum / (most - 1);
  const below = Array.from(
    { length: Math.ceil(maximum / unit - 0.01) },
    (_, at) => Math.round(at * unit * 1e4) / 1e4,
  );
  const values = [...new Set([...below, maximum, given ?? 0])].sort((first, second) => first - second);
  return values.map((value) =>
    element(
      `button.score${value === offered ? ".offered" : ""}`,
      {
        id: `${id}-${value}`,
        "aria-label": t("Give {mark}", { mark: points(value) }),
        "aria-pressed": String(value === given),
        onclick: () => give(value),
      },
      points(value),
    ),
  );
}
