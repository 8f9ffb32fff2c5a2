// @ts-check
// The open answer, or the pause between questions.

import {
  STATUS_WORDS,
  byId,
  counted,
  element,
  fill,
  keyHint,
  outOf,
  percent,
  points,
  shortened,
  written,
} from "../page.js";
import { looking, state } from "../state.js";
import {
  accept,
  giveMark,
  goToQuestion,
  offeredMark,
  pullOut,
  saveComment,
  skip,
  startSpotCheck,
  stayOnQuestion,
} from "./actions.js";
import { editQuestion } from "./question.js";

const MOST_BUTTONS = 11;

export function drawCard(screen) {
  const { card, question } = screen;
  const isNameless = card.members[0].name === null;
  fill(
    "card",
    element(
      "div.about",
      element(`span.tag.${looking.checking ? "review" : card.status}`, whyShown(card)),
      card.size > 1 && element("span.tag", `${card.size} students wrote this`),
      card.size === 1 && !isNameless && element("span.tag", { dir: "auto" }, card.members[0].name),
      card.is_exported && element("span.tag", "Exported: accept any change under Finish"),
      !looking.checking && element("button.plain", { id: "skip", onclick: skip }, "Skip"),
    ),
    card.text
      ? element(
          `div.answer.text${card.text.length > 280 ? ".long" : ""}`,
          { id: "answer", dir: "auto", "aria-live": "polite" },
          card.text,
        )
      : element(
          "div.answer.none",
          { id: "answer" },
          card.has_attachment ? "No text. It may be in an attachment." : "Blank",
        ),
    card.size > 1 && members(card),
    element("div.beside", references(question), element("div", { id: "suggestion" })),
    element("div.give", { id: "give", role: "group", "aria-label": "Mark" }),
    element(
      "label.comment",
      card.size > 1 ? `Comment for these ${card.size} students` : "Comment for the student",
      element("textarea", {
        id: "comment",
        rows: 1,
        dir: "auto",
        maxlength: 5000,
        value: card.comment ?? "",
        placeholder:
          card.comment === null ? "They have different comments. One typed here replaces them all." : null,
        onchange: saveComment,
      }),
    ),
  );
  drawSuggestion(screen);
}

function whyShown(card) {
  if (looking.checking) return `Spot check, ${state.checksLeft} to go`;
  if (card.status !== "review" && card.sampled !== true) return STATUS_WORDS[card.status];
  if (card.is_apart) return "Pulled out of its group";
  return card.sampled ? "Drawn at random, to test the model" : "Needs your judgement";
}

function members(card) {
  const rows = card.members.map((member) =>
    element(
      "li.spread",
      element(
        "span.grow",
        member.name && element("bdi.quiet", member.name, ": "),
        written("span", shortened(member.text, 200)),
      ),
      element("button.plain", { onclick: () => pullOut(member.id) }, "Pull out"),
    ),
  );
  return element(
    "details.members",
    element("summary", `One mark goes to all ${card.size}. Show them`),
    element("ul", rows),
  );
}

function references(question) {
  const texts = question.references.map((text) => written("p", text));
  const none = [
    element("p.quiet", "None yet. Suggestions are better with one."),
    element("p", element("button", { onclick: editQuestion }, "Add a reference")),
  ];
  return element(
    "div.references",
    element("h2.caption", texts.length > 1 ? "References" : "Reference"),
    texts.length ? texts : none,
  );
}

export function drawSuggestion({ card, question, meter }, hasChanged = false) {
  const offered = offeredMark(card);
  const mark = (value, note) =>
    element(
      `p.suggested${hasChanged ? ".changed" : ""}`,
      { id: "suggested" },
      outOf(value, card.maximum),
      note && element("span.quiet", ` · ${note}`),
    );
  let body = element(
    "p.quiet",
    meter.trouble ? "None." : "The model is getting ready. You need not wait for it.",
  );
  if (looking.checking) body = element("p.quiet", "Hidden, so that your mark is a fair test.");
  else if (card.status === "teacher") body = mark(card.score);
  else if (offered !== null)
    body = [
      mark(offered, `${percent(Math.floor(100 * card.suggestion.confidence) / 100)} sure`),
      element("p.quiet.text", card.suggestion.reason),
    ];
  fill("suggestion", element("h2.caption", card.status === "teacher" ? "Your mark" : "Suggested"), body);

  const typed =
    byId("typed") ??
    element("input", {
      id: "typed",
      inputmode: "decimal",
      autocomplete: "off",
      placeholder: "Other",
      "aria-label": `Another mark, from 0 to ${points(card.maximum)}`,
    });
  fill(
    "give",
    markChoices(card.maximum, question.buttons_step).map((value) =>
      element(
        `button.score${value === offered ? ".offered" : ""}`,
        {
          id: `give-${value}`,
          "aria-label": `Give ${points(value)}`,
          "aria-pressed": String(value === card.score),
          onclick: () => giveMark(value),
        },
        points(value),
      ),
    ),
    typed,
    offered !== null &&
      element(
        "button.primary",
        { id: "accept", onclick: accept },
        `Accept ${points(offered)} `,
        keyHint("Enter"),
      ),
    card.status === "teacher" &&
      element("button.clear", { id: "clear", onclick: () => giveMark(null) }, "Clear my mark"),
  );
}

function markChoices(maximum, step) {
  const unit =
    [1, 2, 4, 5, 10, 20].map((times) => times * step).find((size) => maximum / size < MOST_BUTTONS) ??
    maximum / 10;
  const below = Array.from(
    { length: Math.ceil(maximum / unit - 0.01) },
    (_, at) => Math.round(at * unit * 1e4) / 1e4,
  );
  return [...below, maximum];
}

export function drawPause(screen) {
  const { meter, stage, question } = screen;
  const next = screen.questions.find((other) => other.id === screen.next_question);
  const main = (words, onclick) =>
    element("button.primary", { id: "onward", onclick }, words, " ", keyHint("Enter"));
  const onward = next && main(`Go to ${shortened(next.label, 30)}`, () => goToQuestion(next.id));
  let parts = [
    "This question is done",
    `You marked ${question.teacher}, and ${question.auto} ${question.auto === 1 ? "is" : "are"} automatic.`,
    onward,
  ];
  if (stage === "enough") {
    const stay = element("button", { id: "stay", onclick: stayOnQuestion }, "Keep marking this one");
    parts = [
      "That is enough here for now",
      "A few marks on each question show how far the model can be trusted. After that it may take some of these off your hands.",
      [onward, stay],
    ];
  } else if (!next && !meter.can_stop) {
    parts = ["One moment", "The model is taking in your last marks.", null];
  } else if (!next) {
    const wantsCheck = meter.kind !== "none" && (!meter.spot_check.checked || meter.spot_check.failed);
    const finish = () => (location.hash = "finish");
    const buttons = wantsCheck
      ? [main("Spot check", startSpotCheck), element("button", { onclick: finish }, "Export now")]
      : main("Export marks", finish);
    parts = [
      "All marked",
      `You marked ${counted(meter.teacher, "answer")}, and ${meter.auto} ${meter.auto === 1 ? "is" : "are"} automatic.`,
      buttons,
    ];
  }
  fill(
    "card",
    element("div.pause", element("h2", parts[0]), element("p", parts[1]), element("div.row", parts[2])),
  );
}
