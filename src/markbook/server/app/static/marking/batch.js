// @ts-check
// Like answers with one suggested mark: the teacher corrects the odd ones and confirms the rest.

import { byId, counted, element, fill, keyHint, outOf, points } from "../page.js";
import { state } from "../state.js";
import { correct, markInBatch, openAnswer, skip } from "./actions.js";
import {
  acceptButton,
  commentBox,
  drawReferences,
  markButtons,
  offerComments,
  sourceButton,
} from "./card.js";
import { answerText, hasFormula } from "./rich.js";

const MOST_BUTTONS = 6; // a row

/** @type {(batch: Batch) => number} */
const sizeOf = (batch) => batch.rows.reduce((sum, row) => sum + row.size, 0);

/** @param {Batch} batch */
export function drawBatch(batch) {
  const [first] = batch.rows;
  fill(
    "card",
    element(
      "div.about",
      element("h2", `Do these all deserve ${outOf(batch.mark, first.maximum)}?`),
      element("span.quiet", "Correct any that do not. What differs is highlighted."),
      element(
        "span.tools",
        batch.rows.some((row) => hasFormula(row.rich)) && sourceButton(),
        element("button.plain", { id: "skip", onclick: skip }, "Skip"),
      ),
    ),
    element("div.beside.above", element("div.references", { id: "reference" })),
    element("ol.batch", { id: "batch" }),
    commentBox(first.id, sizeOf(batch), "", null),
  );
  drawReferences();
  offerComments(batch.comments);
  drawRows(batch);
}

/** @param {Batch} batch */
export function drawRows(batch) {
  const rows = batch.rows.map((row, at) =>
    element(
      `li${markInBatch(row) === batch.mark ? "" : ".corrected"}`,
      { "aria-current": at === state.row ? "true" : null },
      element(
        "div.said",
        answerText("span", row),
        row.size > 1 && element("span.tag", `× ${row.size}`),
        row.name && element("span.tag", { dir: "auto" }, row.name),
      ),
      element(
        "div.scores",
        { role: "group", "aria-label": `Mark for answer ${at + 1}` },
        markButtons(
          `row-${at}`,
          row.maximum,
          markInBatch(row),
          null,
          (score) => correct(at, score),
          MOST_BUTTONS,
        ),
        element(
          "button.plain",
          { title: "Open it alone, for a comment or another mark", onclick: () => openAnswer(row.id) },
          "Open",
        ),
      ),
    ),
  );
  fill("batch", rows);
  const marks = new Set(batch.rows.map(markInBatch));
  const size = sizeOf(batch);
  fill("scores", element("span.quiet.hint", keyHint("↓"), keyHint("↑"), " then a digit corrects one"));
  fill(
    "confirm",
    acceptButton(
      marks.size > 1 ? `Confirm ${counted(size, "mark")}` : `Give ${points([...marks][0])} to all ${size}`,
    ),
  );
}

/** @type {(batch: Batch, by: number) => void} Above the first row, no row is chosen. */
export function stepRow(batch, by) {
  const at = Math.min((state.row ?? -1) + by, batch.rows.length - 1);
  state.row = at < 0 ? null : at;
  drawRows(batch);
  byId("batch").children[at]?.scrollIntoView({ block: "nearest" });
}
