// @ts-check
// A book's results: each of its tests as a grid, from which a name opens the student's record and a mark its answer.

import { dated, t } from "../language.js";
import { byId, complain, element, fill, handling, notices, redraw, written } from "../page.js";
import { download, get, post } from "../requests.js";
import { state } from "../state.js";
import { check } from "./checks.js";
import { editBoundaries, editClasses, editDetails, editTopics } from "./dialogs.js";
import { rendered } from "./markup.js";
import { drawRecord } from "./record.js";

/** @type {(test: TestResults, book: BookResults) => HTMLElement} */
function testResults(test, book) {
  const save = (changes) => post("api/results", { assessment: test.assessment, ...changes }).then(() => show(""));
  const tool = (words, work) => element("button", { onclick: handling(work) }, words);
  const tools = [
    tool(t("Name and date"), () => editDetails(test, save)),
    tool(t("Grade boundaries"), () => editBoundaries(test, book.scales, save)),
    tool(t("Topics"), () => editTopics(test.questions, book.topics, (topics) => save({ topics }))),
    test.students.length > 0 && [
      tool(t("Classes"), () => editClasses(test.students, book.classes, (classes) => save({ classes }))),
      tool(t("Download as Excel"), async () => download(await get("api/results/excel"))),
    ],
    tool(t("Print"), () => print()),
  ];
  return element(
    "div.results",
    element(
      "div.heading",
      element("div", written("h2", test.name), test.date && element("p.quiet", dated(test.date))),
      element("div.row", tools),
    ),
    notices(test.notices),
    rendered(test.markup),
  );
}

/** @type {(student?: string, isNews?: boolean) => Promise<void>} One student, or all. By default, whoever is chosen. */
async function show(student, isNews = false) {
  /** @type {BookResults} */
  const book = await get("api/results");
  const chosen = student ?? byId("student").value;
  redraw("students", book.students, () =>
    fill(
      "student",
      element("option", { value: "" }, t("Everyone")),
      book.students.map(({ id, name }) => element("option", { value: id }, name)),
    ),
  );
  byId("find").hidden = !book.students.length;
  byId("student").value = book.students.some(({ id }) => id === chosen) ? chosen : "";
  if (byId("student").value) return isNews ? undefined : drawRecord(chosen, show);
  if (!isNews) state.drawn.results = null;
  redraw("results", book, () =>
    fill(
      "record",
      notices(book.notices),
      book.tests.map((test) => testResults(test, book)),
    ),
  );
}

/** All that the marks depend on, which changes while the model learns and while colleagues mark. */
const progress = () => JSON.stringify([state.screen.meter, state.screen.questions]);

export const results = {
  async open() {
    state.book.progress = progress();
    await show();
    const { scrolled } = state.book;
    state.book.scrolled = null;
    if (scrolled) requestAnimationFrame(() => scrollTo(0, scrolled));
  },
  keepUp() {
    if (state.book.progress === progress() || state.screen.meter.is_learning || byId("student").value) return;
    state.book.progress = progress();
    show(undefined, true).catch((error) => complain(error.message));
  },
};

byId("student").onchange = handling(() => show());
byId("record").addEventListener("click", (event) => {
  const { student, answers } = event.target.closest("[data-student], [data-answers]")?.dataset ?? {};
  if (!student && !answers) return;
  event.preventDefault();
  handling(() => (student ? show(student).then(() => scrollTo(0, 0)) : check(answers.split(" ").map(Number))))(event);
});
