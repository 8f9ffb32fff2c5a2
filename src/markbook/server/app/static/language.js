// @ts-check
// The page's words in the reader's language. Each template is a literal, so that the catalogue can list it.

// The state machine's tests run without a page, in English.
const given = JSON.parse(globalThis.document?.getElementById("language-data")?.textContent ?? "{}");

/** @type {string} */
export const locale = given.tag ?? "en";
export const byName = new Intl.Collator(locale, { numeric: true }).compare;
const numbers = new Intl.NumberFormat(locale, { maximumFractionDigits: 2 });

/** @type {(forms: string[], values: Record<string, any>) => any[]} */
function filled(forms, values) {
  const size = Number.isInteger(values.number) ? Math.abs(values.number) : 2;
  const found = Object.hasOwn(given.messages ?? {}, forms[0]) ? given.messages[forms[0]] : null;
  const form = found ? given.forms[size < 200 ? size : 100 + (size % 100)] : Number(size !== 1);
  const template = forms.length === 1 ? (found ?? forms)[0] : (found ?? forms)[form];
  return template
    .split(/\{(\w+)\}/)
    .map((part, at) => (at % 2 ? values[part] : part))
    .map((part) => (typeof part === "number" ? numbers.format(part) : part));
}

/** @type {(template: string, values?: Record<string, any>) => string} */
export const t = (template, values = {}) => filled([template], values).join("");

/** @type {(one: string, many: string, values: {number: number} & Record<string, any>) => string} */
export const tn = (one, many, values) => filled([one, many], values).join("");

/**
 * A sentence with elements in it, as a list of its parts.
 * @type {(template: string, values: Record<string, any>) => any[]}
 */
export const tParts = (template, values) => filled([template], values);

/** @type {(parts: any[]) => string} One after another, less the empty ones. */
export const sentences = (parts) =>
  parts.filter(Boolean).reduce((before, after) => (before ? t("{before} {after}", { before, after }) : after), "");

/** @type {(items: any[]) => string} With the language's comma between them. */
export const series = (items) =>
  items.map(String).reduce((before, after, at) => (at ? t("{before}, {after}", { before, after }) : after), "");

/** @type {(time: string | number | Date, withTime?: boolean) => string} A day alone is the same day everywhere. */
export const dated = (time, withTime = false) =>
  new Date(/^\d{4}-\d\d-\d\d$/.test(String(time)) ? `${time}T12:00` : time).toLocaleString(
    navigator.languages.find((tag) => tag.startsWith(locale)) ?? locale,
    { dateStyle: "medium", timeStyle: withTime ? "short" : undefined },
  );

const chooser = /** @type {HTMLSelectElement | null} */ (globalThis.document?.getElementById("language"));
chooser?.addEventListener("change", () => {
  document.cookie = `${given.cookie}=${chooser.value}; max-age=${365 * 86400}; path=/; samesite=strict`;
  location.reload();
});
