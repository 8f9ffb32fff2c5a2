// @ts-check
// One student's record: for an appeal, or to merge, separate or delete.

import { dated, sentences, series, t, tParts } from "../language.js";
import { STATUS_WORDS, byId, element, fill, handling, outOf, points, written } from "../page.js";
import { numberOf } from "../marking/typing.js";
import { pictureOf } from "../paper/answer.js";
import { post } from "../requests.js";
import { deletedNotices, deletionQuestion } from "./deleting.js";
import { state } from "../state.js";
import { questionWords, stackedTable } from "../book/contents.js";

const FIELD_WORDS = {
  added: t("Answer added"),
  comment: t("Comment"),
  apart: t("Set apart from equal answers"),
  cells: t("Answer"),
  checked: t("Automatic mark checked"),
  criteria: t("Criteria"),
  exported: t("Exported mark"),
  declined: t("Kept out of exports"),
};
const KIND_WORDS = {
  undo: t("undo"),
  restore: t("import undone"),
  confirm: t("in a batch"),
  edit: t("question edited"),
  merge: t("questions merged"),
  "spot check": t("spot check"),
};

/** @type {Map<string, string>} What has been typed and not saved, by its box. It outlasts any redrawing. */
const typed = (state.book.typed = new Map());

/** @typedef {(student: string) => Promise<void>} Show Draws the section again, for one student or for all. */

function totalLine({ assessment, total, out_of, waiting }, { totals, has_attempts }) {
  const test = (totals.length > 1 && assessment) || t("Total");
  const reached = total === null ? t("Absent, or not finished") : outOf(total, out_of);
  return element(
    "p.total",
    t("{test}: {total}", { test, total: waiting ? t("{number} to mark", { number: waiting }) : reached }),
    has_attempts && !waiting && element("span.quiet", " ", t("(the best attempt)")),
  );
}

/** @type {(student: string, show: Show, savedAnswer?: number) => Promise<void>} */
export async function drawRecord(student, show, savedAnswer) {
  /** @type {StudentRecord} */
  const record = await post("api/student", { student });
  if (student !== byId("student").value) return;
  const remove = (route, books) =>
    handling(async () => {
      if (!confirm(deletionQuestion(record.name, [state.screen.book, ...books]))) return;
      const reached = await post(route, { student });
      await show("");
      byId("record").prepend(...deletedNotices(reached));
    });
  const { name, other_books } = record;
  const again = (saved) => drawRecord(student, show, saved);
  fill(
    "record",
    element(
      "div.spread.wrapping",
      element(
        "div",
        written("h2", name),
        record.totals.map((one) => totalLine(one, record)),
      ),
      element(
        "div.row",
        element("button", { onclick: handling(() => show("")) }, t("Back to the results")),
        element("button", { onclick: printRecord }, t("Print")),
        element(
          "button.danger",
          { onclick: remove("api/student/delete", []) },
          other_books.length ? t("Delete from this book") : t("Delete this student"),
        ),
        other_books.length > 0 &&
          element(
            "button.danger",
            { onclick: remove("api/student/delete-everywhere", other_books) },
            t("Delete from the whole course"),
          ),
      ),
    ),
    whoIsThis(student, record, show),
    record.answers.map((answer) => answerRecord(answer, record, answer.id === savedAnswer, again)),
  );
}

// Makes a change to who is who, shows the student or else everyone, and offers to undo it.
async function changeStudents(route, body, student, show) {
  /** @type {StudentChange} */
  const { said, action } = await post(`api/student/${route}`, body);
  await show(student);
  const undo = handling(() => changeStudents("undo", { action }, "", show));
  byId("record").prepend(
    element(
      "div.notice.good.row.middle",
      { role: "status" },
      written("span", said),
      action !== null && element("button", { onclick: undo }, t("Undo")),
    ),
  );
}

/** @type {(student: string, record: StudentRecord, show: Show) => HTMLElement} */
function whoIsThis(student, record, show) {
  const others = [...byId("student").options].filter(({ value }) => value && value !== student);
  const into = element(
    "select",
    { id: "merge-into", required: "" },
    element("option", { value: "" }, t("Choose a student")),
    others.map(({ value, text }) => element("option", { value }, text)),
  );
  const merge = handling(() => changeStudents("merge", { student, into: into.value }, into.value, show));
  const separate = (answer) => handling(() => changeStudents("separate", { student, answer }, "", show));
  return element(
    "details.panel",
    { id: "who" },
    element("summary", t("Merge or separate")),
    element(
      "form.row",
      { onsubmit: merge },
      element("label.grow", t("This is the same person as"), into),
      element("button", { type: "submit" }, t("Merge")),
    ),
    element("p.quiet", t("Every mark stays. If both sat the same quiz, their answers become two attempts.")),
    record.sittings.length > 1 &&
      record.sittings.map(({ answer, words, can_leave }) =>
        element(
          "div.spread.wrapping.sitting",
          written("span", words),
          can_leave && element("button", { onclick: separate(answer) }, t("This is another student")),
        ),
      ),
  );
}

function printRecord() {
  for (const history of byId("record").querySelectorAll("details")) history.open = true;
  print();
}

function answerRecord(answer, record, isJustSaved, again) {
  const { now, exported } = answer;
  const attempt = record.has_attempts && t("attempt {number}", { number: answer.attempt });
  const where = series([record.totals.length > 1 && answer.quiz, attempt].filter(Boolean));
  const heading = written("h3", [questionWords(answer), where && element("span.quiet", ` ${where}`)]);
  if (!now)
    return element(
      "section.panel",
      heading,
      element("p.quiet", t("Not shown to this student, or not finished.")),
    );
  const others = Object.entries(answer.other_marks).map(([marker, score]) =>
    t("{marker} gave {mark}", { marker, mark: points(score) }),
  );
  const whose = now.status === "teacher" ? answer.whose : STATUS_WORDS[now.status];
  const style = now.status === "teacher" && answer.source !== "teacher" ? "imported" : now.status;
  return element(
    "section.panel",
    element(
      "div.spread.wrapping",
      heading,
      element(`span.tag.${style}`, whose, now.status !== "review" && !answer.is_drawn && ` ${outOf(now.mark, now.max_score)}`),
    ),
    answer.is_scanned && element("div.scanned", pictureOf(answer.id, answer.version)),
    written("blockquote", now.answer || t("(no text)")),
    answer.references.length > 0 &&
      written("p.quiet", t("Reference: {references}", { references: answer.references.join(" | ") })),
    answer.is_drawn
      ? element("p.quiet", t("Hidden until you finish the spot check"))
      : now.status === "auto" && written("p.quiet", sentences([now.reason, now.model])),
    others.length > 0 && written("p.quiet", series(others)),
    answer.comment !== "" && written("p.printed", t("Comment: {comment}", { comment: answer.comment })),
    exported &&
      exported.mark !== now.mark &&
      exported.answer === now.answer &&
      element(
        "p.notice",
        tParts("Exported as {mark}, which stands until you accept a change under {finish}.", {
          mark: outOf(exported.mark, exported.max_score),
          finish: element("a", { href: "#finish" }, t("Finish")),
        }),
      ),
    exported?.status === "auto" &&
      written(
        "p.quiet",
        t("Exported as an automatic {mark}: {reason}", { mark: points(exported.mark), reason: exported.reason }),
      ),
    markForm(answer, isJustSaved, again),
    element(
      "details",
      { open: answer.history.length > 1 ? "" : null },
      element("summary", t("History")),
      stackedTable(
        [t("When"), t("Who"), t("What"), t("Before"), t("After"), t("Model")],
        answer.history.map(historyLine),
      ),
    ),
  );
}

function historyLine(line) {
  const shown = (value) => {
    if (value === null || value === "") return "–";
    return typeof value === "number" ? points(value) : ({ true: t("yes"), false: t("no") }[value] ?? value);
  };
  let what = FIELD_WORDS[line.field] ?? (line.new === null ? t("Mark taken away") : line.whose);
  if (line.field === "added" && line.new !== null) what = sentences([t("Answer added."), line.whose]);
  if (KIND_WORDS[line.kind] && line.field === "score" && line.new === null) what = t("Your mark");
  const suggested = line.suggested !== null && t("Suggested {mark}.", { mark: points(line.suggested) });
  return [
    dated(line.time, true),
    line.kind === "import" ? t("A file added by {name}", { name: line.who }) : line.who,
    KIND_WORDS[line.kind] ? t("{what} ({how})", { what, how: KIND_WORDS[line.kind] }) : what,
    shown(line.old),
    shown(line.new),
    sentences([suggested, line.model]),
  ];
}

function markForm(answer, isJustSaved, again) {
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
  const [question, maximum] = [answer.title, points(now.max_score)];
  const mark = box("input", "mark", own, { inputmode: "decimal", autocomplete: "off", min: -Infinity });
  const comment = box("textarea", "comment", answer.comment, { rows: 1, dir: "auto" });
  mark.setAttribute("aria-label", t("Your mark for {question}, out of {maximum}", { question, maximum }));
  comment.setAttribute("aria-label", t("Comment on {question}", { question }));
  const showStatus = (idle = "") =>
    (status.textContent = typed.has(mark.id) || typed.has(comment.id) ? t("Not saved yet") : idle);
  showStatus(isJustSaved ? t("Saved") : "");
  const save = async () => {
    const sent = [mark, comment].map(({ id, value }) => [id, value]);
    const body = { seen: { [answer.id]: answer.version }, comment: comment.value };
    try {
      if (mark.value === own) await post("api/comment", body);
      else
        await post("api/mark", {
          ...body,
          score: mark.value.trim() === "" ? null : numberOf(mark.value),
          alone: true,
        });
    } catch (error) {
      if (error.status === 409) await again();
      throw error;
    }
    for (const [id, value] of sent) if (typed.get(id) === value) typed.delete(id);
    await again(answer.id);
  };
  return element(
    "form.row.appeal",
    { onsubmit: handling(save) },
    element("label", t("Your mark, out of {maximum}", { maximum }), mark),
    element("label.grow", t("Comment"), comment),
    element("button", { type: "submit", id: `save-${answer.id}` }, t("Save")),
    status,
  );
}
