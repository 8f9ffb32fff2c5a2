"""`markbook analyze`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from markbook.cli import options
from markbook.cli.allocator import reuse_freed_memory
from markbook.cli.output import aligned, check_outputs, figure, finish
from markbook.errors import InputError
from markbook.notices import Notice, Phrase, Plural, Remedy, series
from markbook.result import Result

_QUESTIONS_PRINTED = 40


@options.reads_files
def analyze(
    files: options.Files,
    output: options.Output = None,
    questions: options.Questions = None,
    attempt: Annotated[
        Literal["first", "last", "best", "all"],
        typer.Option(help="Which of a student's attempts at a question count."),
    ] = "first",
    irt: Annotated[
        Literal["rasch", "2pl", "gpcm"] | None,
        typer.Option(help="Also fit an item response model; gpcm uses part marks."),
    ] = None,
    min_responses: Annotated[
        int, typer.Option(min=0, metavar="N", help="Flag questions with fewer marks; predict skips them.")
    ] = 10,
    include_review: Annotated[
        bool, typer.Option("--include-review", help="Also use the suggested marks that are still in review.")
    ] = False,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="Find questions that are harder for one of these groups of students."
        ),
    ] = None,
    abilities: Annotated[
        Path | None, typer.Option(metavar="OUT", help="With --irt, write each student's ability.")
    ] = None,
    report: options.Report = None,
    as_json: options.Json = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Measure how hard each question was, and find those that did not work.

    Mark books, or a folder of them, give their question bank: a question that was set again has one row.
    """
    from markbook.api.analyze import analyze as run
    from markbook.formats import write_table

    reuse_freed_memory()
    check_outputs(output, report, also=abilities, inputs=[*files, questions])
    if abilities is not None and irt is None:
        raise InputError(
            Notice(
                "abilities_without_irt", "Abilities need a model.", Remedy("Add --irt rasch, 2pl or gpcm.")
            )
        )
    result = run(
        files,
        questions=questions,
        attempt=attempt,
        irt=irt,
        min_responses=min_responses,
        include_review=include_review,
        by=by,
        **reading,
    )
    if abilities is not None and result.abilities is not None:
        write_table(result.abilities, abilities)
    written = None if result.abilities is None else abilities
    finish(result, _lines(result), output=output, as_json=as_json, report=report, written=written)


def _lines(result: Result) -> list[str]:
    from markbook.measurement.flags import labels_of, worst_first
    from markbook.tables.cells import shorten
    from markbook.tables.identifiers import name_to_show
    from markbook.tables.wording import listing

    summary, table = result.summary, result.table.head(result.summary["questions"])
    questions = Phrase(Plural("{number:,} question", "{number:,} questions"), number=summary["questions"])
    template = Plural("{questions}, {number:,} marked response.", "{questions}, {number:,} marked responses.")
    lines: list[str] = [Phrase(template, questions=questions, number=summary["marks"])]
    if summary["unpiloted"]:
        template = Plural(
            "Nobody has answered {number:,} other question; -o keeps a row for each.",
            "Nobody has answered {number:,} other questions; -o keeps a row for each.",
        )
        lines.append(Phrase(template, number=summary["unpiloted"]))
    if groups := summary.get("groups"):
        sizes = listing(f"{name} ({size:,})" for name, size in groups["students"].items())
        lines.append(Phrase("Groups in '{column}': {sizes}.", column=groups["column"], sizes=sizes))
    for test in summary["assessments"][:5]:
        said = _reliability(test)
        lines.append(
            Phrase("{where}: {message}", where=name, message=said) if (name := test["assessment"]) else said
        )
    scope = ["assessment"] if len(summary["assessments"]) > 1 else []
    figures = [
        "facility",
        *(["difficulty"] if "linked" in table.columns else []),
        "discrimination",
        *(["irt_a", "irt_b"] if summary["irt"] else []),
    ]
    rows = [
        [
            *(shorten(row[name] or "", 30) for name in scope),
            shorten(name_to_show(row["question_id"], row.get("question")), 30),
            f"{row['n']:,}",
            *(figure(row[name]).rjust(5) for name in figures),
            series(labels_of(row)),
        ]
        for row in table[worst_first(table)[:_QUESTIONS_PRINTED]].iter_rows(named=True)
    ]
    lines += ["", *aligned([*scope, "question", "n", *figures, "flags"], rows)]
    if table.height > len(rows):
        more = "These are the worst {shown}. -o writes all {rows:,}."
        lines.append(Phrase(more, shown=len(rows), rows=result.table.height))
    return lines


def _reliability(test: dict[str, Any]) -> str:
    if test["alpha"] is None:
        return Phrase("No alpha. {reason}", reason=test["reason"])
    template = (
        "Alpha {alpha:.2f} ({alpha_low:.2f} to {alpha_high:.2f}), standard error {standard_error:.2f} marks, from"
        " {complete_students:,} students."
    )
    return Phrase(template, **test)
