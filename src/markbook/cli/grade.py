"""`markbook grade`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from markbook.cli import options
from markbook.cli.allocator import leave_cores_to_encoders, reuse_freed_memory
from markbook.cli.output import aligned, check_outputs, finish, tell
from markbook.notices import Phrase, Plural

if TYPE_CHECKING:
    import polars as pl

_QUESTIONS_SHOWN = 15

Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Mark on the Dask cluster whose scheduler is there."),
]


@options.reads_files
def grade(
    files: options.Files,
    output: options.Output = None,
    questions: options.Questions = None,
    report: options.Report = None,
    max_error: options.MaxError = 0.05,
    trust: options.Trust = "bound",
    opinion: options.Opinion = None,
    judge: options.Judge = None,
    judge_model: options.JudgeModel = None,
    model: options.Model = None,
    encoder: options.Encoder = None,
    nli: options.Nli = None,
    seed: options.Seed = 0,
    scheduler: Scheduler = None,
    as_json: options.Json = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Mark the unmarked answers, and hand back the doubtful ones in the order most worth your time."""
    leave_cores_to_encoders()
    reuse_freed_memory()
    check_outputs(output, report, inputs=[questions], renewed=files, reading=reading)
    from markbook.bulk.job import Job
    from markbook.formats.overwriting import check_results

    for file in files:
        check_results(file.expanduser())
    result = Job(
        files=files,
        output=output,
        scheduler=scheduler,
        questions=questions,
        model=model,
        max_error=max_error,
        trust=trust,
        opinion=opinion,
        judge=judge,
        judge_model=judge_model,
        encoder=encoder,
        nli=nli,
        seed=seed,
        **reading,
    ).run()
    finish(result, _lines(result.summary, output), as_json=as_json, report=report, written=output)
    if output is not None:
        _offer_references(result.missing_references, output)


def _lines(summary: dict[str, Any], output: Path | None) -> list[str]:
    from markbook.tables.identifiers import name_to_show

    counts = summary["counts"]
    lines = [
        Phrase("{teacher:,} marked by you, {auto:,} automatic, {review:,} to review.", **counts),
        *summary["trust"]["sentences"],
        "",
    ]
    hardest = sorted(
        summary["by_question"], key=lambda row: (row["difficulty"] is None, -(row["difficulty"] or 0))
    )
    rows = [
        [
            " / ".join(filter(None, [row["assessment"], name_to_show(row["question_id"], row["question"])])),
            "-" if row["difficulty"] is None else f"{row['difficulty']:.2f}",
            *(str(row[status]) for status in ("teacher", "auto", "review")),
        ]
        for row in hardest[:_QUESTIONS_SHOWN]
    ]
    lines += aligned(
        [Phrase("question"), Phrase("difficulty"), Phrase("yours"), Phrase("automatic"), Phrase("to review")],
        rows,
    )
    if len(hardest) > len(rows):
        lines.append(
            Phrase(
                Plural(
                    "...and {number:,} easier question, which --report shows.",
                    "...and {number:,} easier questions, which --report shows.",
                ),
                number=len(hardest) - len(rows),
            )
        )
    if output is None:
        lines += ["", Phrase("Nothing was saved: add -o marked.xlsx to get the marks.")]
    elif counts["review"]:
        lines += [
            "",
            Phrase(
                "Next: sort {file} by `priority`, fill in `score` from the top, and grade that file.",
                file=output,
            ),
        ]
    return lines


def _offer_references(missing: "pl.DataFrame", output: Path) -> None:
    """Leave a small questions table to fill in. One that is there already may hold the teacher's work, so it stays."""
    from markbook.formats import write_table

    if missing.is_empty():
        return
    path = output.with_name(f"{output.stem}.questions{output.suffix}")
    if not path.exists():
        write_table(missing, path)
    advice = "For better marks, fill in `reference` in {path} and grade again with --questions {path}"
    tell(Phrase(advice, path=path))
