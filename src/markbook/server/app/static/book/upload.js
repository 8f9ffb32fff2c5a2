// @ts-check
// Adding files: a preview of what was read, and a way to say which column is which.

import { byId, counted, element, fill, handling, notices, points, shortened, table } from "../page.js";
import { postFiles } from "../requests.js";
import { lookAt } from "../screen.js";
import { state } from "../state.js";

const COLUMN_WORDS = {
  answer: "Answer",
  question_id: "Question id",
  question: "Question text",
  student_id: "Student id",
  student_name: "Student name",
  email: "E-mail",
  score: "Your mark",
  max_score: "Maximum mark",
  reference: "Reference answer",
};
const { upload } = state.book;

function uploadForm() {
  const form = new FormData();
  for (const [name, value] of new FormData(byId("upload"))) {
    if (value instanceof File ? value.name : value) form.append(name, value);
  }
  form.append("columns", JSON.stringify(upload.columns));
  return form;
}

async function previewUpload() {
  const form = uploadForm();
  const turn = ++upload.turn;
  if (!form.has("files") && !form.has("questions")) return fill("preview");
  byId("add")?.setAttribute("disabled", "");
  if (!byId("preview").children.length) fill("preview", element("p.quiet", "Reading…"));
  try {
    const found = await postFiles("api/preview", form);
    if (turn === upload.turn)
      fill(
        "preview",
        found.problem ? problem(found) : whatWasRead(found),
        found.headers.length > 0 && columnChoices(found),
      );
  } catch (error) {
    fill("preview");
    throw error;
  }
}

// The advice about a flag is for the command line. Here the choices are just below.
const problem = (found) => element("p.notice", found.problem.replace(/ with --column \w+=".*"\./, " below."));

function whatWasRead(found) {
  const more = found.question_count - found.questions.length;
  const students = found.students ? ` from ${counted(found.students, "student")}` : "";
  return element(
    "section.panel",
    element(
      "div.spread",
      element(
        "h2",
        `${counted(found.answers, "answer")} to ${counted(found.question_count, "question")}${students}; ${found.marked} already marked`,
      ),
      element("button.primary", { id: "add", onclick: handling(addUpload) }, "Add and start marking"),
    ),
    notices(found.warnings),
    found.notes.map((note) => element("p.quiet", note)),
    table(
      ["Question", "Text", "Reference", "Out of", "Answers"],
      found.questions.map((one) => [
        one.label,
        shortened(one.text, 120),
        shortened(one.reference, 120) || "–",
        points(one.maximum),
        one.answers,
      ]),
    ),
    more > 0 && element("p.quiet", `…and ${more} more.`),
    element("h3", "The first rows"),
    table(
      ["Question", "Student", "Answer", "Mark"],
      found.rows.map(([label, student, text, score]) => [label, student, text, points(score)]),
    ),
  );
}

function columnChoices(found) {
  const choices = found.mappable.map((name) => {
    const guess = found.read_from?.[name];
    const usual = element(
      "option",
      { value: "" },
      found.headers.includes(guess) && !upload.columns[name]
        ? `Found: ${shortened(guess, 60)}`
        : "Find it for me",
    );
    const select = element(
      "select",
      { id: `column-${name}` },
      usual,
      found.headers.map((header) => element("option", { value: header }, shortened(header, 60))),
    );
    select.value = upload.columns[name] ?? "";
    select.onchange = handling(() => {
      if (select.value) upload.columns[name] = select.value;
      else delete upload.columns[name];
      return previewUpload();
    });
    return element("div", element("label", { for: select.id }, COLUMN_WORDS[name]), select);
  });
  return element("section.panel", element("h2", "Which column is which"), element("div.columns", choices));
}

async function addUpload() {
  const { said } = await postFiles("api/import", uploadForm());
  byId("upload").reset();
  upload.columns = {};
  await lookAt({ question: null, answer: null });
  files.open();
  fill("saved", said[0] ?? "");
  // Anything beyond a plain count is worth reading first.
  if (said.length === 1) location.hash = "mark";
  else dispatchEvent(new Event("hashchange"));
}

export const files = {
  open() {
    const { notes } = state.screen;
    if (byId("upload").elements.files.value || byId("upload").elements.questions.value) return;
    fill(
      "preview",
      notes.length > 0 &&
        element(
          "section.panel",
          element("h2", "The latest files"),
          notes.map((note) => element("p", note)),
          element("p", element("a", { href: "#mark" }, "Go to marking")),
        ),
    );
  },
};
byId("upload").onsubmit = handling(previewUpload);
byId("upload").onchange = handling((event) => {
  if (event.target.name === "files") upload.columns = {};
  return previewUpload();
});
