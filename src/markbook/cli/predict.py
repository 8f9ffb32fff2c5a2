"""`markbook predict`."""

from pathlib import Path
from typing import Annotated

import typer

import markbook
from markbook.cli import options
from markbook.cli.output import aligned, check_outputs, finish
from markbook.files import is_same
from markbook.result import Result

_PRINTED, _GAINS_PRINTED = 12, 5

Opinion = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN", help="Another source's guess at each difficulty, weighed against the labels."
    ),
]
Students = Annotated[
    str | None,
    typer.Option(metavar="TEXT", help='Who will sit the questions, for the judge: "Year 8, mixed ability".'),
]


@options.reads_files
def predict(
    files: options.Files,
    output: options.Output = None,
    method: Annotated[str | None, typer.Option(metavar="M", help=options.PREDICTOR_METHODS)] = None,
    model: options.Model = None,
    opinion: Opinion = None,
    judge: options.Judge = None,
    judge_model: options.JudgeModel = None,
    students: Students = None,
    report: options.Report = None,
    settings: options.PredictorSettings = None,
    encoder: options.Encoder = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Predict how hard questions will be. Those with a difficulty teach; the rest are filled in.

    Give a bank with a pilot's responses to get one estimate a question, from its text and responses together.
    """
    check_outputs(output, report, renewed=files, reading=reading)
    result = markbook.predict(
        files,
        method=method,
        model=model,
        seed=seed,
        encoder=encoder,
        settings=options.settings_map(settings),
        opinion=opinion,
        judge=judge,
        judge_model=judge_model,
        students=students,
        **reading,
    )
    if output and any(is_same(output, path) for path in files) and _loses_rows(files, output, reading):
        check_outputs(output, inputs=files)
    finish(result, _lines(result), output=output, as_json=as_json, report=report, renewed=files)


def _loses_rows(files: list[Path], output: Path, reading: options.ReadingFlags) -> bool:
    """From a file of responses only the questions are taken, so the output cannot stand in for it."""
    from markbook.difficulty.pilot import is_log
    from markbook.formats import load_each
    from markbook.formats.reading import Reading

    logs = filter(is_log, load_each(files, Reading(**reading), kind="questions"))
    names = {origin.file for table in logs for origin in table.origins if origin.file}
    return any(Path(name).name == output.name or is_same(Path(name), output) for name in names)


def _lines(result: Result) -> list[str]:
    from markbook.reports.prediction_rows import course_rows, digits_for, is_piloted, worth_sentence
    from markbook.tables.cells import shorten
    from markbook.tables.wording import count

    summary = result.summary
    lines = [
        f"Predicted {count(summary['predicted'], 'question')} with the {summary['method']} method; "
        f"{summary['labelled']:,} had a difficulty.",
        *(skill["verdict"] for skill in summary["validation"]),
        *([summary["opinion"]["verdict"]] if summary["opinion"] else []),
    ]
    if piloted := is_piloted(summary):
        estimates = summary["estimates"]
        lines[0] = (
            f"Estimated {count(summary['questions'], 'question')} with the {summary['method']} method; "
            f"{estimates['with_responses']:,} had responses ({estimates['responses']:,} in all)."
        )
        lines.append(worth_sentence(summary))
    digits, courses = digits_for(summary), list(course_rows(result))
    for course, rows in courses[:5]:
        nearest = [
            f"{shorten(name) or '(no course)'} ({value:.2f})"
            for name, value in list(course["similarity"].items())[:3]
        ]
        title = f"{course['course'] or 'Questions'}, " + (
            "hardest first." if rows[0]["rank"] else "in the order given."
        )
        lines += ["", title + (f" Most similar labelled courses: {', '.join(nearest)}." if nearest else "")]
        shown = rows if len(rows) <= _PRINTED else [*rows[: _PRINTED // 2], *rows[-_PRINTED // 2 :]]
        cells = [
            [
                str(row["rank"] or "-"),
                *([f"{row['n']:,}"] if piloted else []),
                f"{row['predicted']:.{digits}f}" if row["rank"] else "cannot tell",
                f"{row['low']:.{digits}f} to {row['high']:.{digits}f}",
                shorten(" ".join((row["question"] or row["question_id"]).split()), 70),
            ]
            for row in shown
        ]
        lines += aligned(
            ["rank", *(["n", "estimate"] if piloted else ["predicted"]), "80% interval", "question"], cells
        )
    if len(courses) > 5 or any(len(rows) > _PRINTED for _, rows in courses):
        lines.append(
            f"These are the first and the last. -o writes all {sum(len(rows) for _, rows in courses):,}."
        )
    if piloted:
        cells = [
            [
                f"{row['n']:,}",
                f"{row['width']:.2f} to {row['width_after']:.2f}",
                shorten(row["question"] or row["question_id"], 70),
            ]
            for row in estimates["most_to_gain"][:_GAINS_PRINTED]
        ]
        lines += ["", f"These would gain most from {estimates['more_responses']} more responses."]
        lines += aligned(["n", "interval narrows from", "question"], cells)
    return lines
