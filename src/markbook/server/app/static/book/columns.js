// @ts-check
// The teacher's own sheet in the preview, with a way to say what each column is.

import { t } from "../language.js";
import { element, handling, shortened } from "../page.js";
import { state } from "../state.js";
import { grid, option } from "./rows.js";

const COLUMN_WORDS = {
  answer: t("Answer"),
  question_id: t("Question id"),
  question: t("Question text"),
  student_id: t("Student id"),
  student_name: t("Student name"),
  email: t("E-mail"),
  score: t("Your mark"),
  max_score: t("Maximum mark"),
  reference: t("Reference answer"),
  scheme: t("Mark scheme"),
};
const STUDENT_WORDS = {
  student_name: t("Name"),
  first_name: t("First name"),
  last_name: t("Last name"),
  student_id: t("Student id"),
  email: t("E-mail"),
  platform_id: t("Platform's id"),
  time: t("Time"),
  attempt: t("Attempt"),
};
const { upload } = state.book;

const headerOf = (sheet, at) => sheet.headers[at] || t("Column {number}", { number: at + 1 });

/** `again` previews the file with the new choice. */
export function columnChoices(found, again) {
  const { sheet } = found;
  if (!sheet) return null;
  const note = found.is_remembered
    ? t("The sheet is read as you chose for an earlier file.")
    : t("Your choices are remembered for the next file.");
  const asTable = handling(() => {
    Object.assign(upload, { roles: null, columns: {}, isTable: true });
    return again();
  });
  if (sheet.roles && !upload.isTable)
    return element(
      "section.panel",
      { id: "own-sheet" },
      element("h2", t("What each row and column is")),
      sheetWithRoles(found, again),
      element("p.quiet", note),
      element("button.plain", { onclick: asTable }, t("This sheet has a row for each answer, not each student")),
    );
  if (sheet.is_download) {
    const open = found.problem || upload.row_roles || upload.isWhole ? "" : null;
    const title = element("summary", t("The file as it was downloaded"));
    return element("details.panel", { open }, title, grid(found, again));
  }
  const choices = found.mappable.map((name) => columnChoice(found, name, again));
  const asSheet = handling(() => {
    Object.assign(upload, { columns: null, isTable: false });
    upload.roles = sheet.headers.map((_, at) => ({ role: at ? "answer" : "student_name", question: null }));
    return again();
  });
  return element(
    "section.panel",
    { id: "own-sheet" },
    element("h2", t("Which column is which")),
    element("div.columns", choices),
    grid(found, again),
    element("p.quiet", note),
    element("button.plain", { onclick: asSheet }, t("This sheet has a row for each student, not each answer")),
  );
}

function sheetWithRoles(found, again) {
  const { sheet } = found;
  const { roles } = sheet;
  const choice = (at) => {
    const others = roles.flatMap((one, other) => (one.role === "answer" && other !== at ? [other] : []));
    const select = element(
      "select",
      { id: `column-${at}`, "aria-label": t("What '{header}' is", { header: headerOf(sheet, at) }) },
      roles[at].role === "unsure" && option("unsure", t("Choose…")),
      element(
        "optgroup",
        { label: t("A question") },
        option("answer", t("Answers")),
        others.map((other) =>
          option(`score ${other}`, t("Marks for {header}", { header: shortened(headerOf(sheet, other), 40) })),
        ),
        option("score", t("Marks, with no answers")),
        roles[at].role === "part" && option("part", t("Its maximum, key or wording")),
      ),
      element(
        "optgroup",
        { label: t("The student") },
        Object.entries(STUDENT_WORDS).map(([role, words]) => option(role, words)),
      ),
      element(
        "optgroup",
        { label: t("Neither") },
        option("keep", t("Just keep it")),
        option("ignore", t("Leave out")),
      ),
    );
    select.value = [roles[at].role, roles[at].question ?? []].flat().join(" ");
    select.onchange = handling(() => {
      upload.roles = withRole(roles, at, select.value);
      return again();
    });
    return select;
  };
  const kind = (at) => `.holds-${roles[at].role in STUDENT_WORDS ? "student" : roles[at].role}`;
  const choices = sheet.headers.map((_, at) => element(`td${kind(at)}`, choice(at)));
  return grid(found, again, element("tr", element("td"), choices), kind);
}

// A role that only one column can have is taken from the column that had it, which is then kept unmarked.
function withRole(roles, at, value) {
  const [role, of] = value.split(" ");
  const question = of === undefined ? null : Number(of);
  const isSingle = role in STUDENT_WORDS || question !== null;
  return roles.map((one, other) => {
    if (other === at) return { role, question };
    if (isSingle && one.role === role && one.question === question) return { role: "keep", question: null };
    return one.question === at ? { role: "score", question: null } : one;
  });
}

function columnChoice(found, name, again) {
  const { headers } = found.sheet;
  const guess = found.read?.read_from[name];
  const isFound = headers.includes(guess) && !found.columns[name];
  const select = element(
    "select",
    { id: `column-${name}` },
    option("", isFound ? t("Found: {header}", { header: shortened(guess, 60) }) : t("Find it for me")),
    [...new Set(headers)].filter(Boolean).map((header) => option(header, shortened(header, 60))),
  );
  select.value = found.columns[name] ?? "";
  select.onchange = handling(() => {
    const others = Object.entries(found.columns).filter(([key, one]) => key !== name && one !== select.value);
    upload.columns = Object.fromEntries(select.value ? [...others, [name, select.value]] : others);
    return again();
  });
  return element("div", element("label", { for: select.id }, COLUMN_WORDS[name]), select);
}
