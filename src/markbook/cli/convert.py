"""`markbook convert`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from markbook.cli import options
from markbook.cli.output import check_outputs, finish
from markbook.notices import Phrase, Plural, series

Kind = Annotated[
    Literal["responses", "questions"] | None,
    typer.Option("--kind", help="Which table to write, where the content leaves it open."),
]
Pages = Annotated[
    int | None, typer.Option("--pages", metavar="N", help="Scans: the pages of each student in a stack.")
]
Paper = Annotated[
    Path | None, typer.Option("--paper", metavar="BLANK.pdf", help="Scans: the blank question paper.")
]

_STATES = {
    "marked": Phrase("{n:,} marked", n=0),
    "awaiting": Phrase("{n:,} awaiting", n=0),
    "blank": Phrase("{n:,} blank", n=0),
    "not_shown": Phrase("{n:,} not shown", n=0),
    "unfinished": Phrase("{n:,} unfinished", n=0),
}


@options.reads_files
def convert(
    files: options.Files,
    output: options.Output = None,
    questions: options.Questions = None,
    kind: Kind = None,
    pages: Pages = None,
    paper: Paper = None,
    as_json: options.Json = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Turn a platform's download, scans or a question bank into a plain table. Without -o, say what it holds."""
    from markbook.api import read

    check_outputs(output, inputs=[*files, questions, paper])
    pictures = output and output.with_name(f"{output.stem}-scans")
    result = read.convert(
        files, kind=kind, questions=questions, pages=pages, paper=paper, pictures=pictures, **reading
    )
    summary = result.summary
    if summary["kind"] == "responses":
        line = Phrase(
            Plural(
                "{number:,} response to {questions}: {states}.",
                "{number:,} responses to {questions}: {states}.",
            ),
            number=summary["rows"],
            questions=Phrase(
                Plural("{number:,} question", "{number:,} questions"), number=summary["questions"]
            ),
            states=series(
                Phrase(_STATES[state].template, n=n) for state, n in summary["states"].items() if n
            ),
        )
    else:
        line = Phrase(Plural("{number:,} question.", "{number:,} questions."), number=summary["questions"])
    finish(result, [line], output=output, as_json=as_json)
