// @ts-check
// Who is who across the tests: what Markbook only suspects, for the teacher to decide, and what she has decided.

import { series, t, tn } from "../language.js";
import { element, written } from "../page.js";

const MOST_OPEN = 3;

/** @typedef {(words: string, route: string, body: object) => HTMLElement} ChangeButton */

/** @param {Person} person */
const described = ({ sittings, group }) =>
  element(
    "p",
    element("bdi", series([...new Set(sittings.map((one) => one.name))])),
    " ",
    element("span.quiet", series([group, ...sittings.map((one) => one.book.replace(/\.markbook$/i, ""))].filter(Boolean))),
  );

/** @type {(people: Person[]) => string[]} */
const keys = (people) => people.map((one) => one.student);

/** @type {(term: Term, button: ChangeButton) => HTMLElement | false} */
export function maybeSame({ likely }, button) {
  const everyone = likely.flatMap(({ people }) => keys(people));
  // Where a namesake gives two readings, she must choose one by one.
  const plain = likely
    .map(({ people }) => keys(people))
    .filter((group) => group.every((one) => everyone.indexOf(one) === everyone.lastIndexOf(one)));
  const rows = likely.map(({ people, why }) =>
    element(
      "div.same",
      element("div", people.map(described), element("p.quiet", why)),
      element(
        "div.row",
        button(t("Same student"), "who", { verdict: "same", groups: [keys(people)] }),
        button(t("Different students"), "who", { verdict: "different", groups: [keys(people)] }),
      ),
    ),
  );
  const number = new Set(likely.map(({ people }) => people[0].name)).size;
  const all =
    plain.length === likely.length
      ? t("Confirm them all")
      : t("Confirm the {number} with no namesake", { number: plain.length });
  return (
    number > 0 &&
    element(
      "section.panel.attention",
      { id: "maybe-same" },
      element(
        "div.spread.wrapping",
        element(
          "div",
          element("h2", tn("{number} name may be one student", "{number} names may each be one student", { number })),
          element("p.quiet", t("They count as different students until you say so.")),
        ),
        plain.length > 1 &&
          button(all, "who", { verdict: "same", groups: plain }),
      ),
      likely.length > MOST_OPEN ? element("details", { id: "one-by-one" }, element("summary", t("See them one by one")), rows) : rows,
    )
  );
}

/** @type {(term: Term, button: ChangeButton) => HTMLElement | false} */
export function decisions({ confirmed, refused }, button) {
  const row = (people, verdict) =>
    element(
      "div.same",
      element("div", people.map(described)),
      element("span.tag", verdict),
      button(t("Take back"), "who", { verdict: "undecided", groups: [keys(people)] }),
    );
  const rows = [
    ...refused.map((people) => row(people, t("Different students"))),
    ...confirmed.map((person) => row([person], t("Same student"))),
  ];
  return (
    rows.length > 0 &&
    element("details.panel.unprinted", { id: "decided" }, element("summary", t("Who you said is who")), rows)
  );
}

/** @type {(person: Person, button: ChangeButton) => HTMLElement | false} */
export const sittings = ({ student, sittings }, button) =>
  sittings.length > 1 &&
  element(
    "details",
    element("summary", t("Is one of these results someone else's?")),
    sittings.map(({ book, name }) =>
      element(
        "div.same",
        element("div", written("p", name), written("p.quiet", book)),
        button(t("This is another student"), "separate", { student, book }),
      ),
    ),
  );
