// @ts-check
// Choosing how the book is marked.

import { t } from "../language.js";
import { byId, complain, element, fill, handling } from "../page.js";
import { get } from "../requests.js";
import { change } from "../screen.js";
import { looking, state } from "../state.js";
import { focusWork } from "./actions.js";
import { judgeFields } from "./judge.js";
import { numberBox, numberOf } from "./typing.js";

export const TRUST = {
  estimate: {
    title: t("A quiz"),
    doing: t("Marking a quiz"),
    words: t("You mark the doubtful answers and the model marks the rest. How many it gets wrong is estimated."),
  },
  bound: {
    title: t("An exam"),
    doing: t("Marking an exam"),
    words: t("The model marks only once your own marks prove it good enough. In one class that saves little."),
  },
  none: {
    title: t("Check every answer"),
    doing: t("Checking them all"),
    words: t("You see them all, like answers together with one suggested mark, and correct the odd ones."),
  },
};

const choice = (attributes, isChosen, title, words) =>
  element(
    "label.choice",
    element("input", { ...attributes, checked: isChosen ? "" : null }),
    element("span", element("b", title), words && element("span.quiet", words)),
  );

function trustChoices(settings) {
  return [
    Object.entries(TRUST).map(([value, { title, words }]) =>
      choice({ type: "radio", name: "trust", value }, value === settings.trust, title, words),
    ),
    element(
      "label",
      t("For a quiz or an exam: the share of automatic marks that may be wrong, in per cent"),
      numberBox({ name: "allowed", required: "", value: Number((100 * settings.max_error).toPrecision(10)), max: 100 }),
    ),
  ];
}

function earlierChoices({ books, earlier }) {
  return [
    element("h3", t("Start from earlier books")),
    element(
      "p.quiet",
      books.length
        ? t("The model learns how you mark from them. Where you say that a question is the same as an earlier one, it takes that one's references, marks and comments. Their students' answers stay in those books, and are not copied into this one.")
        : t("There is no other mark book in this one's folder. Put last week's there to choose it."),
    ),
    books.map(({ path, name }) =>
      choice({ type: "checkbox", name: "earlier", value: path }, earlier.includes(path), name),
    ),
  ];
}

function opinionChoices(settings) {
  const source = element(
    "select",
    { name: "source", onchange: () => (byId("judge-fields").hidden = source.value !== "judge") },
    element("option", { value: "" }, t("None")),
    [...new Set([...settings.columns, settings.opinion ?? []].flat())].map((name) =>
      element("option", { value: `column ${name}` }, t("The marks in your column “{name}”", { name })),
    ),
    element("option", { value: "judge" }, t("A language model")),
  );
  source.value = settings.judge ? "judge" : settings.opinion ? `column ${settings.opinion}` : "";
  return element(
    "details",
    { open: source.value ? "" : null },
    element("summary", t("A second opinion")),
    element(
      "div.stack",
      element("label", t("It is tested against your marks, and never counts as one"), source),
      element(
        "div.stack",
        { id: "judge-fields", hidden: settings.judge ? null : "" },
        judgeFields(settings),
        element(
          "label.inline",
          element("input", {
            type: "checkbox",
            name: "judge_feedback",
            checked: settings.judge_feedback ? "" : null,
          }),
          t("Let its sentences of feedback reach students without my accepting each"),
        ),
      ),
    ),
  );
}

async function save(event) {
  event.preventDefault();
  const form = new FormData(event.target);
  const source = String(form.get("source"));
  const ifJudged = (name) => (source === "judge" ? String(form.get(name)).trim() : null);
  const settings = {
    trust: form.get("trust"),
    max_error: Number((numberOf(form.get("allowed")) / 100).toPrecision(10)),
    earlier: form.getAll("earlier"),
    opinion: source.startsWith("column ") ? source.slice("column ".length) : null,
    judge: ifJudged("judge"),
    judge_model: ifJudged("judge_model"),
    judge_feedback: source === "judge" && form.has("judge_feedback"),
  };
  const where = { answer: null, batch: [], in_batches: looking.in_batches };
  if (settings.trust !== state.screen.meter.trust) {
    where.in_batches = null;
    sessionStorage.removeItem("in_batches");
  }
  const { error } = await change(
    "api/settings",
    settings,
    where,
    ({ said }) => said[0] ?? t("Saved how this is marked."),
  );
  if (!error) return byId("settings").close();
  complain(null);
  fill("settings-error", element("p.notice", error.message));
}

export const openSettings = handling(async () => {
  const settings = await get("api/settings");
  fill(
    "settings",
    element(
      "form",
      { onsubmit: save },
      element("h2", { id: "settings-title" }, t("What are you marking?")),
      trustChoices(settings),
      earlierChoices(settings),
      opinionChoices(settings),
      element("div", { id: "settings-error", role: "alert" }),
      element(
        "div.row.save",
        element("button.primary", { type: "submit" }, t("Save")),
        element("button", { onclick: () => byId("settings").close() }, t("Cancel")),
      ),
    ),
  );
  byId("settings").onclose = focusWork;
  byId("settings").showModal();
});
