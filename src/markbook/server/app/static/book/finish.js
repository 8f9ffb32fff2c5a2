// @ts-check
// Exports, the changes since the last one, and the two reports.

import { byId, counted, element, fill, handling, notices, outOf, redraw, shortened, table } from "../page.js";
import { address, download, get, post, postFiles } from "../requests.js";
import { lookAt } from "../screen.js";
import { looking, state } from "../state.js";

async function drawFinish() {
  const overview = (state.book.overview = await get("api/finish", { names: looking.names }));
  const { meter } = state.screen;
  const left = meter.review
    ? `${counted(meter.review, "answer")} still to mark. A gradebook leaves those students out.`
    : "Every answer has a mark.";
  fill(
    "finish-state",
    `${meter.teacher} marked by you, ${meter.auto} automatic. ${left}`,
    overview.frozen > 0 && ` ${counted(overview.frozen, "mark")} exported so far.`,
  );
  redraw("quizzes", overview.assessments, () => {
    byId("export").elements.assessment.replaceChildren(
      ...overview.assessments.map((name) => element("option", { value: name }, name || "(no name)")),
    );
  });
  showExportOptions();
  redraw("changes", overview.changes, () => drawChanges(overview.changes));
}

function showExportOptions() {
  const isTotals = !byId("export").elements.to.value.startsWith("table");
  byId("export-quiz").hidden = !isTotals || state.book.overview.assessments.length < 2;
  byId("export-attempt").hidden = byId("export-title").hidden = !isTotals;
}

function drawChanges(changes) {
  const decide = (chosen, accept) =>
    handling(async () => {
      const seen = Object.fromEntries(chosen.map((one) => [one.id, one.new.mark]));
      await post("api/changes", { seen, accept }).finally(drawFinish);
      if (accept)
        fill("exported", element("p.notice.good", "Accepted. Export again to pass the changes on."));
    });
  const rows = changes.map((one) => [
    [one.label, one.name && ` · ${one.name}`],
    shortened(one.new.answer, 160),
    outOf(one.old.mark, one.old.max_score),
    `${outOf(one.new.mark, one.new.max_score)} (${one.new.status === "teacher" ? "yours" : "automatic"})`,
    [
      element("button.plain", { onclick: decide([one], true) }, "Accept"),
      element("button.plain", { onclick: decide([one], false) }, "Keep exported"),
    ],
  ]);
  byId("changes").hidden = !changes.length;
  fill(
    "changes",
    element(
      "div.spread",
      element("h2", `${counted(changes.length, "mark")} changed since you exported`),
      element("button.primary", { onclick: decide(changes, true) }, "Accept all"),
    ),
    table(["Question", "Answer", "Exported", "Now", "Decision"], rows),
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
    attempt: form.attempt.value,
    title: form.title.value || null,
  }).finally(() => fill("exported"));
  download(file);
  const { summary } = file;
  const what =
    to === "table" ? counted(summary.rows, "row") : `totals for ${counted(summary.students, "student")}`;
  fill(
    "exported",
    element("p.notice.good", `Exported ${what} as ${file.name}.`),
    notices(summary.warnings),
    summary.notes.map((note) => element("p.quiet", note.replace("--title", "Column title"))),
  );
  await drawFinish();
}

function report(name, title) {
  const url = address(`reports/${name}`);
  return [
    element("iframe", { src: url, title }),
    element("a", { href: url, download: `${name}.html` }, "Save this report"),
  ];
}

async function predictDifficulty() {
  fill("prediction", element("p.quiet", "Reading the questions…"));
  try {
    const file = await postFiles("api/predict", new FormData(byId("predict")));
    fill(
      "prediction",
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
byId("analyze").onclick = () => fill("analysis", report("questions", "Question report"));
byId("predict").onsubmit = handling(predictDifficulty);
