// @ts-check
// A marker's page: the marking screen, with their own progress and lists in place of the lead's.

import { t, tn, tParts } from "../language.js";
import { byId, element, fill, handling, outOf, redraw, shortened, written } from "../page.js";
import { change, lookAt } from "../screen.js";
import { listeners, looking, state } from "../state.js";
import { focusWork, goToQuestion, openAnswer, relist } from "../marking/actions.js";
import { parts } from "../marking/marking.js";
import { quoted, sideBySide } from "./marks.js";

const ONWARD = { answer: null, leaves: ["done", "enough"] };
const current = () => /** @type {MarkerScreen} */ (state.screen);

/** @param {Lesson} lesson */
const lessonOf = (lesson) => [
  quoted(lesson),
  sideBySide(
    [
      { ...lesson.own, marker: t("You") },
      { ...lesson.lead, marker: t("The lead"), comment: lesson.reason },
    ],
    lesson.maximum,
  ),
];

parts.edited = t("The lead has just edited this question.");

parts.meter = ({ teacher, review }) => {
  byId("spot-check").hidden = true;
  fill(
    "meter",
    element("p", tParts("{number} left for you", { number: element("b.big", { id: "remaining" }, review) })),
    element(
      "p.quiet",
      tn(
        "You have marked {number} answer. Fewer may be left as the model learns.",
        "You have marked {number} answers. Fewer may be left as the model learns.",
        { number: teacher },
      ),
    ),
  );
};

parts.listing = () => {};
parts.pause = () => {};

/** @param {MarkerScreen} screen */
function drawPause({ meter, next_question, to_help }) {
  const help = ({ id, label, review }) =>
    element("button", { onclick: () => goToQuestion(id) }, t("Help with {label}: {number} left", { label: shortened(label, 30), number: review }));
  let words = t("Nothing is waiting for you. More may come as others mark, and it will appear here.");
  if (meter.review) words = t("What is left of yours is open on a colleague's screen.");
  fill(
    "card",
    element(
      "div.pause",
      next_question === null
        ? [element("h2", t("Your share is done")), element("p", words), element("div.row", to_help.map(help))]
        : [
            element("h2", t("This question is done")),
            element("button.primary", { id: "onward", onclick: () => goToQuestion(next_question) }, t("Go on")),
          ],
    ),
  );
}

/** @param {MarkerScreen} screen */
function drawListing({ lessons, own_marks }) {
  const isListing = looking.listing === "teacher";
  const rows = own_marks.map(({ id, text, score, maximum }) =>
    element(
      "li",
      element(
        "button",
        { onclick: () => openAnswer(id) },
        written("span", text),
        element("span.tag.teacher", outOf(score, maximum)),
      ),
    ),
  );
  const tab = (listing, words) =>
    element(
      "button",
      { id: `list-${listing}`, "aria-pressed": String(listing === looking.listing), onclick: () => relist(listing, 0) },
      words,
    );
  const standards = lessons.map((lesson) => element("div.panel", lessonOf(lesson)));
  const found = isListing ? rows.length > 0 && element("ul.listed", rows) : lessons.length > 0 && standards;
  fill(
    "listing",
    element("div.tabs", tab("next", t("The lead's standard")), tab("teacher", t("Your marks"))),
    found || element("p.quiet", t("None on this question.")),
  );
}

function askForNote() {
  const seen = state.screen.card?.seen;
  const dialog = byId("flagging");
  const send = async () => {
    const body = { seen, note: byId("flag-note").value };
    const { error } = await change("api/flag", body, ONWARD, () => t("Flagged for the lead."));
    if (error) return;
    dialog.close();
    focusWork();
  };
  fill(
    "flagging",
    element(
      "form",
      { onsubmit: handling(send) },
      element("h2", { id: "flagging-title" }, t("Flag this answer for the lead")),
      written("blockquote", shortened(state.screen.card?.text ?? "", 300)),
      element("label", t("Your note"), element("textarea", { id: "flag-note", maxlength: 5000, required: "" })),
      element(
        "div.row",
        element("button.primary", { type: "submit" }, t("Send to the lead")),
        element("button", { onclick: () => dialog.close() }, t("Cancel")),
      ),
    ),
  );
  dialog.showModal();
}

listeners.screen.push(() => {
  const screen = current();
  byId("page-mark").hidden = !screen.question;
  byId("nothing-yet").hidden = Boolean(screen.question);
  if (!screen.question) return;
  const { card, lesson, marker, meter, next_question, to_help, lessons, own_marks } = screen;
  fill("marker", marker ?? t("Your second marks"));
  byId("flag").hidden = !screen.can_flag;
  byId("lesson").hidden = !lesson;
  redraw("lesson", lesson, () => {
    const title = lesson?.own.score === lesson?.lead.score ? t("You and the lead agree") : t("The lead gave another mark");
    fill("lesson", lesson && [element("h2", title), lessonOf(lesson)]);
    if (lesson) scrollTo(0, 0);
  });
  redraw("own", [lessons, own_marks, looking.listing], () => drawListing(screen));
  redraw("own pause", card ? null : [meter, next_question, to_help], () => card || drawPause(screen));
});

byId("work").prepend(byId("lesson"));
byId("undo").before(byId("flag"));
byId("flag").onclick = askForNote;
lookAt({ leaves: ONWARD.leaves }).then(focusWork);
