"""`markbook feedback`."""

from pathlib import Path
from typing import Annotated

import typer

from markbook.cli import options
from markbook.cli.export import Attempt, Sources
from markbook.cli.output import finish
from markbook.notices import Phrase, Plural

Sheets = Annotated[
    Path,
    typer.Option(
        "--output",
        "-o",
        metavar="OUT",
        help="A .html file to print, a page a student; or a .zip, a file a student.",
    ),
]
Withhold = Annotated[bool, typer.Option("--withhold-scheme", help="Leave out the mark scheme's wording.")]
JudgeFeedback = Annotated[
    bool, typer.Option("--judge-feedback", help="Hand out the sentences that --judge wrote too, unread.")
]


@options.reads_files
def feedback(
    files: Sources,
    output: Sheets,
    attempt: Attempt = None,
    withhold_scheme: Withhold = False,
    judge_feedback: JudgeFeedback = False,
    questions: options.Questions = None,
    as_json: options.Json = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Write each student a sheet: their answers and marks, the criteria met and missed, and your comments."""
    from markbook.api.feedback import feedback as write_feedback

    result = write_feedback(
        files,
        output=output,
        attempt=attempt,
        withhold_scheme=withhold_scheme,
        judge_feedback=judge_feedback,
        questions=questions,
        **reading,
    )
    line = Phrase(
        Plural("Feedback for {number:,} student.", "Feedback for {number:,} students."),
        number=result.summary["students"],
    )
    finish(result, [line], as_json=as_json, written=output)
