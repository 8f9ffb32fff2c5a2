// @ts-check
// Building elements, wording numbers, and showing what went wrong.

import { t } from "./language.js";
import { state } from "./state.js";

/** @type {(id: string) => any} */
export const byId = (id) => document.getElementById(id);

// Text only ever becomes a text node, so nothing that a student wrote is read as HTML.
export function element(spec, ...contents) {
  const [tag, ...classes] = spec.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  if (tag === "button") made.type = "button";
  if (contents[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(contents.shift())) {
      if (name.startsWith("on") || name === "value") made[name] = value;
      else if (value !== null && value !== undefined) made.setAttribute(name, value);
    }
  }
  made.append(...present(contents));
  return made;
}

const present = (contents) =>
  contents.flat(3).filter((part) => part !== null && part !== undefined && part !== false);
export const written = (spec, text) => element(`${spec}.text`, { dir: "auto" }, text);
export const keyHint = (name) => element("kbd", { "aria-hidden": "true" }, name);

// Replaces what an element holds, and gives the focus back to the control of the same id.
export function fill(id, ...contents) {
  const target = byId(id);
  const focused = target.contains(document.activeElement) ? document.activeElement?.id : null;
  target.replaceChildren(...present(contents));
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

export function table(headers, rows) {
  const head = element(
    "tr",
    headers.map((header) => element("th", { scope: "col" }, header)),
  );
  const width = (content) => String(content).replace(/[\u2e80-\uffef]/g, "xx").length;
  const cell = (content) => written(width(content) > 24 ? "td" : "td.short", content);
  const body = rows.map((row) => element("tr", row.map(cell)));
  return element("div.scroll", element("table", element("thead", head), element("tbody", body)));
}

export const points = (value) =>
  value === null || value === undefined ? "–" : String(Math.round(value * 100) / 100);
export const outOf = (value, maximum) => `${points(value)} / ${points(maximum)}`;
export const percent = (share, digits = 0) => `${Number((100 * share).toFixed(digits))}%`;
export const shortened = (text, most) =>
  [...text].length > most ? `${[...text].slice(0, most).join("")}…` : text;
export const notices = (sentences) => sentences.map((sentence) => element("p.notice", sentence));
export const STATUS_WORDS = { teacher: t("Your mark"), auto: t("Automatic"), review: t("To mark") };

export function complain(message) {
  const dismiss = element("button", { onclick: () => complain(null) }, t("Dismiss"));
  fill("alert", message ? element("div", element("span", message), dismiss) : null);
}

// A handler for an event: it shows any failure, and a button that started it cannot start it twice.
export function handling(work) {
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    const button = event?.submitter ?? event?.target?.closest?.("button");
    if (button?.ariaBusy === "true") return;
    if (button) button.ariaBusy = "true";
    complain(null);
    try {
      await work(event);
    } catch (error) {
      complain(error.message);
    } finally {
      if (button) button.ariaBusy = null;
    }
  };
}

/** Draws a part of the page only if the facts that it shows have changed. */
export function redraw(part, facts, draw) {
  const stamp = JSON.stringify(facts);
  if (state.drawn[part] !== stamp) draw();
  state.drawn[part] = stamp;
}
