"""Arguments and flags that mean the same in every command."""

from pathlib import Path
from typing import Annotated

import typer

from markbook.errors import InputError

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files to read.", show_default=False)]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="OUT", help="Table to write: .csv, .tsv, .xlsx, .jsonl or .parquet."
    ),
]
Report = Annotated[Path | None, typer.Option("--report", metavar="OUT.html", help="Write a report.")]
Json = Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")]
Questions = Annotated[
    Path | None,
    typer.Option("--questions", metavar="FILE", help="The questions: a table or a question bank."),
]
Model = Annotated[
    Path | None, typer.Option("--model", metavar="DIR", help="A folder made by `markbook train`.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="NAME=HEADER", help='Say which column is which: answer="My header".'),
]
Encoding = Annotated[
    str | None, typer.Option("--encoding", metavar="NAME", help="Text encoding, where it is guessed wrongly.")
]
Sheet = Annotated[
    str | None, typer.Option("--sheet", metavar="NAME", help="The sheet of a workbook to read.")
]
Seed = Annotated[int, typer.Option("--seed", min=0, help="Seed of every random choice.")]
MaxError = Annotated[
    float,
    typer.Option(
        "--max-error",
        metavar="P",
        help="The share of automatic marks that may be off by more than a fifth of the maximum.",
    ),
]
Encoder = Annotated[
    str | None, typer.Option("--encoder", metavar="NAME", help="Hub name or folder of another encoder.")
]
Nli = Annotated[
    str | None, typer.Option("--nli", metavar="NAME", help="Hub name or folder of another NLI cross-encoder.")
]


def column_map(pairs: list[str] | None) -> dict[str, str]:
    """The values of `--column`, as {Markbook's name: the file's header}."""
    mapping = {}
    for pair in pairs or []:
        name, equals, header = pair.partition("=")
        if not (name.strip() and equals and header):
            raise InputError(f'--column takes NAME=HEADER, such as answer="My header", not "{pair}".')
        mapping[name.strip()] = header
    return mapping
