"""Recognising a file by its content, whatever its name says."""

import re
import zipfile
from dataclasses import replace
from pathlib import Path, PurePosixPath

from markbook.errors import InputError
from markbook.formats import delimited, limits
from markbook.formats.archives import chunks, is_zip, open_archive
from markbook.formats.banks.reading import read_bank, read_package
from markbook.formats.decoding import decode
from markbook.formats.reading import AS_GUESSED, Reading
from markbook.formats.registry import FileFormat, InputFile, formats_of
from markbook.formats.sheet import Sheet
from markbook.notices import Notice, Phrase, Remedy
from markbook.tables.table import Table

_SCANS = Remedy("Scanned scripts are read by `markbook review` and `markbook convert`.")
_NOT_TABLES: dict[bytes | tuple[bytes, ...], Notice] = {
    b"%PDF-": Notice("not_a_table", "This file is a PDF. Give a table, such as CSV or xlsx.", _SCANS),
    (b"\x89PNG", b"\xff\xd8\xff"): Notice(
        "not_a_table", "This file is a picture. Give a table, such as CSV or xlsx.", _SCANS
    ),
    b"\x1f\x8b": Notice(
        "not_a_table", "This file is compressed with gzip. Give a table, such as CSV or xlsx."
    ),
    b"SQLite format 3": Notice("not_a_table", "This file is a database. Give a table, such as CSV or xlsx."),
    b"{\\rtf": Notice("not_a_table", "This file is an RTF document. Give a table, such as CSV or xlsx."),
}


def open_file(path: Path, reading: Reading = AS_GUESSED) -> Sheet | Table:
    """A grid of cells or, for a question bank, its questions."""
    return _open(InputFile(str(path), _read_bytes(path), "", reading), may_unpack=True)


def _open(source: InputFile, *, may_unpack: bool) -> Sheet | Table:
    if found := _format_of(source, is_text=False):
        return found.read(source)
    if is_zip(source.data):
        with open_archive(source.data, source.name) as archive:
            if "word/document.xml" in archive.namelist():
                template = "This file is a Word document. Give a table, such as CSV or xlsx."
                raise InputError(Notice("not_a_table", template), file=source.name)
            if not may_unpack or (entry := _lone_table(archive)) is None:
                return read_package(archive, source.name, source.reading.encoding)
            data = b"".join(chunks(archive, entry))
        opened = _open(replace(source, name=f"{source.name}/{entry.filename}", data=data), may_unpack=False)
        if isinstance(opened, Sheet):
            opened.unread.append(Phrase("the zip itself"))
        return opened
    _refuse_other_files(source.data, source.name)
    notes: list[str] = []
    source = replace(source, data=b"", text=decode(source.data, source.name, source.reading.encoding, notes))
    opened = _open_text(source)
    opened.notes[:0] = notes
    return opened


def _lone_table(archive: zipfile.ZipFile) -> zipfile.ZipInfo | None:
    """Google Forms gives its download as a zip of one CSV file."""
    entries = [
        entry
        for entry in archive.infolist()
        if not entry.is_dir() and not re.search(r"(?:^|/)(?:\.|__MACOSX/)", entry.filename)
    ]
    suffixes = {".xls", ".ods", *(suffix for one in formats_of(FileFormat) for suffix in one.suffixes)}
    return (
        entries[0]
        if len(entries) == 1 and PurePosixPath(entries[0].filename).suffix.lower() in suffixes
        else None
    )


def _format_of(source: InputFile, *, is_text: bool) -> FileFormat | None:
    return next(
        (one for one in formats_of(FileFormat) if one.is_text == is_text and one.recognises(source)), None
    )


def _refuse_other_files(data: bytes, file: str) -> None:
    if data.startswith(b"SQLite format 3") and data[68:72] == b"MkBk":
        raise InputError(
            Notice(
                "file_is_a_book",
                "This file is a mark book.",
                Remedy(
                    "Open it with `markbook review`, or make a table of it with `markbook export --to table`."
                ),
            ),
            file=file,
        )
    for start, notice in _NOT_TABLES.items():
        if data.startswith(start):
            raise InputError(notice, file=file)


def _open_text(source: InputFile) -> Sheet | Table:
    text, file, extension = source.text, source.name, source.suffix
    if text.startswith("```") and text.rstrip().endswith("```"):  # pasted from a chat or a wiki
        text = re.sub(r"\A```\w*", "", text.rstrip()[:-3])
    if extension in (".xlsx", ".parquet") and not re.search(r"[,;\t].*[\r\n]", text[:5000]):
        raise InputError(
            Notice(
                "not_as_named", "This is not a real {extension} file, or it is damaged.", extension=extension
            ),
            file=file,
        )
    if re.match(r"(?i)\s*(?:<!doctype html|<html|\[\s*\[\s*\{)", text[:1000]):
        raise InputError(
            Notice("file_is_a_page", "This is a web page or nested JSON. Download the table as CSV or xlsx."),
            file=file,
        )
    source = replace(source, text=text)
    if found := _format_of(source, is_text=True):
        return found.read(source)
    return read_bank(text, file) or delimited.read(source)


def _read_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError(Notice("file_is_a_folder", "This is a folder. Name the files in it."), file=path)
        if path.stat().st_size > limits.FILE_BYTES:
            limit = limits.FILE_BYTES // limits.MEGABYTE
            raise InputError(
                Notice("file_too_large", "The file is larger than the limit of {limit:,} MB.", limit=limit),
                file=path,
            )
        data = path.read_bytes()
    except FileNotFoundError:
        raise InputError(Notice("no_such_file", "There is no such file."), file=path) from None
    except OSError as error:
        raise InputError(
            Notice("file_unreadable", "The file cannot be read: {reason}.", reason=error.strerror), file=path
        ) from None
    if not data:
        raise InputError(Notice("empty_file", "The file is empty."), file=path)
    return data
