// @ts-check
// The section for tests on paper: adding scans, how far the reading is, and what waits for the teacher.

import { byId, element, fill, handling, notices, redraw, written } from "../page.js";
import { get, post, postFiles } from "../requests.js";
import { lookAt } from "../screen.js";
import { state } from "../state.js";
import { openOwners } from "./owners.js";
import { openBoxes, openScript } from "./pages.js";

const WHILE_READING = 1500; // milliseconds
const TYPED = { question_id: "Number", question: "Question", reference: "A full-marks answer", max_score: "Out of" };

/** @type {{stacks: Stack[], said: string[], timer: number}} */
const known = (state.book.paper = { stacks: [], said: [], timer: 0 });
const form = byId("scans");

async function refresh() {
  const before = known.stacks;
  known.stacks = (await get("api/paper/stacks")).stacks;
  const { stacks } = known;
  clearTimeout(known.timer);
  if (stacks.some((one) => one.is_reading)) known.timer = setTimeout(() => refresh().catch(() => {}), WHILE_READING);
  else if (before.some((one) => one.is_reading)) known.said = known.said.slice(1);
  if (!state.screen.question && stacks.some((one) => one.scripts)) {
    await lookAt({});
    dispatchEvent(new Event("hashchange")); // There are now other sections to go to.
  }
  redraw("stacks", [stacks, known.said], () => fill("stacks", notices(known.said), stacks.map(panel)));
  const reading = stacks.find((one) => one.is_reading);
  const needsHer = stacks.some((one) => one.unnamed || one.waiting.length || one.boxes === "guessed" || one.trouble);
  const words = reading ? `Paper (${reading.read}/${reading.pages})` : needsHer ? "Paper •" : "Paper";
  /** @type {HTMLElement} */ (document.querySelector('.top a[href="#paper"]')).textContent = words;
  byId("same-test").hidden = !stacks.length;
}

const then = (work) => handling(async () => (await work(), await lookAt({}), refresh()));
const step = (title, words, ...controls) =>
  element("div.step", element("div", element("h3", title), words), controls);
const quiet = (words) => element("p.quiet", words);

/** @param {Stack} stack */
function panel(stack) {
  const { id, waiting } = stack;
  const button = (name, isDue, words, work) =>
    element(isDue ? "button.primary" : "button", { id: `${name}-${id}`, onclick: then(work) }, words);
  return element(
    "section.panel",
    element(
      "div.spread",
      written("h2", stack.title || "Scans"),
      element("button.plain", { onclick: () => askToRemove(stack) }, "Remove these scans"),
    ),
    step(
      `Pages read: ${stack.read} of ${stack.pages}`,
      [
        stack.is_reading && element("progress", { max: stack.pages, value: stack.read }),
        stack.trouble ? element("p.notice.bad", stack.trouble) : quiet(`Scripts ready to mark: ${stack.scripts}.`),
      ],
      stack.trouble && button("resume", true, "Try again", () => post("api/paper/resume", {})),
      stack.scripts > 0 && element("button", { id: `mark-${id}`, onclick: () => (location.hash = "mark") }, "Mark them"),
    ),
    stack.boxes !== "none" &&
      step(
        "The boxes on your paper",
        quiet(
          stack.boxes === "guessed"
            ? "Markbook has guessed where the name and each answer go. No mark is automatic until you have checked."
            : "You have checked them.",
        ),
        button("boxes", stack.boxes === "guessed", "Check the boxes", () => openBoxes(id)),
      ),
    stack.scripts > 0 && [
      step(
        "What fits nowhere",
        waiting.length ? element("ul", waiting.map(waitingScript)) : quiet("Nothing is waiting."),
        waiting.length > 0 && button("queue", true, "Go through them", () => openScript(waiting[0].script)),
      ),
      step(
        "Whose script each is",
        quiet(
          stack.unnamed
            ? `Scripts still to confirm: ${stack.unnamed}. Leave this until last if you would rather mark without names.`
            : "You have confirmed them all.",
        ),
        button("owners", stack.unnamed > 0, "Match the names", () => openOwners(id)),
      ),
    ],
  );
}

/** @param {Waiting} waiting */
const waitingScript = ({ script, strays, not_found }) =>
  element(
    "li",
    element("button.plain", { onclick: then(() => openScript(script)) }, `Script ${script}`),
    strays > 0 && element("span.quiet", `Pages or passages with no place: ${strays}. `),
    not_found.length > 0 && element("span.quiet", `Answers not found: ${not_found.join(", ")}.`),
  );

/** @param {Stack} stack */
function askToRemove({ id, marked }) {
  const dialog = byId("remove-scans");
  const remove = then(async () => {
    dialog.close();
    await post(`api/paper/stacks/${id}/remove`, {});
    known.said = [];
    await lookAt({ question: null, answer: null, batch: [] });
    dispatchEvent(new Event("hashchange"));
  });
  fill(
    "remove-scans",
    element(
      "div.stack",
      element("h2", { id: "remove-scans-title" }, "Remove these scans?"),
      element("p", `Their answers leave the book, and this cannot be undone. Marks that would be lost: ${marked}.`),
      element(
        "div.row",
        element("button", { onclick: () => dialog.close() }, "Keep them"),
        element("button.danger", { onclick: remove }, "Remove them"),
      ),
    ),
  );
  dialog.showModal();
}

function addQuestionRow() {
  const number = String(byId("typed-questions").children.length + 1);
  const boxes = Object.entries(TYPED).map(([name, words]) =>
    element("input", { "data-name": name, placeholder: words, "aria-label": words, dir: "auto", value: name === "question_id" ? number : "" }),
  );
  byId("typed-questions").append(element("div", boxes));
  return boxes[1];
}

/** A row that has only its number was not filled in. */
const typedQuestions = () =>
  [...byId("typed-questions").children]
    .map((row) => Object.fromEntries([...row.children].map((box) => [box.dataset.name, box.value.trim()])))
    .filter((row) => row.question || row.reference || row.max_score);

async function addScans() {
  const sent = new FormData();
  for (const [name, value] of new FormData(form)) if (value instanceof File && value.name) sent.append(name, value);
  if (form.elements.division.value === "stack") sent.append("pages", form.elements.pages.value);
  sent.append("typed", JSON.stringify(typedQuestions()));
  known.said = (await postFiles("api/paper/stacks", sent, Number(byId("scan-limit").textContent))).said;
  clearForm();
  byId("more-scans").open = false;
  await refresh();
}

function clearForm() {
  form.reset();
  form.elements.pages.required = false;
  fill("typed-questions");
  addQuestionRow();
}

/** @type {(files: FileList, questions: FileList) => void} For scans that were chosen under Add files. */
export function takeScans(files, questions) {
  for (const [name, chosen] of Object.entries({ files, questions })) {
    const moved = new DataTransfer();
    for (const file of chosen) moved.items.add(file);
    form.elements[name].files = moved.files;
  }
  byId("more-scans").open = true;
  location.hash = "paper";
}

export const paper = {
  async open() {
    await refresh();
    byId("more-scans").open ||= !known.stacks.length;
  },
  /** Also starts showing the progress, whichever section is open. */
  hasScans: async () => (await refresh(), known.stacks.length > 0),
};

clearForm();
form.onsubmit = handling(addScans);
form.oninput = ({ target }) => {
  if (target.name === "pages") form.elements.division.value = "stack";
  form.elements.pages.required = form.elements.division.value === "stack";
};
byId("another-question").onclick = () => addQuestionRow().focus();
