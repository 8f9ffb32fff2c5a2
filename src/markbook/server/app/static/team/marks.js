// @ts-check
// Several people's marks on one answer, side by side.

import { element, outOf, written } from "../page.js";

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
