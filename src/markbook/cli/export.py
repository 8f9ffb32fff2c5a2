"""`markbook export`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from markbook.cli import options
from markbook.cli.output import check_outputs, finish
from markbook.errors import InputError

Sources = Annotated[
    list[Path],
    typer.Argument(metavar="FILE|BOOK", help="Marked answers, or a mark book.", show_default=False),
]
Target = Annotated[
    Literal["moodle", "canvas", "table"],
    typer.Option("--to", help="A gradebook of totals, or a table of marks for single questions."),
]
Upload = Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="File to write.")]
Attempt = Annotated[
    Literal["best", "first", "last", "average"],
    typer.Option("--attempt", help="Which of a student's finished attempts gives the total."),
]
Assessment = Annotated[
    str | None, typer.Option("--assessment", metavar="NAME", help="The quiz to export, if there are several.")
]
Title = Annotated[
    str | None, typer.Option("--title", metavar="TEXT", help='Header of the totals, such as "Quiz 1 (4711)".')
]
Feedback = Annotated[
    bool,
    typer.Option("--feedback", help="For Moodle: add a column of each student's feedback and your comments."),
]
WithholdScheme = Annotated[
    bool, typer.Option("--withhold-scheme", help="Leave the mark scheme's wording out of the feedback.")
]


@options.reads_files
def export(
    files: Sources,
    to: Target,
    output: Upload,
    attempt: Attempt = "best",
    assessment: Assessment = None,
    title: Title = None,
    feedback: Feedback = False,
    withhold_scheme: WithholdScheme = False,
    as_json: options.Json = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Write marks, from a table or a mark book, as a file that Moodle's or Canvas's gradebook imports."""
    from markbook.api.export import export as export_marks
    from markbook.book.schema import lone_book
    from markbook.formats import write_table
    from markbook.tables.wording import count

    book = lone_book(files)
    check_outputs(
        output, inputs=files if book or assessment or to != "table" else [], renewed=files, reading=reading
    )
    if to != "table" and output.suffix.lower() != ".csv":
        raise InputError(f"A gradebook for {to.title()} is a CSV file: end its name in .csv.", file=output)
    chosen: dict[str, Any] = {"to": to, "attempt": attempt, "assessment": assessment, "title": title}
    chosen |= {"feedback": feedback, "withhold_scheme": withhold_scheme}
    if book:
        from markbook.review.export import exporting_book

        # Written inside the block, so that marks are not frozen for a file that could not be written.
        with exporting_book(book, **chosen) as result:
            write_table(result.table, output)
    else:
        result = export_marks(files, **chosen, **reading)
        write_table(result.table, output)
    summary = result.summary
    if to == "table":
        line = f"{count(summary['rows'], 'row')}, {summary['review']:,} of them in review."
    else:
        scale = f" out of {summary['out_of']:g}" if summary["out_of"] else ""
        line = (
            f"Totals{scale} for {count(summary['students'], 'student')} ({attempt} attempt);"
            f" {len(summary['left_out']):,} left out."
        )
    finish(result, [line], as_json=as_json, written=output)
