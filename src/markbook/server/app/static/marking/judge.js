// @ts-check
// The language model that gives a second opinion: choosing it, trying it, agreeing to it, and how it is getting on.

import { sentences, t, tn } from "../language.js";
import { byId, element, fill, outOf, shortened, written } from "../page.js";
import { post } from "../requests.js";
import { change } from "../screen.js";

const ANOTHER = t("Another server");
const SERVERS = {
  Ollama: "http://localhost:11434/v1",
  "LM Studio": "http://localhost:1234/v1",
  [ANOTHER]: "",
};

const choice = () => ({ url: byId("judge-url").value.trim(), model: byId("judge-model").value.trim() });
const forgetResult = () => fill("judge-result");

const modelBox = (value) =>
  element("input", { id: "judge-model", name: "judge_model", value, spellcheck: "false" });

/** A button that contacts the server. Its result is dropped if the choice has changed meanwhile. */
function contacting(words, waiting, path, draw) {
  async function onclick({ target }) {
    if (target.ariaBusy === "true") return;
    const asked = choice();
    target.ariaBusy = "true";
    fill("judge-result", element("p.quiet", waiting));
    const [reply, error] = await post(path, asked).then(
      (reply) => [reply, null],
      (error) => [null, error],
    );
    target.ariaBusy = null;
    if (!target.isConnected || JSON.stringify(asked) !== JSON.stringify(choice())) return;
    fill("judge-result", error ? element("p.notice", error.message) : draw(reply));
    byId("judge-result").scrollIntoView({ block: "center" });
  }
  return element("button", { onclick }, words);
}

/** @param {JudgeModels} listed */
function offerModels({ models }) {
  if (!models.length) return element("p.notice", t("The server has no models yet. Download one in its own window."));
  const list = element(
    "select",
    { id: "judge-model", name: "judge_model" },
    models.map((name) => element("option", { value: name }, name)),
  );
  list.value = models.includes(choice().model) ? choice().model : models[0];
  byId("judge-model").replaceWith(list);
  return element("p.quiet", t("The server is running. Choose a model, and try it."));
}

/** @param {JudgeSample} sample */
function describeSample(sample) {
  const minutes = Math.round(sample.seconds / 60);
  return [
    element(
      sample.is_local ? "p.notice.good" : "p.notice",
      sample.is_local
        ? t("The answers would stay on this computer.")
        : t("The answers would leave this computer, for {destination}. None was sent in this try.", {
            destination: sample.destination,
          }),
    ),
    written("p.quiet", shortened(sample.question, 200)),
    written("p", `“${shortened(sample.answer, 300)}”`),
    element(
      "p",
      element(
        "b",
        sample.mark === null
          ? t("It took this answer for an order to the marker.")
          : t("Its mark: {mark}", { mark: outOf(sample.mark, sample.maximum) }),
      ),
    ),
    sample.feedback ? written("p", sample.feedback) : null,
    element(
      "p.quiet",
      sentences([
        sample.is_full
          ? t("It will give marks with feedback.")
          : t("It will give marks without feedback, which needs a larger model."),
        minutes
          ? tn(
              "The class would take about {number} minute, and you can mark meanwhile.",
              "The class would take about {number} minutes, and you can mark meanwhile.",
              { number: minutes },
            )
          : t("The class would take under a minute."),
      ]),
    ),
  ];
}

/** @param {Settings} settings Nothing is contacted until the teacher presses a button. */
export function judgeFields(settings) {
  const url = element("input", {
    id: "judge-url",
    name: "judge",
    value: settings.judge ?? SERVERS.Ollama,
    spellcheck: "false",
    oninput: moved,
  });
  const server = element(
    "select",
    {
      id: "judge-server",
      oninput: () => {
        url.value = SERVERS[server.value];
        moved();
      },
    },
    Object.keys(SERVERS).map((name) => element("option", name)),
  );
  const nameServer = () =>
    (server.value = Object.keys(SERVERS).find((name) => SERVERS[name] === url.value) ?? ANOTHER);
  function moved() {
    nameServer();
    if (byId("judge-model").tagName === "SELECT") byId("judge-model").replaceWith(modelBox(""));
  }
  nameServer();
  return element(
    "div.stack",
    { oninput: forgetResult },
    element("div.columns", element("label", t("Server"), server), element("label", t("Address"), url)),
    element(
      "div.row",
      element("label", t("Model's name"), modelBox(settings.judge_model ?? "")),
      contacting(t("List its models"), t("Asking the server…"), "api/judge/models", offerModels),
      contacting(t("Try it"), t("Trying it. The first try can take a minute or two…"), "api/judge/try", describeSample),
    ),
    element("div.stack", { id: "judge-result", role: "status" }),
    element(
      "p.quiet",
      t("You are asked before the class's answers are sent. If the server needs a key, put that in MARKBOOK_JUDGE_KEY before you start Markbook."),
    ),
  );
}

const button = (words, path, body, saved) =>
  element("button", { onclick: () => change(path, body, {}, () => saved, true) }, words);

/** @param {Meter} meter Nothing is sent to a language model until the teacher has read this and agreed. */
export function drawJudgeNotice({ judge }) {
  byId("judge").hidden = !judge?.notice;
  fill(
    "judge",
    element("h2", t("Send the answers to a language model?")),
    element("p.text", judge?.notice),
    element(
      "div.row",
      button(t("Send them"), "api/settings", { judge_agreed: judge?.url }, t("Asking the language model. Mark on.")),
      button(t("Do not use it"), "api/settings", { judge: null, judge_model: null }, t("Nothing was sent.")),
    ),
  );
}

/** @param {Meter} meter */
export function judgeStatus({ judge }) {
  if (!judge || judge.notice) return null;
  const values = { model: judge.model, number: judge.left || judge.judged };
  const words = judge.left
    ? tn("Asking {model}: {number} answer to go.", "Asking {model}: {number} answers to go.", values)
    : judge.judged
      ? tn(
          "With a second opinion from {model} on {number} answer.",
          "With a second opinion from {model} on {number} answers.",
          values,
        )
      : t("No second opinion from {model} so far.", values);
  return element(
    "div.stack",
    { id: "judging" },
    element("p.quiet.text", words),
    judge.trouble && [
      element("p.notice", judge.trouble),
      element("p", button(t("Try again"), "api/judge/again", {}, t("Asking the language model again."))),
    ],
  );
}
