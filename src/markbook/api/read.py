"""Any supported file as one of the two plain tables, and a result in its caller's own types."""

import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from markbook import formats
from markbook.api.language import takes_language
from markbook.errors import InputError
from markbook.files import paths_among
from markbook.formats.frames import columns_of, like
from markbook.formats.reading import Reading
from markbook.notices import Notice, Remedy, on_command
from markbook.paper.kinds import are_scans
from markbook.result import Result, new_summary
from markbook.tables.columns import STATES, Kind
from markbook.tables.headers import recognise_headers
from markbook.tables.questions import prepare_questions
from markbook.tables.responses import prepare_responses


@takes_language
def read(
    source: formats.Source,
    /,
    *,
    kind: Kind | None = None,
    questions: formats.Source | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    row_roles: Mapping[int, str] | None = None,
    pages: int | None = None,
    paper: str | os.PathLike[str] | None = None,
) -> pl.DataFrame:
    """Read tables, a platform's downloads, scans or question banks as a responses or a questions table.

    `kind` is `"responses"` or `"questions"`; without it the content decides. `questions` is joined to the
    responses. `columns` maps Markbook's names to your headers. Whatever was left out or is in doubt is
    raised as a `UserWarning`. Scans need `questions`; `pages` is the pages of each student in a stack, and
    `paper` is the blank question paper.
    """
    result = convert(
        source,
        kind=kind,
        questions=questions,
        columns=columns,
        encoding=encoding,
        sheet=sheet,
        header_row=header_row,
        row_roles=row_roles,
        pages=pages,
        paper=paper,
    )
    for warning in result.summary["warnings"]:
        warnings.warn(on_command(warning), stacklevel=3)
    return result.table


def convert(
    source: formats.Source,
    *,
    kind: Kind | None = None,
    questions: formats.Source | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    row_roles: Mapping[int, str] | None = None,
    pages: int | None = None,
    paper: str | os.PathLike[str] | None = None,
    pictures: Path | None = None,
) -> Result:
    """`read`, with a summary of what was read. `pictures` is a folder for those of scanned answers."""
    if kind not in (None, "responses", "questions"):
        raise InputError(Notice("unknown_kind", "kind is responses or questions, not {kind!r}.", kind=kind))
    if questions is not None and kind == "questions":
        raise InputError(
            Notice(
                "questions_with_kind",
                "--questions is joined to responses, so it cannot go with --kind questions.",
            )
        )
    bank = (
        None if questions is None else formats.load(questions, Reading(encoding=encoding), kind="questions")
    )
    if are_scans(paths := paths_among(source)):
        from markbook.api.scans import read_scans

        if bank is None:
            remedy = Remedy("Name them with --questions.")
            raise InputError(
                Notice("scans_need_questions", "Scans need their questions.", remedy), file=paths[0]
            )
        table = read_scans(paths, bank, pages, Path(paper).expanduser() if paper else None, pictures)
    elif pages is not None or paper is not None:
        remedy = Remedy("Leave out --pages and --paper.")
        raise InputError(Notice("not_scans", "These files are not scans.", remedy))
    else:
        wanted = kind if questions is None else "responses"
        table = formats.load(source, Reading(columns, encoding, sheet, header_row, row_roles), kind=wanted)
    figures: dict[str, object]
    if table.kind == "questions":
        table = prepare_questions(table).table
        frame, figures = table.typed(), {"questions": table.frame.height}
    else:
        responses = prepare_responses(table, bank)
        table, states = responses.table, responses.rows["state"]
        frame = table.typed().with_columns(states)
        figures = {
            "questions": len(responses.questions),
            "students": responses.rows["student_id"].drop_nulls().n_unique(),
            "states": {state: int((states == state).sum()) for state in STATES},
        }
    summary = new_summary(
        "convert", notes=table.notes, warnings=table.warnings, kind=table.kind, rows=frame.height, **figures
    )
    return Result(frame, summary)


def restore_types(
    table: Result | pl.DataFrame, original: Any, /, *, columns: Mapping[str, str] | None = None
) -> Any:
    """A result's table with your own columns as they are in `original`, so that a merge on an integer id works.

    Markbook reads every cell as text. This gives back the values that the text came from, and the same kind of table
    as `original`: a polars or pandas frame, or a list of dictionaries. A column keeps Markbook's name for it.
    """
    frame = table.table if isinstance(table, Result) else table
    original = original.collect() if isinstance(original, pl.LazyFrame) else original
    own = columns_of(original)
    headers = {header.strip(): header for header in own}
    known = {name: header for name, header in (columns or {}).items() if header.strip() in headers}
    sources = {f"your_{name}": name for name in headers} | {name: name for name in headers}
    for kind in ("questions", "responses"):
        with suppress(InputError):  # Two headers may be too alike to tell apart as the other kind of table.
            sources |= {name: header for header, name in recognise_headers([*headers], kind, known).items()}
    restored = {}
    for cells in frame.select(pl.col(pl.String)):
        if cells.name in sources:
            texts, values = own[headers[sources[cells.name]]]
            first = texts.is_first_distinct() & texts.is_not_null()
            rows = cells.replace_strict(
                texts.filter(first), first.arg_true(), default=None, return_dtype=pl.Int64
            )
            if rows.count() == cells.count():
                restored[cells.name] = values, rows
    return like(original, frame, restored)
