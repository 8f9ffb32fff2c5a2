// @ts-check
// What is asked before a student is deleted, and said afterwards, in a book and in the course.

import { series, t } from "../language.js";
import { element, notices } from "../page.js";

/** @type {(name: string, books: string[]) => string} */
export const deletionQuestion = (name, books) =>
  t("Delete every answer, mark and comment of {name} from {books}? This cannot be undone.", {
    name,
    books: series(books),
  });

/** @type {(reached: Reached) => HTMLElement[]} */
export const deletedNotices = ({ books, missed }) => [
  ...(books.length
    ? [
        element(
          "p.notice.good",
          t("Deleted from {books}. Your downloads, exports and own copies still hold the answers.", {
            books: series(books),
          }),
        ),
      ]
    : []),
  ...notices(missed),
];
