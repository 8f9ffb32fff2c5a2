"""Spreadsheet workbooks: xlsx in and out, xls and ods in."""

import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl

from markbook.errors import InputError
from markbook.formats import limits
from markbook.formats.archives import is_zip, open_archive
from markbook.formats.escaping import protect
from markbook.formats.grid import below_header
from markbook.formats.header_rows import TITLE_ROWS, known_headers
from markbook.formats.long_cells import join_long_cells, split_long_cells
from markbook.formats.registry import FileFormat, InputFile, OutputFile
from markbook.formats.sheet import Sheet
from markbook.formats.workbook_cells import WorkbookSurvey, as_shown, survey_of
from markbook.formats.workbook_views import add_views, views_in, write_text
from markbook.notices import Notice, Phrase, Remedy
from markbook.tables.wording import listing

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_ROWS = 1_048_576
_CELLS_IN_MEMORY = 1_000_000  # The rows of a larger table wait in a temporary folder.


def recognises(source: InputFile) -> bool:
    if not is_zip(source.data):
        return source.data.startswith(_OLD_EXCEL)
    with open_archive(source.data, source.name) as archive:
        return bool({"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(archive.namelist()))


def read(source: InputFile) -> Sheet:
    """The sheet asked for, or else the first that looks like one of our tables."""
    import fastexcel

    data, file, reading, wanted = source.data, source.name, source.reading, source.reading.sheet
    survey, views = WorkbookSurvey(), set[int]()
    if is_zip(data):
        with open_archive(data, file) as archive:
            survey, views = survey_of(archive, file), views_in(archive)
            data = as_shown(archive, survey) if survey.needs_copy else data
    try:
        book = fastexcel.read_excel(data)
        names = [name for at, name in enumerate(book.sheet_names) if at not in views] or book.sheet_names
        grids = {}
        for name in names if wanted is None else [_sheet_named(wanted, book.sheet_names, file)]:
            loaded = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if loaded.height and (loaded.visible == "visible" or wanted is not None):
                grids[name] = loaded.to_polars().select(pl.all().replace("", None))
                if survey.exponents:
                    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
                    grids[name] = pl.DataFrame(list(map(_unrounded, grids[name], numbers)))
                grids[name] = join_long_cells(grids[name])
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            Notice(
                "damaged_workbook",
                "The workbook is damaged or locked with a password ({reason}).",
                reason=reason,
            ),
            file=file,
        ) from None
    if not grids:
        raise InputError(Notice("empty_workbook", "The workbook is empty."), file=file)
    known = {
        name: min(2, max(known_headers(row, reading) for row in grid.head(TITLE_ROWS).rows()))
        for name, grid in grids.items()
    }
    chosen = max(known, key=lambda name: (known[name], min(grids[name].shape) > 1))
    sheet = below_header(grids.pop(chosen), file, reading)
    sheet.is_as_shown = survey.needs_copy
    if survey.errors:
        sheet.warnings.append(
            Notice(
                "workbook_errors",
                "{file} has errors such as #NAME? in {errors}. A spreadsheet does this to an answer that"
                " begins with = or -. Such an answer goes to review, and such a mark is read as empty.",
                file=sheet.name,
                errors=listing(survey.errors),
            )
        )
    if len(names) > 1:
        sheet.unread.append(Phrase("the workbook's other sheets"))
    if grids:
        sheet.warnings.append(
            Notice(
                "other_sheets",
                "Read the sheet '{chosen}' of {file} and left out {grids}.",
                Remedy(
                    "Choose another with --sheet.", "Choose another under 'Wrong sheet, or garbled letters?'."
                ),
                chosen=chosen,
                file=sheet.name,
                grids=listing(grids),
            )
        )
    return sheet


def _unrounded(cells: pl.Series, numbers: pl.Series) -> pl.Series:
    small = (numbers.abs() < 1e-4) & (cells.cast(pl.Float64, strict=False) != numbers)
    large = (numbers.abs() >= 1e21) & cells.str.contains(r"^-?[1-9]\d+$")
    exact = [at for at in large.arg_true() if int(cells[at][:400]) == numbers[at]]
    return (
        numbers.cast(pl.String).zip_with(small.fill_null(False).scatter(exact, True), cells).alias(cells.name)
    )


def _sheet_named(wanted: str | int, names: list[str], file: str) -> str:
    by_number = {str(number): name for number, name in enumerate(names, start=1)}
    found = (by_number | {name.casefold(): name for name in names}).get(str(wanted).casefold())
    if found is None:
        raise InputError(
            Notice(
                "no_such_sheet",
                "There is no sheet '{wanted}', only: {names}.",
                wanted=wanted,
                names=listing(names),
            ),
            file=file,
        )
    return found


def write(frames: Iterator[pl.DataFrame], output: OutputFile) -> None:
    frame = split_long_cells(pl.DataFrame([_for_excel(column) for column in pl.concat(frames)]))
    check_rows_fit(frame.height, output.path, frame.width)
    header = pl.DataFrame({"name": frame.columns}).select(protect(pl.col("name"))).to_series()
    with _workbook(output.temporary, in_memory=frame.height * frame.width <= _CELLS_IN_MEMORY) as book:
        sheet = book.add_worksheet("Markbook")
        # The text format keeps 00123 and 1.10 as they are when a teacher edits the cell.
        bold, text = book.add_format({"bold": True}), book.add_format({"num_format": "@"})
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, frame.height, frame.width - 1)
        for position, (name, column) in enumerate(zip(header, frame, strict=True)):
            lengths = column.head(500).cast(pl.String).str.len_chars().drop_nulls()
            sheet.set_column(position, position, min(50, max([len(name) + 2, *lengths]) + 2))
            sheet.write_string(0, position, name, bold)
        for row, values in enumerate(frame.iter_rows(), start=1):
            for position, value in enumerate(values):
                if isinstance(value, str):
                    write_text(sheet, row, position, value, text)
                elif value is not None:
                    sheet.write(row, position, value)
        add_views(book, output.views)


@contextmanager
def _workbook(path: Path, *, in_memory: bool) -> Iterator[Any]:
    """A full disk, here or where the rows wait, is met as an `OSError`."""
    import xlsxwriter

    packed = BytesIO()
    with tempfile.TemporaryDirectory(prefix="markbook-", ignore_cleanup_errors=True) as rows:
        book = xlsxwriter.Workbook(packed, {"in_memory": in_memory, "constant_memory": True, "tmpdir": rows})
        yield book
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            traceback.clear_frames(error.args[0].__traceback__)  # Lets the unfinished zip close while it can.
            raise error.args[0] from None
    path.write_bytes(packed.getbuffer())


def _for_excel(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.set(~column.is_finite().fill_null(False), None)
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column
    return pl.select(protect(pl.lit(column.cast(pl.String)))).to_series().alias(column.name)


def check_rows_fit(rows: int, file: Path, columns: int = 0) -> None:
    if rows >= _ROWS or columns > limits.COLUMNS:
        raise InputError(
            Notice(
                "worksheet_too_long",
                "A worksheet holds at most {rows:,} rows. Write .csv or .parquet instead.",
                rows=_ROWS,
            ),
            file=file,
        )


FORMAT = FileFormat(recognises=recognises, read=read, suffixes=(".xlsx",), write=write)
