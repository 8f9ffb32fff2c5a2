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
 * @type {(attributes: Record<string, any>, most?: number) => HTMLInputElement}
 */
export function numberBox(attributes, most = Infinity) {
  const box = element("input", { inputmode: "decimal", autocomplete: "off", ...attributes });
  box.addEventListener("input", () => {
    let fault = numberOf(box.value) > most ? t("Type a number from 0 to {most}.", { most }) : "";
    if (!/^(\d+\.?\d*|\.\d+)?$/.test(plain(box.value).trim())) fault = t("Type a number, such as 2 or 2.5.");
    box.setCustomValidity(fault);
  });
  return box;
}
