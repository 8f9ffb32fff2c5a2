// @ts-check
// What the book holds, and putting it right: undoing an import, merging or removing a question.
// Also the earlier books that it starts from.

import { dated, sentences, series, t, tn } from "../language.js";
import { element, fill, handling, points, shortened, table } from "../page.js";
import { get, post } from "../requests.js";
import { lookAt } from "../screen.js";

/** A question's title, with its wording unless the title was cut from that. */
export function questionWords({ title, text }) {
  if (!text || text === title) return title;
  return text.startsWith(title.replace(/(…|\.\.\.)$/, ""))
    ? shortened(text, 140)
    : t("{where}: {message}", { where: title, message: shortened(text, 120) });
}

/** A table that on a phone has its cells one below another, so that nothing is off the screen. */
export function stackedTable(headers, rows) {
  const made = table(headers, rows);
  made.classList.add("stacked");
  for (const cell of made.querySelectorAll("td")) cell.dataset.header = headers[cell.cellIndex];
  return made;
}

export const when = (time) => dated(time, true);

// The sections on offer depend on whether the book has any answers.
export async function showChangedBook() {
  await lookAt({ question: null, answer: null, batch: [] });
  dispatchEvent(new Event("hashchange"));
}

const changing = (path, body) => post(path, body).finally(showChangedBook);

export async function drawContents() {
  const contents = await get("api/contents");
  fill(
    "contents",
    latest(contents),
    contents.questions.length > 0 && questions(contents),
    earlierBooks(contents),
  );
}

function earlierBooks({ earlier }) {
  if (!earlier.length) return null;
  const said = element("p.quiet", { role: "status" });
  const boxes = earlier.map((one) =>
    element("input", { type: "checkbox", checked: one.is_chosen ? "" : null }),
  );
  const choose = handling(async () => {
    const paths = earlier.filter((_, at) => boxes[at].checked).map((one) => one.path);
    said.textContent = sentences((await post("api/earlier", { paths })).said);
  });
  return element(
    "section.panel",
    { id: "earlier-books", onchange: choose },
    element("h2", t("Start from an earlier book")),
    element(
      "p.quiet",
      t(
        "The model then begins with how strictly you mark and, for a question asked again, your references, marks and comments. No student's text is copied: it stays in its own book.",
      ),
    ),
    element(
      "div.columns",
      earlier.map((one, at) => element("label.inline", boxes[at], one.name)),
    ),
    said,
  );
}

function latest({ notes, undoable, questions }) {
  if (!notes.length && !undoable) return null;
  const undo = async () => {
    const { doubt } = await post("api/import/undo", { action: undoable.id });
    if (doubt && confirm(sentences([doubt, t("Undo it all the same, and lose that work?")])))
      await post("api/import/undo", { action: undoable.id, discard: true });
    await showChangedBook();
  };
  const names = undoable?.names ?? [];
  const time = undoable && dated(undoable.time, true);
  const [what, undoWords] = {
    merge: [
      t("Merged '{question}' into '{into}', {time}.", { question: names[0], into: names[1], time }),
      t("Undo this merge"),
    ],
    "merge of students": [t("Merged two students into one, {time}.", { time }), t("Make them two students again")],
    separation: [t("Gave a sitting to another student, {time}.", { time }), t("Give the sitting back")],
  }[undoable?.kind] ?? [
    names.length ? t("Added {files}, {time}.", { files: series(names), time }) : t("Added files, {time}.", { time }),
    t("Undo this import"),
  ];
  return element(
    "section.panel",
    { id: "latest" },
    element("h2", t("The latest change")),
    notes.map((note) => element("p", note)),
    undoable && element("p.quiet.text", what),
    element(
      "div.row.middle",
      questions.length > 0 && element("a", { href: "#mark" }, t("Go to marking")),
      undoable && element("button", { onclick: handling(undo) }, undoWords),
    ),
  );
}

function questions({ questions, removed }) {
  const hasQuizzes = new Set(questions.map((one) => one.quiz)).size > 1;
  const first = t("first quiz");
  const label = ({ title, quiz }) =>
    hasQuizzes ? t("{question} ({quiz})", { question: title, quiz: quiz || first }) : title;
  const remove = (one) =>
    element(
      "button.plain",
      {
        "aria-label": t("Remove {question}", { question: label(one) }),
        onclick: handling(() => changing("api/question/remove", { question: one.id })),
      },
      t("Remove"),
    );
  const rows = questions.map((one) => [
    [questionWords(one), hasQuizzes && element("span.quiet", ` ${one.quiz}`)],
    points(one.maximum),
    t("{marked} of {answers}", { marked: one.marked, answers: one.answers }),
    questions.length > 1 && remove(one),
  ]);
  const choice = (name, chosen) => {
    const options = questions.map((one) => element("option", { value: one.id }, label(one)));
    return Object.assign(element("select", { name }, options), { value: chosen.id });
  };
  const merge = handling(({ target: { elements } }) =>
    changing("api/question/merge", { question: elements.question.value, into: elements.into.value }),
  );
  const putBack = (one) =>
    element(
      "p.quiet.text",
      t("Removed, and in no total: {question}", { question: one.title }),
      " ",
      element(
        "button.plain",
        { onclick: handling(() => changing("api/question/put-back", { question: one.id })) },
        t("Put back"),
      ),
    );
  return element(
    "section.panel",
    { id: "held" },
    element(
      "h2",
      tn("{number} question in this book", "{number} questions in this book", { number: questions.length }),
    ),
    table([t("Question"), t("Out of"), t("Marked"), ""], rows),
    removed.map(putBack),
    questions.length > 1 &&
      element(
        "details",
        element("summary", t("Is a question here twice?")),
        element(
          "form.row",
          { onsubmit: merge },
          element("label.grow", t("Merge"), choice("question", questions.at(-1))),
          element("label.grow", t("into"), choice("into", questions[0])),
          element("button", { type: "submit" }, t("Merge")),
        ),
        element("p.quiet", t("Each student keeps one answer, with its mark. You can undo it.")),
      ),
  );
}
