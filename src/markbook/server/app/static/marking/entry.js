// @ts-check
// What a key or a click means, for one card and for a group alike. It is a pure state machine: `step` takes the
// entry so far and an event, and gives the new entry and what the page is to do. It imports nothing.

/**
 * @typedef {object} Slot One mark to give: a card's, or that of a row in a group.
 * @property {number} id
 * @property {string} stamp It changes with the maximum, the criteria and the saved mark, and an old draft then lapses.
 * @property {number} maximum
 * @property {number} highest A bonus may be above the maximum.
 * @property {number | null} offered What Enter gives, if the teacher has entered nothing.
 * @property {number[] | null} criteria Those behind `offered`.
 *
 * @typedef {{score: number | null, criteria: number[] | null}} Draft Ticks have no score until they are counted.
 * @typedef {{type: string, [detail: string]: any}} Effect
 * @typedef {Effect & {at: number, isInView?: boolean}} Happening `isInView`: what is open can have been read.
 * @typedef {typeof NO_ENTRY} Entry
 * @typedef {[Entry, ...Effect[]]} Outcome
 */

// Milliseconds. A key that comes sooner than it takes to read an answer was meant for the one before.
const READING_TIME = 400;
// From a digit: until it is saved, until Enter means the next answer, and until a point no longer belongs to it.
const TYPING_TIME = 400;
const HABIT_TIME = 1200;
const AMENDING_TIME = 1500;
const MOST_DRAFTS = 200;

// The top row of letters, less U for undo.
export const CRITERION_KEYS = "qwertyiop";
const COMMANDS = { u: "undo", g: "groups", s: "skip", c: "comment", arrowleft: "previous", arrowright: "next" };

const NOTHING_TYPED = {
  typed: "",
  /** It is one digit, pressed as a key, that no second digit could follow. */
  isOneKey: false,
};

export const NO_ENTRY = {
  ...NOTHING_TYPED,
  /** @type {Slot[]} None between questions, one on a card, and more in a group. */
  slots: [],
  /** @type {number[]} The numbers of the question's criteria. */
  criteria: [],
  /** @type {number | null} The row of a group that a number goes to. With none it goes to all. */
  row: null,
  /** @type {Record<string, Draft>} Corrections and ticks that are not saved yet, by stamp. */
  drafts: {},
  /** @type {{digit: string, at: number, answer: number | null} | null} The last digit, unless other entry followed. */
  last: null,
  /** @type {{answer: number, typed: string} | null} A number that goes on while the page goes back to its answer. */
  amending: null,
  /** @type {Happening | null} What waits for the ticks to be counted, or for the page to go back. */
  waiting: null,
  /** @type {string[] | null} The stamps being saved. */
  saving: null,
  readyAt: 0,
  acceptAt: 0,
};

const isGroup = (entry) => entry.slots.length > 1;
/** @type {(entry: Entry) => Slot[]} */
const chosen = ({ slots, row }) => (row === null ? slots : [slots[row]]);
const highest = (entry) => Math.min(...chosen(entry).map((slot) => slot.highest));
const without = (drafts, stamps) =>
  Object.fromEntries(Object.entries(drafts).filter(([stamp]) => !stamps.includes(stamp)));
const hint = (code) => ({ type: "hint", code });
/** @type {(text: string) => string} With full-width characters, and any decimal point, as in ASCII. */
export const plain = (text) => text.normalize("NFKC").replace(/[,。]/, ".");

/** Null unless all that is typed is one mark. A bare ".5" after a digit may be the end of that digit's number. */
function typedNumber(entry) {
  const text = plain(entry.typed).trim();
  const isNumber = /^\d+\.?\d*$/.test(text) || (/^\.\d+$/.test(text) && !entry.last);
  return isNumber && Number(text) <= highest(entry) ? Number(text) : null;
}

/** @type {(entry: Entry, slot: Slot, score: number) => Draft} The number that the ticks come to keeps them. */
function draftOf({ drafts }, slot, score) {
  return drafts[slot.stamp]?.score === score ? drafts[slot.stamp] : { score, criteria: null };
}

/** @type {(entry: Entry, scoreOf: (slot: Slot) => number) => Entry} */
function corrected(entry, scoreOf) {
  const fresh = chosen(entry).map((slot) => [slot.stamp, draftOf(entry, slot, scoreOf(slot))]);
  const drafts = Object.fromEntries([...Object.entries(entry.drafts).slice(-MOST_DRAFTS), ...fresh]);
  return { ...entry, ...NOTHING_TYPED, drafts };
}

/** @type {(entry: Entry) => Entry} With a number that is being typed taken as finished. */
export function withTyped(entry) {
  const score = typedNumber(entry);
  return score === null ? entry : corrected(entry, () => score);
}

/** @type {(entry: Entry) => (Draft & {isEntered: boolean})[]} What the green button would save, slot by slot. */
export function marksOf(entry) {
  const { drafts } = withTyped(entry);
  return entry.slots.map(({ stamp, offered, criteria }) =>
    stamp in drafts ? { ...drafts[stamp], isEntered: true } : { score: offered, criteria, isEntered: false },
  );
}

/** @typedef {Partial<KeyboardEvent> & {key: string}} Press */

/** @param {Press} press An input method's first key and its last come with the code 229, and may not be composing. */
const isInputMethods = (press) => Boolean(press.isComposing || press.keyCode === 229 || press.key === "Process");

/** @type {(press: Press) => boolean} */
export const endsComposition = (press) =>
  isInputMethods(press) && /Enter|Escape/.test(`${press.key} ${press.code}`);

/** @type {(press: Press) => string} In lower case. An input method hides the key's name, but not its place. */
export function keyOf({ key, code = "", shiftKey }) {
  const place = shiftKey ? "" : code.replace(/^(?:Digit|Key|Numpad)/, "").replace(/^(?:Period|Decimal)$/, ".");
  return plain(key === "Process" || key === "Unidentified" ? place : key).toLowerCase();
}

/**
 * The event that a key stands for, or null if it is not ours. In the box for a mark, typing is the browser's.
 * @param {Entry} entry
 * @param {Press} press
 * @returns {Effect | null}
 */
export function meaningOf(entry, press, isInBox = false) {
  // Outside a box there is nothing for an input method to write in, so a key that it passes on is still a mark.
  if (press.isComposing || press.altKey || endsComposition(press) || (isInBox && isInputMethods(press))) return null;
  const key = keyOf(press);
  if (press.ctrlKey || press.metaKey)
    return key === "z" && !press.shiftKey && !isInBox ? { type: "command", name: "undo" } : null;
  if (key === "enter") return { type: "accept", isKey: true };
  if (key === "escape") return { type: "cancel" };
  if (isGroup(entry) && (key === "arrowdown" || key === "arrowup"))
    return { type: "row", by: key === "arrowdown" ? 1 : -1 };
  if (isInBox) return null;
  if (/^\d$/.test(key)) return { type: "digit", digit: key };
  if (key === ".") return { type: "point" };
  if (key === "backspace") return { type: "erase" };
  if (key === "f") return { type: "full" };
  const number = key.length === 1 ? entry.criteria[CRITERION_KEYS.indexOf(key)] : undefined;
  if (number !== undefined) return { type: "tick", number };
  return Object.hasOwn(COMMANDS, key) ? { type: "command", name: COMMANDS[key] } : null;
}

/** @type {(entry: Entry, event: Happening) => Outcome} */
export function step(entry, event) {
  if (event.type in FROM_THE_PAGE) return FROM_THE_PAGE[event.type](entry, event);
  if (entry.amending) return amend(entry, entry.amending, event);
  return FROM_THE_TEACHER[event.type](entry, event);
}

/** @type {(entry: Entry, event: Happening, from?: number) => Outcome | null} Why not, if no mark can be taken now. */
function unready(entry, { at }, from = 0) {
  if (entry.saving || !entry.slots.length) return [entry];
  return at < Math.max(entry.readyAt, from) ? [entry, hint("too soon")] : null;
}

/** @type {(entry: Entry) => Outcome} */
const refused = (entry) => [
  { ...entry, isOneKey: false },
  { type: "refuse", highest: highest(entry), lacksDigit: entry.typed.startsWith(".") },
];

/** @type {(entry: Entry, typed: string) => Outcome} A number that is too high is said to be so at once. */
function typing(entry, typed) {
  const next = { ...entry, typed, isOneKey: false };
  return Number(plain(typed)) > highest(entry) ? refused(next) : [next];
}

/** @type {(entry: Entry, event: Happening, marks: Draft[]) => Outcome} Every mark is saved here. */
function save(entry, event, marks) {
  if (!event.isInView)
    return [
      { ...entry, ...(entry.isOneKey && NOTHING_TYPED), readyAt: event.at + READING_TIME },
      { type: "reveal" },
    ];
  const saving = entry.slots.map((slot) => slot.stamp);
  return [
    { ...entry, ...NOTHING_TYPED, last: null, saving },
    { type: "save", marks: marks.map(({ score, criteria }) => ({ score, criteria })) },
  ];
}

const isCounting = (entry) => entry.slots.some((slot) => entry.drafts[slot.stamp]?.score === null);

/** @type {(entry: Entry, event: Happening, scoreOf: (slot: Slot) => number) => Outcome} In a group it is a draft. */
function give(entry, event, scoreOf) {
  if (isGroup(entry)) return [{ ...corrected(entry, scoreOf), last: null }];
  const [slot] = entry.slots;
  if (isCounting(entry)) return [{ ...entry, waiting: { ...event, type: "score", score: scoreOf(slot) } }];
  return save(entry, event, [draftOf(entry, slot, scoreOf(slot))]);
}

/** @type {(entry: Entry, event: Happening) => Outcome} A card's digit that nothing has followed. */
function saveDigit(entry, event) {
  const { last, isOneKey, slots } = entry;
  if (!last || !isOneKey || isGroup(entry)) return [entry];
  const [next, ...effects] = give(entry, event, () => Number(last.digit));
  if (!next.saving) return [next, ...effects];
  return [{ ...next, last: { ...last, answer: slots[0].id }, acceptAt: last.at + HABIT_TIME }, ...effects];
}

/** @type {(entry: Entry, amending: {answer: number, typed: string}, event: Happening) => Outcome} */
function amend(entry, { answer, typed }, event) {
  if (event.type === "digit") return [{ ...entry, amending: { answer, typed: typed + event.digit } }];
  return [event.type === "accept" ? { ...entry, waiting: event } : entry];
}

/** @type {(entry: Entry, event: Happening) => Outcome} */
function resume(entry, { at, isInView }) {
  return entry.waiting ? step({ ...entry, waiting: null }, { ...entry.waiting, at, isInView }) : [entry];
}

/** @type {Record<string, (entry: Entry, event: Happening) => Outcome>} */
const FROM_THE_TEACHER = {
  digit(entry, event) {
    const { digit, at } = event;
    const last = { digit, at, answer: null };
    // In a group, a digit well after a whole mark is a change of mind.
    const isAnew = entry.isOneKey && isGroup(entry) && at - (entry.last?.at ?? 0) > AMENDING_TIME;
    if (entry.typed && !isAnew) return typing(entry, entry.typed + digit);
    const [, ...why] = unready(entry, event) ?? [];
    // The rest of a number whose start was ignored must not be taken for a mark.
    if (unready(entry, event))
      return [{ ...entry, last, readyAt: Math.max(entry.readyAt, at + TYPING_TIME) }, ...why];
    // Out of 12, a 1 may be the start of 10, 11 or 12.
    const mayGoOn = digit > 0 && chosen(entry).some((slot) => digit * 10 <= slot.maximum);
    if (mayGoOn || digit > highest(entry)) return typing({ ...entry, last }, digit);
    const next = { ...entry, last, typed: digit, isOneKey: true };
    return isGroup(entry) ? [next] : [next, { type: "wake", after: TYPING_TIME, since: at }];
  },

  point(entry, { at }) {
    const { last } = entry;
    if (entry.typed) return typing(entry, `${entry.typed}.`);
    if (!last?.answer || at - last.at > AMENDING_TIME) return entry.slots.length ? typing(entry, ".") : [entry];
    const amending = { answer: last.answer, typed: `${last.digit}.` };
    return [
      { ...entry, amending, last: null },
      { type: "reopen", answer: last.answer },
    ];
  },

  /** All that the box for a mark now holds. */
  type: (entry, { text }) => [{ ...entry, typed: text, isOneKey: false, last: null }],
  erase: (entry) => [{ ...entry, typed: entry.typed.slice(0, -1), isOneKey: false }],
  cancel: (entry) => [{ ...entry, ...NOTHING_TYPED, last: null, waiting: null }, { type: "dismiss" }],
  full: (entry, event) => unready(entry, event) ?? give(entry, event, (slot) => slot.maximum),
  clear: (entry, event) => unready(entry, event) ?? save(entry, event, [{ score: null, criteria: null }]),

  score(entry, event) {
    const before = isGroup(entry) ? { ...withTyped(entry), row: event.row } : entry;
    return unready(entry, event) ?? give(before, event, () => event.score);
  },

  row(entry, { by }) {
    const next = withTyped(entry);
    if (next.typed) return refused(entry);
    const row = Math.min((entry.row ?? -1) + by, entry.slots.length - 1);
    return [{ ...next, last: null, row: row < 0 ? null : row }, { type: "show row" }];
  },

  /** How criteria add up is the server's to say. */
  tick(entry, event) {
    if (entry.slots.length !== 1 || entry.isOneKey) return [entry];
    const [{ stamp, criteria: suggested }] = entry.slots;
    const before = (stamp in entry.drafts ? entry.drafts[stamp].criteria : suggested) ?? [];
    const { number } = event;
    const criteria = before.includes(number) ? before.filter((one) => one !== number) : [...before, number];
    const drafts = { ...entry.drafts, [stamp]: { score: null, criteria } };
    return (
      unready(entry, event) ?? [
        { ...entry, ...NOTHING_TYPED, last: null, drafts, acceptAt: 0 },
        { type: "count", stamp, criteria },
      ]
    );
  },

  accept(entry, event) {
    if (!entry.slots.length)
      return event.at < Math.max(entry.readyAt, entry.acceptAt) ? [entry] : [entry, { type: "onward" }];
    const why = unready(entry, event, entry.typed ? 0 : entry.acceptAt);
    if (why) return why;
    if (isCounting(entry)) return [{ ...entry, waiting: event }];
    const next = withTyped(entry);
    if (next.typed.trim()) return refused(entry);
    // In a group, Enter after a number that may have gone on only ends that number.
    if (isGroup(entry) && event.isKey && entry.typed && !entry.isOneKey)
      return [{ ...next, last: null }, { type: "dismiss" }];
    const marks = marksOf(next);
    return marks.some(({ score }) => score === null) ? [entry] : save(isGroup(entry) ? next : entry, event, marks);
  },

  command(entry, { name }) {
    if (name === "undo" && entry.typed) return [{ ...entry, ...NOTHING_TYPED, last: null }];
    // A card's digit is about to be saved. For a comment it waits, and it is not to be left behind.
    if (entry.isOneKey && !isGroup(entry) && name !== "comment") return [entry];
    const next = isGroup(entry) ? withTyped(entry) : entry;
    return [{ ...next, isOneKey: false, last: null }, { type: name }];
  },
};

/** @type {Record<string, (entry: Entry, event: Happening) => Outcome>} */
const FROM_THE_PAGE = {
  /** A screen has come. `wait` is any further time that it takes to read. */
  shown(entry, { at, slots, criteria, wait = 0 }) {
    const stamps = (some) => some.map((slot) => slot.stamp).join();
    const next = { ...entry, slots, criteria, readyAt: Math.max(entry.readyAt, wait && at + wait) };
    if (stamps(slots) === stamps(entry.slots)) {
      const isOfferNew = marksOf(next).some(({ score }, row) => score !== marksOf(entry)[row].score);
      return [isOfferNew ? { ...next, acceptAt: Math.max(entry.acceptAt, at + READING_TIME) } : next];
    }
    const { drafts } = isGroup(entry) ? withTyped(entry) : entry;
    const hasLapsed = entry.slots.some(
      (old) => old.stamp in drafts && slots.some(({ id, stamp }) => id === old.id && stamp !== old.stamp),
    );
    const readyAt = Math.max(next.readyAt, at + READING_TIME);
    return [
      { ...next, ...NOTHING_TYPED, drafts, readyAt, row: null, waiting: entry.amending && entry.waiting },
      ...(hasLapsed ? [hint("lapsed")] : []),
      ...slots
        .filter(({ stamp }) => drafts[stamp]?.score === null)
        .map(({ stamp }) => ({ type: "count", stamp, criteria: drafts[stamp].criteria })),
    ];
  },

  /** The teacher asked for what is shown. */
  ready: (entry) => [{ ...entry, readyAt: 0, acceptAt: 0, last: null }],

  /** Time has passed `since` a digit or, without that, the teacher has reached for the mouse. */
  wake: (entry, event) =>
    event.since === undefined || event.since === entry.last?.at ? saveDigit(entry, event) : [entry],

  /** `score` is null if the ticks could not be counted, and they are then taken back. */
  counted(entry, event) {
    const { stamp, criteria, score } = event;
    if (entry.drafts[stamp]?.criteria?.join() !== criteria.join()) return [entry];
    if (score === null) return [{ ...entry, drafts: without(entry.drafts, [stamp]), waiting: null }];
    return resume({ ...entry, drafts: { ...entry.drafts, [stamp]: { score, criteria } } }, event);
  },

  saved: (entry) => [{ ...entry, drafts: without(entry.drafts, entry.saving ?? []) }],
  settled: (entry) => [{ ...entry, saving: null }],

  reopened(entry, event) {
    const { amending, slots } = entry;
    if (slots.length !== 1 || slots[0].id !== amending?.answer)
      return [{ ...entry, amending: null, waiting: null }, hint("not amended")];
    return resume({ ...entry, amending: null, typed: amending.typed, readyAt: 0 }, event);
  },
};
