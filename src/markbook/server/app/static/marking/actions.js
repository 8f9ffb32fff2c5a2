// @ts-check
// What the teacher can do while marking.

import { byId, element, outOf, points, shortened } from "../page.js";
import { change, lookAt } from "../screen.js";
import { looking, state } from "../state.js";

// What Enter gives. A spot check is blind, or it would only measure how persuasive the model is.
export const offeredMark = (card) =>
  looking.checking || card.status === "teacher" ? null : (card.suggestion?.mark ?? null);

const typedComment = () =>
  byId("comment").value.trim() === (state.screen.card.comment ?? "") ? null : byId("comment").value;

// A key pressed before the next answer is on the screen was not meant for it, and is dropped.
export async function giveMark(score) {
  const { card } = state.screen;
  if (state.isMovingOn || !looking.answer) return;
  state.isMovingOn = true;
  const isCheck = looking.checking;
  const body = () => {
    if (looking.answer !== card.id)
      throw new Error("That key came before this answer was shown, so nothing was marked.");
    return {
      seen: state.screen.card.seen,
      score,
      comment: typedComment(),
      is_check: isCheck,
    };
  };
  const what = score === null ? "Cleared your mark on" : `Saved ${outOf(score, card.maximum)} for`;
  const model = isCheck && card.suggestion ? ` (the model gave ${points(card.suggestion.mark)})` : "";
  state.checksLeft -= Number(isCheck);
  const then = {
    ...looking,
    answer: score === null ? card.id : nextUnskipped(),
    checking: isCheck && state.checksLeft > 0,
  };
  const error = await change("api/mark", body, then, [
    `${what} “`,
    element("bdi", shortened(card.text, 50)),
    `”${model}`,
  ]);
  if (error) state.checksLeft += Number(isCheck);
  else if (byId("card").contains(document.activeElement) || document.activeElement === document.body)
    byId("work").focus({ preventScroll: true });
  state.isMovingOn = false;
}

// Null leaves the choice to the server, which is right unless its choice is one that was skipped.
function nextUnskipped() {
  const { listed } = state.screen;
  if (looking.checking || looking.listing !== "next" || !listed.some((group) => state.skipped.has(group.id)))
    return null;
  return listed.find((group) => !state.skipped.has(group.id))?.id ?? null;
}

export function accept() {
  const offered = offeredMark(state.screen.card);
  // A suggestion that has only just changed cannot have been read.
  if (offered !== null && performance.now() - state.suggestedAt > 500) giveMark(offered);
}

export async function skip() {
  if (looking.checking || !looking.answer) return;
  state.skipped.add(looking.answer);
  await lookAt({ listing: "next", shown: state.skipped.size + 6 }, true);
  const next = state.screen.listed.find((group) => !state.skipped.has(group.id));
  if (!next) state.skipped.clear();
  openAnswer(next?.id ?? null);
}

export function saveComment() {
  if (typedComment() === null) return;
  change(
    "api/comment",
    { seen: state.screen.card.seen, comment: typedComment() },
    { ...looking },
    "Saved the comment.",
    true,
  );
}

export const pullOut = (id) =>
  change(
    "api/pull-out",
    () => ({ seen: { [id]: state.screen.card.seen[id] } }),
    { ...looking, answer: id, checking: false },
    "Pulled out. It takes a mark of its own.",
  );
export const relist = (listing, shown) => lookAt({ listing, shown }, true);

// The server opens the answer that the undoing changed.
export async function undo() {
  await state.queue;
  if (state.screen.undo === null) return;
  change("api/undo", { action: state.screen.undo }, { ...looking, answer: null, checking: false }, "Undone.");
}

export async function openAnswer(answer) {
  await lookAt({ answer });
  byId("work").focus({ preventScroll: true });
  byId("card").scrollIntoView({ block: "nearest" });
}

export async function goToQuestion(question) {
  state.skipped.clear();
  state.stayingOn = null;
  await lookAt({ question, answer: null, checking: false, listing: "next", shown: 6 });
  byId("work").focus({ preventScroll: true });
}

export function stayOnQuestion() {
  state.stayingOn = looking.question;
  openAnswer(null);
}

export async function startSpotCheck() {
  state.checksLeft = state.screen.meter.spot_check.size;
  await lookAt({ answer: null, checking: true });
  byId("work").focus();
}
