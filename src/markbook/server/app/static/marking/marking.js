// @ts-check
// The section for marking: which of its parts to draw for each screen.

import { byId, redraw } from "../page.js";
import { lookAt } from "../screen.js";
import { listeners, looking, state } from "../state.js";
import { offeredMark, undo } from "./actions.js";
import { drawCard, drawPause, drawSuggestion } from "./card.js";
import { onKey } from "./keys.js";
import { drawMeter, drawQuestions } from "./meter.js";
import { drawListing, drawQuestion } from "./question.js";

function isPaused(screen) {
  return (
    !screen.is_opened &&
    (!screen.card || (screen.stage === "enough" && state.stayingOn !== screen.question.id))
  );
}

// News must not renew the versions that the teacher saw: another tab's mark could then be overwritten unseen.
function draw(before, keepsCard) {
  const { screen } = state;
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

export const marking = { open: () => lookAt({}) };

listeners.screen.push(draw);
byId("undo").onclick = undo;
document.addEventListener("keydown", onKey);
