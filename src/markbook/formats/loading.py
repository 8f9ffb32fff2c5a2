"""The one way in: any supported files or frames to one of the two tables."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeGuard

import polars as pl

from markbook.errors import InputError
from markbook.formats.frames import from_pandas, from_polars, from_records
from markbook.formats.grid import say_what_is_above, without_skipped_rows
from markbook.formats.opening import open_file
from markbook.formats.plain import kind_of, possible_columns, read_plain
from markbook.formats.platforms import moodle, read_download, wide
from markbook.formats.platforms.download import Download
from markbook.formats.platforms.moodle import MoodleReport
from markbook.formats.reading import AS_GUESSED, Reading
from markbook.formats.sheet import Sheet
from markbook.notices import Notice, Remedy
from markbook.tables.columns import Kind, set_aside
from markbook.tables.headers import chosen_positions, earlier_output, sheet_role
from markbook.tables.identifiers import text_key
from markbook.tables.inline import distinct_questions
from markbook.tables.table import Table
from markbook.tables.wording import column_words, listing

_AS_QUESTIONS = Remedy("Give the questions with --questions.", "Choose the questions' file under Questions.")


class _PandasFrame(Protocol):
    """Stands for `pandas.DataFrame`, which need not be installed."""

    def itertuples(self) -> Any: ...


_Records = Sequence[Mapping[str, Any]]
_One = _Records | str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | _PandasFrame | Sheet | Table
Source = _One | Sequence[Any]  # Several of the above.


def load(
    source: Source,
    reading: Reading = AS_GUESSED,
    *,
    kind: Kind | None = None,
) -> Table:
    """Read files or frames into one table of `kind`, or of the kind that they turn out to be."""
    tables = load_each(source, reading, kind=kind)
    return combine([as_kind(table, kind) for table in tables])


def load_each(
    source: Source,
    reading: Reading = AS_GUESSED,
    *,
    kind: Kind | None = None,
) -> list[Table]:
    """A table for each source, or pair of downloads. `kind` decides only where the content leaves it open."""
    sources = list(source) if isinstance(source, list | tuple) and not _is_records(source) else [source]
    if not sources:
        raise InputError(Notice("no_file", "No file was given."))
    if reading.row_roles and len(sources) > 1:
        raise InputError(
            Notice("row_roles_of_several", "A row's number suits only one file, so give that file by itself.")
        )
    opened = [_open(one, reading) for one in sources]
    sheets = [one for one in opened if isinstance(one, Sheet)]
    for sheet in sheets:
        if sheet.refusal:
            raise sheet.refusal
    _check_columns(sheets, reading.columns or {})
    found = _recognise(opened, kind, reading.columns)
    stems = [_quiz_name(one) for one in found]
    return [
        one.to_table(name) if isinstance(one, Download) else one
        for one, name in zip(found, distinct_names(stems), strict=True)
    ]


def _is_records(source: object) -> TypeGuard[_Records]:
    return isinstance(source, list | tuple) and len(source) > 0 and isinstance(source[0], Mapping)


def _recognise(
    opened: list[Sheet | Table], kind: Kind | None, columns: Mapping[str, str] | None
) -> list[Download | Table]:
    found: dict[int, Download | Table] = {}
    reports: dict[int, MoodleReport] = {}
    for place, one in enumerate(opened):
        if isinstance(one, Table):
            found[place] = one
            continue
        if wide.is_described(one, columns):
            found[place] = wide.read(wide.shape_of(one, columns))
        elif report := moodle.read_report(one, columns):
            reports[place] = report
        else:
            lists_questions = kind == "questions" and "question" in possible_columns(one, columns, kind)
            download = read_download(one, columns, may_be_wide=not lists_questions)
            found[place] = download or read_plain(one, kind_of(one, columns, kind), columns)
        say_what_is_above(one)
    places = {id(report): place for place, report in reports.items()}
    for report, grades in moodle.pair_up(list(reports.values())):
        found[places[id(report)]] = moodle.read(report, grades)
    return [found[place] for place in sorted(found)]


def _quiz_name(found: Download | Table) -> str:
    if isinstance(found, Table):
        return ""
    return moodle.quiz_name(Path(found.sheet.file or "quiz").stem)


def as_kind(table: Table, kind: Kind | None) -> Table:
    if kind == "responses" and table.kind == "questions":
        raise table.error(
            Notice("bank_for_responses", "This is a question bank, with no responses in it.", _AS_QUESTIONS)
        )
    if kind == "questions" and table.kind == "responses":
        return distinct_questions(table)
    return table


def _open(source: object, reading: Reading) -> Sheet | Table:
    opened = (
        open_file(Path(source).expanduser(), reading)
        if isinstance(source, str | os.PathLike)
        else _given(source)
    )
    if isinstance(opened, Table) or opened.header_row is not None:
        return opened
    if reading.header_row not in (None, 1):
        raise opened.error(
            Notice("no_header_row", "This table has named columns, so no row can be its header.")
        )
    return without_skipped_rows(opened, reading.row_roles or {})


def _given(source: object) -> Sheet | Table:
    if isinstance(source, Sheet):
        return source
    if isinstance(source, Table):
        return source.copy()
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return from_polars(source.lazy().collect())
    if hasattr(source, "itertuples"):
        return from_pandas(source)
    if _is_records(source):
        return from_records(source, None)
    raise InputError(
        Notice(
            "not_a_source",
            "Expected a path, a data frame or a list of dictionaries, not {type}.",
            type=type(source).__name__,
        )
    )


def _check_columns(sheets: list[Sheet], columns: Mapping[str, str]) -> None:
    used = {name for one in sheets for name in chosen_positions(one.headers, columns, file=one.file).values()}
    for name, header in columns.items():
        # Our own output has the contract's name already, and may be run with the same options.
        if sheets and name not in used and not any(_is_ours(one, name) for one in sheets):
            raise sheets[0].error(
                Notice(
                    "no_such_header",
                    "There is no column '{header}' to read as {name}. The columns are: {headers}.",
                    header=header,
                    name=column_words(name),
                    headers=listing(sheets[0].headers, 15),
                )
            )


def _is_ours(sheet: Sheet, name: str) -> bool:
    return bool(name in sheet.headers or sheet_role(name)) and bool(earlier_output(sheet.headers))


def combine(tables: list[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    for table in tables:
        if table.kind != tables[0].kind:
            raise table.error(
                Notice(
                    "mixed_kinds",
                    "One of these files holds questions, and another holds responses.",
                    _AS_QUESTIONS,
                )
            )
    if any("answer" in table.frame.columns for table in tables):
        for table in tables:
            # Its missing answers would otherwise pass for blanks, and be marked 0.
            if "answer" not in table.frame.columns:
                _mark_answers_unknown(table)
    earlier = frozenset().union(*(table.earlier for table in tables))
    notes = [note for table in tables for note in table.notes]
    if _ids_clash(tables):
        _scope_by_file(tables)
        notes.append(
            Notice(
                "ids_clash", "The files use one id for different questions, so each is its own assessment."
            )
        )
    frames = [_without_clashes(table, earlier) for table in tables]
    return Table(
        pl.concat(frames, how="diagonal"),
        tables[0].kind,
        [origin for table in tables for origin in table.origins],
        list(dict.fromkeys(notes)),
        list(dict.fromkeys(warning for table in tables for warning in table.warnings)),
        earlier,
    )


def _mark_answers_unknown(table: Table) -> None:
    table.require("answer", "score")
    table.frame = table.frame.with_columns(state=table.text("state").fill_null("awaiting"))


def _without_clashes(table: Table, earlier: frozenset[str]) -> pl.DataFrame:
    """The teacher's `status` in one file must not land in the column that is ours in another."""
    theirs = (earlier - table.earlier - {"difficulty"}) & set(table.frame.columns)
    return table.frame.rename({name: set_aside(name, table.frame.columns) for name in theirs})


def _ids_clash(tables: list[Table]) -> bool:
    """Whether `Q1` has one wording in one file and another in the next."""
    seen: dict[tuple[str, str], tuple[int, str]] = {}
    for number, table in enumerate(tables):
        for name in ("question", "reference"):
            columns = [table.text(column) for column in ("assessment", "question_id", name)]
            unscoped = pl.DataFrame(columns).filter(pl.col("assessment").is_null())
            for question_id, text in unscoped.drop("assessment").drop_nulls().unique().rows():
                first, key = seen.setdefault((name, question_id), (number, text_key(text)))
                if first != number and key != text_key(text):
                    return True
    return False


def _scope_by_file(tables: list[Table]) -> None:
    names = distinct_names([Path(table.origins[0].file or "quiz").stem for table in tables])
    for table, name in zip(tables, names, strict=True):
        table.frame = table.frame.with_columns(table.text("assessment").fill_null(name))


def distinct_names(stems: list[str]) -> list[str]:
    """A name for each file's quiz, distinct even where the files' names are the same."""
    return [
        stem if stems.count(stem) == 1 else f"{stem} ({stems[: index + 1].count(stem)})"
        for index, stem in enumerate(stems)
    ]
