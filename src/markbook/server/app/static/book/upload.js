// @ts-check
// Adding files: what was read, what it would change in the book, and the questions that it raises.

import {
  byId,
  counted,
  element,
  fill,
  handling,
  notices,
  points,
  shortened,
  table,
  written,
} from "../page.js";
import { takeScans } from "../paper/paper.js";
import { postFiles } from "../requests.js";
import { lookAt } from "../screen.js";
import { state } from "../state.js";
import { columnChoices } from "./columns.js";
import { choose as chooseReading } from "./rows.js";
import { drawContents, questionWords, showChangedBook } from "./contents.js";

const OUTCOMES = { new: "New", known: "Known", rewritten: "Changed", "left out": "Left out" };
const { upload } = state.book;

const capital = (word) => word[0].toUpperCase() + word.slice(1);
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
  if (!byId("preview").children.length) fill("preview", element("p.quiet", "Reading…"));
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

function summary(found) {
  const students = found.students ? ` from ${counted(found.students, "student")}` : "";
  const read = found.has_answers
    ? `${counted(found.answers, "answer")} to ${counted(found.question_count, "question")}${students}; ${found.marked} already marked`
    : `${counted(found.marked, "mark")} for ${counted(found.question_count, "question")}${students}`;
  const isOpen = found.doubts.some((doubt) => doubt.chosen === null);
  const add = element(
    "button.primary",
    { id: "add", onclick: handling(addUpload), disabled: isOpen || !found.has_changes ? "" : null },
    found.is_first ? "Add and start marking" : "Add to this book",
  );
  const cancel = element("button", { onclick: handling(clearUpload) }, "Cancel");
  return element(
    "section.panel",
    element("h2", read),
    found.doubts.map(doubtAsked),
    !found.is_first && !isOpen && changes(found),
    found.is_first && conflictsAmong(found),
    notices(found.warnings),
    element(
      "div.row.middle",
      add,
      cancel,
      isOpen && element("span.quiet", "Answer the question above first."),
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
      `${choice === "same" ? "Yes" : "No"}: ${words}`,
    ),
  );
  return element("fieldset.doubt", written("legend", doubt.text), choices);
}

function changes(found) {
  if (!found.has_changes) return notices(["There is nothing here to add to the book.", ...found.said]);
  const columns = Object.keys(OUTCOMES).filter(
    (name) => name !== "left out" || found.table.some((row) => row[name]),
  );
  const rows = found.table.map((row) => [capital(row.kind), ...columns.map((name) => row[name] || "–")]);
  return [
    element("div", { id: "tally" }, table(["In this book", ...columns.map((name) => OUTCOMES[name])], rows)),
    notices(found.said),
    found.details.map(detail),
  ];
}

const conflictsAmong = (found) => found.details.filter((one) => one.title.includes("markers")).map(detail);

function detail({ title, count, items }) {
  const list = element(
    "ul",
    items.map((item) => written("li", item)),
    count > items.length && element("li", `…and ${count - items.length} more`),
  );
  return element(
    "details",
    { open: count <= 4 ? "" : null },
    element("summary", `${title} (${count})`),
    list,
  );
}

function whatWasRead(found) {
  const more = found.question_count - found.questions.length;
  return element(
    "section.panel",
    element("h2", "How it was read"),
    table(
      ["Question", "Reference", "Out of", "Answers"],
      found.questions.map((one) => [
        questionWords(one),
        shortened(one.reference, 120) || "–",
        points(one.maximum),
        one.answers,
      ]),
    ),
    more > 0 && element("p.quiet", `…and ${more} more.`),
    element("h3", "The first answers"),
    table(
      ["Question", "Student", "Answer", "Mark"],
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
