"""Arguments and flags that mean the same in every command."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

import typer

from markbook.api.language import checked_language
from markbook.cli.output import fail
from markbook.errors import InputError
from markbook.notices import Notice, Phrase
from markbook.translation import languages, speaking

PREDICTOR_METHODS = (
    "default, stan, or a baseline: lstm, acnn, bert, dann, adda, dan, jan, cdan, mdd, constant, length."
)

Files = Annotated[list[Path], typer.Argument(metavar="FILE", help="Files to read.", show_default=False)]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="OUT", help="Table to write: .csv, .tsv, .xlsx, .jsonl or .parquet."
    ),
]
ModelOutput = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Model folder to write.")]
Report = Annotated[Path | None, typer.Option("--report", metavar="OUT.html", help="Write a report.")]
Json = Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")]
Questions = Annotated[
    Path | None,
    typer.Option("--questions", metavar="FILE", help="The questions: a table or a question bank."),
]
Model = Annotated[
    Path | None, typer.Option("--model", metavar="DIR", help="A folder made by `markbook train`.")
]
Seed = Annotated[int, typer.Option("--seed", metavar="N", help="Seed of every random choice.")]
MaxError = Annotated[
    float,
    typer.Option(
        "--max-error",
        metavar="P",
        help="The share of automatic marks that may be off by more than a fifth of the maximum.",
    ),
]
Trust = Annotated[
    Literal["bound", "estimate", "none"],
    typer.Option(
        "--trust",
        help="What --max-error limits: a 90% bound on the share wrong, which takes some hundreds of marks, or an"
        " estimate of it, which suits one class. With none, you check every answer.",
    ),
]
Opinion = Annotated[
    str | None,
    typer.Option(
        "--opinion", metavar="COLUMN", help="Another source's opinion, weighed by how it does on yours."
    ),
]
Judge = Annotated[
    str | None,
    typer.Option(
        "--judge",
        metavar="URL",
        help="Get that opinion from a language model at this OpenAI-compatible address. Your text is sent there.",
    ),
]
JudgeModel = Annotated[str | None, typer.Option("--judge-model", metavar="NAME", help="That model's name.")]
Encoder = Annotated[
    str | None,
    typer.Option("--encoder", metavar="NAME", help="Hub name or folder of another pretrained encoder."),
]
Nli = Annotated[
    str | None, typer.Option("--nli", metavar="NAME", help="Hub name or folder of another NLI cross-encoder.")
]
GraderSettings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="A setting of a trained method, such as epochs=5, use=new-questions or word_vectors=FILE.",
    ),
]
PredictorSettings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="A setting of STAN or a baseline network, such as steps=2000, sampler=off or word_vectors=FILE.",
    ),
]

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="NAME=HEADER",
        help='Say which column is which: answer="My header". In a sheet with a row a student: answer_1=, score_1=,'
        " ignore_1=.",
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="Text encoding, where it is guessed wrongly."),
]
Sheet = Annotated[
    str | None,
    typer.Option("--sheet", metavar="NAME", help="The sheet of a workbook to read."),
]


HeaderRow = Annotated[
    int | None,
    typer.Option("--header-row", metavar="N", min=1, help="The row that holds the headers, from 1."),
]
Rows = Annotated[
    list[str] | None,
    typer.Option(
        "--row",
        metavar="N=ROLE",
        help="Say what a row is: student, skip, header, question, reference, scheme or max_score.",
    ),
]
Language = Annotated[
    str | None,
    typer.Option(
        "--language", metavar="|".join(languages()), help="The language of messages, reports and pages."
    ),
]


class ReadingFlags(TypedDict):
    """How to read the files, as every verb takes it."""

    columns: dict[str, str] | None
    encoding: str | None
    sheet: str | None
    header_row: int | None
    row_roles: dict[int, str] | None


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags for reading files in place of its keyword parameter `reading`."""

    @functools.wraps(command)
    def run(*, column: list[str] | None, row: list[str] | None, **others: Any) -> None:
        plain = {name: others.pop(name) for name in ("encoding", "sheet", "header_row")}
        command(
            **others,
            reading={"columns": column_map(column) or None, "row_roles": _row_map(row) or None, **plain},
        )

    flags = {"column": Columns, "encoding": Encoding, "sheet": Sheet, "header_row": HeaderRow, "row": Rows}
    return _with_flags(run, flags, instead_of="reading")


def add_language_flag(app: typer.Typer) -> None:
    """Run every command of `app`, and say its errors, in the language of `--language`.

    A command that must know whether one was chosen takes the keyword parameter `language`.
    """
    for command in app.registered_commands:
        command.callback = command.callback and _in_chosen_language(command.callback)
    for group in app.registered_groups:
        if group.typer_instance:
            add_language_flag(group.typer_instance)


def _in_chosen_language(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(*, language: str | None, **others: Any) -> None:
        if "language" in inspect.signature(command).parameters:
            others["language"] = language
        with speaking(checked_language(language)):
            try:
                command(**others)
            except InputError as error:
                fail(error)

    return _with_flags(run, {"language": Language}, instead_of="language")


def _with_flags(command: Callable[..., None], flags: dict[str, Any], instead_of: str) -> Callable[..., None]:
    own = [one for one in inspect.signature(command).parameters.values() if one.name != instead_of]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in flags.items()
    ]
    # Typer builds the flags from these two.
    command.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    command.__annotations__ = {one.name: one.annotation for one in (*own, *added)}
    return command


def column_map(pairs: list[str] | None) -> dict[str, str]:
    """The values of `--column`, as {Markbook's name: the file's header}."""
    return _named(pairs, Phrase('--column takes NAME=HEADER, such as answer="My header"'))


def _row_map(pairs: list[str] | None) -> dict[int, str]:
    usage = Phrase("--row takes a row's number and its role, such as 14=skip")
    roles = _named(pairs, usage)
    for number, role in roles.items():
        if not number.isdecimal():
            raise misused(usage, f"{number}={role}")
    return {int(number): role for number, role in roles.items()}


def settings_map(pairs: list[str] | None) -> dict[str, str]:
    return _named(pairs, Phrase("--set takes NAME=VALUE, such as batch_size=16"))


def method_list(names: str) -> list[str]:
    """The value of `--method M,M`."""
    if methods := [name.strip() for name in names.split(",") if name.strip()]:
        return methods
    raise InputError(Notice("no_method", "--method takes one name, or several with commas between them."))


def misused(usage: Phrase, given: str) -> InputError:
    return InputError(Notice("flag_misused", '{usage}, not "{given}".', usage=usage, given=given))


def _named(pairs: list[str] | None, usage: Phrase) -> dict[str, str]:
    values = {}
    for pair in pairs or []:
        name, _, value = pair.partition("=")
        if not ((name := name.strip()) and value):
            raise misused(usage, pair)
        if name in values:
            raise InputError(
                Notice("flag_repeated", "{usage}, and {name} is given twice.", usage=usage, name=name)
            )
        values[name] = value
    return values
