// @ts-check
// The teacher's own sheet in the preview, with a way to say what each column is.

import { element, handling, shortened } from "../page.js";
import { state } from "../state.js";
import { grid, option } from "./rows.js";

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
  scheme: "Mark scheme",
};
const STUDENT_WORDS = {
  student_name: "Name",
  first_name: "First name",
  last_name: "Last name",
  student_id: "Student id",
  email: "E-mail",
  platform_id: "Platform's id",
  time: "Time",
  attempt: "Attempt",
};
const { upload } = state.book;

const headerOf = (sheet, at) => sheet.headers[at] || `Column ${at + 1}`;

/** `again` previews the file with the new choice. */
export function columnChoices(found, again) {
  const { sheet } = found;
  if (!sheet) return null;
  const note = found.is_remembered
    ? "The sheet is read as you chose for an earlier file."
    : "Your choices are remembered for the next file.";
  const asTable = handling(() => {
    Object.assign(upload, { roles: null, columns: {}, isTable: true });
    return again();
  });
  if (sheet.roles && !upload.isTable)
    return element(
      "section.panel",
      { id: "own-sheet" },
      element("h2", "What each row and column is"),
      sheetWithRoles(found, again),
      element("p.quiet", note),
      element("button.plain", { onclick: asTable }, "This sheet has a row for each answer, not each student"),
    );
  if (sheet.is_download) {
    const open = found.problem || upload.row_roles || upload.isWhole ? "" : null;
    return element("details.panel", { open }, element("summary", "The file as it was downloaded"), grid(found, again));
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
    element("h2", "Which column is which"),
    element("div.columns", choices),
    grid(found, again),
    element("p.quiet", note),
    element("button.plain", { onclick: asSheet }, "This sheet has a row for each student, not each answer"),
  );
}

function sheetWithRoles(found, again) {
  const { sheet } = found;
  const { roles } = sheet;
  const choice = (at) => {
    const others = roles.flatMap((one, other) => (one.role === "answer" && other !== at ? [other] : []));
    const select = element(
      "select",
      { id: `column-${at}`, "aria-label": `What '${headerOf(sheet, at)}' is` },
      roles[at].role === "unsure" && option("unsure", "Choose…"),
      element(
        "optgroup",
        { label: "A question" },
        option("answer", "Answers"),
        others.map((other) => option(`score ${other}`, `Marks for ${shortened(headerOf(sheet, other), 40)}`)),
        option("score", "Marks, with no answers"),
        roles[at].role === "part" && option("part", "Its maximum, key or wording"),
      ),
      element(
        "optgroup",
        { label: "The student" },
        Object.entries(STUDENT_WORDS).map(([role, words]) => option(role, words)),
      ),
      element(
        "optgroup",
        { label: "Neither" },
        option("keep", "Just keep it"),
        option("ignore", "Leave out"),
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
    option("", isFound ? `Found: ${shortened(guess, 60)}` : "Find it for me"),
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
