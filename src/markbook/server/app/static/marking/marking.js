// @ts-check
// The section for marking: which of its parts to draw for each screen.

import { sentences, t } from "../language.js";
import { byId, fill, redraw, shortened } from "../page.js";
import { lookAt } from "../screen.js";
import { listeners, looking, state } from "../state.js";
import { focusWork, undo } from "./actions.js";
import { drawBatch, drawRows } from "./batch.js";
import { answerOf, drawCard, isAsking, updateCard } from "./card.js";
import { drawGuesses } from "./guesses.js";
import { enter, noteRowsSeen, onKey } from "./input.js";
import { drawJudgeNotice } from "./judge.js";
import { drawMeter, drawQuestions } from "./meter.js";
import { drawPause } from "./pause.js";
import { drawListing, drawMoved, drawQuestion, drawReopened } from "./question.js";

const TIME_FOR_A_QUESTION = 900; // milliseconds

/** What a marker's page does in its own way. */
export const parts = {
  meter: drawMeter,
  listing: drawListing,
  pause: drawPause,
  edited: t("This question has just been edited in another tab."),
};

const same = (first, second) => JSON.stringify(first) === JSON.stringify(second);

/** @type {(card: Card) => number | null} What Enter gives. After an edit that is the teacher's own mark. */
const offeredMark = ({ status, is_reopened, score, suggestion }) => {
  if (status === "teacher") return is_reopened ? score : null;
  return suggestion?.confidence === 0 ? null : (suggestion?.mark ?? null); // Unread, its 0 is a placeholder.
};

/** @type {(screen: BookScreen, wait?: number) => void} Tells the entry what is open. */
function show({ book, card, batch, question }, wait = 0) {
  const values = question.criteria.map(({ number, text, value }) => [number, text, value]);
  /** @type {(open: OpenGroup, offered: number | null, criteria: number[] | null) => import("./entry.js").Slot} */
  const slot = ({ id, maximum, highest, score }, offered, criteria) => {
    const stamp = JSON.stringify([book, id, maximum, score, values]);
    return { id, stamp, maximum, highest, offered, criteria };
  };
  const slots = card
    ? [slot(card, offeredMark(card), card.criteria)]
    : (batch?.rows ?? []).map((row) => slot(row, row.mark, null));
  enter({ type: "shown", slots, criteria: question.criteria.map(({ number }) => number), wait });
}

/** @type {(before: BookScreen | null, isNews: boolean) => void} */
function draw(before, isNews) {
  const { screen } = state;
  const { question, meter } = screen;
  if (!question) return;
  const isWaiting = meter.is_resuming && !screen.is_opened && !state.willNotWait;
  if (isWaiting) screen.card = screen.batch = null;
  const isNewQuestion = before?.question?.id !== question.id;
  if (!(isNews && before?.question && keepOpen(before))) drawOpen(before, isNews);
  // The model may yet hand answers back, and the teacher is then taken to them.
  const isUnsettled = !screen.card && !screen.batch && screen.next_question === null && !meter.can_stop;
  Object.assign(looking, {
    question: question.id,
    answer: screen.card?.id ?? null,
    batch: screen.batch?.rows.map((row) => row.id) ?? [],
    checking: screen.is_checking,
    marking_again: screen.is_marking_again,
    leaves: isWaiting || isUnsettled ? ["done", "enough"] : [],
  });
  sessionStorage.question = question.id;
  const { is_counting } = meter;
  redraw("questions", [screen.questions, question.id, is_counting], () => drawQuestions(screen));
  redraw("question", [question, is_counting, screen.in_batches], () => drawQuestion(screen));
  redraw("reopened", [screen.reopened, question.reopened, screen.is_marking_again], () => drawReopened(screen));
  const { id, version, repeat, doubts, is_held, readings } = question;
  redraw("guesses", [id, version, repeat, doubts, is_held, readings], () => drawGuesses(question));
  redraw("judge", meter.judge?.notice, () => drawJudgeNotice(meter));
  redraw("moved", [screen.moved, is_counting], () => drawMoved(screen));
  redraw("listing", [screen.listed, screen.unlike, screen.class_summary, question, looking, is_counting], () =>
    parts.listing(screen),
  );
  const isAsked = Boolean(screen.batch || (screen.card && isAsking(screen.card)));
  redraw("meter", [meter, looking.checking, isAsked], () => parts.meter(meter, isAsked));
  byId("undo").disabled = screen.undo === null;
  if (isNewQuestion) byId(`question-${question.id}`).scrollIntoView({ block: "nearest", inline: "nearest" });
  if (!isNews && before) bringIntoView(isNewQuestion);
}

/**
 * News leaves open what is open. It never renews the versions that the teacher saw of a mark that has changed:
 * another tab's could then be overwritten unseen.
 * @param {BookScreen} before
 */
function keepOpen(before) {
  const { screen } = state;
  const isEdited = screen.question.version !== before.question.version;
  if (before.batch && !isEdited && screen.is_opened) {
    Object.assign(screen, { batch: before.batch, card: null });
    return true;
  }
  const [old, { card }] = [before.card, screen];
  if (!old || !card || !screen.is_opened) return false;
  if (isEdited && card.score === old.score && card.comment === old.comment) return false;
  const kept = (screen.card = same(card.seen, old.seen) ? card : old);
  const hasChanged = offeredMark(kept) !== offeredMark(old);
  show(screen);
  if (!same(kept.rich, old.rich)) byId("answer").replaceWith(answerOf(kept));
  const { meter, question } = screen;
  redraw("card", [kept, question.version, question.readings, meter.trouble, meter.can_stop, meter.spot_check], () =>
    updateCard(kept, hasChanged),
  );
  return true;
}

/** @type {(before: BookScreen | null, isNews: boolean) => void} */
function drawOpen(before, isNews) {
  const { screen } = state;
  const { card, batch, question } = screen;
  byId("give").hidden = !card && !batch;
  if (!card && !batch) {
    show(screen);
    byId("moved-on").hidden = true;
    const facts = [question, screen.next_question, screen.meter, state.hasJustChecked];
    return redraw("pause", facts, () => parts.pause(screen));
  }
  const last = before?.question;
  const isNewQuestion = last !== undefined && last.id !== question.id;
  const isEdited = isNews && last?.id === question.id && last.version !== question.version;
  show(screen, isNewQuestion || isEdited ? TIME_FOR_A_QUESTION : 0);
  if (!before) enter({ type: "ready" });
  const isDone = screen.questions.some((one) => one.id === last?.id && !one.review);
  const news = isEdited
    ? parts.edited
    : sentences([
        state.hasJustChecked && t("The spot check is finished."),
        isNewQuestion ? t("New question.") : state.hasJustChecked && t("These answers need your marks."),
        isNewQuestion && isDone && t("“{question}” is done.", { question: shortened(last.label, 30) }),
      ]);
  fill("moved-on", news);
  byId("moved-on").hidden = !news;
  if (isNewQuestion) looking.skipped = [];
  state.drawn.pause = state.drawn.card = null;
  state.hasSeenRows = false;
  state.hasJustChecked = false;
  state.wasAsked = Boolean(card && isAsking(card));
  if (batch) drawBatch(batch);
  else if (card) drawCard(card);
}

/** The start of the answer must be on the screen. The buttons always are, since they stick to its foot. */
function bringIntoView(isNewQuestion) {
  const { top } = byId("card").getBoundingClientRect();
  const heading = byId("question").getBoundingClientRect().top;
  const fits =
    (isNewQuestion ? heading : top) >= 0 && byId("sheet").getBoundingClientRect().bottom <= innerHeight;
  if (byId("page-mark").hidden || fits) return;
  const hasNews = ["guesses", "judge", "moved", "reopened"].some((id) => !byId(id).hidden);
  byId(
    isNewQuestion || hasNews || top - heading < 0.35 * innerHeight ? "question" : "sheet",
  ).scrollIntoView();
}

/** A double click is one click, and a click leaves the keys to the card: Enter must not press the button again. */
function onClick(event) {
  const button = event.target.closest("button");
  if (button && event.detail > 1) return event.stopPropagation();
  if (button && (event.detail || button.id === "undo")) focusWork();
}

export const marking = { open: () => lookAt({}) };

listeners.screen.push(draw);
byId("undo").onclick = undo;
listeners.entry.push(() => {
  const { card, batch } = state.screen;
  if (batch) drawRows(batch);
  else if (card) updateCard(card);
});
byId("page-mark").addEventListener("click", onClick, { capture: true });
addEventListener("scroll", noteRowsSeen);
byId("typed").oninput = () => enter({ type: "type", text: byId("typed").value });
document.addEventListener("pointerdown", () => enter({ type: "wake" }));
document.addEventListener("keydown", onKey);
