"""`markbook predict`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import markbook
from markbook.cli import options
from markbook.cli.output import aligned, check_outputs, finish
from markbook.files import is_same
from markbook.notices import Phrase, Plural, sentences, series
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
    Give mark books, or a folder of them, with the new questions to predict those from your own results.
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
    from markbook.book.schema import books_among
    from markbook.difficulty.pilot import is_log
    from markbook.formats import load_each
    from markbook.formats.reading import Reading

    tables = [path for path in files if not (path.is_dir() or books_among(path))]
    logs = filter(is_log, load_each(tables, Reading(**reading), kind="questions"))
    names = {origin.file for table in logs for origin in table.origins if origin.file}
    return any(Path(name).name == output.name or is_same(Path(name), output) for name in names)


def _lines(result: Result) -> list[str]:
    from markbook.reports.prediction_rows import course_rows, digits_for, is_piloted, worth_sentence
    from markbook.tables.cells import shorten

    summary = result.summary
    template = Plural(
        "Predicted {number:,} question with the {method} method; {labelled:,} had a difficulty.",
        "Predicted {number:,} questions with the {method} method; {labelled:,} had a difficulty.",
    )
    lines = [
        Phrase(template, number=summary["predicted"], method=summary["method"], labelled=summary["labelled"]),
        *(skill["verdict"] for skill in summary["validation"]),
        *([summary["opinion"]["verdict"]] if summary["opinion"] else []),
    ]
    if piloted := is_piloted(summary):
        estimates = summary["estimates"]
        template = Plural(
            "Estimated {number:,} question with the {method} method; {answered:,} had responses ({responses:,} in"
            " all).",
            "Estimated {number:,} questions with the {method} method; {answered:,} had responses ({responses:,} in"
            " all).",
        )
        counts = {"answered": estimates["with_responses"], "responses": estimates["responses"]}
        lines[0] = Phrase(template, number=summary["questions"], method=summary["method"], **counts)
        lines.append(worth_sentence(summary))
    digits, courses = digits_for(summary), list(course_rows(result))
    for course, rows in courses[:5]:
        lines += ["", _heading(course, is_ranked=bool(rows[0]["rank"]))]
        shown = rows if len(rows) <= _PRINTED else [*rows[: _PRINTED // 2], *rows[-_PRINTED // 2 :]]
        cells = [
            [
                str(row["rank"] or "-"),
                *([f"{row['n']:,}"] if piloted else []),
                f"{row['predicted']:.{digits}f}" if row["rank"] else Phrase("cannot tell"),
                _range(row["low"], row["high"], digits),
                shorten(" ".join((row["question"] or row["question_id"]).split()), 70),
            ]
            for row in shown
        ]
        lines += aligned(
            ["rank", *(["n", "estimate"] if piloted else ["predicted"]), Phrase("80% interval"), "question"],
            cells,
        )
    if len(courses) > 5 or any(len(rows) > _PRINTED for _, rows in courses):
        lines.append(
            Phrase(
                "These are the first and the last. -o writes all {rows:,}.",
                rows=sum(len(own) for _, own in courses),
            )
        )
    if piloted:
        cells = [
            [
                f"{row['n']:,}",
                _range(row["width"], row["width_after"], 2),
                shorten(row["question"] or row["question_id"], 70),
            ]
            for row in estimates["most_to_gain"][:_GAINS_PRINTED]
        ]
        lines += [
            "",
            Phrase("These would gain most from {more} more responses.", more=estimates["more_responses"]),
        ]
        lines += aligned(["n", Phrase("interval narrows from"), "question"], cells)
    return lines


def _heading(course: dict[str, Any], *, is_ranked: bool) -> str:
    from markbook.tables.cells import shorten

    name = course["course"] or Phrase("Questions")
    nearest = [
        Phrase("{name} ({value:.2f})", name=shorten(other) or Phrase("(no course)"), value=value)
        for other, value in list(course["similarity"].items())[:3]
    ]
    title = (
        Phrase("{name}, hardest first.", name=name)
        if is_ranked
        else Phrase("{name}, in the order given.", name=name)
    )
    return sentences(
        [title, Phrase("Most similar labelled courses: {names}.", names=series(nearest)) if nearest else None]
    )


def _range(low: float, high: float, digits: int) -> str:
    return Phrase("{low} to {high}", low=f"{low:.{digits}f}", high=f"{high:.{digits}f}")
