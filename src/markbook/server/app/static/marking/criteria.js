// @ts-check
// On the card: a scheme's criteria to tick, and adding to the scheme from the answer.

import { byId, complain, element, fill, keyHint, points, shortened, written } from "../page.js";
import { post } from "../requests.js";
import { change } from "../screen.js";
import { state } from "../state.js";
import { focusWork } from "./actions.js";
import { CRITERION_KEYS, marksOf } from "./entry.js";
import { enter } from "./input.js";
import { richText } from "./rich.js";

/** @param {Card} card */
export function drawCriteria(card) {
  const ticked = marksOf(state.entry)[0].criteria ?? [];
  const boxes = state.screen.question.criteria.map(({ number, rich, value }, at) =>
    element(
      "button.criterion",
      {
        id: `criterion-${number}`,
        role: "checkbox",
        "aria-checked": String(ticked.includes(number)),
        onclick: () => enter({ type: "tick", number }),
      },
      element("span.quiet", number),
      richText("span", rich),
      element("span.quiet", `+${points(value)}`),
      at < CRITERION_KEYS.length && keyHint(CRITERION_KEYS[at].toUpperCase()),
    ),
  );
  fill(
    "reference",
    element(
      "div.spread",
      element("h2.caption", "Mark scheme"),
      // Pressing a button would otherwise let go of the words selected in the answer.
      element(
        "button.plain",
        { id: "grow", onmousedown: (event) => event.preventDefault(), onclick: () => addToScheme(card) },
        "Add from this answer",
      ),
    ),
    element("div.criteria", boxes),
    written("p.quiet", state.screen.question.guidance),
  );
}

/** @param {Card} card */
function addToScheme(card) {
  const { question } = state.screen;
  const selection = getSelection();
  const words = byId("answer").contains(selection?.anchorNode ?? null) ? String(selection).trim() : "";
  const kinds = [
    ...question.criteria.map(({ number, text }) => [
      `allow ${number}`,
      `Another way to say: ${shortened(text, 70)}`,
    ]),
    ["criterion", "A new criterion that earns marks"],
    ["reject", "Wrong: do not accept"],
  ];
  const save = async (event) => {
    event.preventDefault();
    const form = event.target.elements;
    const [kind, criterion] = form.kind.value.split(" ");
    const addition = { kind, criterion, text: form.words.value, value: Number(form.worth.value) };
    try {
      const { id, version, text, references, step, maximum, scheme } = question;
      const read = await post(`api/questions/${id}/scheme`, { text: scheme, maximum, change: addition });
      const edit = { version, text, references, step, max_score: maximum, scheme: read.text };
      const { error } = await change(`api/questions/${id}`, edit, {}, () => "Added to the mark scheme.");
      if (error) throw error;
      byId("addition").close();
    } catch (error) {
      complain(null);
      fill("addition-error", element("p.notice", error.message));
    }
  };
  fill(
    "addition",
    element(
      "form",
      { onsubmit: save },
      element("h2", { id: "addition-title" }, "Add to the mark scheme"),
      element(
        "label",
        "The words that matter",
        element("textarea", {
          name: "words",
          dir: "auto",
          required: "",
          maxlength: 2000,
          value: words || card.text,
        }),
      ),
      element(
        "label",
        "They are",
        element(
          "select",
          { name: "kind", onchange: ({ target }) => (byId("worth").hidden = target.value !== "criterion") },
          kinds.map(([value, name]) => element("option", { value }, name)),
        ),
      ),
      element(
        "label",
        { id: "worth", hidden: "" },
        `Worth (the question stays out of ${points(question.maximum)})`,
        element("input", {
          name: "worth",
          type: "number",
          min: 0.01,
          step: "any",
          value: question.criteria[0].value,
        }),
      ),
      element("p.quiet", "They become part of the scheme, which students may see in their feedback."),
      element("div", { id: "addition-error", role: "alert" }),
      element(
        "div.row",
        element("button.primary", { type: "submit" }, "Add"),
        element("button", { onclick: () => byId("addition").close() }, "Cancel"),
      ),
    ),
  );
  byId("addition").onclose = focusWork;
  byId("addition").showModal();
}
