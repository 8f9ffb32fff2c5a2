"""A large CSV or Parquet file as one table after another, each read exactly as a small file would be."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Self

import polars as pl

from markbook.errors import InputError
from markbook.formats.delimited import find_separator, read_records, sheet_of
from markbook.formats.frames import from_polars
from markbook.formats.loading import load
from markbook.formats.sheet import Sheet
from markbook.formats.streaming import is_plain, is_utf8, scan_source
from markbook.tables.table import Table

ROWS_A_BATCH = 20_000
_BYTES_A_BATCH = 32 << 20
_SAMPLE_CHARACTERS = 500_000
_SAMPLE_ROWS = 1000
_UNREADABLE = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


class Irregular(InputError):
    """The file may be sound, but what its rows mean can be told only from the whole."""

    @classmethod
    def of(cls, error: InputError) -> Self:
        return cls(error.message, file=error.file, row=error.row, column=error.column)


def expected_rows(files: Sequence[Path], encoding: str | None) -> int | None:
    """About how many rows the files have, or None if one of them is neither Parquet nor UTF-8 text."""
    try:
        scans = [scan_source(file) for file in files]
    except (UnicodeError, *_UNREADABLE):
        return None
    return sum(scan[2] for scan in scans if scan) if all(scans) and is_utf8(encoding) else None


def read_batches(file: Path, columns: Mapping[str, str] | None) -> Iterator[Table]:
    try:
        found = scan_source(file)
        if found is None:
            raise Irregular("This is neither Parquet nor CSV.", file=file)
        _, scan, rows, is_text = found
        extra = [*(columns or {}).values()]
        for sheet in _text_sheets(file, rows, extra) if is_text else _parquet_sheets(file, scan):
            if sheet.notes or sheet.warnings:
                raise Irregular(
                    "It has a title, a total, a repeated header or rows of unlike widths.", file=file
                )
            if sheet.cells.height:
                table = load(sheet, kind="responses", columns=columns)
                if not is_plain(table, sheet.headers, sheet.cells.height):
                    raise Irregular("It is not a plain table with a question_id column.", file=file)
                yield table
    except UnicodeError:
        raise Irregular("It is not UTF-8 throughout.", file=file) from None
    except _UNREADABLE as error:
        reason = str(error).strip().partition("\n")[0][:200]
        raise InputError(f"The file cannot be read to its end ({reason}).", file=file) from None


def _parquet_sheets(file: Path, scan: pl.LazyFrame) -> Iterator[Sheet]:
    head, done = scan.head(_SAMPLE_ROWS).collect(), 0
    size = _rows_a_batch(head.estimated_size(), head.height)
    for batch in scan.collect_batches(chunk_size=size, engine="streaming"):
        sheet = from_polars(batch, str(file))
        yield replace(sheet, rows=sheet.rows + done)
        done += batch.height


def _text_sheets(file: Path, rows: int, extra: list[str]) -> Iterator[Sheet]:
    """Each batch is read below the file's first row. Where that is not the header, the sheet has a note."""
    size = _rows_a_batch(file.stat().st_size, rows)
    with file.open(encoding="utf-8-sig", newline="") as lines:
        start = lines.read(_SAMPLE_CHARACTERS)
        lines.seek(0)
        records = read_records(lines, start, find_separator(start, extra), str(file))
        header, done = next(records, []), 0
        if not any(map(str.strip, header)) or header[0].startswith(("sep=", "\ufeff", "```")):
            raise Irregular("Its first row is not the header.", file=file)
        while batch := list(islice(records, size)):
            try:
                sheet = sheet_of(iter([header, *batch]), str(file), extra)
            except InputError as error:
                row = error.row and error.row + done
                raise InputError(error.message, file=file, row=row, column=error.column) from None
            yield replace(sheet, rows=sheet.rows + done)
            done += len(batch)


def _rows_a_batch(size: float, rows: int) -> int:
    return min(ROWS_A_BATCH, 1 + int(_BYTES_A_BATCH * rows / (1 + size)))
