// @ts-check
// Like answers with one suggested mark: the teacher corrects the odd ones and confirms the rest.

import { t, tParts } from "../language.js";
import { element, fill, keyHint, outOf, points, shortened, written } from "../page.js";
import { state } from "../state.js";
import { openAnswer, sizeOf, skip } from "./actions.js";
import {
  acceptButton,
  commentBox,
  drawReferences,
  markButtons,
  offerComments,
  rest,
  sourceButton,
} from "./card.js";
import { listCriteria } from "./criteria.js";
import { marksOf } from "./entry.js";
import { enter } from "./input.js";
import { answerText, hasFormula } from "./rich.js";

const MOST_BUTTONS = 6; // a row

/** @param {Batch} batch */
function heading({ mark, rows: [first] }) {
  const values = { mark: outOf(mark, first.maximum), instead: points(first.instead) };
  if (!first.is_reopened) return t("Do these all deserve {mark}?", values);
  if (first.instead === null || first.instead === mark) return t("Do these still deserve {mark}?", values);
  return t("Do these still deserve {mark}? The edited question suggests {instead}.", values);
}

/** @param {Batch} batch */
export function drawBatch(batch) {
  fill(
    "card",
    element(
      "div.about",
      element("h2", heading(batch)),
      element("span.quiet", t("Correct any that do not. What differs is highlighted.")),
      element(
        "span.tools",
        batch.rows.some((row) => hasFormula(row.rich)) && sourceButton(),
        element("button.plain", { id: "skip", onclick: skip }, t("Skip")),
      ),
    ),
    element("div.beside.above", element("div.references", { id: "reference" })),
    element("ol.batch", { id: "batch" }),
    commentBox(sizeOf(batch.rows), null, null),
  );
  if (state.screen.question.criteria.length) listCriteria();
  else drawReferences();
  offerComments(batch.comments);
  drawRows(batch);
}

/** @param {Batch} batch */
export function drawRows(batch) {
  const entered = marksOf(state.entry);
  const rows = batch.rows.map((row, at) =>
    element(
      `li${entered[at].score === batch.mark ? "" : ".corrected"}`,
      { "aria-current": at === state.entry.row ? "true" : null },
      element(
        "div.said",
        answerText("span", row),
        row.size > 1 && element("span.tag", `× ${row.size}`),
        row.name && element("span.tag", { dir: "auto" }, row.name),
        row.score !== null && element("span.tag.teacher", t("Saved as {mark}", { mark: points(row.score) })),
        entered[at].isEntered && entered[at].score !== row.score && element("span.tag.review", t("Not saved yet")),
        row.comment && written("p.quiet", t("Comment: {comment}", { comment: shortened(row.comment, 160) })),
        rest(row),
      ),
      element(
        "div.scores",
        { role: "group", "aria-label": t("Mark for answer {number}", { number: at + 1 }) },
        markButtons(
          `row-${at}`,
          row.maximum,
          entered[at].score,
          null,
          (score) => enter({ type: "score", score, row: at }),
          MOST_BUTTONS,
        ),
        element(
          "button.plain",
          { title: t("Open it alone, for a comment or another mark"), onclick: () => openAnswer(row.id) },
          t("Open"),
        ),
      ),
    ),
  );
  fill("batch", rows);
  const marks = new Set(entered.map(({ score }) => score));
  const number = sizeOf(batch.rows);
  const arrows = [keyHint("↓"), keyHint("↑")];
  fill("scores", element("span.quiet.hint", tParts("{arrows} then a digit corrects one", { arrows })));
  fill(
    "confirm",
    acceptButton(
      marks.size > 1
        ? t("Confirm {number} marks", { number })
        : t("Give {mark} to all {number}", { mark: points([...marks][0]), number }),
    ),
  );
}
