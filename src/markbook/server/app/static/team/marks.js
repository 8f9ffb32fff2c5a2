// @ts-check
// Several people's marks on one answer, side by side.

import { element, outOf, written } from "../page.js";
import { pictureOf } from "../paper/answer.js";

/** @type {(answer: Case | Lesson) => unknown} */
export const quoted = ({ id, is_scanned, text }) => [
  is_scanned && element("div.scanned", pictureOf(id, 0)),
  written("blockquote", text),
];

/** @type {(marks: Given[], maximum: number) => HTMLElement} */
export const sideBySide = (marks, maximum) =>
  element(
    "div.side-by-side",
    marks.map(({ marker, score, criteria, comment }) =>
      element(
        "div",
        written("p.caption", marker),
        element("p.suggested", outOf(score, maximum)),
        criteria.map((text) => written("p.quiet", `✓ ${text}`)),
        comment ? written("p", comment) : null,
      ),
    ),
  );
