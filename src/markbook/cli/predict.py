"""`markbook predict`."""

from pathlib import Path
from typing import Annotated

import typer

import markbook
from markbook.cli import options
from markbook.cli.output import aligned, check_outputs, finish, is_same
from markbook.result import Result

_PRINTED = 12


@options.reads_files
def predict(
    files: options.Files,
    output: options.Output = None,
    method: Annotated[str | None, typer.Option(metavar="M", help=options.PREDICTOR_METHODS)] = None,
    model: options.Model = None,
    report: options.Report = None,
    settings: options.PredictorSettings = None,
    encoder: options.Encoder = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Predict how hard questions will be. Those with a difficulty teach; the rest are filled in."""
    check_outputs(output, report, renewed=files)
    result = markbook.predict(
        files,
        method=method,
        model=model,
        seed=seed,
        encoder=encoder,
        settings=options.settings_map(settings),
        **reading,
    )
    if output and any(is_same(output, path) for path in files) and _lost_rows(output, result, reading):
        check_outputs(output, inputs=files)
    finish(result, _lines(result), output=output, as_json=as_json, report=report)


def _lost_rows(path: Path, result: Result, reading: options.Reading) -> bool:
    """From a file of responses only the questions are taken, so the output cannot stand in for it."""
    from markbook.formats import load

    return load(path, **reading).frame.height > result.table.height


def _lines(result: Result) -> list[str]:
    from markbook.reports.prediction_rows import course_rows, digits_for
    from markbook.tables.cells import shorten
    from markbook.tables.wording import count

    summary = result.summary
    lines = [
        f"Predicted {count(summary['predicted'], 'question')} with the {summary['method']} method; "
        f"{summary['labelled']:,} had a difficulty.",
        *(skill["verdict"] for skill in summary["validation"]),
    ]
    digits, courses = digits_for(summary), list(course_rows(result))
    for course, rows in courses[:5]:
        nearest = [f"{shorten(name)} ({value:.2f})" for name, value in list(course["similarity"].items())[:3]]
        title = f"{course['course'] or 'Questions'}, hardest first."
        lines += ["", title + (f" Most similar labelled courses: {', '.join(nearest)}." if nearest else "")]
        shown = rows if len(rows) <= _PRINTED else [*rows[: _PRINTED // 2], *rows[-_PRINTED // 2 :]]
        cells = [
            [
                str(row["rank"]),
                f"{row['predicted']:.{digits}f}",
                f"{row['low']:.{digits}f} to {row['high']:.{digits}f}",
                shorten(" ".join((row["question"] or row["question_id"]).split()), 70),
            ]
            for row in shown
        ]
        lines += aligned(["rank", "predicted", "80% interval", "question"], cells)
    if len(courses) > 5 or any(len(rows) > _PRINTED for _, rows in courses):
        lines.append(f"These are the hardest and easiest. -o writes all {summary['predicted']:,}.")
    return lines
