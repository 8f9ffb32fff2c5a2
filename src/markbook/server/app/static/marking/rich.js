// @ts-check
// Showing a text with its formulas, its code and its highlighted words.

import { t } from "../language.js";
import { element } from "../page.js";
import { scannedAnswer } from "../paper/answer.js";
import { state } from "../state.js";

const MATHML = "http://www.w3.org/1998/Math/MathML";

/** @type {(tree: any[]) => Element} The server lets through only a few of MathML's elements and attributes. */
function formula([name, attributes, ...children]) {
  const made = document.createElementNS(MATHML, name);
  for (const [attribute, value] of Object.entries(attributes)) made.setAttribute(attribute, value);
  made.append(...children.map((child) => (typeof child === "string" ? child : formula(child))));
  return made;
}

/** @type {(spec: string, rich: RichText, attributes?: object) => HTMLElement} */
export function richText(spec, rich, attributes = {}) {
  const pieces = rich.pieces.map(({ text, math, highlight }) => {
    const shown = math && !state.showsSource ? element("span", { title: text }, formula(math)) : text;
    return highlight === undefined ? shown : element("mark", { "data-label": highlight || null }, shown);
  });
  return element(`${spec}.text${rich.is_code ? ".code" : ""}`, { dir: "auto", ...attributes }, pieces);
}

/** @type {(spec: string, group: OpenGroup, attributes?: object) => HTMLElement} One that is being marked. */
export const answerText = (spec, group, attributes = {}) =>
  group.scan
    ? scannedAnswer(group, group.scan, richText("span", group.rich), attributes)
    : textAlone(spec, group, attributes);

/** @type {(spec: string, group: Group, attributes?: object) => HTMLElement} */
export function textAlone(spec, group, attributes = {}) {
  if (!group.text && group.scan)
    return element(`${spec}.none`, attributes, group.scan.is_found ? t("Nothing was read") : t("Not found"));
  if (!group.text)
    return element(
      `${spec}.none`,
      attributes,
      group.has_attachment ? t("No text. It may be in an attachment.") : t("Blank"),
    );
  const is_code = group.rich.is_code || state.screen.question.wants_code;
  return richText(spec, { ...group.rich, is_code }, attributes);
}

/** @type {(rich: RichText) => boolean} */
export const hasFormula = (rich) => rich.pieces.some((piece) => piece.math);
