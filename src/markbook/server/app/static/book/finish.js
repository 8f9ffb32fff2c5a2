// @ts-check
// Exports and what must be settled for them, feedback sheets, and the two reports.

import {
  byId,
  counted,
  element,
  fill,
  handling,
  notices,
  outOf,
  points,
  redraw,
  shortened,
} from "../page.js";
import { markAgain } from "../marking/actions.js";
import { address, download, get, post, postFiles } from "../requests.js";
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
    `${meter.teacher - meter.imported - meter.by_markers} marked by you`,
    meter.by_markers && `${meter.by_markers} by your markers`,
    meter.imported && `${meter.imported} in your files`,
    `${meter.auto} automatic`,
  ];
  const isDone = !meter.review && !meter.reopened && !meter.is_counting;
  fill(
    "finish-state",
    `${marked.filter(Boolean).join(", ")}.`,
    meter.review > 0 && ` ${counted(meter.review, "answer")} still to mark.`,
    isDone && " Every answer has a mark.",
    overview.flagged > 0 && ` Under Team, your markers have flagged ${counted(overview.flagged, "answer")} for you.`,
    overview.left_out > 0 && ` For now a gradebook leaves out ${counted(overview.left_out, "student")}.`,
    overview.frozen > 0 && ` ${counted(overview.frozen, "mark")} exported so far.`,
  );
  redraw("finish-reopened", meter.reopened, () => drawReopened(meter.reopened));
  redraw("analysis", overview.stamp, () => byId("analysis").hasChildNodes() && showAnalysis());
  byId("attempts").hidden = !overview.has_attempts;
  redraw("quizzes", overview.assessments, () => {
    byId("export").elements.assessment.replaceChildren(
      ...overview.assessments.map((name) => element("option", { value: name }, name || "(no name)")),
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
        `Marks given before you edited their question, and not looked at since: ${marks}. `,
        element("button.plain", { onclick: lookAgain }, "Look at them"),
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
const SOURCE_WORDS = { teacher: "yours", platform: "the platform's", file: "from a file", marker: "a colleague's" };

const deciding = (chosen, accept) =>
  handling(async () => {
    const seen = Object.fromEntries(chosen.map((one) => [one.id, one.new.mark]));
    await post("api/changes", { seen, accept }).finally(finish.open);
    const said = accept
      ? "Accepted. Export again to pass the changes on."
      : "Exports will keep the earlier mark.";
    fill("exported", element("p.notice.good", said));
  });

const keeping = (one) => (one.new.mark === null ? "Put it back" : "Keep exported");

function changeTable(changes, canKeep) {
  const rows = changes.map((one) => [
    whose(one),
    [shortened(one.text, 160), one.is_new_text && element("span.quiet", " (a new text)")],
    outOf(one.old.mark, one.old.max_score),
    one.new.mark === null
      ? "Question removed"
      : `${outOf(one.new.mark, one.new.max_score)} (${SOURCE_WORDS[one.source] ?? "automatic"})`,
    element(
      "div.choices",
      element("button.plain", { onclick: deciding([one], true) }, "Accept"),
      canKeep && element("button.plain", { onclick: deciding([one], false) }, keeping(one)),
    ),
  ]);
  return stackedTable(["Question", "Answer", "Exported", "Now", "Decision"], rows);
}

function drawChanges(changes) {
  byId("changes").hidden = !changes.length;
  fill(
    "changes",
    element(
      "div.spread.wrapping",
      element("h2", `${counted(changes.length, "mark")} changed since you exported`),
      element("button.primary", { onclick: deciding(changes, true) }, "Accept all"),
    ),
    changeTable(changes, true),
  );
}

function drawKeptBack(changes) {
  const title = `${counted(changes.length, "later mark")} kept in the book, but out of exports`;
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
    one.score === null ? "Unmarked" : points(one.score),
  ]);
  const markers = [...new Set(conflicts.flatMap((one) => Object.keys(one.marks)))];
  const takeAll = (marker) => {
    const own = conflicts.filter((one) => Object.hasOwn(one.marks, marker));
    return element("button.plain.name", { onclick: choose(own, marker) }, `Take all from ${marker}`);
  };
  byId("conflicts").hidden = !conflicts.length;
  fill(
    "conflicts",
    element("h2", `Markers differ on ${counted(conflicts.length, "answer")}`),
    element("p.quiet", "Choose the mark that stands, or give your own under Mark or Students."),
    stackedTable(["Question", "Answer", "Choose", "Until then"], rows),
    conflicts.length > 1 && element("div.row", markers.map(takeAll)),
  );
}

async function exportMarks() {
  const form = byId("export").elements;
  const [to, extension] = form.to.value.split(" ");
  const assessment = byId("export-quiz").hidden ? null : form.assessment.value;
  fill("exported", element("p.quiet", "Exporting…"));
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
  const what =
    to === "table" ? counted(summary.rows, "row") : `totals for ${counted(summary.students, "student")}`;
  fill(
    "exported",
    isEmpty
      ? element(
          "p.notice.bad",
          to === "table"
            ? `Nothing is marked yet, so ${file.name} holds no marks.`
            : "No student has a total yet, so there is no file.",
        )
      : element(isWhole && !state.screen.meter.reopened ? "p.notice.good" : "p.notice", `Exported ${what} as ${file.name}.`),
    notices(summary.warnings),
    summary.notes.map((note) => element("p.quiet", note)),
  );
  await drawFinish();
}

async function makeFeedback() {
  const { extension, withhold } = byId("feedback").elements;
  fill("feedback-made", element("p.quiet", "Writing the sheets…"));
  const body = { extension: extension.value, attempt: chosenAttempt(), withhold_scheme: withhold.checked };
  const file = await post("api/feedback", body).finally(() => fill("feedback-made"));
  download(file);
  const { students, warnings } = file.summary;
  const said = `Saved sheets for ${counted(students, "student")} as ${file.name}.`;
  fill("feedback-made", element(warnings.length ? "p.notice" : "p.notice.good", said), notices(warnings));
  await drawFinish();
}

function report(name, title) {
  const url = address(`reports/${name}`);
  return [
    element("iframe", { src: url, title }),
    element("a", { href: url, download: `${name}.html` }, "Save this report"),
  ];
}

const showAnalysis = () => fill("analysis", report("questions", "Question report"));

async function predictDifficulty() {
  fill("prediction", element("p.quiet", "Reading the questions…"));
  try {
    const file = await postFiles("api/predict", new FormData(byId("predict")));
    fill(
      "prediction",
      notices(file.summary.warnings),
      file.summary.notes.map((note) => element("p.quiet", note)),
      report("prediction", "Predicted difficulty"),
      element("button", { onclick: () => download(file) }, "Download the table"),
    );
  } catch (error) {
    fill("prediction");
    throw error;
  }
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
byId("predict").onsubmit = handling(predictDifficulty);
