"""Recognising a file by its content, whatever its name says."""

import re
from collections.abc import Collection
from pathlib import Path

from markbook.errors import InputError
from markbook.formats import limits
from markbook.formats.archives import open_archive
from markbook.formats.banks.reading import read_bank, read_package
from markbook.formats.decoding import decode
from markbook.formats.delimited import read_delimited
from markbook.formats.frames import read_json, read_parquet
from markbook.formats.sheet import Sheet
from markbook.formats.workbook import Survey, is_workbook, read_workbook, survey_workbook
from markbook.tables.table import Table

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_NOT_TABLES = {
    b"%PDF-": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"\x1f\x8b": "compressed with gzip",
    b"SQLite format 3": "a database",
    b"{\\rtf": "an RTF document",
}


def open_file(
    path: Path, encoding: str | None, sheet: str | int | None, extra: Collection[str]
) -> Sheet | Table:
    """A grid of cells or, for a question bank, its questions. `extra` are headers to expect."""
    file, data = str(path), _read_bytes(path)
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with open_archive(data, file) as archive:
            if not is_workbook(archive):
                return read_package(archive, file, encoding)
            survey = survey_workbook(archive, file)
        return read_workbook(data, file, sheet, extra, survey)
    if data.startswith(_OLD_EXCEL):
        return read_workbook(data, file, sheet, extra, Survey())
    if data.startswith(b"PAR1"):
        return read_parquet(data, file)
    if data.startswith(b"SQLite format 3") and data[68:72] == b"MkBk":
        advice = "Open it with `markbook review`, or make a table of it with `markbook export --to table`."
        raise InputError(f"This file is a mark book. {advice}", file=file)
    for start, what in _NOT_TABLES.items():
        if data.startswith(start):
            raise InputError(f"This file is {what}. Give a table, such as CSV or xlsx.", file=file)
    notes: list[str] = []
    text = decode(data, file, encoding, notes)
    del data
    opened = _open_text(text, path, extra)
    opened.notes[:0] = notes
    return opened


def _open_text(text: str, path: Path, extra: Collection[str]) -> Sheet | Table:
    file, extension = str(path), path.suffix.lower()
    if text.startswith("```") and text.rstrip().endswith("```"):  # pasted from a chat or a wiki
        text = re.sub(r"\A```\w*", "", text.rstrip()[:-3])
    if extension in (".xlsx", ".parquet") and not re.search(r"[,;\t].*[\r\n]", text[:5000]):
        raise InputError(f"This is not a real {extension} file, or it is damaged.", file=file)
    if re.match(r"(?i)\s*(?:<!doctype html|<html|\[\s*\[\s*\{)", text[:1000]):
        raise InputError("This is a web page or nested JSON. Download the table as CSV or xlsx.", file=file)
    if extension in (".jsonl", ".ndjson", ".json") or re.match(r'\s*(\[\s*)?\{\s*"', text[:1000]):
        return read_json(text, file)
    return read_bank(text, file) or read_delimited(text, file, extra)


def _read_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError("This is a folder. Name the files in it.", file=path)
        if path.stat().st_size > limits.FILE_BYTES:
            limit = limits.FILE_BYTES // limits.MEGABYTE
            raise InputError(f"The file is larger than the limit of {limit:,} MB.", file=path)
        data = path.read_bytes()
    except FileNotFoundError:
        raise InputError("There is no such file.", file=path) from None
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.", file=path) from None
    if not data:
        raise InputError("The file is empty.", file=path)
    return data
