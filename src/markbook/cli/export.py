"""`markbook export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from markbook.cli import options
from markbook.cli.output import finish
from markbook.notices import Phrase, Plural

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
    Literal["best", "first", "last", "average"] | None,
    typer.Option(
        "--attempt", help="Which of a student's finished attempts gives the total: the quiz's rule."
    ),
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
    attempt: Attempt = None,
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

    result = export_marks(
        files,
        to=to,
        output=output,
        attempt=attempt,
        assessment=assessment,
        title=title,
        feedback=feedback,
        withhold_scheme=withhold_scheme,
        **reading,
    )
    summary = result.summary
    if to == "table":
        template = Plural(
            "{number:,} row, {review:,} of them in review.", "{number:,} rows, {review:,} of them in review."
        )
        line = Phrase(template, number=summary["rows"], review=summary["review"])
    else:
        students = Phrase(Plural("{number:,} student", "{number:,} students"), number=summary["students"])
        if attempt:
            students = Phrase("{students} ({rule} attempt)", students=students, rule=attempt)
        wording = "Totals for {students}; {left_out:,} left out."
        if summary["out_of"]:
            wording = "Totals out of {out_of:g} for {students}; {left_out:,} left out."
        line = Phrase(wording, out_of=summary["out_of"], students=students, left_out=len(summary["left_out"]))
    finish(result, [line], as_json=as_json, written=output)
