"""`markbook convert`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from markbook.cli import options
from markbook.cli.output import check_outputs, finish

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
    from markbook.tables.wording import count

    check_outputs(output, inputs=[*files, questions, paper])
    pictures = output and output.with_name(f"{output.stem}-scans")
    result = read.convert(
        files, kind=kind, questions=questions, pages=pages, paper=paper, pictures=pictures, **reading
    )
    summary = result.summary
    line = count(summary["questions"], "question")
    if summary["kind"] == "responses":
        states = ", ".join(f"{n:,} {state.replace('_', ' ')}" for state, n in summary["states"].items() if n)
        line = f"{count(summary['rows'], 'response')} to {line}: {states}"
    finish(result, [f"{line}."], output=output, as_json=as_json)
