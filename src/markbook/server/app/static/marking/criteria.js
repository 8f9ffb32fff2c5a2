// @ts-check
// On the card: a scheme's criteria, to tick or to read.

import { t } from "../language.js";
import { element, fill, keyHint, points, written } from "../page.js";
import { state } from "../state.js";
import { CRITERION_KEYS, marksOf } from "./entry.js";
import { enter } from "./input.js";
import { richText } from "./rich.js";
import { addFromAnswer } from "./scheme-addition.js";

export function drawCriteria() {
  const ticked = marksOf(state.entry)[0].criteria ?? [];
  const boxes = state.screen.question.criteria.map(({ number, rich, value }, at) =>
    element(
      "button.criterion",
      {
        id: `criterion-${number}`,
        role: "checkbox",
        "aria-checked": String(ticked.includes(number)),
        onclick: () => enter({ type: "tick", number }),
      },
      element("span.quiet", number),
      richText("span", rich),
      element("span.quiet", `+${points(value)}`),
      at < CRITERION_KEYS.length && keyHint(CRITERION_KEYS[at].toUpperCase()),
    ),
  );
  fill(
    "reference",
    element(
      "div.spread",
      element("h2.caption", t("Mark scheme")),
      // Pressing a button would otherwise let go of the words selected in the answer.
      element(
        "button.plain",
        { id: "grow", onmousedown: (event) => event.preventDefault(), onclick: addFromAnswer },
        t("Add from this answer"),
      ),
    ),
    element("div.criteria", boxes),
    written("p.quiet", state.screen.question.guidance),
  );
}

/** Above a group. They are the table's, since her corrections never change the pasted text. */
export function listCriteria() {
  const { criteria, guidance } = state.screen.question;
  fill(
    "reference",
    element("h2.caption", t("Mark scheme")),
    criteria.map(({ number, rich, value }) =>
      element(
        "p",
        element("span.quiet", `${number} `),
        richText("span", rich),
        element("span.quiet", ` +${points(value)}`),
      ),
    ),
    written("p.quiet", guidance),
  );
}
