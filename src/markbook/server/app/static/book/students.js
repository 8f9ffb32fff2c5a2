// @ts-check
// The class's totals, and one student's record: for an appeal, or to merge, separate or delete.

import {
  STATUS_WORDS,
  byId,
  counted,
  element,
  fill,
  handling,
  outOf,
  points,
  table,
  written,
} from "../page.js";
import { pictureOf } from "../paper/answer.js";
import { get, post } from "../requests.js";
import { state } from "../state.js";
import { questionWords, stackedTable, when } from "./contents.js";

const FIELD_WORDS = {
  added: "Answer added",
  comment: "Comment",
  apart: "Set apart from equal answers",
  cells: "Answer",
  checked: "Automatic mark checked",
  criteria: "Criteria",
  exported: "Exported mark",
  declined: "Kept out of exports",
};
const KIND_WORDS = {
  undo: "undo",
  restore: "import undone",
  confirm: "in a batch",
  edit: "question edited",
  merge: "questions merged",
  "spot check": "spot check",
};

/** @type {Map<string, string>} What has been typed and not saved, by its box. It outlasts any redrawing. */
const typed = (state.book.typed = new Map());

const totalWords = ({ total, out_of, waiting }) =>
  waiting ? `${waiting} to mark` : total === null ? "Absent, or not finished" : outOf(total, out_of);

function classTable(everyone) {
  const quizzes = [...new Set(everyone.flatMap(({ totals }) => totals.map((one) => one.assessment)))];
  const open = (id) => handling(() => ((byId("student").value = id), showStudent()));
  const rows = everyone.map(({ id, name, totals }) => [
    element("button.plain.name", { onclick: open(id) }, name),
    ...quizzes.map((quiz) => totals.filter((one) => one.assessment === quiz).map(totalWords)[0] ?? "–"),
  ]);
  const headers = quizzes.map((quiz) => (quizzes.length > 1 && quiz) || "Total");
  return everyone.length > 0 && element("section.panel", table(["Student", ...headers], rows));
}

async function showStudent(savedAnswer = null) {
  const student = byId("student").value;
  if (!student) return fill("record", classTable(await get("api/students")));
  /** @type {StudentRecord} */
  const record = await post("api/student", { student });
  if (student !== byId("student").value) return;
  const remove = async () => {
    const question = `Delete every answer, mark and comment of ${record.name} from this book? This cannot be undone.`;
    if (!confirm(question)) return;
    const { deleted } = await post("api/student/delete", { student });
    await students.open();
    const said = `Deleted ${counted(deleted, "answer")}. Your downloads, exports and own copies of the book still hold them.`;
    byId("record").prepend(element("p.notice.good", said));
  };
  const totals = record.totals.map((one) =>
    element(
      "p.total",
      `${record.totals.length > 1 ? one.assessment || "Total" : "Total"}: ${totalWords(one)}`,
      record.has_attempts && !one.waiting && element("span.quiet", " (the best attempt)"),
    ),
  );
  fill(
    "record",
    element(
      "div.spread.wrapping",
      element("div", written("h2", record.name), totals),
      element(
        "div.row",
        element("button", { onclick: printRecord }, "Print"),
        element("button.danger", { onclick: handling(remove) }, "Delete this student"),
      ),
    ),
    whoIsThis(student, record),
    record.answers.map((answer) => answerRecord(answer, record, answer.id === savedAnswer)),
  );
}

// Makes a change to who is who, shows the student or else everyone, and offers to undo it.
async function changeStudents(route, body, student) {
  /** @type {StudentChange} */
  const { said, action } = await post(`api/student/${route}`, body);
  await students.open(student);
  const undo = handling(() => changeStudents("undo", { action }, ""));
  byId("record").prepend(
    element(
      "div.notice.good.row.middle",
      { role: "status" },
      written("span", said),
      action !== null && element("button", { onclick: undo }, "Undo"),
    ),
  );
}

/** @type {(student: string, record: StudentRecord) => HTMLElement} */
function whoIsThis(student, record) {
  const others = [...byId("student").options].filter(({ value }) => value && value !== student);
  const into = element(
    "select",
    { id: "merge-into", required: "" },
    element("option", { value: "" }, "Choose a student"),
    others.map(({ value, text }) => element("option", { value }, text)),
  );
  const merge = handling(() => changeStudents("merge", { student, into: into.value }, into.value));
  const separate = (answer) => handling(() => changeStudents("separate", { student, answer }, ""));
  return element(
    "details.panel",
    { id: "who" },
    element("summary", "Merge or separate"),
    element(
      "form.row",
      { onsubmit: merge },
      element("label.grow", "This is the same person as", into),
      element("button", { type: "submit" }, "Merge"),
    ),
    element("p.quiet", "Every mark stays. If both sat the same quiz, their answers become two attempts."),
    record.sittings.length > 1 &&
      record.sittings.map(({ answer, words, can_leave }) =>
        element(
          "div.spread.wrapping.sitting",
          written("span", words),
          can_leave && element("button", { onclick: separate(answer) }, "This is another student"),
        ),
      ),
  );
}

function printRecord() {
  for (const history of byId("record").querySelectorAll("details")) history.open = true;
  print();
}

function answerRecord(answer, record, isJustSaved) {
  const { now, exported } = answer;
  const place = [record.totals.length > 1 && answer.quiz, record.has_attempts && `attempt ${answer.attempt}`];
  const where = place.filter(Boolean).join(", ");
  const heading = written("h3", [questionWords(answer), where && element("span.quiet", ` ${where}`)]);
  if (!now)
    return element(
      "section.panel",
      heading,
      element("p.quiet", "Not shown to this student, or not finished."),
    );
  const others = Object.entries(answer.other_marks).map(
    ([name, score]) => `${name} gave ${points(score)}`,
  );
  const whose = now.status === "teacher" ? answer.whose : STATUS_WORDS[now.status];
  const style = now.status === "teacher" && answer.source !== "teacher" ? "imported" : now.status;
  return element(
    "section.panel",
    element(
      "div.spread.wrapping",
      heading,
      element(`span.tag.${style}`, whose, now.status !== "review" && ` ${outOf(now.mark, now.max_score)}`),
    ),
    answer.is_scanned && element("div.scanned", pictureOf(answer.id, answer.version)),
    written("blockquote", now.answer || "(no text)"),
    answer.references.length > 0 && written("p.quiet", `Reference: ${answer.references.join(" | ")}`),
    now.status === "auto" && written("p.quiet", `${now.reason} ${now.model}`),
    others.length > 0 && written("p.quiet", `${others.join(", ")}.`),
    answer.comment !== "" && written("p.printed", `Comment: ${answer.comment}`),
    exported &&
      exported.mark !== now.mark &&
      exported.answer === now.answer &&
      element(
        "p.notice",
        `Exported as ${outOf(exported.mark, exported.max_score)}, which stands until you accept a change under `,
        element("a", { href: "#finish" }, "Finish"),
        ".",
      ),
    exported?.status === "auto" &&
      written("p.quiet", `Exported as an automatic ${points(exported.mark)}: ${exported.reason}`),
    markForm(answer, isJustSaved),
    element(
      "details",
      { open: answer.history.length > 1 ? "" : null },
      element("summary", "History"),
      stackedTable(["When", "Who", "What", "From", "To", "Model"], answer.history.map(historyLine)),
    ),
  );
}

function historyLine(line) {
  const shown = (value) => {
    if (value === null || value === "") return "–";
    return typeof value === "number" ? points(value) : ({ true: "yes", false: "no" }[value] ?? value);
  };
  let what = FIELD_WORDS[line.field] ?? (line.new === null ? "Mark taken away" : line.whose);
  if (line.field === "added" && line.new !== null) what += `. ${line.whose}`;
  if (KIND_WORDS[line.kind] && line.field === "score" && line.new === null) what = "Your mark";
  const suggested = line.suggested !== null && `Suggested ${points(line.suggested)}. `;
  return [
    when(line.time),
    line.kind === "import" ? `A file added by ${line.who}` : line.who,
    KIND_WORDS[line.kind] ? `${what} (${KIND_WORDS[line.kind]})` : what,
    shown(line.old),
    shown(line.new),
    [suggested, line.model],
  ];
}

function markForm(answer, isJustSaved) {
  const { now } = answer;
  const own = answer.source === "teacher" ? String(now.score) : "";
  const status = element("span.quiet", { role: "status" });
  const box = (tag, name, saved, attributes) => {
    const id = `${name}-${answer.id}`;
    const made = element(tag, { id, value: typed.get(id) ?? saved, ...attributes });
    made.oninput = () => {
      if (made.value === saved) typed.delete(id);
      else typed.set(id, made.value);
      showStatus();
    };
    return made;
  };
  const mark = box("input", "mark", own, { type: "number", step: "any" });
  const comment = box("textarea", "comment", answer.comment, { rows: 1, dir: "auto" });
  const showStatus = (idle = "") =>
    (status.textContent = typed.has(mark.id) || typed.has(comment.id) ? "Not saved yet" : idle);
  showStatus(isJustSaved ? "Saved" : "");
  const save = async () => {
    const sent = [mark, comment].map(({ id, value }) => [id, value]);
    const body = { seen: { [answer.id]: answer.version }, comment: comment.value };
    try {
      if (mark.value === own) await post("api/comment", body);
      else
        await post("api/mark", {
          ...body,
          score: mark.value === "" ? null : Number(mark.value),
          alone: true,
        });
    } catch (error) {
      if (error.status === 409) await showStudent();
      throw error;
    }
    for (const [id, value] of sent) if (typed.get(id) === value) typed.delete(id);
    await showStudent(answer.id);
  };
  return element(
    "form.row.appeal",
    { onsubmit: handling(save) },
    element(
      "label",
      element(
        "span",
        "Your mark",
        element("span.unseen", ` for ${answer.title}`),
        `, out of ${points(now.max_score)}`,
      ),
      mark,
    ),
    element("label.grow", element("span", "Comment", element("span.unseen", ` on ${answer.title}`)), comment),
    element("button", { type: "submit", id: `save-${answer.id}` }, "Save"),
    status,
  );
}

export const students = {
  /** @param {string} [student] Whom to show, if not the one who is chosen. */
  async open(student) {
    /** @type {ListedStudent[]} */
    const everyone = await get("api/students");
    const chosen = student ?? byId("student").value;
    const first = everyone.length ? "Everyone" : "These answers have no students' names or ids";
    fill(
      "student",
      element("option", { value: "" }, first),
      everyone.map(({ id, name }) => element("option", { value: id }, name)),
    );
    byId("student").value = everyone.some(({ id }) => id === chosen) ? chosen : "";
    if (byId("student").value) await showStudent();
    else fill("record", classTable(everyone));
  },
};
byId("student").onchange = handling(() => showStudent());
