// @ts-check
// The lead's Team page.

import { t, tn, series } from "../language.js";
import { byId, element, fill, handling, outOf, percent, points, redraw, written } from "../page.js";
import { address, get, post } from "../requests.js";
import { numberBox, numberOf } from "../marking/typing.js";
import { quoted, sideBySide } from "./marks.js";

const LEAD = "Lead";
const called = (name) => (name === LEAD ? t("You") : name);

/** A handler that sends a change, and shows the page as it then stands, whether or not it was taken. */
const sending = (path, body, then = (reply) => reply) =>
  handling(async () => {
    try {
      then(await post(`api/team/${path}`, body()));
    } finally {
      await open();
    }
  });

const grid = (headers, rows) =>
  element(
    "div.scroll",
    element(
      "table",
      element("thead", element("tr", headers.map((header) => element("th", { scope: "col" }, header)))),
      element("tbody", rows.map((row) => element("tr", row.map((cell) => element("td", cell))))),
    ),
  );

/** Gives a list its choices, as [value, words]. What is chosen stays unless `chosen` is given. */
function offer(select, choices, chosen = select.value) {
  select.replaceChildren(...choices.map(([value, words]) => element("option", { value }, words)));
  select.selectedIndex = Math.max(0, choices.findIndex(([value]) => String(value) === chosen));
  return select;
}

/** Draws each case that is new or has changed, so that what is being typed in the others stays. */
function fillCases(id, cases, draw, ...others) {
  const known = new Map([...byId(id).children].map((child) => [child.dataset.stamp, child]));
  const drawn = cases.map((one) => {
    const stamp = JSON.stringify([one.seen, one.flags, one.is_standard]);
    const child = known.get(stamp) ?? draw(one);
    child.dataset.stamp = stamp;
    return child;
  });
  fill(id, drawn, others);
}

/** @param {Link} made */
function showLink({ name, link }) {
  const box = element("input", { id: "new-link", readonly: "", value: link, "aria-label": t("The link") });
  fill(
    "team-link",
    written("p.notice.good", t("Send this link to {name} alone. It is shown only now, and any earlier one has stopped working.", { name })),
    element(
      "div.spread",
      box,
      element("button", { onclick: handling(() => navigator.clipboard.writeText(link)) }, t("Copy")),
    ),
  );
  byId("team-name").value = "";
  box.select();
}

/** @param {Team} team */
function drawMarkers({ markers, own_seconds }) {
  const rows = markers.map(({ name, has_link, marked, left }) => [
    [written("b", name), has_link ? null : [" ", element("span.tag", t("Revoked"))]],
    marked,
    ...["standard", "first", "second", "again"].map((kind) => left[kind] ?? 0),
    [
      element("button.plain", { onclick: sending("link", () => ({ name }), showLink) }, t("New link")),
      has_link && element("button.plain", { onclick: sending("revoke", () => ({ name }), () => fill("team-link")) }, t("Revoke")),
    ],
  ]);
  const headers = [t("Marker"), t("Marked"), t("Practice left"), t("First marks left"), t("Second marks left"), t("To look at again"), t("Link")];
  const words = own_seconds
    ? t("Give second marks yourself: {number} waiting", { number: own_seconds })
    : t("Give second marks yourself");
  fill(
    "team-markers",
    rows.length > 0 && [
      grid(headers, rows),
      element("p.quiet", element("a", { id: "blind", href: address("blind/"), target: "_blank" }, words)),
    ],
  );
}

/** @param {Case} one */
function dispute(one) {
  const { id, seen, label, question, key, maximum, marks, flags } = one;
  const box = numberBox({ id: `other-${id}`, required: "", placeholder: t("Other"), "aria-label": t("Another mark") });
  const settling = (mark) => sending("settle", () => ({ seen, score: mark() }));
  const number = Object.keys(seen).length;
  const caption = [label, t("out of {maximum}", { maximum }), number > 1 && tn("{number} student", "{number} students", { number })];
  return element(
    "form.case",
    { onsubmit: settling(() => numberOf(box.value)) },
    written("p.caption", caption.filter(Boolean).join(" · ")),
    element("details", element("summary", t("The question and its key")), written("p", question), written("p.quiet", key)),
    quoted(one),
    Object.entries(flags).map(([marker, note]) => written("p.notice", t("{marker} flagged this: {note}", { marker, note }))),
    marks.length > 0 && sideBySide(marks.map((mark) => ({ ...mark, marker: called(mark.marker) })), maximum),
    element(
      "div.row",
      [...new Set(marks.map((mark) => mark.score))].map((mark) =>
        element("button", { onclick: settling(() => mark) }, t("Give {mark}", { mark })),
      ),
      box,
      element("button", { type: "submit" }, t("Give this mark")),
      Object.keys(flags).length > 0 &&
        element("button.plain", { onclick: settling(() => null) }, marks.length ? t("Take the flag down") : t("Return it to the markers")),
    ),
  );
}

/** @param {Case} one */
function standard(one) {
  const { id, seen, maximum, score, is_standard, reason } = one;
  const tick = element("input", { id: `standard-${id}`, type: "checkbox", checked: is_standard ? "" : null });
  const why = element("input", { id: `reason-${id}`, value: reason, maxlength: 5000 });
  return element(
    "div.case",
    { onchange: sending("standard", () => ({ seen, is_standard: tick.checked, reason: why.value })) },
    quoted(one),
    element(
      "div.row",
      element("label.inline.tick", tick, t("Practise on this: you gave {mark}", { mark: outOf(score, maximum) })),
      element("label.grow", { hidden: is_standard ? null : "" }, t("Your reason, for markers"), why),
    ),
  );
}

/** @param {Figures[]} figures */
function drawFigures(figures) {
  const spread = (row, name) => [
    row[name] === null ? "–" : percent(row[name]),
    row[`${name}_low`] !== null && element("small.quiet", t("{low} to {high}", { low: percent(row[`${name}_low`]), high: percent(row[`${name}_high`]) })),
  ];
  const shown = figures.filter((row) => row.n);
  const rows = shown.map((row) => [
    [
      written("b", called(row.marker)),
      row.flag && [" ", element("span.tag.review", row.flag === "harsh" ? t("Harsh") : t("Lenient"))],
    ],
    row.n,
    spread(row, "exact"),
    spread(row, "leniency"),
    row.n_with_lead || "–",
    spread(row, "from_lead"),
  ]);
  if (!rows.length) return fill("team-figures", element("p.quiet", t("The figures come once two people have marked the same answers.")));
  fill(
    "team-figures",
    grid([t("Marker"), t("Answers shared"), t("Same mark"), t("Leniency"), t("Shared with you"), t("Distance from you")], rows),
    element(
      "p.quiet",
      t("Leniency and distance are shares of the maximum, with 99% intervals. Markbook is counted on answers that it had not yet learnt from."),
      " ",
      element("a", { href: address("reports/agreement"), target: "_blank" }, t("Open the report")),
    ),
    shown.some((row) => row.flag) &&
      element(
        "p.notice",
        t("No mark has been changed. The model does not learn from a marker who is out of line with you or with several colleagues, unless someone else gave the same mark."),
      ),
  );
}

/** @type {(team: Team, names: string[]) => void} */
function drawParts({ parts, by }, names) {
  const rows = parts.map(({ part, label, owners, chosen, left }, at) => {
    const dealt = chosen === null ? t("{markers} (shared out)", { markers: series(owners.map(called)) }) : t("Share it out");
    const select = element("select", { id: `owner-${at}`, "aria-label": t("Who marks {part}", { part: label }) });
    select.onchange = sending("owner", () => ({ part, marker: select.value || null }));
    const choices = [["", dealt], [LEAD, t("You")], ...names.map((name) => [name, name])];
    return [written("span", label || t("No class")), offer(select, choices, chosen ?? ""), left];
  });
  fill("team-parts", grid([by ? t("Class") : t("Question"), t("Marked by"), t("Left")], rows));
}

async function open() {
  /** @type {Team} */
  const team = await get("api/team", { question: byId("standard-question").value || null });
  const { markers, questions, queue, waiting, own_marks, double, standards, by, class_columns } = team;
  const names = markers.filter((marker) => marker.has_link).map((marker) => marker.name);
  byId("team-local").hidden = !team.is_local;
  byId("team-back").hidden = !names.length;
  redraw("team markers", [markers, team.own_seconds], () => drawMarkers(team));
  redraw("team figures", team.figures, () => drawFigures(team.figures));
  // A list that is being chosen from is not drawn again merely because less is left.
  const isChoosing = document.activeElement?.matches("#team-parts select");
  redraw("team parts", [team.parts.map((part) => ({ ...part, left: isChoosing || part.left })), names], () => drawParts(team, names));
  redraw("team queue", [queue, waiting], () => {
    const more = waiting
      ? tn("{number} more answer will follow.", "{number} more answers will follow.", { number: waiting - queue.length })
      : t("No disagreement or flag is waiting.");
    fillCases("team-queue", queue, dispute, (!waiting || waiting > queue.length) && element("p.quiet", more));
  });
  redraw("team standards", own_marks, () =>
    fillCases("team-standards", own_marks, standard, !own_marks.length && element("p.notice", t("You have marked no answer to this question yet."))),
  );
  redraw("team choices", [names, questions], () => {
    offer(byId("back-marker"), names.map((name) => [name, name]));
    offer(byId("back-question"), questions.map(({ id, label }) => [id, label]));
    offer(byId("standard-question"), questions.map(({ id, label, standards }) => [id, t("{label} ({number} ticked)", { label, number: standards })]));
  });
  redraw("team settings", [double, standards, by, class_columns], () => {
    offer(byId("team-by"), [["", t("By question")], ...class_columns.map((name) => [name, t("By class, from “{column}”", { column: name })])], by ?? "");
    byId("team-double").value = points(100 * double);
    byId("team-practice").value = standards;
  });
}

const saveSettings = sending("settings", () => ({
  double: numberOf(byId("team-double").value) / 100,
  standards: numberOf(byId("team-practice").value),
  by: byId("team-by").value || null,
}));
byId("team-settings").onchange = (event) => byId("team-settings").reportValidity() && saveSettings(event);
byId("standard-question").onchange = handling(open);
byId("team-add").onsubmit = sending("link", () => ({ name: byId("team-name").value, is_new: true }), showLink);
byId("team-back").onsubmit = sending(
  "send-back",
  () => ({ marker: byId("back-marker").value, question: Number(byId("back-question").value), note: byId("back-note").value }),
  () => fill("team-sent", t("Sent back to {marker}. The marks stand until they are changed.", { marker: byId("back-marker").value })),
);

export const team = { open, keepUp: () => open().catch(() => {}) };
