// @ts-check
// The results come as the report's own markup, in which the server has escaped every text.

import { byName, dated } from "../language.js";

/** @type {(markup: string) => Node[]} With dates as the reader writes them, and tables that sort. */
export function rendered(markup) {
  const { body } = new DOMParser().parseFromString(markup, "text/html");
  for (const time of body.querySelectorAll("time")) time.textContent = dated(time.dateTime);
  for (const table of body.querySelectorAll("table")) if (table.querySelector("[data-value]")) sortable(table);
  return [...body.childNodes];
}

/** @param {HTMLTableElement} table Figures go from the highest, then from the lowest. A missing one stays last. */
function sortable(table) {
  const [headers, rows] = [[...table.rows[0].cells], [...table.tBodies[0].rows]];
  const cellAt = (row, column) => [...row.cells].flatMap((cell) => Array(cell.colSpan).fill(cell))[column];
  const sort = (header) => {
    const column = header.cellIndex;
    const isFigure = header.classList.contains("centred");
    const sign = isFigure && header.ariaSort !== "descending" ? -1 : 1;
    const value = (row) => sign * Number(cellAt(row, column).dataset.value ?? sign * 1e9);
    const words = (row) => (column ? cellAt(row, column).textContent : ""); // The names come in order.
    const compare = (one, other) => (isFigure ? value(one) - value(other) : byName(words(one), words(other)));
    table.tBodies[0].append(...[...rows].sort(compare));
    for (const one of headers) one.ariaSort = "none";
    header.ariaSort = sign < 0 ? "descending" : "ascending";
  };
  for (const header of headers) {
    Object.assign(header, { ariaSort: "none", tabIndex: 0 });
    header.onclick = (event) => event.target instanceof HTMLAnchorElement || sort(header);
    header.onkeydown = ({ key, target }) => void (key === "Enter" && target === header && sort(header));
  }
}
