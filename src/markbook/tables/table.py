"""A table of text cells that remembers where each row came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from markbook.errors import InputError
from markbook.notices import Notice, Remedy
from markbook.tables import cells
from markbook.tables.columns import NUMERIC_COLUMNS, PLATFORM_COLUMNS, Kind, set_aside
from markbook.tables.headers import header_key
from markbook.tables.wording import column_words, either, listing, quoted

# A mark of 50% could be 0.5, 50 or half the maximum.
_NEVER_PERCENT = ("score", "max_score", "step", "mark", "attempt", "n", *PLATFORM_COLUMNS)


@dataclass(frozen=True)
class Origin:
    """A run of a table's rows that came from one file."""

    file: str | None
    rows: pl.Series  # each row's number as a spreadsheet shows it, or its line in a question bank
    headers: dict[str, str] = field(default_factory=dict)  # our name to the user's
    unread: Sequence[str] = ()  # what the file holds and the table does not


@dataclass
class Table:
    """Every column of `frame` is text, and an empty cell is null."""

    frame: pl.DataFrame
    kind: Kind = "responses"
    origins: list[Origin] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    earlier: frozenset[str] = frozenset()  # the columns that an earlier run of ours wrote

    def copy(self) -> "Table":
        return replace(self, notes=[*self.notes], warnings=[*self.warnings])

    def error(self, message: str, index: int | None = None, column: str | None = None) -> InputError:
        """An error that names the file, the row in that file and the user's own header."""
        if index is None:
            files = dict.fromkeys(origin.file for origin in self.origins if origin.file)
            return InputError(message, file=", ".join(files) or None, column=column)
        start = 0
        for origin in self.origins:
            if index < start + len(origin.rows):
                header = origin.headers.get(column, column) if column else None
                row = origin.rows[index - start]
                return InputError(message, file=origin.file, row=row, column=header)
            start += len(origin.rows)
        return InputError(message, row=index + 1, column=column)

    def require(self, *alternatives: str) -> None:
        """Refuse a table that has none of these columns."""
        if not any(name in self.frame.columns for name in alternatives):
            headers = self.origins[0].headers if self.origins else {}
            wanted = either(quoted(column_words(name)) for name in alternatives)
            raise self.error(
                Notice(
                    "missing_column",
                    "There is no {wanted} column. The columns are: {columns}.",
                    Remedy(
                        'If it has another header, name it with --column {name}="My header".',
                        "If it has another header, say below which column it is.",
                    ),
                    wanted=wanted,
                    columns=listing((headers.get(name, name) for name in self.frame.columns), 15),
                    name=alternatives[0],
                )
            )

    def our_name(self, header: str) -> str:
        """The column that the user knows by this header."""
        renamed = {theirs: ours for origin in self.origins for ours, theirs in origin.headers.items()}
        return renamed.get(header, header)

    def text(self, column: str) -> pl.Series:
        """The cells without surrounding space; null where empty or if there is no such column."""
        if column not in self.frame.columns:
            return pl.repeat(None, self.frame.height, dtype=pl.String, eager=True).alias(column)
        return self.frame.select(cells.filled(pl.col(column)).alias(column)).to_series()

    def under(self, headers: Sequence[str]) -> pl.Series:
        """The cells under the first of these headers that has any, row by row."""
        names = [name for header in headers for name in self.frame.columns if header_key(name) == header]
        return pl.select(pl.coalesce(*map(self.text, names), self.text(""))).to_series()

    def numbers(self, column: str) -> pl.Series:
        """The column as Float64; null where empty or if there is no such column."""
        text = self.text(column)
        numbers, bad = cells.parse_numbers(text, percent=column not in _NEVER_PERCENT)
        if bad.any():
            index = bad.arg_true()[0]
            raise self.error(cells.why_not_a_number(text[index]), index, column)
        return numbers.alias(column)

    def typed(self) -> pl.DataFrame:
        """The frame with the contract's numeric columns as numbers."""
        typed = []
        for name in (*NUMERIC_COLUMNS, "attempt"):
            if name in self.frame.columns:
                numbers, bad = cells.parse_numbers(self.frame[name], percent=name == "difficulty")
                # A command checks the columns that it uses; any other keeps what the user wrote.
                if not bad.any():
                    whole = name == "attempt" and (numbers.abs() % 1 == 0).all()
                    whole = whole and (numbers.abs() < 1e15).all()
                    typed.append((numbers.cast(pl.Int64) if whole else numbers).alias(name))
        return self.frame.with_columns(typed)

    def with_results(self, results: pl.DataFrame) -> pl.DataFrame:
        """The input rows, in order, followed by `results`, which has a row for each."""
        frame = self.typed().drop(self.earlier & set(results.columns), strict=False)
        for name in results.columns:
            if name in frame.columns:
                aside = set_aside(name, [*frame.columns, *results.columns])
                frame = frame.rename({name: aside})
                template = "Your column '{name}' is kept as '{aside}'."
                self.notes.append(Notice("column_kept_aside", template, name=name, aside=aside))
        return frame.hstack(results)
