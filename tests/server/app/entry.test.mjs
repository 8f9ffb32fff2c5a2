// The state machine for keys and clicks, with a clock of our own and no browser.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

// Loaded from its text, since Node.js takes a .js file for a module only beside a package.json.
const source = readFileSync(new URL("../../../src/markbook/server/app/static/marking/entry.js", import.meta.url));
const { NO_ENTRY, marksOf, meaningOf, step, withTyped } = await import(
  `data:text/javascript;base64,${source.toString("base64")}`
);

const slot = (id, { maximum = 5, saved = null, offered = 2, criteria = null } = {}) => ({
  id,
  stamp: `${id} ${maximum} ${saved}`,
  maximum,
  highest: maximum,
  offered,
  criteria,
});
const group = (options) => [1, 2, 3].map((id) => slot(id, options));

/** Stands in for the page. A card that is saved is followed by the next. */
class Page {
  at = 0;
  isInView = true;
  saved = [];
  asked = [];
  timers = [];

  constructor(slots, drafts = {}) {
    this.entry = { ...NO_ENTRY, drafts };
    this.show(slots).send({ type: "ready" });
  }

  show(slots) {
    return this.send({ type: "shown", slots, criteria: [1, 3] });
  }

  send(event) {
    const [entry, ...effects] = step(this.entry, { ...event, at: this.at, isInView: this.isInView });
    this.entry = entry;
    for (const effect of effects) {
      this.asked.push(effect);
      if (effect.type === "wake") this.timers.push([this.at + effect.after, effect.since]);
      if (effect.type !== "save") continue;
      this.saved.push(effect.marks.map((mark, row) => ({ id: entry.slots[row].id, ...mark })));
      this.send({ type: "saved" }).show([slot(100 + this.saved.length)]).send({ type: "settled" });
    }
    return this;
  }

  wait(time) {
    const end = this.at + time;
    while (this.timers[0]?.[0] <= end) {
      const [at, since] = this.timers.shift();
      this.at = at;
      this.send({ type: "wake", since });
    }
    this.at = end;
    return this;
  }

  /** `keys` are parted by spaces, and each is followed by `gap` milliseconds. */
  press(keys, gap = 50) {
    for (const key of keys.split(" ")) this.send(meaningOf(this.entry, { key })).wait(gap);
    return this;
  }

  get scores() {
    return this.saved.map((marks) => marks.map(({ score }) => score));
  }

  get last() {
    return this.asked.at(-1);
  }
}

test("in a group a number is taken whole, however slowly it is typed", () => {
  for (const gap of [10, 450, 2000, 60000]) {
    const page = new Page(group()).press("ArrowDown 3 . 5 Enter", gap);
    assert.deepEqual(page.scores, []);
    assert.deepEqual(page.press("Enter").scores, [[3.5, 2, 2]]);
    assert.deepEqual(new Page(group({ maximum: 12 })).press("1 1 Enter Enter", gap).scores, [[11, 11, 11]]);
  }
});

test("in a group, an arrow ends a number and a later digit is a change of mind", () => {
  const page = new Page(group()).press("f ArrowDown 1 ArrowDown 0").wait(2000).press("4 Enter");
  assert.deepEqual(page.scores, [[1, 4, 5]]);
});

test("on a card a digit is saved once nothing has followed it", () => {
  const page = new Page([slot(1)]).press("3", 399);
  assert.deepEqual(page.scores, []);
  assert.deepEqual(page.wait(1).scores, [[3]]);
  assert.deepEqual(page.wait(500).press("Enter").scores, [[3]], "Enter out of habit marks nothing");
  assert.deepEqual(new Page([slot(1)]).press("3 . 5").wait(9000).press("Enter").scores, [[3.5]]);
});

test("a point that comes late goes back to its digit's answer, and a later one marks nothing", () => {
  const page = new Page([slot(1)]).press("3 . 5 Enter", 700);
  assert.deepEqual(page.last, { type: "reopen", answer: 1 });
  page.show([slot(1, { saved: 3 })]).send({ type: "reopened" });
  assert.deepEqual(page.saved.at(-1), [{ id: 1, score: 3.5, criteria: null }]);

  const later = new Page([slot(1)]).press("3 . 5 Enter", 2500);
  assert.deepEqual([later.scores, later.last.type], [[[3]], "refuse"]);
  assert.deepEqual(later.press("Escape . 5 Enter").scores, [[3], [0.5]]);
});

test("a number that is too high, or whose start came too soon, is not saved in part", () => {
  for (const slots of [[slot(1)], group()])
    assert.deepEqual(new Page(slots).press("1 0 Enter Enter").wait(9000).scores, []);
  const page = new Page([]).show([slot(1, { maximum: 20 })]).wait(350);
  assert.deepEqual(page.press("1 2", 200).wait(9000).entry.typed, "");
  assert.deepEqual(new Page([]).show([slot(1)]).press("2 . 5 Enter", 300).scores, []);
});

test("the green button saves what is in the box", () => {
  for (const [slots, scores] of [
    [[slot(1)], [1.25]],
    [group(), [1.25, 1.25, 1.25]],
  ]) {
    const page = new Page(slots).send({ type: "type", text: " １，25" });
    assert.equal(marksOf(page.entry)[0].score, 1.25);
    assert.deepEqual(page.send({ type: "accept" }).scores, [scores]);
    assert.deepEqual(new Page(slots).send({ type: "type", text: "2x" }).send({ type: "accept" }).scores, []);
  }
});

test("corrections outlast a reload, but not a new maximum or another tab's mark", () => {
  const { drafts } = withTyped(new Page(group()).press("ArrowDown 4 ArrowDown 1 . 5").entry);
  const shown = (slots) => marksOf(new Page(slots, drafts).entry).map(({ score }) => score);
  assert.deepEqual(shown(group()), [4, 1.5, 2]);
  assert.deepEqual(shown(group({ maximum: 10 })), [2, 2, 2]);
  const marked = [slot(1, { saved: 0, offered: 0 }), slot(2), slot(3)];
  assert.deepEqual(shown(marked), [0, 1.5, 2]);
  assert.deepEqual(new Page(group(), drafts).show(marked).last, { type: "hint", code: "lapsed" });
});

test("the number that the ticks come to keeps them, and another is a plain total", () => {
  for (const [event, saved] of [
    [{ type: "score", score: 4 }, { score: 4, criteria: [1, 3] }],
    [{ type: "accept" }, { score: 4, criteria: [1, 3] }],
    [{ type: "score", score: 3 }, { score: 3, criteria: null }],
  ]) {
    const page = new Page([slot(1, { criteria: [1] })]).press("w");
    const count = page.last;
    assert.deepEqual(page.send(event).scores, [], "it waits for the count");
    assert.deepEqual(page.send({ ...count, type: "counted", score: 4 }).saved, [[{ id: 1, ...saved }]]);
  }
});

test("suggested ticks are hers only if she accepts them", () => {
  const saved = (keys) => new Page([slot(1, { criteria: [1] })]).press(keys).saved[0][0].criteria;
  assert.deepEqual([saved("Enter"), saved("2 Enter")], [[1], null]);
});

test("nothing that is out of sight is marked", () => {
  for (const keys of ["Enter", "f", "3"]) {
    const page = Object.assign(new Page([slot(1)]), { isInView: false }).press(keys, 500);
    assert.deepEqual([page.scores, page.last.type, page.entry.typed], [[], "reveal", ""]);
  }
});

test("full-width keys count, and an input method's do not", () => {
  assert.deepEqual(new Page([slot(1)]).press("３ 。 ５ Enter").scores, [[3.5]]);
  for (const key of ["1", "f", "Enter", "Escape"]) {
    assert.equal(meaningOf(NO_ENTRY, { key, isComposing: true }), null);
    assert.equal(meaningOf(NO_ENTRY, { key, keyCode: 229 }, true), null);
  }
  for (const press of [{ key: "Enter" }, { key: "Process", code: "NumpadEnter" }, { key: "Process", code: "Escape" }])
    assert.equal(meaningOf(NO_ENTRY, { ...press, keyCode: 229 }), null);
});

test("outside a box, a key that an input method passes on means what it would without it", () => {
  const keys = { Digit3: "3", Numpad0: "0", Period: ".", NumpadDecimal: ".", KeyF: "f", KeyU: "u", KeyC: "c" };
  for (const [code, key] of Object.entries(keys))
    for (const name of ["Process", key])
      assert.deepEqual(meaningOf(NO_ENTRY, { key: name, code, keyCode: 229 }), meaningOf(NO_ENTRY, { key }));
  assert.equal(meaningOf(NO_ENTRY, { key: "Process", code: "Digit3", keyCode: 229, shiftKey: true }), null);
  assert.equal(meaningOf(NO_ENTRY, { key: "Unidentified", code: "", keyCode: 229 }), null);
});

test("whatever is pressed, Enter saves what the page showed, and it is in range", () => {
  const keys = "0 1 3 7 . f s Enter Escape Backspace ArrowDown ArrowUp".split(" ");
  let seed = 1;
  const pick = (options) => options[(seed = (seed * 48271) % 2147483647) % options.length];
  let checked = 0;
  for (let run = 0; run < 2000; run++) {
    const page = new Page(pick([[slot(1)], group(), group({ maximum: 12 })]));
    for (let turn = 0; turn < 8 && !page.saved.length; turn++) {
      const [key, { slots }, shown] = [pick(keys), page.entry, marksOf(page.entry)];
      const event = meaningOf(page.entry, { key });
      if (event) page.send(event);
      if (key === "Enter" && page.saved.length) {
        assert.deepEqual(page.scores, [shown.map(({ score }) => score)]);
        checked++;
      }
      page.wait(pick([10, 500, 3000]));
      assert.ok(page.scores.flat().every((score) => score >= 0 && score <= slots[0].highest));
    }
  }
  assert.ok(checked > 200);
});
