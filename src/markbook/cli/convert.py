"""`markbook convert`."""

from typing import Annotated, Literal

import typer

from markbook.cli import options
from markbook.cli.output import check_outputs, finish

Kind = Annotated[
    Literal["responses", "questions"] | None,
    typer.Option("--kind", help="Which table to write, where the content leaves it open."),
]


@options.reads_files
def convert(
    files: options.Files,
    output: options.Output = None,
    questions: options.Questions = None,
    kind: Kind = None,
    as_json: options.Json = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Turn a platform's download or a question bank into a plain table. Without -o, say what it holds."""
    from markbook.api import read
    from markbook.tables.wording import count

    check_outputs(output, inputs=[*files, questions])
    result = read.convert(files, kind=kind, questions=questions, **reading)
    summary = result.summary
    line = count(summary["questions"], "question")
    if summary["kind"] == "responses":
        states = ", ".join(f"{n:,} {state.replace('_', ' ')}" for state, n in summary["states"].items() if n)
        line = f"{count(summary['rows'], 'response')} to {line}: {states}"
    finish(result, [f"{line}."], output=output, as_json=as_json)
