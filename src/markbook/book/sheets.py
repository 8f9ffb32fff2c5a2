"""Remembering what the teacher said of her own sheet's rows and columns, for the next file like it."""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

from markbook.book.schema import SUFFIX, connect
from markbook.errors import InputError
from markbook.formats.opening import open_file
from markbook.formats.reading import Reading
from markbook.formats.roles import column_roles, columns_for, shape_of
from markbook.formats.sheet import Sheet
from markbook.notices import Notice
from markbook.tables.headers import header_key
from markbook.tables.question_headers import asks

REMEMBERED = Notice("reading_remembered", "The sheet was read as you chose for an earlier file.")

_MOST_REMEMBERED = 20  # choices a book, and books a folder

# A sheet's `headers`, the `columns` chosen and the `roles` that came of them. If she chose any rows, also the
# `header_row` and the `row_roles`, in which a row is known by its signature and by its content.
Choice = dict[str, Any]


def settle(
    book: Path, choices: Sequence[Choice], files: Sequence[Path], reading: Reading
) -> tuple[Reading, dict[str, Any], list[str]]:
    """The reading completed from an earlier file's, the book's settings that remember it, and a note if it was."""
    completed, sheet = recall(book, files, reading)
    notes: list[str] = [REMEMBERED] * (completed != reading)
    if sheet is None or not (reading.columns or reading.header_row or reading.row_roles):
        return completed, {}, notes
    choice = {
        "headers": sheet.headers,
        "columns": dict(completed.columns or {}),
        "roles": _roles_of(sheet, completed.columns),
        "header_row": completed.header_row and _signature(sheet, completed.header_row),
        "row_roles": {
            key: role
            for number, role in (completed.row_roles or {}).items()
            if number in sheet.edges
            for key in (_signature(sheet, number), _content(sheet, number))
        },
    }
    kept = [*(one for one in choices if one["headers"] != sheet.headers), choice]
    return completed, {"column_roles": kept[-_MOST_REMEMBERED:]}, notes


def recall(book: Path, files: Sequence[Path], reading: Reading) -> tuple[Reading, Sheet | None]:
    """The reading with whatever is None in it as it was chosen in this book or one beside it, and the first sheet."""
    if (sheet := _first_sheet(files, reading)) is None:
        return reading, None
    choices = list(_choices(book))
    if reading.header_row is None and (number := _header_row(choices, sheet)):
        reading = replace(reading, header_row=number)
        sheet = _first_sheet(files, reading) or sheet
    known = set(sheet.headers)
    alike = [one for one in choices if 2 * len(known & set(one["headers"])) >= len(known)]
    alike = [one for one in alike if one["headers"] == sheet.headers] + alike
    if alike and reading.row_roles is None and len(files) == 1 and (roles := _row_roles(alike[0], sheet)):
        reading = replace(reading, row_roles=roles)
        sheet = _first_sheet(files, reading) or sheet
    for choice in alike if reading.columns is None else ():
        with suppress(InputError):
            return replace(reading, columns=_columns(choice, sheet) or None), sheet
    return reading, sheet


def _first_sheet(files: Sequence[Path], reading: Reading) -> Sheet | None:
    for path in filter(
        Path.is_file, (file.expanduser() for file in files[:1])
    ):  # Reading a pipe would use it up.
        with suppress(InputError):
            if isinstance(opened := open_file(path, reading), Sheet):
                return opened
    return None


def _signature(sheet: Sheet, number: int) -> str:
    """A row's title or, without one, its place. The title may be a student's name, so it is hashed."""
    row = sheet.row(number)
    title = next((cell for cell in row[:2] if cell and re.search(r"[^\W\d]", cell)), None)
    if title and (row[0] or number > (sheet.header_row or 0) + 2):
        return blake2b(header_key(title).encode(), digest_size=8).hexdigest()
    from_top, from_end = number - (sheet.header_row or 0), max(sheet.edges) - number
    return f"top {from_top}" if from_top <= from_end else f"end {from_end}"


def _content(sheet: Sheet, number: int) -> str:
    return blake2b(json.dumps([sheet.headers, [*sheet.row(number)]]).encode(), digest_size=8).hexdigest()


def _header_row(choices: Sequence[Choice], sheet: Sheet) -> int | None:
    """The row that she chose in a like sheet, unless this one's header is beyond doubt and quite another."""
    for choice in (one for one in choices if one.get("header_row")):
        headers = set(filter(None, choice["headers"]))
        for number in sheet.edges:
            is_like = 2 * len(headers & set(sheet.row(number))) >= len(headers)
            if is_like or (sheet.refusal and _signature(sheet, number) == choice["header_row"]):
                return number
    return None


def _row_roles(choice: Choice, sheet: Sheet) -> dict[int, str]:
    """A signature that two rows have says nothing of either.

    A row that reads as a student's stays one, unless it is the very same row under the very same questions: whoever was
    set aside from one test may sit the next.
    """
    signatures = {number: _signature(sheet, number) for number in sheet.edges if number != sheet.header_row}
    times, roles = Counter(signatures.values()), choice.get("row_roles", {})
    students, is_worded = (
        {number for number in signatures if number in sheet.rows},
        any(map(asks, sheet.headers)),
    )
    with suppress(InputError):
        if shape := shape_of(sheet, choice["columns"] if choice["headers"] == sheet.headers else None):
            students -= {*shape.guessed, *shape.unsure}
    return {
        number: roles[one]
        for number, one in signatures.items()
        if one in roles
        and times[one] == 1
        and (
            number not in students
            or roles[one] in ("student", "header")
            or (is_worded and _content(sheet, number) in roles)
        )
    }


def _roles_of(sheet: Sheet, columns: Mapping[str, str] | None) -> list[dict[str, Any]] | None:
    with suppress(InputError):
        shape = shape_of(sheet, columns)
        return column_roles(shape) if shape else None
    return None


def _columns(choice: Choice, sheet: Sheet) -> dict[str, str]:
    """Columns with a known header keep their roles, and the others are guessed."""
    if choice["headers"] == sheet.headers or not choice["columns"]:
        return choice["columns"]
    shape = shape_of(sheet, None)
    if choice["roles"] is None:
        known = {name: header for name, header in choice["columns"].items() if header in sheet.headers}
        return known if shape is None or "answer" in known else {}
    if shape is None:
        return {}
    roles, places = column_roles(shape), {name: at for at, name in enumerate(_told_apart(choice["headers"]))}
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
