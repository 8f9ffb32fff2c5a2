// @ts-check
// The keyboard.

import { byId, complain, points } from "../page.js";
import { lookAt } from "../screen.js";
import { looking, state } from "../state.js";
import { accept, giveMark, goToQuestion, skip, undo } from "./actions.js";

const { decimal } = state;

function typeMark(start) {
  byId("typed").value = start;
  byId("typed").focus();
}

function onDigit(digit) {
  // Out of 12, a 1 may be the start of 10, 11 or 12.
  if (digit > 0 && digit * 10 <= state.screen.card.maximum) typeMark(String(digit));
  else if (!state.isMovingOn)
    decimal.last = { digit, answer: looking.answer, at: performance.now(), saved: giveMark(digit) };
}

// Typed straight through, "2.5" would give this answer 2 and start on the next. So a quick point goes back.
async function onPoint(time) {
  const { last } = decimal;
  decimal.last = null;
  if (!last || time - last.at > 1000) return looking.answer && typeMark("");
  decimal.text = `${last.digit}.`;
  await last.saved;
  await lookAt({ answer: last.answer });
  if (looking.answer === last.answer) typeMark(decimal.text);
  decimal.text = null;
}

function stepQuestion(by) {
  const { questions, question } = state.screen;
  const next = questions[questions.findIndex((other) => other.id === question.id) + by];
  if (next) goToQuestion(next.id);
}

function inField(event) {
  const isDone = event.key === "Enter" && !event.shiftKey && !event.isComposing;
  if (!isDone && event.key !== "Escape") return;
  event.preventDefault();
  if (event.target.id === "typed" && isDone) {
    const text = event.target.value.normalize("NFKC").trim().replace(/[,。]/, ".");
    if (/^(\d+\.?\d*|\.\d+)$/.test(text)) return giveMark(Number(text));
    return complain(`Type a number from 0 to ${points(state.screen.card.maximum)}.`);
  }
  if (event.target.id === "typed") event.target.value = "";
  byId("work").focus({ preventScroll: true });
}

function actionFor(event) {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) return key === "z" && !event.shiftKey && !event.altKey ? undo : null;
  if (event.altKey) return null;
  if (decimal.text !== null) return () => (decimal.text += /^\d$/.test(key) ? key : "");
  if (key === "." || key === ",") return () => onPoint(event.timeStamp);
  // On a button or a link, Enter means that control.
  if (key === "enter" && event.target.closest("button, a, summary")) return null;
  const anywhere = {
    u: undo,
    arrowleft: () => stepQuestion(-1),
    arrowright: () => stepQuestion(1),
    escape: () => complain(null),
  };
  if (!looking.answer) return { ...anywhere, enter: () => byId("onward")?.click() }[key];
  if (/^\d$/.test(key)) return () => onDigit(Number(key));
  return {
    ...anywhere,
    enter: accept,
    f: () => giveMark(state.screen.card.maximum),
    c: () => byId("comment").focus(),
    s: skip,
  }[key];
}

export function onKey(event) {
  if (byId("page-mark").hidden || byId("editor").open || !state.screen?.question) return;
  if (event.target.matches("#typed, #comment")) return inField(event);
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  // A key held down must not mark a run of answers unread.
  if (!event.repeat) action();
}
