// @ts-check
// What Markbook has only guessed about the open question, each with the one step that settles it.

import { sentences, t, tn } from "../language.js";
import { byId, element, fill, handling, points, shortened, written } from "../page.js";
import { state } from "../state.js";
import { changeQuestion } from "./actions.js";
import { editQuestion } from "./editor.js";
import { numberBox, numberOf } from "./typing.js";

const button = (words, onclick) => element("button", { onclick }, words);

/** @param {Question} question */
export function drawGuesses(question) {
  const guesses = [
    question.is_maximum_guessed && maximum(question),
    question.repeat && repeat(question.repeat),
    ...question.readings.filter(isAsked).map(askAbout),
    ...question.doubts.map((doubt) =>
      element("div.guess", written("p", doubt), button(t("Check the scheme"), editQuestion)),
    ),
  ].filter(Boolean);
  byId("guesses").hidden = !guesses.length;
  fill("guesses", guesses);
}

/** @param {Question} question */
function maximum({ maximum, is_held, text, references, step }) {
  const input = numberBox({ id: "out-of", required: "", value: maximum, "aria-label": t("Out of") });
  const save = async () => {
    await changeQuestion("", { text, references, step, max_score: numberOf(input.value) }, t("Saved the maximum."));
    byId("work").focus({ preventScroll: true });
  };
  const values = { maximum: points(maximum) };
  const why = is_held
    ? t(
        "Your files do not say, and their highest mark is {maximum} or less. Nothing here is automatic until you answer.",
        values,
      )
    : t("Your files do not say, so it is taken to be {maximum}.", values);
  return element(
    "form.guess",
    { onsubmit: handling(save) },
    element("p", element("b", t("What is this question out of?")), " ", why),
    input,
    element("button", { type: "submit" }, t("Set the maximum")),
  );
}

/** @param {Repeat} earlier */
function repeat({ book, label, references, scheme }) {
  const key = scheme || references.join("; ");
  const say = (is_same, words) => () => changeQuestion("/repeat", { is_same }, words);
  return element(
    "div.guess",
    element(
      "div",
      element(
        "p.text",
        element("b", t("Is this the same question as “{question}” in {book}?", { question: shortened(label, 40), book })),
        " ",
        t("If so, it takes that one's key, marks and comments."),
      ),
      key && written("p.quiet", t("Its key: {key}", { key: shortened(key, 300) })),
    ),
    button(t("Yes, the same"), say(true, t("It starts from the earlier question."))),
    button(t("No"), say(false, t("It is a new question."))),
  );
}

/** @type {(reading: KeyReading, isRight: boolean) => () => unknown} */
const decide = ({ to_confirm, to_reject }, isRight) => () =>
  changeQuestion(
    "/key-reading",
    { key_reading: isRight ? to_confirm : to_reject },
    isRight ? t("Confirmed how the key is read.") : t("That reading of the key is not used."),
  );

/** @param {KeyReading} reading */
const isAsked = ({ state, answers }) => state === "guessed" && answers > 0;

/** @param {KeyReading} reading */
function askAbout(reading) {
  return element(
    "div.guess",
    element(
      "p.text",
      element("b", t("Is the key read rightly?")),
      " ",
      sentences([
        reading.words,
        tn("Waiting for your word: {number} answer.", "Waiting for your word: {number} answers.", {
          number: reading.answers,
        }),
      ]),
    ),
    button(t("Yes, it is"), decide(reading, true)),
    button(t("No"), decide(reading, false)),
  );
}

const STATES = {
  guessed: t("That is a guess."),
  confirmed: t("You confirmed this."),
  borne_out: t("Your marks bear this out."),
  rejected: t("You said that this is wrong."),
  withdrawn: t("One of your marks goes against this, so it is not used."),
};
// The marks may be a colleague's.
const IN_A_TEAM = {
  ...STATES,
  borne_out: t("The marks bear this out."),
  withdrawn: t("A mark goes against this, so it is not used."),
};

/** @param {Question} question Beside the references, so that the teacher can change her mind. */
export const settledReadings = ({ readings }) =>
  readings
    .filter((reading) => !isAsked(reading))
    .map((reading) => {
      const isUsed = ["confirmed", "borne_out"].includes(reading.state);
      return element(
        "p.quiet.text",
        sentences([reading.words, (state.screen.meter.by_markers ? IN_A_TEAM : STATES)[reading.state]]),
        " ",
        reading.state !== "withdrawn" &&
          element("button.plain", { onclick: decide(reading, !isUsed) }, isUsed ? t("Reject") : t("Confirm")),
      );
    });
