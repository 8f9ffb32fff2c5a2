"""Large plain tables, read a batch at a time instead of whole: Parquet, UTF-8 CSV and polars frames."""

import os
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import Any, Self, TextIO

import polars as pl

from markbook.errors import InputError
from markbook.formats import parquet
from markbook.formats.delimited import find_separator, grids
from markbook.formats.escaping import restore_all
from markbook.formats.frames import from_polars
from markbook.formats.grid import below_header
from markbook.formats.loading import Source, load
from markbook.formats.reading import AS_GUESSED, Reading
from markbook.formats.sheet import Sheet
from markbook.notices import Notice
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
    expected_rows: int
    columns: Mapping[str, str] | None
    typed: pl.LazyFrame | None = None  # None for text
    separator: str = ","

    @cached_property
    def head(self) -> Table:
        """The first rows as `load` reads them, which settles what each column means."""
        with self._explained():
            if self.typed is None:
                grid, widths, _ = next(self._grids(min(_SAMPLE_ROWS, self._lines_within(_BYTES_A_TABLE))))
                # Files that were pasted together repeat the header, which says nothing of the columns.
                is_kept = pl.Series([not at or row != grid.row(0) for at, row in enumerate(grid.iter_rows())])
                return self._plain(self._text_sheet(grid.filter(is_kept), widths.filter(is_kept), 0))
            return self._plain(from_polars(self.typed.head(_SAMPLE_ROWS).collect(), self.file))

    @cached_property
    def headers(self) -> list[str]:
        if self.typed is not None:
            return [name.strip() for name in self.typed.collect_schema()]
        with self._explained(), self._lines() as lines:
            return [
                (cell or "").strip()
                for cell in next(grids(lines, self.separator, str(self.file), 1))[0].row(0)
            ]

    @property
    def first_row(self) -> int:
        """The number that messages give to the first row of data."""
        return 2 if self.typed is None else 1

    def batches(self, names: list[str]) -> Iterator[pl.DataFrame]:
        """These columns, under our names for them. Parquet's keep their types."""
        theirs = self.head.origins[0].headers
        wanted = [pl.nth(self.headers.index(theirs.get(name, name))).alias(name) for name in names]
        with self._explained():
            if self.typed is not None:
                size = _rows_within(_BYTES_A_BATCH, self.head.frame.select(names), ROWS_A_BATCH)
                yield from self.typed.select(wanted).collect_batches(chunk_size=size, engine="streaming")
                return
            for grid, widths, done in self._grids(min(ROWS_A_BATCH, self._lines_within(_BYTES_A_TABLE // 4))):
                if (widths[1:] > widths[0]).any():
                    self._text_sheet(
                        grid, widths, done
                    )  # It says what is wrong, as it would of a small file.
                yield restore_all(grid.slice(1).select(wanted))

    def tables(self) -> Iterator[Table]:
        """Every column, each batch read exactly as a small file would be."""
        with self._explained():
            size = ROWS_A_TABLE
            if self.typed is not None:
                size = _rows_within(_BYTES_A_TABLE, self.typed.head(_SAMPLE_ROWS).collect(), size)
            yield from (self._plain(sheet) for sheet in self._sheets(size) if sheet.cells.height)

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
            raise IrregularError(
                Notice("not_a_plain_table", "It is not a plain table with a question_id column."),
                file=self.file,
            )
        return table

    def _sheets(self, size: int) -> Iterator[Sheet]:
        if self.typed is None:
            yield from starmap(self._text_sheet, self._grids(min(size, self._lines_within(_BYTES_A_TABLE))))
            return
        done = 0
        for batch in self.typed.collect_batches(chunk_size=size, engine="streaming"):
            sheet = from_polars(batch, self.file)
            yield replace(sheet, rows=sheet.rows + done)
            done += batch.height

    def _grids(self, size: int) -> Iterator[tuple[pl.DataFrame, pl.Series, int]]:
        """Each batch below the file's first row, with its rows' widths and the number of rows before it."""
        with self._lines() as lines:
            header, width, done = pl.DataFrame(), pl.Series(dtype=pl.Int64), 0
            for grid, widths in grids(lines, self.separator, str(self.file), size):
                grid, widths = pl.concat([header, grid], how="diagonal"), pl.concat([width, widths])
                header, width = grid.head(1), widths.head(1)
                yield grid, widths, done
                done += grid.height - 1

    def _text_sheet(self, grid: pl.DataFrame, widths: pl.Series, done: int) -> Sheet:
        sheet = below_header(grid, str(self.file), Reading(self.columns), widths)
        if error := sheet.refusal:
            raise InputError(
                error.message, file=self.file, row=error.row and error.row + done, column=error.column
            )
        if (
            sheet.row_roles != {1: "header"}
            or sheet.warnings
            or sheet.headers[0].startswith(("sep=", "\ufeff", "```"))
        ):
            template = "It has a title, a total, a repeated header or rows of unlike widths."
            raise IrregularError(Notice("irregular_rows", template), file=self.file)
        return replace(sheet, rows=sheet.rows + done)

    def _lines(self) -> TextIO:
        return open(str(self.file), encoding="utf-8-sig", newline="")

    def _lines_within(self, size: int) -> int:
        return 2 + size * self.expected_rows // os.path.getsize(str(self.file))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise IrregularError(Notice("not_utf8", "It is not UTF-8 throughout."), file=self.file) from None
        except _UNREADABLE as error:
            reason = str(error).strip().partition("\n")[0][:200]
            raise InputError(
                Notice(
                    "log_unreadable",
                    "The file cannot be read to its end ({reason}). A log this large must be whole"
                    " Parquet, or UTF-8 CSV with quotes doubled and as many cells in each row as in the"
                    " header.",
                    reason=reason,
                ),
                file=self.file,
            ) from None


def streams_of(source: Source, reading: Reading = AS_GUESSED) -> list[TableStream]:
    """A stream for each source, or none if one is neither Parquet, UTF-8 text nor a polars frame, or has odd rows."""
    columns, encoding = (
        reading.columns,
        (reading.encoding or "utf8").lower().replace("-", "").replace("_", ""),
    )
    if encoding not in ("utf8", "utf8sig") or reading.header_row not in (None, 1) or reading.row_roles:
        return []
    try:
        found = [_stream(one, columns) for one in (source if isinstance(source, list | tuple) else [source])]
    except (UnicodeError, *_UNREADABLE):
        return []  # `load` will say what is wrong, and where
    return [stream for stream in found if stream] if all(found) else []


def open_streams(source: Source, reading: Reading = AS_GUESSED) -> list[TableStream] | None:
    """The streams if together they are large and each is a plain log of marks; else None."""
    streams = streams_of(source, reading)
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
    streams = streams_of(path, Reading(**reading))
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
                raise InputError(
                    Notice(
                        "input_not_wholly_read",
                        "The output would replace this file, and lose what was not read: {unread}. Choose"
                        " another name.",
                        unread=listing(unread),
                    ),
                    file=path,
                )
            return


def _stream(source: object, columns: Mapping[str, str] | None) -> TableStream | None:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return TableStream(None, source.lazy().select(pl.len()).collect().item(), columns, source.lazy())
    if not isinstance(source, str | os.PathLike) or not (path := Path(source).expanduser()).is_file():
        return None
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if sample.startswith(parquet.SIGNATURE):
        scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        return TableStream(str(path), scan.select(pl.len()).collect().item(), columns, scan)
    lines = sample.count(b"\n")
    if not lines or b"\0" in sample or sample.lstrip().startswith((b"{", b"[", b"<")):
        return None
    separator = find_separator(sample[: sample.rindex(b"\n")].decode("utf-8-sig"), Reading(columns))
    return TableStream(str(path), path.stat().st_size * lines // len(sample), columns, None, separator)


def _rows_within(size: int, sample: pl.DataFrame, most: int) -> int:
    return min(most, 1 + int(size / (1 + sample.estimated_size() / max(1, sample.height))))
