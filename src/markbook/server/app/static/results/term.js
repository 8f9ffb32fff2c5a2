// @ts-check
// The term's results at #results, a student's page at #results/KEY, and everyone's at #results/pages.

import { series, t } from "../language.js";
import { byId, element, fill, handling, notices } from "../page.js";
import { address, download, get, post } from "../requests.js";
import { deletedNotices, deletionQuestion } from "./deleting.js";
import { editClasses } from "./dialogs.js";
import { rendered } from "./markup.js";
import { decisions, maybeSame, sittings } from "./people.js";

const tool = (words, work) => element("button", { onclick: handling(work) }, words);
const go = (part) => (location.hash = part ? `results/${part}` : "results");
const chosenClass = () => sessionStorage.getItem("class") || null;

function chooser(label, options, value, choose) {
  const made = element(
    "select",
    { id: "term-choice", "aria-label": label },
    options.map(([value, words]) => element("option", { value }, words)),
  );
  return Object.assign(made, { value, onchange: handling(() => choose(made.value)) });
}

/** @param {(Node | false)[]} said To show above the term's results, which are drawn afresh. */
async function backToTerm(said) {
  history.replaceState(null, "", "#results");
  await showTerm();
  byId("term-said").prepend(...said);
}

const change = async (route, body) => backToTerm(notices((await post(`api/results/${route}`, body)).missed));
/** @type {import("./people.js").ChangeButton} */
const changeButton = (words, route, body) => tool(words, () => change(route, body));

/** @param {Term} term */
function nothingYet({ has_tests }) {
  const words = has_tests
    ? t("These answers have no students' names or ids, so there are no totals.")
    : t("Once a test has answers, you will see each student's totals here, with the topics to teach again and a page for parents.");
  return element(
    "section.part.nothing",
    element("h2", t("No results yet")),
    element("p", words),
    element("a", { href: "#tests" }, t("Go to the tests")),
  );
}

async function showTerm() {
  /** @type {Term} */
  const term = await post("api/results", { group: chosenClass() });
  const open = [...byId("page-results").querySelectorAll("details[open][id]")].map(({ id }) => id);
  const choose = (name) => (sessionStorage.setItem("class", name), showTerm());
  const classes = [["", t("All classes")], ...term.classes.map((name) => [name, name])];
  fill("term-about", series([term.course, term.group].filter(Boolean)));
  fill(
    "term-tools",
    term.classes.length > 1 && chooser(t("Class"), classes, term.group ?? "", choose),
    term.students.length > 0 && [
      tool(t("Classes"), () => editClasses(term.students, term.classes, (classes) => change("classes", { classes }))),
      tool(t("Pages for parents"), () => go("pages")),
      tool(t("Download as Excel"), async () => download(await get("api/results/excel"))),
      tool(t("Print"), () => print()),
    ],
  );
  fill("term-said", notices(term.notices), maybeSame(term, changeButton));
  fill(
    "term",
    term.markup ? rendered(term.markup) : nothingYet(term),
    notices(term.about_tests),
    decisions(term, changeButton),
  );
  for (const link of byId("term").querySelectorAll("[data-book]"))
    link.href = `${address(term.books[link.dataset.book])}#results`;
  for (const id of open) byId(id)?.setAttribute("open", "");
}

/** @param {string | null} student Null for a page each. */
async function showPages(student) {
  /** @type {StudentPages} */
  const { students, person, is_undecided, markup } = await post("api/results/pages", { group: chosenClass(), student });
  if (student && !person) return backToTerm([]);
  const remove = async () => {
    const books = person?.sittings.map((one) => one.book) ?? [];
    if (confirm(deletionQuestion(person?.name ?? "", books)))
      await backToTerm(deletedNotices(await post("api/results/delete", { student })));
  };
  const choices = [["pages", t("Everyone, a page each")], ...students.map(({ key, name }) => [key, name])];
  fill(
    "term-tools",
    tool(t("Back to the results"), () => go("")),
    chooser(t("Student"), choices, student ?? "pages", go),
    element("button.primary", { onclick: () => print() }, t("Print")),
  );
  const undecided = t("Some results may be missing here until you say, on the results page, who is the same student.");
  fill("term-said", is_undecided && notices([undecided]));
  fill(
    "term",
    rendered(markup),
    person &&
      element(
        "div.beneath.unprinted",
        sittings(person, changeButton),
        element("button.danger", { onclick: handling(remove) }, t("Delete from the whole course")),
      ),
  );
  scrollTo(0, 0);
}

export const term = {
  open() {
    const part = location.hash.split("/")[1];
    return part ? showPages(part === "pages" ? null : part) : showTerm();
  },
};
