// @ts-check
// In the question's editor: pasting a mark scheme, correcting the table drafted from it, and confirming that.

import { t } from "../language.js";
import { element, notices, points } from "../page.js";
import { post } from "../requests.js";
import { schemeTable } from "./scheme-table.js";
import { numberOf } from "./typing.js";

const EXAMPLE = [
  t("Paste it as you wrote it. For example:"),
  t("Any two from: light; water; carbon dioxide. Allow CO2. Do not accept air."),
].join("\n");

/**
 * @param {{id: number, scheme: string}} question
 * @param {HTMLInputElement} maximumInput It is changed only by a button that says so.
 */
export function schemeEditor(question, maximumInput) {
  const saved = question.scheme.replaceAll("\r", "");
  const maximum = () => numberOf(maximumInput.value) || 1;
  const box = element("textarea", { id: "scheme", rows: 3, dir: "auto", value: saved, placeholder: EXAMPLE });
  const agreed = element("input", { type: "checkbox" });
  const trouble = element("div.stack", { role: "status" });
  const panel = element("div.stack", { id: "scheme-reading" });
  /** @type {ReturnType<typeof schemeTable> | null} */
  let shown = null;
  let readText = ""; // The text that the table is a reading of.
  let isHers = false; // The table is more than the parser's draft, so only she may replace it.
  let isEdited = false; // It has changes that confirming alone can keep.
  let queue = Promise.resolve();
  let turn = 0;

  const changed = () => panel.dispatchEvent(new Event("input", { bubbles: true }));
  const onEdit = () => (isHers = isEdited = agreed.checked = true);
  const setMaximum = (total) => {
    maximumInput.value = String(Math.round(total * 100) / 100);
    maximumInput.dispatchEvent(new Event("input", { bubbles: true }));
  };

  async function draft(by_judge, mine) {
    const text = box.value;
    /** @type {SchemeDraft | ""} */
    const drafted =
      text.trim() &&
      (await post(`api/questions/${question.id}/scheme`, { text, maximum: maximum(), by_judge }));
    if (mine !== turn) return; // More has been typed, and she must not start on a table that is about to go.
    readText = text;
    trouble.replaceChildren();
    isEdited = by_judge;
    agreed.checked = Boolean(drafted && drafted.is_confirmed);
    isHers = agreed.checked || by_judge;
    shown = drafted
      ? schemeTable(question.id, drafted, { text: () => box.value, maximum, setMaximum, onEdit })
      : null;
    if (!drafted || !shown) return panel.replaceChildren();
    const askJudge = () => {
      trouble.replaceChildren(...notices([t("The language model is reading the scheme…")]));
      changed();
      read(true);
    };
    panel.replaceChildren(
      element(
        "div.spread",
        element(
          "h3",
          drafted.is_confirmed ? t("The table that you confirmed") : t("How it was read: please check"),
        ),
        drafted.judge !== "" &&
          element(
            "button.plain",
            { onclick: askJudge, title: drafted.judge },
            t("Ask the language model to read it"),
          ),
      ),
      ...(drafted.unscaled
        ? [
            element(
              "button",
              { onclick: () => setMaximum(drafted.unscaled) },
              t("Make it out of {sum}", { sum: points(drafted.unscaled) }),
            ),
          ]
        : []),
      shown.element,
      element(
        "label.inline.confirm",
        agreed,
        t("This table is right. Mark by it, and do not read the text again."),
      ),
    );
  }

  function read(byJudge = false) {
    const mine = ++turn;
    queue = queue
      .then(() => (mine === turn ? draft(byJudge, mine) : undefined))
      .catch((error) => trouble.replaceChildren(...notices([error.message])));
  }

  function onText() {
    if (!isHers || !box.value.trim()) return read();
    const keep = () => {
      readText = box.value;
      onEdit();
      trouble.replaceChildren();
    };
    const choice = element(
      "p.notice",
      t("The text has changed. Reading it again replaces the table below."),
      " ",
      element("button.plain", { onclick: () => read() }, t("Read it again")),
      element("button.plain", { onclick: keep }, t("Keep the table")),
    );
    trouble.replaceChildren(...(box.value === readText ? [] : [choice]));
  }

  box.addEventListener("input", onText);
  // Pasting brings the table into view, once the input that follows has been read.
  box.addEventListener("paste", () =>
    setTimeout(() => queue.then(() => box.parentElement?.scrollIntoView({ block: "start" }))),
  );
  agreed.addEventListener("change", () => (isHers ||= agreed.checked));
  maximumInput.addEventListener("input", () => (isHers ? shown?.recheck() : read()));
  read();
  return {
    element: element("div.stack", element("label", t("Mark scheme (optional)"), box), trouble, panel),
    async edit() {
      await queue;
      const scheme = box.value === saved ? null : box.value;
      if (box.value !== readText)
        throw new Error(
          isHers ? t("The scheme's text has changed. Read it again, or keep the table.") : trouble.textContent,
        );
      if (isEdited && !agreed.checked) throw new Error(t("Tick “This table is right” to save the table."));
      return { scheme, scheme_reading: shown && agreed.checked ? await shown.confirmed() : "" };
    },
  };
}
