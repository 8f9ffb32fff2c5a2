// @ts-check
// What the teacher says about a test: its date, its grade boundaries, its questions' topics and its students' classes.

import { t } from "../language.js";
import { numberBox, numberOf } from "../marking/typing.js";
import { byId, element, fill, points } from "../page.js";

/** @type {(title: string, contents: any[], save: () => Promise<unknown>) => void} A refusal leaves it open. */
function edit(title, contents, save) {
  const dialog = byId("details");
  const refusal = element("p.notice.bad", { role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    save().then(
      () => dialog.close(),
      (error) => (refusal.textContent = error.message),
    );
  };
  const buttons = element(
    "div.row.middle.save",
    element("button.primary", { type: "submit" }, t("Save")),
    element("button", { onclick: () => dialog.close() }, t("Cancel")),
    refusal,
  );
  fill("details", element("form", { onsubmit }, element("h2", { id: "details-title" }, title), contents, buttons));
  dialog.showModal();
}

/** @type {(test: TestResults, save: (details: object) => Promise<unknown>) => void} */
export function editDetails(test, save) {
  const name = element("input", { value: test.name, required: "", maxlength: 120, dir: "auto" });
  const date = element("input", { type: "date", value: test.date ?? "" });
  const rules = {
    best: t("The best attempt"),
    first: t("The first attempt"),
    last: t("The last attempt"),
    average: t("The average of the attempts"),
  };
  const attempt = element(
    "select",
    Object.entries(rules).map(([value, words]) => element("option", { value }, words)),
  );
  attempt.value = test.attempt;
  const fields = [
    element("label", t("Name of the test"), name),
    element("label", t("Date"), date),
    test.has_resits && element("label", t("What counts after a resit"), attempt),
  ];
  const changed = () =>
    Object.entries({ name, date, attempt }).flatMap(([key, { value }]) =>
      value === (test[key] ?? "") ? [] : [[key, value]],
    );
  edit(t("Name and date"), fields, () => save(Object.fromEntries(changed())));
}

/** @type {(test: TestResults, others: GradeScale[], save: (details: object) => Promise<unknown>) => void} */
export function editBoundaries(test, others, save) {
  const body = element("tbody");
  const add = (name = "", from = "") => {
    const grade = element("input", { "aria-label": t("Grade"), value: name, maxlength: 20, dir: "auto" });
    const percent = numberBox({ "aria-label": t("From %"), value: from, max: 100 });
    const marks = numberBox({ "aria-label": t("From marks"), max: test.out_of });
    const follow = (one, typed, value) => (one.value = typed.value && String(value));
    const showMarks = () => follow(marks, percent, points((numberOf(percent.value) * test.out_of) / 100));
    percent.oninput = showMarks;
    // Rounded down, so that a student with just these marks has the grade.
    marks.oninput = () => follow(percent, marks, Math.floor((1e4 * numberOf(marks.value)) / test.out_of + 1e-6) / 100);
    showMarks();
    const row = element(
      "tr",
      [grade, percent, test.out_of > 0 && marks].map((one) => element("td", one)),
      element("td", element("button.plain", { onclick: () => row.remove() }, t("Remove"))),
    );
    body.append(row);
    return grade;
  };
  const show = (boundaries) => {
    body.replaceChildren();
    for (const [grade, percent] of boundaries) add(grade, percent);
    if (!boundaries.length) add();
  };
  const scale = (name, grades, percents) => ({ name, boundaries: grades.map((one, at) => [one, percents[at]]) });
  const scales = [
    ...others,
    scale("A–E", [..."ABCDE"], [80, 70, 60, 50, 40]),
    scale(t("Distinction, merit, pass"), [t("Distinction"), t("Merit"), t("Pass")], [85, 70, 60]),
  ];
  show(test.boundaries);
  const headers = [t("Grade"), t("From %"), test.out_of > 0 && t("From marks, out of {total}", { total: test.out_of })];
  const contents = [
    element(
      "div.offers",
      element("span.quiet", t("Start from:")),
      scales.map((one) => element("button.offer", { onclick: () => show(one.boundaries), dir: "auto" }, one.name)),
    ),
    element("table", element("thead", element("tr", headers.map((one) => element("th", one)))), body),
    element("button", { onclick: () => add().focus() }, t("Add a grade")),
  ];
  edit(t("Grade boundaries"), contents, async () => {
    const rows = [...body.rows].map((row) => [...row.querySelectorAll("input")].map((one) => one.value.trim()));
    const given = rows.filter(([grade, percent]) => grade || percent);
    if (given.some(([grade, percent]) => !grade || !percent))
      throw new Error(t("Give each grade a name and the percentage that it starts from."));
    return save({ boundaries: given.map(([grade, percent]) => [grade, numberOf(percent)]) });
  });
}

/**
 * A label for each of many things: typed, pasted as a spreadsheet's column, or given to all that are ticked.
 * @param {string} title
 * @param {string} label What one is called.
 * @param {Labelled[]} things
 * @param {string[]} used Labels to offer.
 * @param {(changed: Record<string, string>) => Promise<unknown>} save
 */
function editLabels(title, label, things, used, save) {
  const box = (attributes) => element("input", { list: "labels", maxlength: 120, dir: "auto", ...attributes });
  const boxes = things.map((one) => box({ value: one.label, "aria-label": t("{label}: {name}", { label, name: one.name }) }));
  const ticks = things.map(() => element("input", { type: "checkbox" }));
  const all = element("input", { type: "checkbox", "aria-label": t("Tick all") });
  const common = box({ "aria-label": label, placeholder: label });
  const give = element("button");
  const tick = (some, checked) => {
    for (const one of some) one.checked = checked;
    const number = ticks.filter((one) => one.checked).length;
    give.textContent = number ? t("Give to the {number} ticked", { number }) : t("Give to those ticked");
    Object.assign(all, { checked: number === ticks.length });
    give.disabled = !number;
  };
  const giveToTicked = () => {
    ticks.forEach((one, at) => one.checked && (boxes[at].value = common.value));
    if (!give.disabled) common.value = "";
    tick(ticks, false);
  };
  let last = 0;
  ticks.forEach((one, at) => {
    one.onclick = ({ shiftKey }) => {
      tick(shiftKey ? ticks.slice(Math.min(at, last), Math.max(at, last) + 1) : [], one.checked);
      last = at;
    };
    boxes[at].onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing || !boxes[at + 1]) return;
      event.preventDefault();
      boxes[at + 1].select();
    };
    boxes[at].onpaste = (event) => {
      const lines = event.clipboardData.getData("text").trimEnd().split(/\r?\n/);
      if (lines.length < 2) return;
      event.preventDefault();
      boxes.slice(at, at + lines.length).forEach((below, line) => (below.value = lines[line].trim()));
    };
  });
  all.onclick = () => tick(ticks, all.checked);
  give.onclick = giveToTicked;
  common.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing) event.preventDefault(), giveToTicked();
  };
  tick([], false);
  const rows = things.map((one, at) =>
    element("tr", element("td", element("label.inline", ticks[at], element("bdi", one.name))), element("td", boxes[at])),
  );
  const contents = [
    element("p.quiet", t("Tick several and give them all one, or type or paste a column. Shift ticks a run.")),
    element("div.row.many", all, element("div.grow", common), give),
    element("table.labelled", element("tbody", rows)),
    element("datalist", { id: "labels" }, used.map((value) => element("option", { value }))),
  ];
  edit(title, contents, () => {
    if (common.value.trim()) giveToTicked();
    const typed = things.map((one, at) => [one.key, boxes[at].value.trim()]);
    return save(Object.fromEntries(typed.filter(([, value], at) => value !== things[at].label)));
  });
}

export const editTopics = (questions, used, save) => editLabels(t("Topics"), t("Topic"), questions, used, save);
export const editClasses = (students, used, save) => editLabels(t("Classes"), t("Class"), students, used, save);
