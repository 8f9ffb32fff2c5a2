// @ts-check
// What Markbook has only guessed about the open question, each with the one step that settles it.

import { byId, counted, element, fill, handling, points, shortened, written } from "../page.js";
import { changeQuestion } from "./actions.js";
import { editQuestion } from "./editor.js";

const button = (words, onclick) => element("button", { onclick }, words);

/** @param {Question} question */
export function drawGuesses(question) {
  const guesses = [
    question.is_maximum_guessed && maximum(question),
    question.repeat && repeat(question.repeat),
    ...question.readings.filter(isAsked).map(askAbout),
    ...question.doubts.map((doubt) =>
      element("div.guess", written("p", doubt), button("Check the scheme", editQuestion)),
    ),
  ].filter(Boolean);
  byId("guesses").hidden = !guesses.length;
  fill("guesses", guesses);
}

/** @param {Question} question */
function maximum({ maximum, is_held, text, references, step }) {
  const input = element("input", {
    id: "out-of",
    type: "number",
    min: 0,
    step: "any",
    required: "",
    value: maximum,
    "aria-label": "Out of",
  });
  const save = async () => {
    await changeQuestion("", { text, references, step, max_score: Number(input.value) }, "Saved the maximum.");
    byId("work").focus({ preventScroll: true });
  };
  const why = is_held
    ? `Your files do not say, and their highest mark is ${points(maximum)} or less. Nothing here is automatic until you answer.`
    : `Your files do not say, so it is taken to be ${points(maximum)}.`;
  return element(
    "form.guess",
    { onsubmit: handling(save) },
    element("p", element("b", "What is this question out of?"), " ", why),
    input,
    element("button", { type: "submit" }, "Set the maximum"),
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
        element("b", `Is this the same question as “${shortened(label, 40)}” in ${book}?`),
        " If so, it takes that one's key, marks and comments.",
      ),
      key && written("p.quiet", `Its key: ${shortened(key, 300)}`),
    ),
    button("Yes, the same", say(true, "It starts from the earlier question.")),
    button("No", say(false, "It is a new question.")),
  );
}

/** @type {(reading: KeyReading, isRight: boolean) => () => unknown} */
const decide = ({ to_confirm, to_reject }, isRight) => () =>
  changeQuestion(
    "/key-reading",
    { key_reading: isRight ? to_confirm : to_reject },
    isRight ? "Confirmed how the key is read." : "That reading of the key is not used.",
  );

/** @param {KeyReading} reading */
const isAsked = ({ state, answers }) => state === "guessed" && answers > 0;

/** @param {KeyReading} reading */
function askAbout(reading) {
  return element(
    "div.guess",
    element(
      "p.text",
      element("b", "Is the key read rightly?"),
      ` ${reading.words} Waiting for your word: ${counted(reading.answers, "answer")}.`,
    ),
    button("Yes, it is", decide(reading, true)),
    button("No", decide(reading, false)),
  );
}

const STATES = {
  guessed: "That is a guess.",
  confirmed: "You confirmed this.",
  borne_out: "Your marks bear this out.",
  rejected: "You said that this is wrong.",
  withdrawn: "One of your marks goes against this, so it is not used.",
};

/** @param {Question} question Beside the references, so that the teacher can change her mind. */
export const settledReadings = ({ readings }) =>
  readings
    .filter((reading) => !isAsked(reading))
    .map((reading) => {
      const isUsed = ["confirmed", "borne_out"].includes(reading.state);
      return element(
        "p.quiet.text",
        `${reading.words} ${STATES[reading.state]} `,
        reading.state !== "withdrawn" &&
          element("button.plain", { onclick: decide(reading, !isUsed) }, isUsed ? "Reject" : "Confirm"),
      );
    });
