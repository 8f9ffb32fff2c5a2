// @ts-check
// The question's heading, its editor, and the lists of its other answers.

import { byId, complain, element, fill, outOf, points, shortened, written } from "../page.js";
import { change } from "../screen.js";
import { looking, state } from "../state.js";
import { openAnswer, relist } from "./actions.js";

export function drawQuestion({ question }) {
  fill(
    "question",
    element(
      "div.spread",
      element(
        "p.caption",
        `${question.label} · out of ${points(question.maximum)} · ${question.review} left`,
      ),
      element("button.plain", { id: "edit", onclick: editQuestion }, "Edit question"),
    ),
    written("h1", question.text || question.label),
    question.is_maximum_guessed &&
      element(
        "p.notice",
        `Your files gave no maximum, so it is taken to be ${points(question.maximum)}. Edit the question to set or confirm it.`,
      ),
  );
}

function listedAnswer(group) {
  const mark = group.score ?? group.suggestion?.mark;
  return element(
    "button",
    { onclick: () => openAnswer(group.id) },
    written("span", shortened(group.text, 160) || "(no text)"),
    group.size > 1 && element("span.quiet", `× ${group.size}`),
    mark !== undefined && mark !== null && element(`span.tag.${group.status}`, outOf(mark, group.maximum)),
  );
}

export function drawListing(screen) {
  const { question, unlike } = screen;
  byId("listing").hidden = looking.checking;
  const tabs = {
    next: "Up next",
    auto: `Automatic ${question.auto}`,
    teacher: `Yours ${question.teacher}`,
    unlike: [
      "Alike, marked differently ",
      element(`span${unlike.length ? ".tag.review" : ""}`, unlike.length),
    ],
  };
  const buttons = Object.entries(tabs).map(([listing, words]) =>
    element(
      "button",
      {
        id: `list-${listing}`,
        "aria-pressed": String(listing === looking.listing),
        onclick: () => relist(listing, listing === "next" ? 6 : 30),
      },
      words,
    ),
  );
  const rows = looking.listing === "unlike" ? unlike : screen.listed.map((group) => [group]);
  const items = rows.map((groups, at) =>
    element(
      "li",
      groups.map((group) => Object.assign(listedAnswer(group), { id: `listed-${at}-${group.id}` })),
    ),
  );
  fill(
    "listing",
    element("div.tabs", buttons),
    items.length ? element("ul.listed", items) : element("p.quiet", "None."),
    looking.listing !== "unlike" &&
      screen.has_more &&
      element(
        "button.plain",
        { id: "more", onclick: () => relist(looking.listing, looking.shown + 50) },
        "Show more",
      ),
  );
}

export function editQuestion() {
  const { question } = state.screen;
  const reference = (text, at) =>
    element(
      "label",
      `Reference ${at + 1}`,
      element("textarea", { name: "reference", rows: 2, dir: "auto", value: text }),
    );
  const number = (name, value, extra) =>
    element("input", { name, type: "number", min: 0.01, step: "any", value: value ?? "", ...extra });
  const addReference = () => {
    byId("references").append(reference("", byId("references").children.length));
    byId("references").lastChild.lastChild.focus();
  };
  const save = async (event) => {
    event.preventDefault();
    const form = new FormData(event.target);
    const edit = {
      version: question.version,
      text: form.get("text") === question.text.replaceAll("\r", "") ? question.text : form.get("text"),
      references: form.getAll("reference"),
      max_score: Number(form.get("maximum")),
      step: form.get("step") ? Number(form.get("step")) : null,
      scale_marks: form.has("scale"),
    };
    const error = await change(`api/questions/${question.id}`, edit, looking, "Saved the question.");
    if (!error) return byId("editor").close();
    complain(null);
    fill("editor-error", element("p.notice", error.message));
  };
  fill(
    "editor",
    element(
      "form",
      { onsubmit: save },
      element("h2", { id: "editor-title" }, `Edit ${question.label}`),
      element(
        "label",
        "Question",
        element("textarea", { name: "text", rows: 2, dir: "auto", value: question.text }),
      ),
      element(
        "div",
        { id: "references" },
        (question.references.length ? question.references : [""]).map(reference),
      ),
      element("button.plain", { onclick: addReference }, "Add another right answer"),
      element(
        "div.columns",
        element("label", "Maximum mark", number("maximum", question.maximum, { required: "" })),
        element("label", "Smallest step", number("step", question.step, { placeholder: "As in your marks" })),
      ),
      question.teacher > 0 &&
        element(
          "label.inline",
          element("input", {
            type: "checkbox",
            name: "scale",
            checked: question.is_maximum_guessed && question.maximum > 1 ? null : "",
          }),
          "If the maximum changes, scale my marks with it",
        ),
      element("div", { id: "editor-error", role: "alert" }),
      element(
        "div.row",
        element("button.primary", { type: "submit" }, "Save"),
        element("button", { onclick: () => byId("editor").close() }, "Cancel"),
      ),
    ),
  );
  byId("editor").showModal();
}
