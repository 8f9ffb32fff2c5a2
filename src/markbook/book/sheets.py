"""The teacher's own sheet: showing it, and remembering for the next file what its columns were said to be."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from markbook.book.schema import SUFFIX, connect
from markbook.errors import InputError
from markbook.formats.opening import open_file
from markbook.formats.platforms import moodle
from markbook.formats.reading import Reading
from markbook.formats.registry import PlatformFormat, formats_of
from markbook.formats.roles import column_roles, columns_for, shape_of
from markbook.formats.sheet import Sheet
from markbook.tables.cells import shorten

REMEMBERED = "The columns were read as you chose for an earlier file."

_ROWS_SHOWN = 5
_MOST_REMEMBERED = 20  # choices a book, and books a folder

Choice = dict[str, Any]  # A sheet's `headers`, the `columns` chosen, and the `roles` that came of them.


def first_sheet(files: Sequence[Path], reading: Reading) -> Sheet | None:
    for path in filter(Path.is_file, files[:1]):  # Reading from a pipe would use it up.
        with suppress(InputError):
            if isinstance(opened := open_file(path, reading), Sheet):
                return opened
    return None


def settle(
    book: Path, choices: Sequence[Choice], files: Sequence[Path], reading: Reading
) -> tuple[Reading, dict[str, Any], list[str]]:
    """The reading completed from an earlier file's, the book's settings that remember it, and a note if it was."""
    first = first_sheet([file.expanduser() for file in files], reading)
    if first and reading.columns:
        return reading, {"column_roles": with_choice(choices, first, reading.columns)}, []
    if first and (recalled := recall(book, first)):
        return replace(reading, columns=recalled), {}, [REMEMBERED]
    return reading, {}, []


def roles_of(sheet: Sheet, columns: Mapping[str, str] | None) -> list[dict[str, Any]] | None:
    """Needed most when the sheet could not be understood: then nothing is left out, and the teacher says the rest."""
    try:
        shape = shape_of(sheet, columns)
        return shape and column_roles(shape)
    except InputError:
        return [{"header": header, "role": "answer", "question": None} for header in sheet.headers]


def is_download(sheet: Sheet) -> bool:
    """A platform has said what its columns are."""
    return bool(moodle.read_report(sheet)) or any(one.recognises(sheet) for one in formats_of(PlatformFormat))


def shown(sheet: Sheet) -> dict[str, Any]:
    rows = [[shorten(cell or "", 80) for cell in row] for row in sheet.cells.head(_ROWS_SHOWN).rows()]
    return {"name": sheet.name, "headers": sheet.headers, "rows": rows, "row_count": sheet.cells.height}


def with_choice(choices: Sequence[Choice], sheet: Sheet, columns: Mapping[str, str]) -> list[Choice]:
    new = {"headers": sheet.headers, "columns": dict(columns), "roles": roles_of(sheet, columns)}
    return [*(one for one in choices if one["headers"] != sheet.headers), new][-_MOST_REMEMBERED:]


def recall(book: Path, sheet: Sheet) -> dict[str, str]:
    """The latest choice, in this book or one beside it, for a sheet with these headers or at least half of them."""
    choices = list(_choices(book))
    for choice in choices:
        if choice["headers"] == sheet.headers:
            return choice["columns"]
    for choice in choices:
        if 2 * len(set(choice["headers"]) & set(sheet.headers)) >= len(set(sheet.headers)):
            with suppress(InputError):
                return _adapted(choice, sheet)
    return {}


def _adapted(choice: Choice, sheet: Sheet) -> dict[str, str]:
    """Columns with a known header keep their roles, and the others are guessed."""
    roles = roles_of(sheet, None)
    if choice["roles"] is None:
        known = {name: header for name, header in choice["columns"].items() if header in sheet.headers}
        return known if roles is None or "answer" in known else {}
    if roles is None:
        return {}
    places = {name: at for at, name in enumerate(_told_apart(choice["headers"]))}
    for at, name in enumerate(_told_apart(sheet.headers)):
        if name in places:
            was = choice["roles"][places[name]]
            question = None if was["question"] is None else was["question"] - places[name] + at
            roles[at] |= {"role": was["role"], "question": question}
    return columns_for(sheet.headers, roles)


def _told_apart(headers: Sequence[str]) -> Iterator[tuple[str, int]]:
    seen: Counter[str] = Counter()
    for header in headers:
        seen[header] += 1
        yield header, seen[header]


def _choices(book: Path) -> Iterator[Choice]:
    beside = [path for path in book.parent.glob(f"*{SUFFIX}") if path != book and path.is_file()]
    beside.sort(key=lambda path: path.stat().st_mtime, reverse=True)
    for path in [book, *beside[:_MOST_REMEMBERED]]:
        with suppress(InputError, sqlite3.Error, ValueError), closing(connect(path)) as database:
            for (value,) in database.execute(
                "SELECT value FROM settings WHERE name = 'column_roles'"
            ).fetchall():
                yield from reversed(json.loads(value))
