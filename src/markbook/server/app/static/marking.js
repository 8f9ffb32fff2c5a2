// Marking by question: where she is, what she does, and keeping up with the model.
"use strict";

const looking = {
  question: Number(sessionStorage.question) || null,
  answer: null,
  listing: "next",
  shown: 6,
  names: false,
  checking: false,
};
const state = {
  screen: null,
  drawn: {},
  queue: Promise.resolve(), // Requests go one at a time, so that each sees what the last one left.
  isMovingOn: false,
  stayingOn: null,
  checksLeft: 0,
  skipped: new Set(),
  suggestedAt: 0,
  timer: null,
};

function inTurn(work) {
  const done = state.queue.then(work);
  state.queue = done.catch(() => {});
  return done;
}

function isPaused(screen) {
  return (
    !screen.is_opened &&
    (!screen.card || (screen.stage === "enough" && state.stayingOn !== screen.question.id))
  );
}

// `keepsCard` is for news that she did not ask for. It must not move her, nor renew the versions that she saw:
// that would let her overwrite another tab's mark without a word.
function show(screen, keepsCard = false) {
  const before = state.screen;
  state.screen = screen;
  byId("book").textContent = screen.book;
  keepUp();
  if (!screen.question) return;
  looking.checking = screen.is_checking;
  sessionStorage.question = looking.question = screen.question.id;
  if (!screen.is_opened) looking.answer = null;
  if (keepsCard && looking.answer && before.card) {
    const isSame = JSON.stringify(screen.card.seen) === JSON.stringify(before.card.seen);
    screen.card = { ...before.card, suggestion: isSame ? screen.card.suggestion : before.card.suggestion };
    const hasChanged = offeredMark(screen.card) !== offeredMark(before.card);
    if (hasChanged) state.suggestedAt = performance.now();
    redraw("suggestion", [screen.card.id, screen.card.suggestion, screen.meter.trouble], () =>
      drawSuggestion(screen, hasChanged),
    );
  } else if (isPaused(screen)) {
    redraw("pause", [screen.question, screen.stage, screen.next_question, screen.meter], () =>
      drawPause(screen),
    );
  } else {
    looking.answer = screen.card.id;
    if (keepsCard) state.suggestedAt = performance.now();
    state.drawn.suggestion = state.drawn.pause = null;
    byId("typed")?.remove();
    drawCard(screen);
  }
  redraw("questions", [screen.questions, screen.question.id], () => drawQuestions(screen));
  redraw("question", screen.question, () => drawQuestion(screen));
  redraw("listing", [screen.listed, screen.unlike, screen.question, looking], () => drawListing(screen));
  redraw("meter", [screen.meter, looking.checking], () => drawMeter(screen));
  if (before?.question?.id !== screen.question.id)
    byId(`question-${screen.question.id}`).scrollIntoView({ block: "nearest", inline: "nearest" });
  byId("undo").disabled = screen.undo === null;
}

function redraw(part, facts, draw) {
  const stamp = JSON.stringify(facts);
  if (state.drawn[part] !== stamp) draw();
  state.drawn[part] = stamp;
}

function keepUp() {
  clearTimeout(state.timer);
  const { meter } = state.screen;
  const look = async () => {
    if (document.hidden) return keepUp();
    try {
      await inTurn(async () => show(await get("api/screen", looking), true));
      sections[currentSection()].keepUp?.();
    } catch (error) {
      complain(error.message);
      state.timer = setTimeout(keepUp, 5000);
    }
  };
  state.timer = setTimeout(look, meter.is_up_to_date || meter.trouble ? 3000 : 350);
}

function lookAt(where, keepsCard = false) {
  return inTurn(async () => {
    const screen = await get("api/screen", { ...looking, ...where });
    Object.assign(looking, where);
    show(screen, keepsCard);
  }).catch((error) => complain(error.message));
}

// The screen moves on only when the server has said that the change is saved. Gives the error, if any.
function change(path, body, then, saved, keepsCard = false) {
  return inTurn(async () => {
    try {
      const screen = await post(path, { ...(body instanceof Function ? body() : body), then });
      Object.assign(looking, then);
      if (keepsCard)
        Object.assign(state.screen.card, { seen: screen.card.seen, comment: screen.card.comment });
      complain(null);
      show(screen, keepsCard);
      fill("saved", saved);
    } catch (error) {
      complain(error.message);
      fill("saved", "Not saved.");
      if (error.status === 409) lookAt({});
      return error;
    }
  });
}

const typedComment = () =>
  byId("comment").value.trim() === (state.screen.card.comment ?? "") ? null : byId("comment").value;

// A key pressed before the next answer is on the screen was not meant for it, and is dropped.
async function giveMark(score) {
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
      sampled: isCheck || card.sampled,
      comment: typedComment(),
      is_check: isCheck,
    };
  };
  const what = score === null ? "Cleared your mark on" : `Saved ${outOf(score, card.maximum)} for`;
  const model = isCheck && card.suggestion ? ` (the model gave ${points(card.suggestion.mark)})` : "";
  state.checksLeft -= isCheck;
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
  if (error) state.checksLeft += isCheck;
  else if (byId("card").contains(document.activeElement) || document.activeElement === document.body)
    byId("work").focus({ preventScroll: true });
  state.isMovingOn = false;
}

// Null leaves the choice to the server, which is right unless its choice is one that she has skipped.
function nextUnskipped() {
  const { listed } = state.screen;
  if (looking.checking || looking.listing !== "next" || !listed.some((group) => state.skipped.has(group.id)))
    return null;
  return listed.find((group) => !state.skipped.has(group.id))?.id ?? null;
}

function accept() {
  const offered = offeredMark(state.screen.card);
  // If the suggestion changed under her finger, she has not seen this one.
  if (offered !== null && performance.now() - state.suggestedAt > 500) giveMark(offered);
}

async function skip() {
  if (looking.checking || !looking.answer) return;
  state.skipped.add(looking.answer);
  await lookAt({ listing: "next", shown: state.skipped.size + 6 }, true);
  const next = state.screen.listed.find((group) => !state.skipped.has(group.id));
  if (!next) state.skipped.clear();
  openAnswer(next?.id ?? null);
}

function saveComment() {
  if (typedComment() === null) return;
  change(
    "api/comment",
    { seen: state.screen.card.seen, comment: typedComment() },
    { ...looking },
    "Saved the comment.",
    true,
  );
}

const pullOut = (id) =>
  change(
    "api/pull-out",
    () => ({ seen: { [id]: state.screen.card.seen[id] } }),
    { ...looking, answer: id, checking: false },
    "Pulled out. It takes a mark of its own.",
  );
const relist = (listing, shown) => lookAt({ listing, shown }, true);

// The server opens the answer that the undoing changed.
async function undo() {
  await state.queue;
  if (state.screen.undo === null) return;
  change("api/undo", { action: state.screen.undo }, { ...looking, answer: null, checking: false }, "Undone.");
}

async function openAnswer(answer) {
  await lookAt({ answer });
  byId("work").focus({ preventScroll: true });
  byId("card").scrollIntoView({ block: "nearest" });
}

async function goToQuestion(question) {
  state.skipped.clear();
  state.stayingOn = null;
  await lookAt({ question, answer: null, checking: false, listing: "next", shown: 6 });
  byId("work").focus({ preventScroll: true });
}

function stayOnQuestion() {
  state.stayingOn = looking.question;
  openAnswer(null);
}

async function startSpotCheck() {
  state.checksLeft = state.screen.meter.spot_check.size;
  await lookAt({ answer: null, checking: true });
  byId("work").focus();
}

sections.mark = { open: () => lookAt({}) };
byId("undo").onclick = undo;
