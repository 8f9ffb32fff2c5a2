"""Large plain tables, read a batch at a time instead of whole: Parquet, UTF-8 CSV and polars frames."""

import os
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

import polars as pl

from markbook.errors import InputError
from markbook.formats import parquet
from markbook.formats.delimited import find_separator, read_records, sheet_of
from markbook.formats.escaping import restore_all
from markbook.formats.frames import from_polars
from markbook.formats.loading import Source, load
from markbook.formats.reading import Reading
from markbook.formats.sheet import Sheet
from markbook.tables.table import Table
from markbook.tables.wording import listing

# Smaller logs go through `load`, which forgives more.
FEWEST_ROWS = 200_000
ROWS_A_BATCH = 1_000_000
ROWS_A_TABLE = 20_000
_BYTES_A_BATCH = 64 << 20
_BYTES_A_TABLE = 32 << 20
_SAMPLE_BYTES = 500_000
_SAMPLE_ROWS = 2000
_UNREADABLE = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


class IrregularError(InputError):
    """The file may be sound, but what its rows mean can be told only from the whole."""

    @classmethod
    def of(cls, error: InputError) -> Self:
        return cls(error.message, file=error.file, row=error.row, column=error.column)


@dataclass(frozen=True)
class TableStream:
    """One large table. Analysis takes `batches` of the few columns that it needs, and marking whole `tables`."""

    file: str | None
    scan: pl.LazyFrame
    expected_rows: int
    columns: Mapping[str, str] | None
    separator: str | None = None  # None unless it is text

    @cached_property
    def head(self) -> Table:
        """The first rows as `load` reads them, which settles what each column means."""
        return self._plain(from_polars(self._sample))

    @property
    def first_row(self) -> int:
        """The number that messages give to the first row of data."""
        return 2 if self.separator else 1

    def batches(self, names: list[str]) -> Iterator[pl.DataFrame]:
        """These columns, under our names for them. Parquet's keep their types."""
        headers, scan = self.head.origins[0].headers, self.scan.rename(str.strip)
        scan = scan.select(pl.selectors.by_name(headers.get(name, name)).alias(name) for name in names)
        size = _rows_within(_BYTES_A_BATCH, self.head.frame.select(names), ROWS_A_BATCH)
        with self._explained():
            for batch in scan.collect_batches(chunk_size=size, engine="streaming"):
                yield restore_all(batch) if self.separator else batch

    def tables(self) -> Iterator[Table]:
        """Every column, each batch read exactly as a small file would be."""
        with self._explained():
            for sheet in self._text_sheets(self.separator) if self.separator else self._typed_sheets():
                if sheet.notes or sheet.warnings:
                    message = "It has a title, a total, a repeated header or rows of unlike widths."
                    raise IrregularError(message, file=self.file)
                if sheet.cells.height:
                    yield self._plain(sheet)

    @cached_property
    def _sample(self) -> pl.DataFrame:
        return self.scan.head(_SAMPLE_ROWS).collect()

    def _plain(self, sheet: Sheet) -> Table:
        """The table, if `load` reads the sheet as it stands and finds a `question_id`."""
        table = load(sheet, Reading(self.columns), kind="responses")
        theirs, names = table.origins[0].headers, table.frame.columns
        # Other columns come from a platform's layout, and what its scores mean depends on the question.
        is_plain = (
            all(theirs.get(name, name) in sheet.headers for name in names) and "platform_score" not in names
        )
        if (
            not is_plain
            or theirs.get("question_id") not in sheet.headers
            or table.frame.height > sheet.cells.height
        ):
            raise IrregularError("It is not a plain table with a question_id column.", file=self.file)
        return table

    def _typed_sheets(self) -> Iterator[Sheet]:
        size, done = _rows_within(_BYTES_A_TABLE, self._sample, ROWS_A_TABLE), 0
        for batch in self.scan.collect_batches(chunk_size=size, engine="streaming"):
            sheet = from_polars(batch, self.file)
            yield replace(sheet, rows=sheet.rows + done)
            done += batch.height

    def _text_sheets(self, separator: str) -> Iterator[Sheet]:
        """Cut into cells as a small file is, since students' text holds stray quotes that `scan` stops at.

        Each batch is read below the file's first row. Where that is not the header, the sheet has a note.
        """
        file = str(self.file)
        size = min(ROWS_A_TABLE, 1 + _BYTES_A_TABLE * self.expected_rows // os.path.getsize(file))
        with open(file, encoding="utf-8-sig", newline="") as lines:
            start = lines.readline(_SAMPLE_BYTES)
            lines.seek(0)
            records = read_records(lines, start, separator, file)
            header, done = next(records, []), 0
            if not any(map(str.strip, header)) or header[0].startswith(("sep=", "\ufeff", "```")):
                raise IrregularError("Its first row is not the header.", file=file)
            while batch := list(islice(records, size)):
                try:
                    sheet = sheet_of(iter([header, *batch]), file, Reading(self.columns))
                except InputError as error:
                    row = error.row and error.row + done
                    raise InputError(error.message, file=file, row=row, column=error.column) from None
                yield replace(sheet, rows=sheet.rows + done)
                done += len(batch)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise IrregularError("It is not UTF-8 throughout.", file=self.file) from None
        except _UNREADABLE as error:
            reason = str(error).strip().partition("\n")[0][:200]
            raise InputError(
                f"The file cannot be read to its end ({reason}). A log this large must be whole Parquet, or"
                " UTF-8 CSV with quotes doubled and as many cells in each row as in the header.",
                file=self.file,
            ) from None


def streams_of(
    source: Source, *, columns: Mapping[str, str] | None = None, encoding: str | None = None
) -> list[TableStream]:
    """A stream for each source, or none if one of them is neither Parquet, UTF-8 text nor a polars frame."""
    if encoding and encoding.lower().replace("-", "").replace("_", "") not in ("utf8", "utf8sig"):
        return []
    try:
        found = [_stream(one, columns) for one in (source if isinstance(source, list | tuple) else [source])]
    except (UnicodeError, *_UNREADABLE):
        return []  # `load` will say what is wrong, and where
    return [stream for stream in found if stream] if all(found) else []


def open_streams(
    source: Source, *, columns: Mapping[str, str] | None = None, encoding: str | None = None
) -> list[TableStream] | None:
    """The streams if together they are large and each is a plain log of marks; else None."""
    streams = streams_of(source, columns=columns, encoding=encoding)
    if not streams or sum(stream.expected_rows for stream in streams) < FEWEST_ROWS:
        return None
    try:
        heads = [stream.head for stream in streams]
    except (InputError, UnicodeError, *_UNREADABLE):
        return None
    has_marks = all("score" in head.frame.columns or "mark" in head.earlier for head in heads)
    return (
        streams
        if has_marks and not any("response_template" in head.frame.columns for head in heads)
        else None
    )


def check_replaceable(path: Path, **reading: Any) -> None:
    """Refuse to write over an input unless all that it holds is read, and so is written back."""
    streams = streams_of(path, columns=reading.get("columns"), encoding=reading.get("encoding"))
    if streams and streams[0].expected_rows >= FEWEST_ROWS:
        with suppress(IrregularError):
            deque(streams[0].tables(), maxlen=0)
            return
    # A choice of column may belong to another of the inputs.
    for options in (reading, reading | {"columns": None}):
        try:
            unread = [part for origin in load(path, Reading(**options)).origins for part in origin.unread]
        except InputError:
            if not options.get("columns"):
                raise
        else:
            if unread:
                lost = f"The output would replace this file, and lose what was not read: {listing(unread)}."
                raise InputError(f"{lost} Choose another name.", file=path)
            return


def _stream(source: object, columns: Mapping[str, str] | None) -> TableStream | None:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return TableStream(None, source.lazy(), source.lazy().select(pl.len()).collect().item(), columns)
    if not isinstance(source, str | os.PathLike) or not (path := Path(source).expanduser()).is_file():
        return None
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if sample.startswith(parquet.SIGNATURE):
        scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        return TableStream(str(path), scan, scan.select(pl.len()).collect().item(), columns)
    lines = sample.count(b"\n")
    if not lines or b"\0" in sample or sample.lstrip().startswith((b"{", b"[", b"<")):
        return None
    separator = find_separator(sample[: sample.rindex(b"\n")].decode("utf-8-sig"), Reading(columns))
    scan = pl.scan_csv(path.resolve(), separator=separator, infer_schema=False, glob=False)
    return TableStream(str(path), scan, path.stat().st_size * lines // len(sample), columns, separator)


def _rows_within(size: int, sample: pl.DataFrame, most: int) -> int:
    return min(most, 1 + int(size / (1 + sample.estimated_size() / max(1, sample.height))))
