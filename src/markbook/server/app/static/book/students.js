// @ts-check
// One student's record: for an appeal, or to delete.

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
import { get, post } from "../requests.js";

const FIELD_WORDS = {
  added: "Answer added",
  score: "Your mark",
  comment: "Comment",
  apart: "Pulled out",
  cells: "Answer",
  checked: "Automatic mark checked",
  exported: "Exported mark",
  declined: "Change declined",
};

async function showStudent() {
  const student = byId("student").value;
  if (!student) return fill("record");
  const record = await post("api/student", { student });
  const remove = async () => {
    if (
      !confirm(
        `Delete every answer, mark and comment of ${record.name} from this book? This cannot be undone.`,
      )
    )
      return;
    const { deleted } = await post("api/student/delete", { student });
    await students.open();
    fill(
      "record",
      element(
        "p.notice.good",
        `Deleted ${counted(deleted, "answer")}. Your downloads, exports and copies of the book still hold them.`,
      ),
    );
  };
  fill(
    "record",
    element(
      "div.spread",
      written("h2", record.name),
      element(
        "div.row",
        element("button", { onclick: () => print() }, "Print"),
        element("button.danger", { onclick: handling(remove) }, "Delete this student"),
      ),
    ),
    record.answers.map(answerRecord),
  );
}

function answerRecord(answer) {
  const { now, exported } = answer;
  const heading = written(
    "h3",
    `${answer.label}${answer.attempt ? `, attempt ${answer.attempt}` : ""}${answer.question ? `: ${answer.question}` : ""}`,
  );
  if (!now)
    return element(
      "section.panel",
      heading,
      element("p.quiet", "Not shown to this student, or not finished."),
    );
  const input = element("input", {
    type: "number",
    min: 0,
    max: now.max_score,
    step: "any",
    required: "",
    value: now.score ?? "",
  });
  const remark = async () => {
    await post("api/mark", { seen: { [answer.id]: answer.version }, score: Number(input.value) });
    await showStudent();
  };
  const shown = (value) => (value === null || value === "" ? "–" : String(value));
  const lines = answer.history.map((line) => [
    new Date(line.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
    line.who,
    ["mark", "comment", "export", "pull out"].includes(line.kind)
      ? FIELD_WORDS[line.field]
      : `${FIELD_WORDS[line.field]} (${line.kind})`,
    shown(line.old),
    shown(line.new),
    [line.suggested !== null && `Suggested ${points(line.suggested)}. `, line.model],
  ]);
  return element(
    "section.panel",
    element(
      "div.spread",
      heading,
      element(
        `span.tag.${now.status}`,
        STATUS_WORDS[now.status],
        now.status !== "review" && ` ${outOf(now.mark, now.max_score)}`,
      ),
    ),
    written("blockquote", now.answer || "(no text)"),
    answer.references.length > 0 && written("p.quiet", `Reference: ${answer.references.join(" | ")}`),
    now.status === "auto" && written("p.quiet", `${now.reason} ${now.model}`),
    answer.comment !== "" && written("p", `Comment: ${answer.comment}`),
    exported &&
      exported.mark !== now.mark &&
      element(
        "p.notice",
        `Exported as ${outOf(exported.mark, exported.max_score)}, which stands until you accept a change under `,
        element("a", { href: "#finish" }, "Finish"),
        ".",
      ),
    exported?.status === "auto" &&
      written("p.quiet", `Exported as an automatic ${points(exported.mark)}: ${exported.reason}`),
    table(["When", "Who", "What", "From", "To", "Model"], lines),
    element(
      "form.row",
      { onsubmit: handling(remark) },
      element("label", `Your mark for ${answer.label}, out of ${points(now.max_score)}`, input),
      element("button", { type: "submit" }, "Save mark"),
    ),
  );
}

export const students = {
  async open() {
    const everyone = await get("api/students");
    const chosen = byId("student").value;
    const first = element(
      "option",
      { value: "" },
      everyone.length ? "Choose…" : "These answers have no students' names or ids",
    );
    fill(
      "student",
      first,
      everyone.map(({ id, name }) => element("option", { value: id }, name)),
    );
    byId("student").value = everyone.some(({ id }) => id === chosen) ? chosen : "";
    await showStudent();
  },
};
byId("student").onchange = handling(showStudent);
