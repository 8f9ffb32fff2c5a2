// @ts-check
// What the teacher can do while marking.

import { t, tParts, tn } from "../language.js";
import { byId, complain, element, fill, outOf, points, shortened } from "../page.js";
import { change, lookAt } from "../screen.js";
import { commentName, comments, looking, state } from "../state.js";
import { keyOf, step } from "./entry.js";

const NOTHING_OPEN = { answer: null, batch: [] };
const AS_USUAL = { ...NOTHING_OPEN, checking: false, marking_again: false, chosen: null };

export const focusWork = () => byId("work").focus({ preventScroll: true });

/** @type {(groups: Group[]) => number} */
export const sizeOf = (groups) => groups.reduce((sum, group) => sum + group.size, 0);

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
        isOne
          ? t("Give {mark} to all {number} students?", { mark: points(first.score), number: first.size })
          : t("Give these marks?"),
      ),
      doubts.map((doubt) => [
        element("blockquote.text", { dir: "auto" }, shortened(doubt.text, 300)),
        element(
          "p",
          t(
            "{number} students wrote this. You gave {mark}, and Markbook is fairly sure of {suggested}. Your mark decides.",
            { number: doubt.size, mark: points(doubt.score), suggested: points(doubt.suggested) },
          ),
        ),
      ]),
      element(
        "div.row",
        answer(isOne ? t("Yes, give {mark}", { mark: points(first.score) }) : t("Yes"), "yes", "Y"),
        answer(t("No, go back"), "", "N"),
      ),
    ),
  );
  dialog.returnValue = "";
  dialog.onkeydown = (press) => /^[yn]$/.test(keyOf(press)) && dialog.close(keyOf(press) === "y" ? "yes" : "");
  dialog.showModal();
  return new Promise((done) => (dialog.onclose = () => done(dialog.returnValue === "yes")));
}

/** Saves marks for what is open now, after a second look if the server asks for one. */
async function send(path, body, where, onSaved) {
  const open = JSON.stringify([looking.answer, looking.batch]);
  const ask = (may_ask) =>
    change(
      path,
      () => {
        if (JSON.stringify([looking.answer, looking.batch]) !== open)
          throw new Error(t("That key came before this answer was shown, so nothing was marked."));
        return { ...body(), may_ask };
      },
      where,
      onSaved,
    );
  const { doubts } = await ask(true);
  if (doubts && (await askAgain(doubts))) await ask(false);
  if (byId("sheet").contains(document.activeElement) || document.activeElement === document.body) focusWork();
}

function typedComment() {
  const text = byId("comment").value;
  return text.trim() === (state.screen.card?.comment ?? "") ? null : text;
}

/**
 * @param {import("./entry.js").Draft[]} marks One for the card, or one a row. No score takes the teacher's mark away.
 * @param {() => void} onSaved
 */
export function saveMarks(marks, onSaved) {
  const { card, batch } = state.screen;
  const saved = (words) => {
    comments.set(commentName(), null);
    onSaved();
    return words;
  };
  if (batch) {
    const rows = batch.rows.map(({ seen }, at) => ({ seen, ...marks[at] }));
    const body = () => ({ rows, comment: typedComment() });
    const number = sizeOf(batch.rows);
    const words = tn("Saved your marks for {number} answer.", "Saved your marks for {number} answers.", { number });
    return send("api/confirm", body, onward(), () => saved(words));
  }
  if (!card) return;
  const [{ score, criteria }] = marks;
  return send(
    "api/mark",
    () => ({ seen: state.screen.card?.seen, score, criteria, comment: typedComment() }),
    score === null ? {} : onward(),
    (reply) => {
      state.hasJustChecked = card.is_check && !reply.meter.spot_check.left;
      const answer = element("bdi", shortened(card.text, 50));
      if (score === null) return saved(tParts("Cleared your mark on “{answer}”", { answer }));
      const values = { answer, mark: outOf(score, card.maximum), checked: points(reply.checked) };
      return saved(
        card.is_check && reply.checked !== null
          ? tParts("Saved {mark} for “{answer}” (the model gave {checked})", values)
          : tParts("Saved {mark} for “{answer}”", values),
      );
    },
  );
}

export async function skip() {
  const open = looking.answer ? [looking.answer] : looking.batch;
  if (state.screen.is_checking || !open.length) return;
  const skipped = [...looking.skipped.filter((id) => !open.includes(id)), ...open].slice(-400);
  await lookAt({ ...onward(), skipped });
  if (looking.answer === open[0] || looking.batch[0] === open[0])
    fill("saved", t("This is all that is left of this question."));
}

export function saveComment() {
  const { card } = state.screen;
  const comment = typedComment();
  // A marker's comment belongs to their mark, and waits for it.
  if (!card || comment === null || (card.why && card.score === null)) return;
  change(
    "api/comment",
    () => ({ seen: (looking.answer === card.id ? state.screen.card : card)?.seen, comment }),
    {},
    (reply) => {
      if (comments.get(card.id) === comment) comments.set(card.id, null);
      if (reply.card?.id === card.id && state.screen.card)
        Object.assign(state.screen.card, { seen: reply.card.seen, comment: reply.card.comment });
      return t("Saved the comment.");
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
      apart ? t("Pulled out. Its mark will be its own, and change no other.") : t("Put back with its equals."),
  );

export async function undo() {
  await state.queue;
  if (state.screen.undo !== null)
    change("api/undo", { action: state.screen.undo }, { ...AS_USUAL, chosen: looking.chosen }, () => t("Undone."));
}

/** A place that the teacher asked for, and so is ready to read. */
async function goTo(where) {
  complain(null);
  await lookAt(where);
  [state.entry] = step(state.entry, { type: "ready", at: 0 });
  byId("moved-on").hidden = true;
  focusWork();
}

export const relist = (listing, shown) => lookAt({ listing, shown }, true);
export const openAnswer = (answer) => goTo({ ...AS_USUAL, answer });
export const startSpotCheck = () => goTo({ ...AS_USUAL, checking: true });

/** The marks that an edit reopened: this question's, or else those of the first that has any. */
export function markAgain() {
  const reopened = state.screen.questions.filter((one) => one.reopened).map((one) => one.id);
  const question = reopened.find((id) => id === looking.question) ?? reopened[0] ?? looking.question;
  return goTo({ ...AS_USUAL, question, marking_again: true, skipped: [] });
}

export async function goToQuestion(question) {
  state.hasJustChecked = false;
  await goTo({ ...AS_USUAL, question, skipped: [], leaves: [], listing: "next", shown: 6 });
  state.stayingOn = state.screen.stage === "enough" ? question : null;
}

export function showBatches(in_batches) {
  sessionStorage.in_batches = in_batches;
  return goTo({ ...AS_USUAL, in_batches });
}

/** A change to the open question, as it is shown. */
export function changeQuestion(path, body, words) {
  const { id, version } = state.screen.question;
  return change(`api/questions/${id}${path}`, { version, ...body }, NOTHING_OPEN, () => words);
}
