// @ts-check
// What the teacher can do while marking.

import { byId, complain, counted, element, fill, outOf, points, shortened } from "../page.js";
import { get } from "../requests.js";
import { change, lookAt } from "../screen.js";
import { drafts, looking, state } from "../state.js";

const READING_TIME = 400; // milliseconds

const NOTHING_OPEN = { answer: null, batch: [] };
const AS_USUAL = { ...NOTHING_OPEN, checking: false, marking_again: false };

export const focusWork = () => byId("work").focus({ preventScroll: true });

/** What is on the card is new. A key or click that comes at once was meant for what was there before. */
export function allowTimeToRead(time = READING_TIME) {
  state.readyAt = Math.max(state.readyAt, performance.now() + time);
}

export function isReady(from = state.readyAt) {
  if (state.isSaving) return false;
  if (performance.now() >= Math.max(from, state.readyAt)) return true;
  hint("That came too soon to be for this answer, so it was ignored.");
  return false;
}

function hint(words) {
  fill("hint", words);
  byId("hint").getAnimations()[0]?.cancel();
  byId("hint").animate({ visibility: ["visible", "visible"] }, 2000);
}

/** A batch is not confirmed until its last row has been on the screen. */
export function noteRowsSeen() {
  const end = byId("batch")?.getBoundingClientRect().bottom;
  state.hasSeenRows ||= end < byId("dock").getBoundingClientRect().top + 12;
  return state.hasSeenRows;
}

/** @type {(card: Card) => number | null} What Enter gives. */
export const offeredMark = (card) =>
  state.ticks?.shown ?? card.instead ?? (card.status === "teacher" ? null : (card.suggestion?.mark ?? null));

/** @type {(row: BatchRow) => number} */
export const markInBatch = (row) => state.corrections.get(row.id) ?? row.mark;

/** The teacher's place after a mark. A question chosen although nothing on it was due is stayed on until it is done. */
function onward() {
  const leaves = state.stayingOn === looking.question ? ["done"] : ["done", "enough"];
  return { ...NOTHING_OPEN, leaves };
}

/** @type {(doubts: DoubtfulMark[]) => Promise<boolean>} */
function askAgain(doubts) {
  const dialog = byId("second-look");
  const answer = (words, value, key) =>
    element(
      "button",
      { onclick: (event) => event.detail < 2 && dialog.close(value) },
      words,
      " ",
      element("kbd", key),
    );
  const [first] = doubts;
  const isOne = doubts.length === 1;
  fill(
    "second-look",
    element(
      "div.stack",
      element(
        "h2",
        { id: "second-look-title", tabindex: -1, autofocus: "" },
        isOne ? `Give ${points(first.score)} to all ${first.size} students?` : "Give these marks?",
      ),
      doubts.map((doubt) => [
        element("blockquote.text", { dir: "auto" }, shortened(doubt.text, 300)),
        element(
          "p",
          `${doubt.size} students wrote this. You gave ${points(doubt.score)}, and Markbook is fairly sure of ${points(doubt.suggested)}. Your mark decides.`,
        ),
      ]),
      element(
        "div.row",
        answer(isOne ? `Yes, give ${points(first.score)}` : "Yes", "yes", "Y"),
        answer("No, go back", "", "N"),
      ),
    ),
  );
  dialog.returnValue = "";
  dialog.onkeydown = ({ key }) => /^[yn]$/i.test(key) && dialog.close(/y/i.test(key) ? "yes" : "");
  dialog.showModal();
  return new Promise((done) => (dialog.onclose = () => done(dialog.returnValue === "yes")));
}

/** Saves marks for what is open now, after a second look if the server asks for one. */
async function saveMarks(path, body, where, onSaved) {
  const open = JSON.stringify([looking.answer, looking.batch]);
  const send = (may_ask) =>
    change(
      path,
      () => {
        if (JSON.stringify([looking.answer, looking.batch]) !== open)
          throw new Error("That key came before this answer was shown, so nothing was marked.");
        return { ...body(), may_ask };
      },
      where,
      onSaved,
    );
  state.isSaving = true;
  const { doubts } = await send(true);
  if (doubts && (await askAgain(doubts))) await send(false);
  state.isSaving = false;
  if (byId("sheet").contains(document.activeElement) || document.activeElement === document.body) focusWork();
}

function typedComment() {
  const text = byId("comment").value;
  return text.trim() === (state.screen.card?.comment ?? "") ? null : text;
}

/**
 * @param {number | null} score Null takes the teacher's mark away. In a batch, the mark waits to be confirmed.
 * @param {number[] | null} [criteria] Those that come to it. Without them it is a plain total.
 */
export async function giveMark(score, criteria) {
  const { card, batch } = state.screen;
  if (batch && score !== null) return correct(state.row, score);
  if (!card || !isReady()) return;
  const what = score === null ? "Cleared your mark on" : `Saved ${outOf(score, card.maximum)} for`;
  await saveMarks(
    "api/mark",
    () => ({ seen: state.screen.card?.seen, score, criteria, comment: typedComment() }),
    score === null ? {} : onward(),
    (reply) => {
      drafts.set(card.id, null);
      state.hasJustChecked = card.is_check && !reply.meter.spot_check.left;
      const model = card.is_check && reply.checked !== null && ` (the model gave ${points(reply.checked)})`;
      return [`${what} “`, element("bdi", shortened(card.text, 50)), "”", model];
    },
  );
}

/** @type {(at: number | null, score: number) => void} With no row, for all of them. */
export function correct(at, score) {
  const rows = state.screen.batch?.rows ?? [];
  if (!isReady()) return;
  for (const row of at === null ? rows : [rows[at]])
    state.corrections.set(row.id, Math.min(score, row.maximum));
  state.row = at;
  byId("card").dispatchEvent(new Event("corrected"));
}

export async function accept() {
  const { card, batch } = state.screen;
  if (!isReady(state.acceptAt)) return;
  if (card && (state.ticks || offeredMark(card) !== null)) {
    const criteria = state.ticks?.criteria ?? (card.instead === null ? card.criteria : null);
    const score = state.ticks ? await state.ticks.points : offeredMark(card);
    if (looking.answer === card.id) giveMark(score, criteria);
  }
  if (!batch) return;
  if (!noteRowsSeen()) {
    scrollBy(0, 0.8 * byId("dock").getBoundingClientRect().top);
    allowTimeToRead();
    return hint("There were more below. Read these too, then confirm.");
  }
  const rows = batch.rows.map((row) => ({ seen: row.seen, score: markInBatch(row) }));
  const size = batch.rows.reduce((sum, row) => sum + row.size, 0);
  saveMarks(
    "api/confirm",
    () => ({ rows, comment: typedComment() }),
    onward(),
    () => {
      drafts.set(batch.rows[0].id, null);
      return `Saved your marks for ${counted(size, "answer")}.`;
    },
  );
}

/** @param {number} number A criterion to award, or to take back. The scheme's rules for adding up are the server's. */
export function tick(number) {
  const { card, question } = state.screen;
  if (!card || !isReady()) return;
  const before = state.ticks?.criteria ?? card.criteria ?? [];
  const criteria = before.includes(number) ? before.filter((one) => one !== number) : [...before, number];
  const points = get(`api/questions/${question.id}/points`, { criteria }).then((reply) => reply.points);
  const ticks = (state.ticks = { criteria, points, shown: offeredMark(card) });
  const redraw = () => byId("card").dispatchEvent(new Event("corrected"));
  state.acceptAt = 0;
  redraw();
  points.then(
    (shown) => Object.assign(ticks, { shown }) === state.ticks && redraw(),
    (error) => complain(error.message),
  );
}

export async function skip() {
  const open = looking.answer ? [looking.answer] : looking.batch;
  if (state.screen.is_checking || !open.length) return;
  const skipped = [...looking.skipped.filter((id) => !open.includes(id)), ...open].slice(-400);
  await lookAt({ ...onward(), skipped });
  if (looking.answer === open[0] || looking.batch[0] === open[0])
    fill("saved", "This is all that is left of this question.");
}

export function saveComment() {
  const { card } = state.screen;
  const comment = typedComment();
  if (!card || comment === null) return;
  change(
    "api/comment",
    () => ({ seen: (looking.answer === card.id ? state.screen.card : card)?.seen, comment }),
    {},
    (reply) => {
      if (drafts.get(card.id) === comment) drafts.set(card.id, null);
      if (reply.card?.id === card.id && state.screen.card)
        Object.assign(state.screen.card, { seen: reply.card.seen, comment: reply.card.comment });
      return "Saved the comment.";
    },
    true,
  );
}

export const pullOut = (id, apart = true) =>
  change(
    "api/pull-out",
    () => ({ seen: { [id]: state.screen.card?.seen[id] }, apart }),
    { answer: id },
    () =>
      apart ? "Pulled out. Its mark will be its own, and change no other." : "Put back with its equals.",
  );

export async function undo() {
  await state.queue;
  if (state.screen.undo !== null)
    change("api/undo", { action: state.screen.undo }, AS_USUAL, () => "Undone.");
}

/** A place that the teacher asked for, and so is ready to read. */
async function goTo(where) {
  complain(null);
  await lookAt(where);
  state.readyAt = state.acceptAt = 0;
  byId("moved-on").hidden = true;
  focusWork();
}

export const relist = (listing, shown) => lookAt({ listing, shown }, true);
export const openAnswer = (answer) => goTo({ ...AS_USUAL, answer });
export const startSpotCheck = () => goTo({ ...AS_USUAL, checking: true });
export const markAgain = () => goTo({ ...AS_USUAL, marking_again: true, skipped: [] });

export async function goToQuestion(question) {
  state.hasJustChecked = false;
  await goTo({ ...AS_USUAL, question, skipped: [], leaves: [], listing: "next", shown: 6 });
  state.stayingOn = state.screen.stage === "enough" ? question : null;
}

export function showBatches(in_batches) {
  sessionStorage.in_batches = in_batches;
  return goTo({ ...AS_USUAL, in_batches });
}

/** The marks that an edit goes against are given again as they are. */
export function keepMarks() {
  const rows = state.screen.reopened.map(({ seen, score }) => ({ seen, score }));
  change("api/confirm", { rows }, AS_USUAL, () => "Kept your marks.");
}
