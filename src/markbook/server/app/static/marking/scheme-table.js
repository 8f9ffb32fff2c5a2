// @ts-check
// A mark scheme as a table whose every cell can be edited, with its total beside the maximum.

import { t } from "../language.js";
import { element, notices, points } from "../page.js";
import { post } from "../requests.js";
import {
  add,
  isGuidance,
  isNumbered,
  join,
  release,
  setKind,
  split,
  stored,
  tableOf,
} from "./scheme-rows.js";
import { numberBox, numberOf } from "./typing.js";

const KINDS = {
  criterion: t("Earns marks"),
  level: t("A level"),
  allow: t("Allow"),
  ignore: t("Ignore"),
  reject: t("Do not accept"),
  limit: t("A limit"),
  condition: t("A condition"),
  indicative: t("Indicative content"),
  note: t("Only a note"),
  unclear: t("Not understood"),
};
const SPELLINGS = {
  usual: t("Small slips are accepted"),
  phonetic: t("Whatever sounds right is accepted"),
  exact: t("It must be correct"),
};

const numbersIn = (text) => (text.normalize("NFKC").replaceAll("。", ".").match(/\d+(?:\.\d+)?/g) ?? []).map(Number);

function select(label, names, value, onchange) {
  const options = Object.entries(names).map(([key, name]) => element("option", { value: key }, name));
  const made = element("select", { "aria-label": label, onchange: () => onchange(made.value) }, options);
  made.value = value;
  return made;
}

/**
 * @param {number} id The question's.
 * @param {SchemeDraft} draft
 * @param {object} owner
 * @param {() => string} owner.text The scheme that this is a reading of.
 * @param {() => number} owner.maximum
 * @param {(total: number) => void} [owner.setMaximum]
 * @param {() => void} [owner.onEdit]
 */
export function schemeTable(id, draft, { text, maximum, setMaximum, onEdit }) {
  const table = tableOf(draft);
  const settings = { spelling: draft.reading.spelling, part_marks: draft.reading.part_marks };
  const body = element("tbody");
  const verdict = element("div.stack.verdict", { "aria-live": "polite" });
  const address = `api/questions/${id}/scheme`;
  /** @type {Map<Row, HTMLTextAreaElement>} */
  const wordingBoxes = new Map();
  /** @type {Promise<any>} */
  let queue = Promise.resolve();
  let turn = 0;

  /** @type {<T>(work: () => Promise<T>) => Promise<T>} */
  function inTurn(work) {
    const done = queue.then(work);
    queue = done.catch((error) => verdict.replaceChildren(...notices([error.message])));
    return done;
  }

  /** @returns {Promise<SchemeCheck>} */
  async function check() {
    const reading = { ...draft.reading, ...settings, ...stored(table), maximum: maximum() };
    const checked = await post(`${address}/check`, { text: text(), reading });
    drawVerdict(checked);
    return checked;
  }

  function recheck() {
    const mine = ++turn;
    inTurn(async () => mine === turn && check());
  }

  function edited() {
    onEdit?.();
    recheck();
  }

  /** After a change to the rows themselves. The focus goes to the row at `at`. */
  function rearranged(at, control = "textarea") {
    draw();
    body.rows[Math.min(at, body.rows.length - 1)]?.querySelector(control)?.focus();
    body.dispatchEvent(new Event("input", { bubbles: true }));
    edited();
  }

  /** @type {(row: Row, before: string) => void} */
  function reword(row, before) {
    if (!isNumbered(row) && !isGuidance(row)) return;
    inTurn(async () => {
      const { wordings, style, sentences } = await post(`${address}/row`, { row, before });
      Object.assign(row, { wordings, style, sentences });
      const box = wordingBoxes.get(row);
      if (box) box.value = wordings.join("\n");
    });
  }

  function field(tag, label, value, set, attributes = {}) {
    const oninput = ({ target }) => {
      set(target.value);
      edited();
    };
    const all = { "aria-label": label, dir: "auto", value, oninput, ...attributes };
    return tag === "number" ? numberBox(all) : element(tag, all);
  }

  /** @type {(row: Row, name: "value" | "lowest" | "most", label: string | null) => HTMLElement} */
  const amount = (row, name, label) =>
    field("number", label, points(row[name]), (typed) => (row[name] = numberOf(typed)), {
      pattern: name === "most" ? "\\p{Nd}*" : null,
    });

  /** @type {(row: Row, name: "criteria" | "needs", caption: string) => HTMLElement} */
  const references = (row, name, caption) =>
    element(
      "label",
      caption,
      field("input", null, row[name].join(", "), (typed) => (row[name] = numbersIn(typed).map(Math.trunc))),
    );

  /** @type {(row: Row, name: string) => any} */
  function wordsOf(row, name) {
    if (row.kind === "condition")
      return element(
        "div.columns",
        references(row, "criteria", t("These criteria")),
        references(row, "needs", t("Count only with these")),
      );
    if (row.kind === "limit") {
      const setBands = (typed) => (row.bands = typed.trim() ? [0, ...numbersIn(typed)] : []);
      const bands = field("input", null, row.bands.slice(1).map(points).join(", "), setBands, {
        placeholder: t("Their own marks"),
      });
      return element(
        "div.columns",
        references(row, "criteria", t("Of these criteria")),
        element("label", t("Marks for one, two, and so on"), bands),
      );
    }
    let before = row.text;
    const onchange = () => {
      reword(row, before);
      before = row.text;
    };
    const words = field("textarea", t("Words of {row}", { row: name }), row.text, (typed) => (row.text = typed), {
      rows: 1,
      onchange,
    });
    if (row.kind !== "criterion" && !isGuidance(row)) return [words];
    const setWordings = (typed) => (row.wordings = typed.split("\n").flatMap((line) => line.trim() || []));
    const wordings = field("textarea", t("Wordings of {row}", { row: name }), row.wordings.join("\n"), setWordings, {
      rows: 1,
    });
    wordingBoxes.set(row, wordings);
    const comment = field(
      "input",
      t("Comment for missing {row}", { row: name }),
      row.comment,
      (typed) => (row.comment = typed),
    );
    const others = element(
      "div.columns",
      element("label", t("Looked for, one on each line"), wordings),
      isGuidance(row)
        ? references(row, "criteria", t("For these criteria"))
        : element("label", t("Comment if missed"), comment),
    );
    return [words, others];
  }

  /** @type {(row: Row, name: string) => any} */
  function marksOf(row, name) {
    if (row.kind === "criterion") return amount(row, "value", t("Marks for {row}", { row: name }));
    if (row.kind === "limit") return element("label", t("How many count"), amount(row, "most", null));
    const band = () => [
      amount(row, "lowest", t("Lowest mark of {row}", { row: name })),
      "–",
      amount(row, "value", t("Highest mark of {row}", { row: name })),
    ];
    return row.kind === "level" && element("div.band", band());
  }

  /** @type {(row: Row, at: number) => HTMLElement} */
  function drawRow(row, at) {
    const { number } = row;
    let name = t("row {row}", { row: at + 1 });
    if (row.kind === "criterion") name = t("criterion {number}", { number });
    if (row.kind === "level") name = t("level {number}", { number });
    const hasWords = (one) => one && one.kind !== "limit" && one.kind !== "condition";
    const action = (word, label, onclick) => element("button.plain", { "aria-label": label, onclick }, word);
    const onKind = (kind) => {
      if (kind !== "criterion") release(table, row);
      setKind(table, row, kind);
      reword(row, row.text);
      rearranged(at, "select");
    };
    const onSplit = () => {
      const halves = split(table, row, made.querySelector("textarea").selectionStart);
      if (!halves.length)
        return verdict.prepend(...notices([t("Click in the words where they should be split.")]));
      for (const half of halves) reword(half, "");
      rearranged(at);
    };
    const onJoin = () => {
      const [before, below] = [row.text, table.rows[at + 1]];
      join(table, row);
      release(table, below);
      reword(row, before);
      rearranged(at);
    };
    const onDelete = () => {
      table.rows.splice(at, 1);
      release(table, row);
      rearranged(at);
    };
    const made = element(
      `tr.is-${row.kind}`,
      element("th", { scope: "row" }, isNumbered(row) ? row.number : ""),
      element(
        "td.kind",
        select(t("Kind of {row}", { row: name }), KINDS, row.kind, onKind),
        hasWords(row) &&
          row.kind !== "level" &&
          action(t("Split"), t("Split {row}", { row: name }), onSplit),
        hasWords(row) &&
          hasWords(table.rows[at + 1]) &&
          action(t("Join"), t("Join {row} with the next", { row: name }), onJoin),
        action(t("Delete"), t("Delete {row}", { row: name }), onDelete),
      ),
      element("td.words", wordsOf(row, name)),
      element("td.marks", marksOf(row, name)),
    );
    return made;
  }

  function draw() {
    wordingBoxes.clear();
    body.replaceChildren(...table.rows.map(drawRow));
  }

  /** @param {SchemeCheck} checked */
  function drawVerdict({ fault, faulty_row, total }) {
    [...body.rows].forEach((row, at) => row.classList.toggle("faulty", at + 1 === faulty_row));
    if (fault) return verdict.replaceChildren(...notices([fault]));
    const [sum, most] = [points(total), points(maximum())];
    const scale = () => {
      const scaled = (value) => (value * maximum()) / total;
      for (const row of table.rows)
        Object.assign(row, {
          value: scaled(row.value),
          lowest: scaled(row.lowest),
          bands: row.bands.map(scaled),
        });
      rearranged(0);
    };
    const canMend = sum !== most && total > 0 && setMaximum;
    const isUnclear = table.rows.some((row) => row.kind === "unclear");
    verdict.replaceChildren(
      element(
        `p.notice.sum${sum === most ? ".good" : ""}`,
        t("The scheme comes to {sum}. The question is out of {most}.", { sum, most }),
        " ",
        canMend &&
          element("button.plain", { onclick: () => setMaximum(total) }, t("Make it out of {sum}", { sum })),
        canMend && element("button.plain", { onclick: scale }, t("Scale the marks to {most}", { most })),
      ),
      ...notices(
        isUnclear ? [t("While a row is not understood, no mark is automatic. Say what kind it is.")] : [],
      ),
    );
  }

  function addRow() {
    add(table, "criterion");
    rearranged(table.rows.length - 1, "textarea");
  }

  const setSpelling = (spelling) => {
    settings.spelling = spelling;
    edited();
  };
  const setPartMarks = ({ target }) => {
    settings.part_marks = target.checked;
    edited();
  };
  const headers = [t("No."), t("Kind"), t("Words"), t("Marks")].map((header) =>
    element("th", { scope: "col" }, header),
  );
  draw();
  recheck();
  return {
    element: element(
      "div.scheme-table.stack",
      notices(draft.notes),
      verdict,
      element("table", element("thead", element("tr", headers)), body),
      element(
        "div.row",
        element("button", { onclick: addRow }, t("Add a row")),
        element("label.inline", t("Spelling"), select(null, SPELLINGS, settings.spelling, setSpelling)),
        element(
          "label.inline",
          element("input", {
            type: "checkbox",
            checked: settings.part_marks ? "" : null,
            onchange: setPartMarks,
          }),
          t("A criterion can earn part of its marks"),
        ),
      ),
    ),
    table,
    recheck,
    restore(earlier) {
      Object.assign(table, earlier);
      draw();
    },
    /** The text that confirms the table. It is refused if the table cannot be marked by. */
    async confirmed() {
      const checked = await inTurn(check);
      if (checked.fault) throw new Error(checked.fault);
      return checked.stored;
    },
  };
}
