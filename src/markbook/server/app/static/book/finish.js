// @ts-check
// Exports and what must be settled for them, feedback sheets, and the question report.

import { sentences, series, t, tn } from "../language.js";
import { byId, element, fill, handling, notices, outOf, points, redraw, shortened } from "../page.js";
import { markAgain } from "../marking/actions.js";
import { address, download, get, post } from "../requests.js";
import { lookAt } from "../screen.js";
import { looking, state } from "../state.js";
import { stackedTable } from "./contents.js";

const chosenAttempt = () => byId("attempt").value || null;

async function drawFinish() {
  const attempt = chosenAttempt() ?? "best";
  /** @type {Finish} */
  const overview = (state.book.overview = await get("api/finish", { names: looking.names, attempt }));
  const { meter } = state.screen;
  const marked = [
    t("{number} marked by you", { number: meter.teacher - meter.imported - meter.by_markers }),
    meter.by_markers && t("{number} by your markers", { number: meter.by_markers }),
    meter.imported && t("{number} in your files", { number: meter.imported }),
    t("{number} automatic", { number: meter.auto }),
  ];
  const isDone = !meter.review && !meter.reopened && !meter.is_counting;
  const said = [
    t("{counts}.", { counts: series(marked.filter(Boolean)) }),
    meter.review && tn("{number} answer still to mark.", "{number} answers still to mark.", { number: meter.review }),
    isDone && t("Every answer has a mark."),
    overview.second_marks &&
      tn("{number} answer still awaits its second mark.", "{number} answers still await their second mark.", {
        number: overview.second_marks,
      }),
    overview.flagged &&
      tn(
        "Under Team, your markers have flagged {number} answer for you.",
        "Under Team, your markers have flagged {number} answers for you.",
        { number: overview.flagged },
      ),
    overview.left_out &&
      tn("For now a gradebook leaves out {number} student.", "For now a gradebook leaves out {number} students.", {
        number: overview.left_out,
      }),
    overview.frozen &&
      tn("{number} mark exported so far.", "{number} marks exported so far.", { number: overview.frozen }),
  ];
  fill("finish-state", sentences(said));
  redraw("finish-reopened", meter.reopened, () => drawReopened(meter.reopened));
  redraw("analysis", overview.stamp, () => byId("analysis").hasChildNodes() && showAnalysis());
  byId("attempts").hidden = !overview.has_attempts;
  redraw("quizzes", overview.assessments, () => {
    byId("export").elements.assessment.replaceChildren(
      ...overview.assessments.map((name) => element("option", { value: name }, name || t("(no name)"))),
    );
  });
  showExportOptions();
  redraw("changes", overview.changes, () => drawChanges(overview.changes));
  redraw("kept-back", overview.kept_back, () => drawKeptBack(overview.kept_back));
  redraw("conflicts", overview.conflicts, () => drawConflicts(overview.conflicts));
}

function drawReopened(marks) {
  const lookAgain = handling(async () => {
    await markAgain();
    location.hash = "mark";
  });
  fill(
    "finish-reopened",
    marks > 0 &&
      element(
        "p.notice",
        t("Marks given before you edited their question, and not looked at since: {marks}.", { marks }),
        " ",
        element("button.plain", { onclick: lookAgain }, t("Look at them")),
      ),
  );
}

function showExportOptions() {
  const isTotals = !byId("export").elements.to.value.startsWith("table");
  byId("export-quiz").hidden = !isTotals || state.book.overview.assessments.length < 2;
  byId("export-title").hidden = !isTotals;
  const { to, feedback } = byId("export").elements;
  byId("export-feedback").hidden = !to.value.startsWith("moodle");
  const hasFeedback = !isTotals || (to.value.startsWith("moodle") && feedback.checked);
  byId("feedback-withhold").hidden = !state.book.overview.has_schemes;
  byId("export-withhold").hidden = !hasFeedback || !state.book.overview.has_schemes;
}

const whose = (one) => [one.label, one.name && ` · ${one.name}`];
const withSource = (mark, source) =>
  ({
    teacher: t("{mark} (yours)", { mark }),
    platform: t("{mark} (the platform's)", { mark }),
    file: t("{mark} (from a file)", { mark }),
    marker: t("{mark} (a colleague's)", { mark }),
  })[source] ?? t("{mark} (automatic)", { mark });

const deciding = (chosen, accept) =>
  handling(async () => {
    const seen = Object.fromEntries(chosen.map((one) => [one.id, one.new.mark]));
    await post("api/changes", { seen, accept }).finally(finish.open);
    const said = accept
      ? t("Accepted. Export again to pass the changes on.")
      : t("Exports will keep the earlier mark.");
    fill("exported", element("p.notice.good", said));
  });

const keeping = (one) => (one.new.mark === null ? t("Put it back") : t("Keep exported"));

function changeTable(changes, canKeep) {
  const rows = changes.map((one) => [
    whose(one),
    [shortened(one.text, 160), one.is_new_text && element("span.quiet", " ", t("(a new text)"))],
    outOf(one.old.mark, one.old.max_score),
    one.new.mark === null
      ? t("Question removed")
      : withSource(outOf(one.new.mark, one.new.max_score), one.source),
    element(
      "div.choices",
      element("button.plain", { onclick: deciding([one], true) }, t("Accept")),
      canKeep && element("button.plain", { onclick: deciding([one], false) }, keeping(one)),
    ),
  ]);
  return stackedTable([t("Question"), t("Answer"), t("Exported"), t("Now"), t("Decision")], rows);
}

function drawChanges(changes) {
  const number = changes.length;
  byId("changes").hidden = !number;
  fill(
    "changes",
    element(
      "div.spread.wrapping",
      element("h2", tn("{number} mark changed since you exported", "{number} marks changed since you exported", { number })),
      element("button.primary", { onclick: deciding(changes, true) }, t("Accept all")),
    ),
    changeTable(changes, true),
  );
}

function drawKeptBack(changes) {
  const title = tn(
    "{number} later mark kept in the book, but out of exports",
    "{number} later marks kept in the book, but out of exports",
    { number: changes.length },
  );
  fill(
    "kept-back",
    changes.length > 0 && element("details", element("summary", title), changeTable(changes, false)),
  );
}

function drawConflicts(conflicts) {
  const choose = (chosen, marker) =>
    handling(() => {
      const seen = Object.fromEntries(chosen.map((one) => [one.id, one.version]));
      return post("api/markers", { seen, marker }).finally(finish.open);
    });
  const rows = conflicts.map((one) => [
    whose(one),
    shortened(one.text, 300),
    element(
      "div.choices",
      Object.entries(one.marks).map(([marker, mark]) =>
        element(
          "button",
          { onclick: choose([one], marker), title: mark.comment || null },
          `${marker}: ${outOf(mark.score, one.maximum)}`,
        ),
      ),
    ),
    one.score === null ? t("Unmarked") : points(one.score),
  ]);
  const markers = [...new Set(conflicts.flatMap((one) => Object.keys(one.marks)))];
  const takeAll = (marker) => {
    const own = conflicts.filter((one) => Object.hasOwn(one.marks, marker));
    return element("button.plain.name", { onclick: choose(own, marker) }, t("Take all from {marker}", { marker }));
  };
  const number = conflicts.length;
  byId("conflicts").hidden = !number;
  fill(
    "conflicts",
    element("h2", tn("Markers differ on {number} answer", "Markers differ on {number} answers", { number })),
    element("p.quiet", t("Choose the mark that stands, or give your own under Mark or Results.")),
    stackedTable([t("Question"), t("Answer"), t("Choose"), t("Until then")], rows),
    conflicts.length > 1 && element("div.row", markers.map(takeAll)),
  );
}

async function exportMarks() {
  const form = byId("export").elements;
  const [to, extension] = form.to.value.split(" ");
  const assessment = byId("export-quiz").hidden ? null : form.assessment.value;
  fill("exported", element("p.quiet", t("Exporting…")));
  const file = await post("api/export", {
    to,
    extension,
    assessment,
    attempt: chosenAttempt(),
    title: form.title.value || null,
    feedback: to === "moodle" && form.feedback.checked,
    withhold_scheme: form.withhold.checked,
  }).finally(() => fill("exported"));
  const { summary } = file;
  const isEmpty = to === "table" ? summary.review === summary.rows : summary.students === 0;
  const isWhole = !summary.review && !summary.left_out.length && !summary.changes_waiting;
  if (to === "table" || !isEmpty) download(file);
  const about = { name: file.name, number: to === "table" ? summary.rows : summary.students };
  const said =
    to === "table"
      ? tn("Exported {number} row as {name}.", "Exported {number} rows as {name}.", about)
      : tn("Exported totals for {number} student as {name}.", "Exported totals for {number} students as {name}.", about);
  fill(
    "exported",
    isEmpty
      ? element(
          "p.notice.bad",
          to === "table"
            ? t("Nothing is marked yet, so {name} holds no marks.", about)
            : t("No student has a total yet, so there is no file."),
        )
      : element(isWhole && !state.screen.meter.reopened ? "p.notice.good" : "p.notice", said),
    notices(summary.warnings),
    summary.notes.map((note) => element("p.quiet", note)),
  );
  await drawFinish();
}

async function makeFeedback() {
  const { extension, withhold } = byId("feedback").elements;
  fill("feedback-made", element("p.quiet", t("Writing the sheets…")));
  const body = { extension: extension.value, attempt: chosenAttempt(), withhold_scheme: withhold.checked };
  const file = await post("api/feedback", body).finally(() => fill("feedback-made"));
  download(file);
  const { students, warnings } = file.summary;
  const said = tn("Saved sheets for {number} student as {name}.", "Saved sheets for {number} students as {name}.", {
    number: students,
    name: file.name,
  });
  fill("feedback-made", element(warnings.length ? "p.notice" : "p.notice.good", said), notices(warnings));
  await drawFinish();
}

function showAnalysis() {
  const url = address("reports/questions");
  fill(
    "analysis",
    element("iframe", { src: url, title: t("Question report") }),
    element("a", { href: url, download: `${t("Question report")}.html` }, t("Save this report")),
  );
}

export const finish = {
  open: () => lookAt({}).then(drawFinish),
  keepUp: () => drawFinish().catch(() => {}), // The look at the screen, just before, reports any failure.
};
byId("export").onsubmit = handling(exportMarks);
byId("export").onchange = showExportOptions;
byId("attempt").onchange = handling(drawFinish);
byId("feedback").onsubmit = handling(makeFeedback);
byId("analyze").onclick = showAnalysis;
byId("to-bank")?.setAttribute("href", `${address("../../")}#bank`);
