// @ts-check
// Around the card: the question's heading, the marks that an edit moved or reopened, and its other answers.

import { t, tn } from "../language.js";
import { byId, element, fill, outOf, percent, points, written } from "../page.js";
import { looking } from "../state.js";
import { changeQuestion, markAgain, openAnswer, relist, showBatches, sizeOf, undo } from "./actions.js";
import { editQuestion } from "./editor.js";
import { richText, textAlone } from "./rich.js";

/** @param {BookScreen} screen */
export function drawQuestion({ question, meter, in_batches }) {
  const caption = [
    question.label,
    t("out of {maximum}", { maximum: points(question.maximum) }),
    !meter.is_counting && t("{number} left", { number: question.review }),
  ];
  const view = (words, value) =>
    element(
      "button",
      {
        id: `batches-${value}`,
        "aria-pressed": String(value === in_batches),
        onclick: () => showBatches(value),
      },
      words,
    );
  fill(
    "question",
    element(
      "div.spread",
      element("p.caption", caption.filter(Boolean).join(" · ")),
      element(
        "div.tools",
        element(
          "div.switch",
          { role: "group", "aria-label": t("How answers are shown") },
          view(t("One by one"), false),
          view(t("By groups"), true),
        ),
        element("button.plain", { id: "edit", onclick: editQuestion }, t("Edit question")),
      ),
    ),
    richText("h1", question.rich),
  );
}

/** @type {(group: Group, tag?: unknown) => HTMLElement} */
function listedAnswer(group, tag) {
  const mark = group.score ?? group.suggestion?.mark ?? null;
  return element(
    "button",
    { onclick: () => openAnswer(group.id) },
    textAlone("span", group),
    group.size > 1 && element("span.quiet", `× ${group.size}`),
    tag ?? (mark !== null && element(`span.tag.${group.status}`, outOf(mark, group.maximum))),
  );
}

/** @param {BookScreen} screen */
export function drawReopened({ question, reopened, is_marking_again, meter }) {
  const tag = ({ score, marker, instead }) => {
    const values = { marker, mark: points(score), instead: points(instead) };
    if (instead === null || instead === score)
      return marker ? t("{marker} gave {mark}", values) : t("You gave {mark}", values);
    return marker ? t("{marker} gave {mark}; now {instead}?", values) : t("You gave {mark}; now {instead}?", values);
  };
  const rows = reopened.map((group) => element("li", listedAnswer(group, element("span.tag", tag(group)))));
  const others = question.reopened - sizeOf(reopened);
  const keep = () => changeQuestion("/keep", {}, meter.by_markers ? t("Kept the marks.") : t("Kept your marks."));
  byId("reopened").hidden = !question.reopened || is_marking_again;
  fill(
    "reopened",
    element(
      "h2",
      reopened.some((group) => group.scan)
        ? tn(
            "{number} mark given before the picture or the question changed",
            "{number} marks given before the picture or the question changed",
            { number: question.reopened },
          )
        : tn(
            "{number} mark given before the question was edited",
            "{number} marks given before the question was edited",
            { number: question.reopened },
          ),
    ),
    element("ul.listed", rows),
    others > 0 &&
      element(
        "p.quiet",
        tn(
          "These are the likeliest to change. There is {number} more.",
          "These are the likeliest to change. There are {number} more.",
          { number: others },
        ),
      ),
    reopened.some((group) => group.marker) &&
      element("p.quiet", t("Markers who still have a link get theirs back, unless you mark them or keep them here.")),
    element(
      "div.row",
      element("button.primary", { id: "mark-again", onclick: markAgain }, t("Look at them again")),
      element("button", { id: "keep-marks", onclick: keep }, meter.by_markers ? t("Keep everyone's marks") : t("Keep my marks")),
    ),
  );
}

/** @param {BookScreen} screen */
export function drawMoved({ moved, meter }) {
  const size = sizeOf(moved);
  const rows = moved.map((group) => {
    const now = `${points(group.before)} → ${outOf(group.score ?? group.suggestion?.mark, group.maximum)}`;
    return element("li", listedAnswer(group, element(`span.tag.${group.status}`, now)));
  });
  byId("moved").hidden = !size;
  fill(
    "moved",
    element(
      "h2",
      meter.is_counting
        ? tn("Your edit moved {number} mark so far", "Your edit moved {number} marks so far", { number: size })
        : tn("Your edit moved {number} mark", "Your edit moved {number} marks", { number: size }),
    ),
    element("ul.listed", rows),
    element(
      "div.row",
      element("button", { onclick: () => (byId("moved").hidden = true) }, t("Fine")),
      element("button", { id: "undo-edit", onclick: undo }, t("Undo the edit")),
    ),
  );
}

/** @type {(summary: ClassSummary, question: Question) => HTMLElement} */
function classSummary({ answers, criteria, wrong_ideas }, { review }) {
  const met = criteria.map(({ text, met, share }) =>
    element(
      "div.met",
      written("span", text),
      element("progress", { value: share, "aria-label": t("Share of the class") }),
      element("span.quiet", `${met} (${percent(share)})`),
    ),
  );
  const ideas = wrong_ideas.map(({ idea, count, quotation }) =>
    element(
      "div",
      element("p", written("b", idea), " · ", tn("{number} student", "{number} students", { number: count })),
      written("p.quiet", `“${quotation}”`),
    ),
  );
  return element(
    "div.stack.summary",
    element(
      "p.quiet",
      review
        ? tn(
            "From the {number} answer marked, with {left} still to mark.",
            "From the {number} answers marked, with {left} still to mark.",
            { number: answers, left: review },
          )
        : tn("From the {number} answer marked.", "From the {number} answers marked.", { number: answers }),
    ),
    met.length > 0 && [element("h3", t("Who met each criterion")), met],
    element("h3", t("Common wrong ideas")),
    ideas.length ? ideas : element("p.quiet", t("None that several students share.")),
  );
}

/** @param {BookScreen} screen */
export function drawListing(screen) {
  const { question, unlike } = screen;
  byId("listing").hidden = looking.checking || screen.meter.is_resuming;
  const tabs = {
    next: t("Up next"),
    auto: [t("Automatic"), !screen.meter.is_counting && ` ${question.auto}`],
    teacher: [screen.meter.by_markers ? t("Marked by hand") : t("Yours"), ` ${question.teacher}`],
    class: t("How the class did"),
    unlike: [
      t("Alike, marked differently"),
      " ",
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
    screen.class_summary
      ? classSummary(screen.class_summary, question)
      : items.length
        ? element("ul.listed", items)
        : element("p.quiet", t("None.")),
    !["unlike", "class"].includes(looking.listing) &&
      screen.has_more &&
      element(
        "button.plain",
        { id: "more", onclick: () => relist(looking.listing, looking.shown + 50) },
        t("Show more"),
      ),
  );
}
