// @ts-check
// In the editor: how each line of a mark scheme was read, and ways to correct that.

import { byId, element, fill, notices, points, written } from "../page.js";
import { post } from "../requests.js";
import { state } from "../state.js";

const ROLES = {
  criterion: "Earns marks",
  allow: "Allow",
  ignore: "Ignore",
  reject: "Do not accept",
  note: "Only a note",
};
const FIXED_ROLES = { rule: "A rule", comment: "A comment", unclear: "Not understood" };

/** @param {object} [change] A correction, which the server writes into the text. */
export function readScheme(change) {
  const turn = ++state.readings;
  const read = async () => {
    const text = byId("scheme").value;
    if (!change && turn !== state.readings) return;
    if (!text.trim()) return fill("reading");
    const maximum = Number(byId("maximum").value);
    const body = { text, maximum: maximum > 0 ? maximum : null, change };
    /** @type {SchemeReading} */
    const reading = await post(`api/questions/${state.screen.question.id}/scheme`, body);
    if (change) [byId("scheme").value, byId("maximum").value] = [reading.text, reading.maximum];
    fill("editor-error");
    if (turn === state.readings) drawReading(reading);
  };
  state.reading = state.reading.then(read).catch((error) => {
    fill("editor-error", element("p.notice", error.message));
    byId("editor-error").scrollIntoView({ block: "center" });
  });
}

/** @param {SchemeReading} reading */
function drawReading({ lines, criteria, notes, total }) {
  const useTotal = () => {
    byId("maximum").value = total;
    readScheme();
  };
  const isOpen = byId("values")?.open;
  fill(
    "reading",
    element("h3", "How it was read"),
    !criteria.length && element("p.notice", "Nothing in it earns marks yet. Say which lines do."),
    lines.map(lineRead),
    notices(notes),
    total !== null &&
      total !== Number(byId("maximum").value) &&
      element(
        "p.notice",
        `The scheme comes to ${points(total)}, but the question is out of ${byId("maximum").value}. `,
        element("button.plain", { onclick: useTotal }, `Make it out of ${points(total)}`),
      ),
    criteria.length > 0 &&
      element(
        "details",
        { id: "values", open: isOpen ? "" : null },
        element("summary", "Change a value, or add a comment for students who miss a criterion"),
        element("div.stack", criteria.map(valueAndComment)),
      ),
  );
}

/** @type {(line: SchemeReading["lines"][number], at: number) => HTMLElement} */
function lineRead({ text, role, meaning }, at) {
  const words = { ...(role in FIXED_ROLES && { [role]: FIXED_ROLES[role] }), ...ROLES };
  const select = element(
    "select",
    {
      id: `role-${at}`,
      "aria-label": `How to read “${text}”`,
      onchange: () => readScheme({ kind: "role", line: at, role: select.value }),
    },
    Object.entries(words).map(([value, name]) => element("option", { value }, name)),
  );
  select.value = role;
  return element(
    `div.read${role === "unclear" ? ".unclear" : ""}`,
    element("div", written("p", text), written("p.quiet", meaning)),
    select,
  );
}

/** @param {Criterion} criterion */
function valueAndComment({ number, text, value, comment }) {
  const field = (name, attributes, change) =>
    element("input", {
      id: `${name}-${number}`,
      ...attributes,
      onchange: ({ target }) => readScheme({ kind: name, criterion: number, ...change(target.value) }),
    });
  return element(
    "div.valued",
    written("p", `${number}. ${text}`),
    field(
      "value",
      { type: "number", min: 0.01, step: "any", value, "aria-label": `Marks for criterion ${number}` },
      (typed) => ({ value: Number(typed) }),
    ),
    field(
      "comment",
      {
        value: comment,
        dir: "auto",
        placeholder: "Comment if missed",
        "aria-label": `Comment for missing criterion ${number}`,
      },
      (typed) => ({ text: typed }),
    ),
  );
}
