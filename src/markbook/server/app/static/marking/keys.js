// @ts-check
// The keyboard. A number is taken whole: a digit is saved only once nothing has followed it.

import { byId, complain, points } from "../page.js";
import { lookAt } from "../screen.js";
import { looking, state } from "../state.js";
import {
  accept,
  focusWork,
  giveMark,
  goToQuestion,
  isReady,
  showBatches,
  skip,
  tick,
  undo,
} from "./actions.js";
import { stepRow } from "./batch.js";
import { CRITERION_KEYS } from "./criteria.js";

// Milliseconds from a digit: until it is saved, until Enter means the next answer, and until a point does.
const TYPING_TIME = 400;
const HABIT_TIME = 1200;
const AMENDING_TIME = 1500;

function maximum() {
  const { card, batch, question } = state.screen;
  return (card ?? batch?.rows[state.row ?? 0] ?? question).maximum;
}

const highest = () => state.screen.card?.highest ?? maximum();

const outOfRange = () =>
  complain(`A mark here is a number from 0 to ${points(highest())}. Nothing was marked.`);

/** The rest of the number is typed in the box, and saved by Enter. */
function typeMark(start) {
  byId("typed").value = start;
  byId("typed").focus();
  if (Number(start) > highest()) outOfRange();
}

function takeDigit() {
  const { typing } = state;
  clearTimeout(typing?.timer);
  state.typing = null;
  if (typing) byId("typed").value = "";
  return typing?.digit ?? "";
}

export function saveDigit() {
  const digit = takeDigit();
  if (!digit) return;
  if (Number(digit) > highest()) return typeMark(digit);
  giveMark(Number(digit));
}

function onDigit(digit) {
  if (state.typing) return typeMark(takeDigit() + digit);
  if (!isReady()) return;
  // Out of 12, a 1 may be the start of 10, 11 or 12.
  if (digit > 0 && digit * 10 <= maximum()) return typeMark(digit);
  const [at, { answer }] = [performance.now(), looking];
  const save = () => {
    if (answer !== looking.answer) return takeDigit();
    if (answer) Object.assign(state, { lastDigit: { digit, answer, at }, acceptAt: at + HABIT_TIME });
    saveDigit();
  };
  state.typing = { digit, timer: setTimeout(save, TYPING_TIME) };
  byId("typed").value = digit;
}

/** A point that comes just too late belongs to the digit that was saved, so the page goes back to its answer. */
async function onPoint() {
  if (state.typing) return typeMark(`${takeDigit()}.`);
  const last = state.lastDigit;
  state.lastDigit = null;
  if (!last || performance.now() - last.at > AMENDING_TIME)
    return !byId("give").hidden && isReady() && typeMark(".");
  state.amending = `${last.digit}.`;
  await lookAt({ answer: last.answer, batch: [] });
  if (looking.answer === last.answer) typeMark(state.amending);
  state.amending = null;
  state.readyAt = 0;
}

function stepQuestion(by) {
  const { questions, question } = state.screen;
  const next = questions[questions.findIndex((other) => other.id === question.id) + by];
  if (next) goToQuestion(next.id);
}

function inField(event) {
  const field = event.target;
  const isDone = event.key === "Enter" && !event.shiftKey && !event.isComposing;
  if (!isDone && event.key !== "Escape") return;
  event.preventDefault();
  if (field.id === "typed" && isDone) {
    const text = field.value.normalize("NFKC").trim().replace(/[,。]/, ".");
    if (event.repeat) return;
    if (!/^(\d+\.?\d*|\.\d+)$/.test(text) || Number(text) > highest()) {
      field.select();
      return outOfRange();
    }
    giveMark(Number(text));
    if (!state.screen.batch) return;
  }
  if (field.id === "typed") field.value = "";
  complain(null);
  focusWork();
}

/** @type {(event: KeyboardEvent & {target: Element}) => (() => unknown) | undefined} */
function actionFor(event) {
  const key = event.key.toLowerCase();
  const { batch } = state.screen;
  const { criteria } = state.screen.question;
  const isOpen = looking.answer !== null || looking.batch.length > 0;
  if (event.altKey) return;
  if (event.ctrlKey || event.metaKey)
    return key === "z" && !event.shiftKey ? (state.typing ? takeDigit : undo) : undefined;
  if (state.amending !== null) return () => (state.amending += /^\d$/.test(key) ? key : "");
  if (key === "." || key === ",") return onPoint;
  if (isOpen && /^\d$/.test(key)) return () => onDigit(key);
  if (state.typing && ["escape", "backspace", "u"].includes(key)) return takeDigit;
  if (state.typing && !batch) return key === "enter" ? saveDigit : () => {};
  saveDigit(); // In a batch it is only a correction, and the key goes on to do its own work.
  // On a button or a link, Enter means that control.
  if (key === "enter" && event.target.closest("button, a, summary")) return;
  const anywhere = {
    u: undo,
    g: () => showBatches(!state.screen.in_batches),
    arrowleft: () => stepQuestion(-1),
    arrowright: () => stepQuestion(1),
    escape: () => complain(null),
  };
  if (!isOpen) return { ...anywhere, enter: () => isReady(state.acceptAt) && byId("onward")?.click() }[key];
  if (event.target.id !== "typed" && document.activeElement?.id === "typed") return () => {};
  return {
    ...anywhere,
    ...(batch && { arrowdown: () => stepRow(batch, 1), arrowup: () => stepRow(batch, -1) }),
    ...Object.fromEntries(criteria.map(({ number }, at) => [CRITERION_KEYS[at], () => tick(number)])),
    enter: accept,
    f: () => giveMark(maximum()),
    c: () => byId("comment").focus(),
    s: skip,
  }[key];
}

export function onKey(event) {
  if (byId("page-mark").hidden || document.querySelector("dialog[open]") || !state.screen?.question) return;
  if (event.target.matches("#typed, #comment")) return inField(event);
  if (event.target.matches("input:not([type=checkbox]), select, textarea")) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  // A key held down must not mark a run of answers unread.
  if (!event.repeat) action();
}
