// @ts-check
// The section for tests on paper: adding scans, how far the reading is, and what waits for the teacher.

import { sentences, series, t, tn } from "../language.js";
import { plain } from "../marking/entry.js";
import { numberOf } from "../marking/typing.js";
import { byId, element, fill, handling, notices, redraw, written } from "../page.js";
import { get, post, postFiles } from "../requests.js";
import { lookAt } from "../screen.js";
import { state } from "../state.js";
import { openOwners } from "./owners.js";
import { openBoxes, openScript } from "./pages.js";

const WHILE_READING = 1500; // milliseconds
const TYPED = {
  question_id: t("Number"),
  question: t("Question"),
  reference: t("A full-marks answer"),
  max_score: t("Out of"),
};

/** @type {{stacks: Stack[], said: string[], timer: number}} */
const known = (state.book.paper = { stacks: [], said: [], timer: 0 });
const form = byId("scans");

async function refresh() {
  const before = known.stacks;
  const { stacks, planned } = await get("api/paper/stacks");
  known.stacks = stacks;
  clearTimeout(known.timer);
  if (stacks.some((one) => one.is_reading)) known.timer = setTimeout(() => refresh().catch(() => {}), WHILE_READING);
  else if (before.some((one) => one.is_reading)) known.said = known.said.slice(1);
  // The screen may have heard of the first script already.
  const wasEmpty = !state.screen.question || (before.length > 0 && !before.some((one) => one.scripts));
  if (wasEmpty && stacks.some((one) => one.scripts)) {
    await lookAt({});
    dispatchEvent(new Event("hashchange")); // There are now other sections to go to.
  }
  redraw("stacks", [stacks, known.said], () => fill("stacks", notices(known.said), stacks.map(panel)));
  const reading = stacks.find((one) => one.is_reading);
  const needsHer = stacks.some((one) => one.unnamed || one.waiting.length || one.boxes === "guessed" || one.trouble);
  const words = t("Paper") + (reading ? ` (${reading.read}/${reading.pages})` : needsHer ? " •" : "");
  /** @type {HTMLElement} */ (document.querySelector('.top a[href="#paper"]')).textContent = words;
  byId("same-test").hidden = !stacks.length && !planned;
  byId("same-test").textContent = stacks.length
    ? t("Give no questions if these are more scripts of the latest test.")
    : tn(
        "Give no questions if these scripts answer the {number} question of this test.",
        "Give no questions if these scripts answer the {number} questions of this test.",
        { number: planned },
      );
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
      written("h2", stack.title || t("Scans")),
      element("button.plain", { onclick: () => askToRemove(stack) }, t("Remove these scans")),
    ),
    step(
      t("Pages read: {read} of {pages}", { read: stack.read, pages: stack.pages }),
      [
        stack.is_reading && element("progress", { max: stack.pages, value: stack.read }),
        stack.trouble
          ? element("p.notice.bad", stack.trouble)
          : quiet(t("Scripts ready to mark: {number}.", { number: stack.scripts })),
      ],
      stack.trouble && button("resume", true, t("Try again"), () => post("api/paper/resume", {})),
      stack.scripts > 0 && element("button", { id: `mark-${id}`, onclick: () => (location.hash = "mark") }, t("Mark them")),
    ),
    stack.boxes !== "none" &&
      step(
        t("The boxes on your paper"),
        quiet(
          stack.boxes === "guessed"
            ? t("Markbook has guessed where the name and each answer go. No mark is automatic until you have checked.")
            : t("You have checked them."),
        ),
        button("boxes", stack.boxes === "guessed", t("Check the boxes"), () => openBoxes(id)),
      ),
    stack.scripts > 0 && [
      step(
        t("What fits nowhere"),
        waiting.length ? element("ul", waiting.map(waitingScript)) : quiet(t("Nothing is waiting.")),
        waiting.length > 0 && button("queue", true, t("Go through them"), () => openScript(waiting[0].script)),
      ),
      step(
        t("Whose script each is"),
        quiet(
          stack.unnamed
            ? t("Scripts still to confirm: {number}. Leave this until last if you would rather mark without names.", {
                number: stack.unnamed,
              })
            : t("You have confirmed them all."),
        ),
        button("owners", stack.unnamed > 0, t("Match the names"), () => openOwners(id)),
      ),
    ],
  );
}

/** @param {Waiting} waiting */
const waitingScript = ({ script, strays, not_found }) =>
  element(
    "li",
    element("button.plain", { onclick: then(() => openScript(script)) }, t("Script {number}", { number: script })),
    element(
      "span.quiet",
      sentences([
        strays > 0 && t("Pages or passages with no place: {number}.", { number: strays }),
        not_found.length > 0 && t("Answers not found: {questions}.", { questions: series(not_found) }),
      ]),
    ),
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
      element("h2", { id: "remove-scans-title" }, t("Remove these scans?")),
      element("p", t("Their answers leave the book, and this cannot be undone. Marks that would be lost: {marked}.", { marked })),
      element(
        "div.row",
        element("button", { onclick: () => dialog.close() }, t("Keep them")),
        element("button.danger", { onclick: remove }, t("Remove them")),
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
    .filter((row) => row.question || row.reference || row.max_score)
    .map((row) => ({ ...row, max_score: plain(row.max_score) }));

async function addScans() {
  const sent = new FormData();
  for (const [name, value] of new FormData(form)) if (value instanceof File && value.name) sent.append(name, value);
  if (form.elements.division.value === "stack") sent.append("pages", String(numberOf(form.elements.pages.value)));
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
