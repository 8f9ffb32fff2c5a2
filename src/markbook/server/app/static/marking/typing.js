// @ts-check
// Typing with an input method, as Chinese is typed: its keys are its own, and its digits may be full-width.

import { t } from "../language.js";
import { element } from "../page.js";
import { endsComposition, plain } from "./entry.js";

// In any box of the page, such a key neither sends a form nor closes a dialog. The input method has had it already.
addEventListener(
  "keydown",
  (press) => {
    if (!endsComposition(press)) return;
    press.preventDefault();
    press.stopImmediatePropagation();
  },
  { capture: true },
);

/** @type {(typed: unknown) => number} What is not a number comes to 0, as in a box of type "number". */
export const numberOf = (typed) => Number(plain(String(typed))) || 0;

/**
 * Read it with `numberOf`. A box of type "number" would drop the point from "2。5", and hold 25.
 * @type {(attributes: Record<string, any>) => HTMLInputElement}
 */
export const numberBox = (attributes) => element("input", { inputmode: "decimal", autocomplete: "off", ...attributes });

/** @type {(box: HTMLInputElement) => string} `min` is 0 unless it is given, and a "numeric" box takes whole numbers. */
function faultOf(box) {
  const [typed, number] = [plain(box.value).trim(), numberOf(box.value)];
  const range = { least: Number(box.min), most: Number(box.max || Infinity) };
  const isWithin = range.least <= number && number <= range.most;
  if (!typed) return "";
  if (box.inputMode === "numeric")
    return /^\d+$/.test(typed) && isWithin ? "" : t("Type a whole number from {least} to {most}.", range);
  const isNumber = /^-?(\d+\.?\d*|\.\d+)$/.test(typed);
  if (isNumber && isWithin) return "";
  return isNumber && box.max ? t("Type a number from {least} to {most}.", range) : t("Type a number, such as 2 or 2.5.");
}

// The whole form, since a script may have reset it or filled one box from another.
for (const type of ["input", "focusin"])
  addEventListener(type, (/** @type {any} */ { target }) => {
    for (const box of target.form?.querySelectorAll("[inputmode=decimal], [inputmode=numeric]") ?? [])
      box.setCustomValidity(faultOf(box));
  });
