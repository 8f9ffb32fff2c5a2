// @ts-check
// Editing a question: its text, its references, its mark scheme and its scale.

import { t } from "../language.js";
import { byId, complain, element, fill } from "../page.js";
import { change } from "../screen.js";
import { state } from "../state.js";
import { focusWork } from "./actions.js";
import { schemeEditor } from "./scheme.js";
import { numberBox, numberOf } from "./typing.js";

export function editQuestion() {
  const { question } = state.screen;
  const reference = (text, at) =>
    element(
      "label",
      t("Reference {number}", { number: at + 1 }),
      element("textarea", { name: "reference", rows: 2, dir: "auto", value: text }),
    );
  const number = (name, value, extra) => numberBox({ name, value: value ?? "", ...extra });
  const maximum = number("maximum", question.maximum, { id: "maximum", required: "" });
  let isMaximumHers = !question.is_maximum_guessed; // Saving something else does not confirm a guess.
  maximum.addEventListener("input", () => (isMaximumHers = true));
  const scheme = schemeEditor(question, maximum);
  const addReference = () => {
    byId("references").append(reference("", byId("references").children.length));
    byId("references").lastChild.lastChild.focus();
  };
  const save = async (event) => {
    event.preventDefault();
    const read = await scheme.edit().catch((error) => fill("editor-error", element("p.notice", error.message)));
    if (!read) return;
    const form = new FormData(event.target);
    const edit = {
      ...read,
      version: question.version,
      text: form.get("text") === question.text.replaceAll("\r", "") ? question.text : form.get("text"),
      references: form.getAll("reference"),
      max_score: isMaximumHers ? numberOf(form.get("maximum")) : null,
      step: form.get("step") ? numberOf(form.get("step")) : null,
      scale_marks: form.has("scale"),
    };
    const { error } = await change(
      `api/questions/${question.id}`,
      edit,
      { batch: [] },
      () => t("Saved the question."),
    );
    if (!error) return byId("editor").close();
    complain(null);
    fill("editor-error", element("p.notice", error.message));
  };
  fill(
    "editor",
    element(
      "form",
      { onsubmit: save },
      element("h2", { id: "editor-title" }, t("Edit {question}", { question: question.label })),
      element(
        "label",
        t("Question"),
        element("textarea", { name: "text", rows: 2, dir: "auto", value: question.text }),
      ),
      element(
        "div",
        { id: "references" },
        (question.references.length ? question.references : [""]).map(reference),
      ),
      element("button.plain", { onclick: addReference }, t("Add another right answer")),
      scheme.element,
      element(
        "div.columns",
        element("label", t("Maximum mark"), maximum),
        element("label", t("Smallest step"), number("step", question.step, { placeholder: t("As in your marks") })),
      ),
      question.teacher > 0 &&
        element(
          "label.inline",
          element("input", {
            type: "checkbox",
            name: "scale",
            checked: question.is_maximum_guessed && question.maximum > 1 ? null : "",
          }),
          state.screen.meter.by_markers
            ? t("If the maximum changes, scale everyone's marks with it")
            : t("If the maximum changes, scale my marks with it"),
        ),
      element("div", { id: "editor-error", role: "alert" }),
      element(
        "div.row.save",
        element("button.primary", { type: "submit" }, t("Save")),
        element("button", { onclick: () => byId("editor").close() }, t("Cancel")),
      ),
    ),
  );
  byId("editor").onclose = focusWork;
  byId("editor").showModal();
}
