// @ts-check
// A sheet's first and last rows as a grid, with a way to say what each row is.

import { t } from "../language.js";
import { element, handling, written } from "../page.js";
import { state } from "../state.js";

const HEADER_WORDS = { header_row: t("The header"), header: t("Part of the header") };
const DESCRIBING_WORDS = {
  question: t("The questions' wording"),
  reference: t("Right answers"),
  scheme: t("Mark schemes"),
  max_score: t("Maximum marks"),
};
const STUDENTS_AT_EACH_END = 3;
const { upload } = state.book;

export const option = (value, words) => element("option", { value }, words);

/**
 * Add to what the teacher has said of the sheet. Another header makes every other choice void.
 * @param {ImportPreview} found
 * @param {Partial<ReadingAnswer>} said
 */
export function choose(found, { columns, header_row, row_roles }) {
  if (header_row) return Object.assign(upload, { header_row, row_roles: {}, columns: null, roles: null });
  if (columns) return Object.assign(upload, { columns: { ...found.columns, ...columns }, roles: null });
  const isHeader = ([number, role]) =>
    role === "header" || found.sheet?.rows.some((row) => row.number === Number(number) && row.role === "header");
  if (Object.entries(row_roles ?? {}).some(isHeader)) Object.assign(upload, { columns: null, roles: null });
  upload.row_roles = { ...found.row_roles, ...row_roles };
  if (row_roles?.[found.header_row ?? 0]) upload.header_row = null;
}

/** `head` is a row of choices for the columns, and `kind` gives each column's class. */
export function grid(found, again, head = null, kind = (_) => "") {
  const { sheet } = found;
  const students = sheet.rows.filter((row) => row.role === "student");
  const folded = upload.isWhole ? [] : students.slice(STUDENTS_AT_EACH_END, -STUDENTS_AT_EACH_END);
  const hidden = folded.filter((row) => folded.length > 1 && !(row.number in found.row_roles));
  const rows = sheet.rows
    .filter((row) => !hidden.includes(row))
    .map((row) =>
      element(
        `tr.is-${row.role}`,
        element("th.row-role", { scope: "row" }, rowChoice(found, row, again)),
        row.cells.map((cell, at) => written(`td${kind(at)}`, cell)),
      ),
    );
  const names = sheet.header_row === null && ["", ...sheet.headers].map((header) => written("th", header));
  const left = sheet.row_count - rows.length;
  const showMore = handling(() => ((upload.isWhole = true), again()));
  return [
    element(
      "div.scroll",
      element("table.grid", element("thead", head, names && element("tr", names)), element("tbody", rows)),
    ),
    element(
      "p.quiet",
      left > 0 && [t("Rows of {file} that are not shown: {number}.", { file: sheet.name, number: left }), " "],
      hidden.length > 0 && element("button.plain", { onclick: showMore }, t("Show more rows")),
    ),
  ];
}

function rowChoice(found, row, again) {
  const { sheet } = found;
  const isBelow = row.number > (sheet.header_row ?? 0);
  const choices = {
    ...(row.role === "unsure" && { unsure: t("Choose…") }),
    ...(isBelow && { student: sheet.roles || sheet.is_download ? t("A student") : t("An answer") }),
    skip: t("Set aside"),
    ...(sheet.header_row !== null && HEADER_WORDS),
    ...(sheet.roles && DESCRIBING_WORDS),
  };
  const select = element(
    "select",
    { id: `row-${row.number}`, "aria-label": t("What row {row} is", { row: String(row.number) }) },
    Object.entries(choices).map(([role, words]) => option(role, words)),
  );
  select.value = row.number === sheet.header_row ? "header_row" : row.role;
  select.onchange = handling(() => {
    const isHeader = select.value === "header_row";
    choose(found, isHeader ? { header_row: row.number } : { row_roles: { [row.number]: select.value } });
    return again();
  });
  return element("label", element("span.quiet", row.number), select);
}
