// @ts-check
// Around the card: the question's heading, the marks that an edit moved or reopened, and its other answers.

import { byId, counted, element, fill, outOf, percent, points, written } from "../page.js";
import { looking } from "../state.js";
import { changeQuestion, markAgain, openAnswer, relist, showBatches, sizeOf, undo } from "./actions.js";
import { editQuestion } from "./editor.js";
import { richText, textAlone } from "./rich.js";

/** @param {BookScreen} screen */
export function drawQuestion({ question, meter, in_batches }) {
  const left = meter.is_counting ? "" : ` · ${question.review} left`;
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
      element("p.caption", `${question.label} · out of ${points(question.maximum)}${left}`),
      element(
        "div.tools",
        element(
          "div.switch",
          { role: "group", "aria-label": "View" },
          view("One by one", false),
          view("By groups", true),
        ),
        element("button.plain", { id: "edit", onclick: editQuestion }, "Edit question"),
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
    const gave = marker ? `${marker} gave ${points(score)}` : `You gave ${points(score)}`;
    return instead === null || instead === score ? gave : `${gave}; now ${points(instead)}?`;
  };
  const rows = reopened.map((group) => element("li", listedAnswer(group, element("span.tag", tag(group)))));
  const others = question.reopened - sizeOf(reopened);
  const keep = () => changeQuestion("/keep", {}, meter.by_markers ? "Kept the marks." : "Kept your marks.");
  byId("reopened").hidden = !question.reopened || is_marking_again;
  fill(
    "reopened",
    reopened.some((group) => group.scan)
      ? element("h2", `${counted(question.reopened, "mark")} given before the picture or the question changed`)
      : element("h2", `${counted(question.reopened, "mark")} given before the question was edited`),
    element("ul.listed", rows),
    others > 0 && element("p.quiet", `These are the likeliest to change. There are ${others} more.`),
    reopened.some((group) => group.marker) &&
      element("p.quiet", "Markers who still have a link get theirs back, unless you mark them or keep them here."),
    element(
      "div.row",
      element("button.primary", { id: "mark-again", onclick: markAgain }, "Look at them again"),
      element("button", { id: "keep-marks", onclick: keep }, meter.by_markers ? "Keep everyone's marks" : "Keep my marks"),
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
    element("h2", `Your edit moved ${counted(size, "mark")}${meter.is_counting ? " so far" : ""}`),
    element("ul.listed", rows),
    element(
      "div.row",
      element("button", { onclick: () => (byId("moved").hidden = true) }, "Fine"),
      element("button", { id: "undo-edit", onclick: undo }, "Undo the edit"),
    ),
  );
}

/** @type {(summary: ClassSummary, question: Question) => HTMLElement} */
function classSummary({ answers, criteria, wrong_ideas }, { review }) {
  const met = criteria.map(({ text, met, share }) =>
    element(
      "div.met",
      written("span", text),
      element("progress", { value: share, "aria-label": "Share of the class" }),
      element("span.quiet", `${met} (${percent(share)})`),
    ),
  );
  const ideas = wrong_ideas.map(({ idea, count, quotation }) =>
    element(
      "div",
      element("p", written("b", idea), ` · ${counted(count, "student")}`),
      written("p.quiet", `“${quotation}”`),
    ),
  );
  return element(
    "div.stack.summary",
    element(
      "p.quiet",
      `From the ${counted(answers, "answer")} marked${review ? `, with ${review} still to mark` : ""}.`,
    ),
    met.length > 0 && [element("h3", "Who met each criterion"), met],
    element("h3", "Common wrong ideas"),
    ideas.length ? ideas : element("p.quiet", "None that several students share."),
  );
}

/** @param {BookScreen} screen */
export function drawListing(screen) {
  const { question, unlike } = screen;
  byId("listing").hidden = looking.checking || screen.meter.is_resuming;
  const tabs = {
    next: "Up next",
    auto: `Automatic ${screen.meter.is_counting ? "" : question.auto}`,
    teacher: screen.meter.by_markers ? `Marked by hand ${question.teacher}` : `Yours ${question.teacher}`,
    class: "How the class did",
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
    screen.class_summary
      ? classSummary(screen.class_summary, question)
      : items.length
        ? element("ul.listed", items)
        : element("p.quiet", "None."),
    !["unlike", "class"].includes(looking.listing) &&
      screen.has_more &&
      element(
        "button.plain",
        { id: "more", onclick: () => relist(looking.listing, looking.shown + 50) },
        "Show more",
      ),
  );
}
