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
    ...question.readings.map(reading),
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

/** @type {(reading: KeyReading, at: number) => HTMLElement} */
function reading({ words, answers, to_confirm, to_reject }) {
  const say = (key_reading, words) => () => changeQuestion("/key-reading", { key_reading }, words);
  return element(
    "div.guess",
    element(
      "p.text",
      element("b", "Is the key read rightly?"),
      ` ${words} Waiting for your word: ${counted(answers, "answer")}.`,
    ),
    button("Yes", say(to_confirm, "Confirmed how the key is read.")),
    button("No", say(to_reject, "That reading of the key is not used.")),
  );
}
