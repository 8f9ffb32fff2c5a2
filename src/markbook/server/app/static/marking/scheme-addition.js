// @ts-check
// Adding to a mark scheme from the answer on the card. A student's words are only looked for: no sheet shows them.

import { t } from "../language.js";
import { byId, complain, element, fill, points, shortened } from "../page.js";
import { post } from "../requests.js";
import { change } from "../screen.js";
import { state } from "../state.js";
import { focusWork } from "./actions.js";
import { add } from "./scheme-rows.js";
import { schemeTable } from "./scheme-table.js";
import { numberBox, numberOf } from "./typing.js";

export async function addFromAnswer() {
  const { id, version, text, references, step, maximum, scheme, criteria } = state.screen.question;
  const selection = getSelection();
  const selected = byId("answer").contains(selection?.anchorNode ?? null) ? String(selection).trim() : "";
  /** @type {SchemeDraft | void} */
  const draft = await post(`api/questions/${id}/scheme`, { text: scheme, maximum }).catch((error) =>
    complain(error.message),
  );
  if (!draft) return;
  const shown = schemeTable(id, draft, { text: () => scheme, maximum: () => maximum });
  const kinds = [
    ...criteria.map((one) => [
      `allow ${one.number}`,
      t("Another way to say: {criterion}", { criterion: shortened(one.text, 70) }),
    ]),
    ["criterion", t("A new criterion that earns marks")],
    ["reject", t("Wrong: do not accept")],
  ];
  const words = element("textarea", { dir: "auto", required: "", maxlength: 2000, value: selected });
  const own = element("input", { dir: "auto", required: "", maxlength: 2000 });
  const worth = numberBox({ required: "", value: criteria[0].value });
  const criterion = element(
    "fieldset.stack.bare",
    { hidden: "", disabled: "" },
    element("label", t("In your own words, as every student will read it"), own),
    element("label", t("Worth (the question stays out of {maximum})", { maximum: points(maximum) }), worth),
  );
  const kind = element(
    "select",
    { onchange: () => (criterion.hidden = criterion.disabled = kind.value !== "criterion") },
    kinds.map(([value, name]) => element("option", { value }, name)),
  );

  function addRow() {
    const [chosen, number] = kind.value.split(" ");
    const said = words.value.trim();
    if (chosen !== "criterion")
      return add(shown.table, chosen, {
        text: said,
        wordings: [said],
        criteria: number ? [Number(number)] : [],
      });
    const row = add(shown.table, "criterion", {
      text: own.value,
      wordings: [own.value, said],
      value: numberOf(worth.value),
    });
    // Under "any two from", it joins the list.
    const limit = shown.table.rows.find(
      (one) => one.kind === "limit" && one.criteria.length === criteria.length,
    );
    limit?.criteria.push(row.number);
  }

  async function save(event) {
    event.preventDefault();
    const before = structuredClone(shown.table);
    try {
      addRow();
      const edit = { version, text, references, step, scheme_reading: await shown.confirmed() };
      const { error } = await change(`api/questions/${id}`, edit, {}, () => t("Added to the mark scheme."));
      if (error) throw error;
      byId("addition").close();
    } catch (error) {
      shown.restore(before);
      complain(null);
      fill("addition-error", element("p.notice", error.message));
    }
  }

  fill(
    "addition",
    element(
      "form",
      { onsubmit: save },
      element("h2", { id: "addition-title" }, t("Add to the mark scheme")),
      element("label", t("The words that matter"), words),
      element("label", t("They are"), kind),
      criterion,
      element("p.quiet", t("These words will be looked for in other answers. No other student is shown them.")),
      !draft.is_confirmed && [
        element("h3", t("Adding also confirms this table: please check it")),
        shown.element,
      ],
      element("div", { id: "addition-error", role: "alert" }),
      element(
        "div.row.save",
        element("button.primary", { type: "submit" }, draft.is_confirmed ? t("Add") : t("Confirm and add")),
        element("button", { onclick: () => byId("addition").close() }, t("Cancel")),
      ),
    ),
  );
  byId("addition").onclose = focusWork;
  byId("addition").showModal();
}
