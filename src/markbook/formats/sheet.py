"""A grid of text cells under a header, before anyone knows what its columns mean."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from markbook.errors import InputError
from markbook.notices import Phrase
from markbook.tables.cells import SPREADSHEET_ERRORS, as_text, parse_numbers, shorten, why_not_a_number
from markbook.tables.headers import header_key

Row = tuple[str | None, ...]


@dataclass
class Sheet:
    """Headers may repeat or be empty, so `cells` is addressed by position."""

    file: str | None
    headers: list[str]
    cells: pl.DataFrame
    rows: pl.Series  # each row's number in the file
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # what the file holds beside these cells
    is_as_shown: bool = False  # a workbook's, in which 0.5 may stand as 50%
    header_row: int | None = None  # None where the headers are no row, as in a data frame
    edges: Mapping[int, Row] = field(default_factory=dict)  # the file's first and last rows, by number
    row_roles: dict[int, str] = field(default_factory=dict)  # as the user said, or as is settled so far
    refusal: InputError | None = None  # It waits, so that the app can show the rows that it is about.

    @property
    def name(self) -> str:
        return Path(self.file).name if self.file else Phrase("the table")

    @cached_property
    def keys(self) -> list[str]:
        return [header_key(header) for header in self.headers]

    def find(self, *spellings: str) -> int | None:
        """The position of the first of `spellings` that is a header."""
        keys = self.keys
        return next((keys.index(key) for key in map(header_key, spellings) if key in keys), None)

    def column(self, position: int | None) -> pl.Series:
        """A column's cells without surrounding space; all null for None."""
        if position is None:
            return pl.repeat(None, self.cells.height, dtype=pl.String, eager=True)
        return self.cells.to_series(position).str.strip_chars().replace("", None)

    def numbers(self, position: int, cells: pl.Series | None = None) -> pl.Series:
        """A column, or `cells` taken from it, as numbers."""
        cells = self.number_cells(self.column(position) if cells is None else cells)
        numbers, bad = parse_numbers(cells)
        if bad.any():
            index = bad.arg_true()[0]
            raise self.error(why_not_a_number(cells[index]), index, position)
        return numbers

    def number_cells(self, cells: pl.Series) -> pl.Series:
        """Where a number is wanted, a workbook's percentage is its value, and an error is an empty cell."""
        if not self.is_as_shown:
            return cells
        cells = cells.replace(SPREADSHEET_ERRORS, None)
        values = as_text(parse_numbers(cells, percent=True)[0].round(12))
        return values.zip_with(cells.str.ends_with("%").fill_null(False) & values.is_not_null(), cells).alias(
            cells.name
        )

    def row(self, number: int) -> Row:
        """A row of the file without surrounding space, even if it is above the header."""
        cells = self.edges.get(number) or self.cells.row(self.rows.index_of(number) or 0)
        return tuple((cell or "").strip() or None for cell in cells)

    def keep(self, mask: pl.Series) -> "Sheet":
        return replace(self, cells=self.cells.filter(mask), rows=self.rows.filter(mask))

    def error(self, message: str, index: int | None = None, at: int | None = None) -> InputError:
        row = None if index is None else self.rows[index]
        column = None if at is None else shorten(self.headers[at])
        return InputError(message, file=self.file, row=row, column=column)
