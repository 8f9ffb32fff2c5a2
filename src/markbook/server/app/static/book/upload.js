// @ts-check
// Adding files: what was read, what it would change in the book, and the questions that it raises.

import { t, tn } from "../language.js";
import { byId, element, fill, handling, notices, points, shortened, table, written } from "../page.js";
import { takeScans } from "../paper/paper.js";
import { postFiles } from "../requests.js";
import { lookAt } from "../screen.js";
import { state } from "../state.js";
import { columnChoices } from "./columns.js";
import { choose as chooseReading } from "./rows.js";
import { drawContents, questionWords, showChangedBook } from "./contents.js";

const OUTCOMES = { new: t("New"), known: t("Known"), rewritten: t("Changed"), "left out": t("Left out") };
const { upload } = state.book;

// A choice that is null is made as for an earlier file, or else guessed.
const CHOICES = { columns: null, roles: null, header_row: null, row_roles: null, decide: {} };
const forgetChoices = () => Object.assign(upload, CHOICES, { isTable: false, isWhole: false });

function uploadForm() {
  const form = new FormData();
  for (const [name, value] of new FormData(byId("upload"))) {
    if (value instanceof File ? value.name : value) form.append(name, value);
  }
  form.append("choices", JSON.stringify(upload));
  return form;
}

async function previewUpload() {
  const form = uploadForm();
  const turn = ++upload.turn;
  const hasFiles = form.has("files") || form.has("questions");
  byId("contents").classList.toggle("behind", hasFiles);
  if (!hasFiles) return fill("preview");
  for (const control of byId("preview").querySelectorAll("#add")) control.disabled = true;
  if (!byId("preview").children.length) fill("preview", element("p.quiet", t("Reading…")));
  try {
    const found = await postFiles("api/preview", form);
    if (turn !== upload.turn) return;
    const across = byId("own-sheet")?.querySelector(".scroll").scrollLeft;
    const focused = document.activeElement?.id;
    // Another reading raises other doubts, which have to be answered afresh.
    const again = () => ((upload.decide = {}), previewUpload());
    const sheet = columnChoices(found, again);
    const read = { ...found.read, is_first: found.is_first };
    if (found.problem) fill("preview", problem(found, again), sheet);
    else if (found.is_first && found.sheet?.roles) fill("preview", sheet, summary(read), whatWasRead(read));
    else fill("preview", summary(read), sheet, whatWasRead(read));
    if (focused) byId(focused)?.focus({ preventScroll: true });
    byId("own-sheet")
      ?.querySelector(".scroll")
      .scrollTo(across ?? 0, 0);
  } catch (error) {
    fill("preview");
    throw error;
  }
}

function problem(found, again) {
  if (!found.answers.length) return element("p.notice", found.problem);
  const answers = found.answers.map((answer) =>
    element("button", { onclick: handling(() => (chooseReading(found, answer), again())) }, answer.words),
  );
  return element("fieldset.doubt", written("legend", found.problem), element("div.choices", answers));
}

function headline(found) {
  const figures = {
    answers: tn("{number} answer", "{number} answers", { number: found.answers }),
    questions: tn("{number} question", "{number} questions", { number: found.question_count }),
    students: tn("{number} student", "{number} students", { number: found.students }),
    number: found.marked,
  };
  if (found.has_answers)
    return found.students
      ? t("{answers} to {questions} from {students}; {number} already marked", figures)
      : t("{answers} to {questions}; {number} already marked", figures);
  return found.students
    ? tn("{number} mark for {questions} from {students}", "{number} marks for {questions} from {students}", figures)
    : tn("{number} mark for {questions}", "{number} marks for {questions}", figures);
}

function summary(found) {
  const isOpen = found.doubts.some((doubt) => doubt.chosen === null);
  const add = element(
    "button.primary",
    { id: "add", onclick: handling(addUpload), disabled: isOpen || !found.has_changes ? "" : null },
    found.is_first ? t("Add and start marking") : t("Add to this book"),
  );
  const cancel = element("button", { onclick: handling(clearUpload) }, t("Cancel"));
  return element(
    "section.panel",
    element("h2", headline(found)),
    found.doubts.map(doubtAsked),
    !found.is_first && !isOpen && changes(found),
    found.is_first && conflictsAmong(found),
    notices(found.warnings),
    element(
      "div.row.middle",
      add,
      cancel,
      isOpen && element("span.quiet", t("Answer the question above first.")),
    ),
  );
}

function doubtAsked(doubt) {
  const choose = (choice) =>
    handling(() => {
      // The answer to one doubt may change those after it.
      const earlier = Object.entries(upload.decide);
      const at = earlier.findIndex(([key]) => key === doubt.key);
      upload.decide = Object.fromEntries([...(at < 0 ? earlier : earlier.slice(0, at)), [doubt.key, choice]]);
      return previewUpload();
    });
  const choices = Object.entries(doubt.choices).map(([choice, words]) =>
    element(
      "label.inline",
      element("input", {
        type: "radio",
        id: `${doubt.key}-${choice}`,
        name: doubt.key,
        checked: doubt.chosen === choice ? "" : null,
        onchange: choose(choice),
      }),
      choice === "same" ? t("Yes: {choice}", { choice: words }) : t("No: {choice}", { choice: words }),
    ),
  );
  return element("fieldset.doubt", written("legend", doubt.text), choices);
}

function changes(found) {
  if (!found.has_changes) return notices([t("There is nothing here to add to the book."), ...found.said]);
  const columns = Object.keys(OUTCOMES).filter(
    (name) => name !== "left out" || found.table.some((row) => row[name]),
  );
  const rows = found.table.map((row) => [row.title, ...columns.map((name) => row[name] || "–")]);
  const headers = [t("In this book"), ...columns.map((name) => OUTCOMES[name])];
  return [
    element("div", { id: "tally" }, table(headers, rows)),
    notices(found.said),
    found.details.map(detail),
  ];
}

const conflictsAmong = (found) => found.details.filter((one) => one.outcome === "conflict").map(detail);

function detail({ title, count, items }) {
  const list = element(
    "ul",
    items.map((item) => written("li", item)),
    count > items.length && element("li", t("…and {number} more", { number: count - items.length })),
  );
  return element(
    "details",
    { open: count <= 4 ? "" : null },
    element("summary", t("{title} ({number})", { title, number: count })),
    list,
  );
}

function whatWasRead(found) {
  const more = found.question_count - found.questions.length;
  return element(
    "section.panel",
    element("h2", t("How it was read")),
    table(
      [t("Question"), t("Reference"), t("Out of"), t("Answers")],
      found.questions.map((one) => [
        questionWords(one),
        shortened(one.reference, 120) || "–",
        points(one.maximum),
        one.answers,
      ]),
    ),
    more > 0 && element("p.quiet", t("…and {number} more.", { number: more })),
    element("h3", t("The first answers")),
    table(
      [t("Question"), t("Student"), t("Answer"), t("Score")],
      found.rows.map(([label, student, text, score]) => [label, student, text, points(score)]),
    ),
    found.notes.map((note) => element("p.quiet", note)),
  );
}

async function clearUpload() {
  byId("upload").reset();
  forgetChoices();
  await previewUpload();
}

async function addUpload() {
  const { said, is_plain: isPlain } = await postFiles("api/import", uploadForm());
  await clearUpload();
  await lookAt({ question: null, answer: null, batch: [] });
  fill("saved", said[0] ?? "");
  // Anything beyond a first, plain count is worth reading first.
  if (isPlain) location.hash = "mark";
  else await showChangedBook();
}

export const files = { open: drawContents };
forgetChoices();
byId("upload").onsubmit = handling(previewUpload);
byId("upload").onchange = handling((event) => {
  const { files, questions } = byId("upload").elements;
  if ([...files.files].some((file) => /\.(pdf|jpe?g|png)$/i.test(file.name))) {
    takeScans(files.files, questions.files);
    return clearUpload();
  }
  if (event.target.name === "files" || event.target.name === "sheet") forgetChoices();
  upload.decide = {};
  return previewUpload();
});
