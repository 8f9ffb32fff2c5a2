"""A grid of text cells under a header, before anyone knows what its columns mean."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from markbook.errors import InputError
from markbook.formats.escaping import restore_all
from markbook.tables.cells import SPREADSHEET_ERRORS, as_text, parse_numbers, shorten, why_not_a_number
from markbook.tables.headers import header_key, meaning
from markbook.tables.identifiers import LABEL
from markbook.tables.wording import count

TITLE_ROWS = 30
_TOTAL = re.compile(r"(?i)(?:(?:grand )?totals?|sum|(?:class )?average|合计|总计|平均分?|summe|gesamt):?")
_PLATFORM_HEADERS = re.compile(
    "surname|lastname|firstname|id|section|sectionid|status|starttime|completiontime|totalscore|totalpoints"
    "|ncorrect|nincorrect|序号|提交答卷时间|所用时间|nachname|vorname"
)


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

    @property
    def name(self) -> str:
        return Path(self.file).name if self.file else "the table"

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

    def keep(self, mask: pl.Series) -> "Sheet":
        return replace(self, cells=self.cells.filter(mask), rows=self.rows.filter(mask))

    def error(self, message: str, index: int | None = None, at: int | None = None) -> InputError:
        row = None if index is None else self.rows[index]
        column = None if at is None else shorten(self.headers[at])
        return InputError(message, file=self.file, row=row, column=column)


def known_headers(row: Iterable[str | None], extra: Collection[str] = ()) -> int:
    """How much a row looks like a header. `Name:` with its colon belongs to a title."""
    cells = {cell.strip() for cell in row if cell and len(cell) < 200}
    meanings = {cell: meaning(cell, "responses") or meaning(cell, "questions") for cell in cells}
    names = {found[0] for found in meanings.values() if found}
    is_table = bool(names & {"question", "question_id"} and names & {"answer", "score", "reference"})
    known = sum(
        bool(found or cell in extra or _PLATFORM_HEADERS.fullmatch(header_key(cell)))
        for cell, found in meanings.items()
        if is_table or not cell.endswith((":", "："))
    )
    labels = sum(cell[:1].isalpha() and bool(LABEL.fullmatch(cell)) for cell in cells)
    return known + is_table + (labels if labels > 1 else 0)


def header_position(rows: Sequence[Sequence[str | None]], extra: Collection[str] = ()) -> int:
    """Which of the first rows is the header: titles are narrower, and hold few column names."""
    widths = [sum(bool(cell and cell.strip()) for cell in row) for row in rows]
    known = [known_headers(row, extra) for row in rows]
    wide = next(index for index, width in enumerate(widths) if width > max(widths) / 2)
    best = known.index(max(known))
    if known[best] >= 2 or (known[best] == 1 and widths[best] > widths[wide]):
        return best
    # A header that is narrower than its rows, which is reported as such.
    return best if known[best] and best < wide and widths[best] > 1 else wide


def below_header(
    grid: pl.DataFrame, file: str, extra: Collection[str] = (), widths: pl.Series | None = None
) -> Sheet:
    """Find the header in a file's rows, and drop titles, empty rows and empty columns.

    `widths` is the number of cells that each row of a text file had.
    """
    numbers = pl.int_range(1, grid.height + 1, eager=True)
    used = pl.repeat(False, grid.height, eager=True)
    for column in grid:
        if not used.all():
            used = used | column.str.contains(r"\S").fill_null(False)
    if not used.any():
        raise InputError("The file is empty.", file=file)
    grid, numbers = restore_all(grid.filter(used)), numbers.filter(used)
    at = header_position(grid.head(TITLE_ROWS).rows(), extra)
    headers = [(cell or "").strip() for cell in grid.row(at)]
    sheet = Sheet(file, headers, grid.slice(at + 1), numbers.slice(at + 1))
    if at:
        sheet.notes.append(f"Skipped {count(at, 'row')} above the header of {sheet.name}.")
        sheet.unread.append("the rows above the header")
    if widths is not None:
        _check_widths(sheet, widths.filter(used).slice(at))
    kept = [i for i, header in enumerate(headers) if header or sheet.column(i).is_not_null().any()]
    sheet.headers, sheet.cells = [headers[i] for i in kept], sheet.cells[:, kept]
    return _without_totals(_without_repeated_headers(_without_rule(sheet)))


def _check_widths(sheet: Sheet, widths: pl.Series) -> None:
    expected, widths = widths[0], widths.slice(1)
    for position in range(expected, len(sheet.headers)):
        extra = sheet.column(position).is_not_null()
        if extra.any():
            index = extra.arg_true()[0]
            raise sheet.error(
                f"This row has {widths[index]} cells but the header has {expected}. Put text that"
                " holds the separator, or a number with a decimal comma, in double quotes.",
                index,
            )
    # One cell too many, the last of them empty: the cells before it may have moved along.
    longer = widths > expected
    if longer.any() and not longer.all():
        sheet.warnings.append(_odd_rows(sheet, longer, "more"))
    shorter = widths < max(i for i, header in enumerate(sheet.headers) if header) + 1
    if shorter.any():
        sheet.warnings.append(_odd_rows(sheet, shorter, "fewer"))


def _odd_rows(sheet: Sheet, mask: pl.Series, how: str) -> str:
    return (
        f"{sheet.name} has {count(int(mask.sum()), 'row')} with {how} cells than the header,"
        f" first row {sheet.rows.filter(mask)[0]}. Check that no cell has moved."
    )


def _without_rule(sheet: Sheet) -> Sheet:
    """A line of dashes under the header would be read as a student who left everything blank."""
    if sheet.cells.height < 2 or not re.fullmatch(r"[-–—\s]+", "".join(filter(None, sheet.cells.row(0)))):
        return sheet
    sheet.notes.append(f"Left out row {sheet.rows[0]}, which holds only dashes.")
    return sheet.keep(sheet.rows != sheet.rows[0])


def _without_totals(sheet: Sheet) -> Sheet:
    """A last row such as `Total,,,12` is no student and no question."""
    if sheet.cells.height < 2:
        return sheet
    cells = [(cell or "").strip() for cell in sheet.cells.row(-1)]
    words = [at for at, cell in enumerate(cells) if cell and not re.fullmatch(r"[-+\d.,%e ]+", cell)]
    if len(words) != 1 or all(cells) or any(cells[: words[0]]) or not _TOTAL.fullmatch(cells[words[0]]):
        return sheet
    if (sheet.column(words[0]) == cells[words[0]]).sum() > 1 or not any(cells[words[0] + 1 :]):
        return sheet
    sheet.notes.append(f"Left out row {sheet.rows[-1]}, '{cells[words[0]]}'.")
    sheet.unread.append("a row of totals")
    return _without_totals(sheet.keep(sheet.rows != sheet.rows[-1]))


def _without_repeated_headers(sheet: Sheet) -> Sheet:
    """Files pasted one below another bring their headers along."""
    repeated = pl.repeat(len(sheet.headers) > 1, sheet.cells.height, eager=True)
    for column, header in zip(sheet.cells, sheet.headers, strict=True):
        if not repeated.any():
            return sheet
        repeated = repeated & (column.fill_null("").str.strip_chars("\ufeff ") == header)
    if repeated.any():
        sheet.notes.append(f"Skipped {count(int(repeated.sum()), 'repeated header')}.")
    return sheet.keep(~repeated)
