"""From a file's rows to a sheet: the header is found, and what is no row of the table is set aside."""

import re
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from markbook.errors import InputError
from markbook.formats.escaping import restore_all
from markbook.formats.header_rows import TITLE_ROWS, header_parts, header_positions, joined
from markbook.formats.reading import ROW_ROLES, Ambiguous, Reading
from markbook.formats.sheet import Sheet
from markbook.notices import Notice, Phrase, Remedy
from markbook.tables.cells import shorten
from markbook.tables.headers import earlier_output
from markbook.tables.wording import listing

LAST_ROWS = 12
_COLUMNS_READ = 300  # to find the header
_TOTAL = re.compile(r"(?i)(?:(?:grand )?totals?|sum|(?:class )?average|合计|总计|平均分?|summe|gesamt):?")


def below_header(grid: pl.DataFrame, file: str, reading: Reading, widths: pl.Series | None = None) -> Sheet:
    """`widths` is the number of cells that each row of a text file had."""
    used = pl.repeat(False, grid.height, eager=True)
    for column in grid:
        if not used.all():
            used = used | column.str.contains(r"\S").fill_null(False)
    if not used.any():
        raise InputError(Notice("empty_file", "The file is empty."), file=file)
    grid, numbers = restore_all(grid.filter(used)), used.arg_true().cast(pl.Int64) + 1
    if earlier_output(
        joined([grid.row(0)])
    ):  # Our own output may be run again with the options that suited its input.
        reading = replace(reading, header_row=None, row_roles=None)
    said = dict(reading.row_roles or {})
    places, rivals = _header_places(grid, numbers, reading, file)
    start, parts = max(places) + 1, sorted(places)
    headers = joined([grid.row(at) for at in parts])
    sheet = Sheet(file, headers, grid.slice(start), numbers.slice(start), header_row=numbers[places[0]])
    sheet.row_roles = {numbers[at]: "header" for at in parts}
    if rivals:
        sheet.refusal = _which_header(grid, numbers, [places[0], *rivals], file)
    elif widths is not None:
        widths = widths.filter(used)
        is_read = ~sheet.rows.is_in([number for number, role in said.items() if role == "skip"])
        sheet.refusal = _check_widths(
            sheet.keep(is_read), max(widths[parts]), widths.slice(start).filter(is_read)
        )
    kept = [at for at, header in enumerate(headers) if header or sheet.column(at).is_not_null().any()]
    sheet.headers, sheet.cells = [headers[at] for at in kept], sheet.cells[:, kept]
    shown = sorted({*range(min(start + TITLE_ROWS, grid.height)), *range(grid.height)[-LAST_ROWS:]})
    sheet.edges = dict(zip(numbers[shown], grid[shown, kept].rows(), strict=True))
    sheet = without_skipped_rows(
        sheet, {number: role for number, role in said.items() if number not in sheet.row_roles}
    )
    return _without_totals(_without_repeated_headers(_without_rule(sheet)))


def without_skipped_rows(sheet: Sheet, said: Mapping[int, str]) -> Sheet:
    """Take the user's word for these rows."""
    for number, role in said.items():
        if role not in ROW_ROLES:
            template = "'{role}' is no role of a row. The roles are: {roles}."
            raise sheet.error(Notice("unknown_row_role", template, role=role, roles=listing(ROW_ROLES)))
        if number not in sheet.rows and (role == "student" or number not in sheet.edges):
            template = "Row {number} is not a row of the table below its header."
            sheet.refusal = sheet.error(Notice("no_such_row", template, number=number))
    sheet.row_roles |= said
    skipped = sheet.rows.is_in([number for number, role in said.items() if role == "skip"])
    return _set_aside(sheet, skipped, Phrase("the rows that were set aside"))


def say_what_is_above(sheet: Sheet) -> None:
    """Once it is known which of the rows above the header describe the questions."""
    above = [number for number in sheet.edges if number < (sheet.header_row or 0)]
    if titles := [number for number in above if sheet.row_roles.get(number, "skip") == "skip"]:
        template = "The header of {file} is row {header}. Skipped these rows above it: {rows}."
        remedy = Remedy("If another row is the header, give its number with --header-row.")
        sheet.notes.append(
            Notice(
                "title_rows", template, remedy, file=sheet.name, header=sheet.header_row, rows=listing(titles)
            )
        )
        sheet.unread.append(Phrase("the rows above the header"))


def _header_places(
    grid: pl.DataFrame, numbers: pl.Series, reading: Reading, file: str
) -> tuple[list[int], list[int]]:
    """The header's rows, the chief one first, and any other row that may as well be the header."""
    said = reading.row_roles or {}
    stated = [
        *filter(None, [reading.header_row]),
        *(number for number, role in said.items() if role == "header"),
    ]
    if reading.header_row is not None and (reading.header_row not in numbers or not stated):
        stated = [reading.header_row]
    for number in stated:
        if number not in numbers:
            template = "Row {number} is empty, so it cannot be the header."
            raise InputError(Notice("empty_header_row", template, number=number), file=file)
    places = [numbers.index_of(number) or 0 for number in dict.fromkeys(stated)]
    first = range(min(max(places, default=0) + TITLE_ROWS, grid.height))
    free = [at for at in first if at in places or numbers[at] not in said] or [0]
    rows = grid[free, :_COLUMNS_READ].rows()
    best, *rivals = [free.index(places[0])] if reading.header_row else header_positions(rows, reading)
    parts = [free[at] for at in (best, *header_parts(rows, best))]
    return list(dict.fromkeys([*parts, *places])), [] if places else [free[at] for at in rivals]


def _which_header(grid: pl.DataFrame, numbers: pl.Series, places: list[int], file: str) -> Ambiguous:
    cells = {numbers[at]: listing(filter(None, grid.row(at)), 4) for at in sorted(places)}
    first, second = cells
    question = Notice(
        "which_header",
        "Which row holds the headers: row {first} ({first_cells}) or row {second} ({second_cells})?",
        Remedy("Give --header-row {first} or --header-row {second}."),
        first=first,
        first_cells=cells[first],
        second=second,
        second_cells=cells[second],
    )
    answers = [
        (Notice("is_header", "Row {number}", number=number), Reading(header_row=number)) for number in cells
    ]
    return Ambiguous(question, answers, file=file)


def _check_widths(sheet: Sheet, expected: int, widths: pl.Series) -> InputError | None:
    for position in range(expected, len(sheet.headers)):
        extra = sheet.column(position).is_not_null()
        if extra.any():
            index = extra.arg_true()[0]
            template = (
                "This row has {cells} cells but the header has {expected}. Put text that holds the separator, or a"
                " number with a decimal comma, in double quotes."
            )
            return sheet.error(
                Notice("row_too_wide", template, cells=widths[index], expected=expected), index
            )
    # One cell too many, the last of them empty: the cells before it may have moved along.
    longer = (widths > expected) & (not (widths > expected).all())
    shorter = widths < max(at for at, header in enumerate(sheet.headers) if header) + 1
    if (odd := longer | shorter).any():
        template = (
            "These rows of {file} have more or fewer cells than the header: {rows}. Check that no cell has"
            " moved."
        )
        sheet.warnings.append(
            Notice("uneven_rows", template, file=sheet.name, rows=listing(sheet.rows.filter(odd)))
        )
    return None


def _set_aside(sheet: Sheet, rows: pl.Series, lost: str | None = None) -> Sheet:
    """Without these rows, except any that the user gave another role."""
    rows = rows & ~sheet.rows.is_in([number for number, role in sheet.row_roles.items() if role != "skip"])
    if not rows.any():
        return sheet
    sheet.row_roles |= dict.fromkeys(numbers := sheet.rows.filter(rows), "skip")
    sheet.notes.append(not_students(sheet, numbers.to_list()))
    sheet.unread += filter(None, [lost])
    return sheet.keep(~rows)


def not_students(sheet: Sheet, numbers: list[int]) -> Notice:
    named = [
        Phrase("{row} ('{cell}')", row=number, cell=shorten(next(filter(None, sheet.row(number)), ""), 52))
        for number in numbers[:20]
    ]
    return Notice(
        "rows_set_aside",
        "Set aside these rows of {file}: {rows}.",
        Remedy("If one is a student's, give --row {first}=student with its number."),
        file=sheet.name,
        rows=listing([*named, *numbers[20:]], 20),
        first=numbers[0],
    )


def _without_rule(sheet: Sheet) -> Sheet:
    """A line of dashes under the header would be read as a student who left everything blank."""
    if sheet.cells.height < 2 or not re.fullmatch(r"[-–—\s]+", "".join(filter(None, sheet.cells.row(0)))):
        return sheet
    return _set_aside(sheet, sheet.rows == sheet.rows[0])


def _without_totals(sheet: Sheet) -> Sheet:
    """A last row such as `Total,,,12` is no student and no question."""
    if sheet.cells.height < 2 or sheet.rows[-1] in sheet.row_roles:
        return sheet
    cells = [(cell or "").strip() for cell in sheet.cells.row(-1)]
    words = [at for at, cell in enumerate(cells) if cell and not re.fullmatch(r"[-+\d.,%e ]+", cell)]
    if len(words) != 1 or all(cells) or any(cells[: words[0]]) or not _TOTAL.fullmatch(cells[words[0]]):
        return sheet
    if (sheet.column(words[0]) == cells[words[0]]).sum() > 1 or not any(cells[words[0] + 1 :]):
        return sheet
    return _without_totals(_set_aside(sheet, sheet.rows == sheet.rows[-1], Phrase("a row of totals")))


def _without_repeated_headers(sheet: Sheet) -> Sheet:
    """Files pasted one below another bring their headers along."""
    for header in [sheet.row(number) for number, role in sheet.row_roles.items() if role == "header"]:
        repeated = pl.repeat(len(header) > 1, sheet.cells.height, eager=True)
        for column, cell in zip(sheet.cells, header, strict=True):
            if repeated.any():
                repeated = repeated & (column.fill_null("").str.strip_chars("\ufeff ") == (cell or ""))
        sheet = _set_aside(sheet, repeated)
    return sheet
