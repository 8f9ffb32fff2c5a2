"""Spreadsheet workbooks: xlsx in and out, xls and ods in."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from markbook.errors import InputError
from markbook.formats import limits
from markbook.formats.archives import chunks, is_zip, open_archive
from markbook.formats.escaping import protect
from markbook.formats.registry import FileFormat, InputFile, OutputFile
from markbook.formats.sheet import TITLE_ROWS, Sheet, below_header, known_headers
from markbook.tables.wording import listing

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_ROWS = 1_048_576
_INSTEAD = "Write .csv or .parquet instead."
_CHARACTERS = 32_767


def recognises(source: InputFile) -> bool:
    if not is_zip(source.data):
        return source.data.startswith(_OLD_EXCEL)
    with open_archive(source.data, source.name) as archive:
        return bool({"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(archive.namelist()))


@dataclass
class WorkbookSurvey:
    """What the reader would lose without a word."""

    errors: dict[str, None] = field(default_factory=dict)  # cells such as #NAME?, which it reads as empty
    exponents: bool = False  # numbers such as 1.6E-19, which it rounds to nine places


def _survey(archive: zipfile.ZipFile, file: str) -> WorkbookSurvey:
    """Also refuses a cell in a far corner, as the reader would lay out every cell up to it."""
    survey = WorkbookSurvey()
    for entry in archive.infolist():
        letters: set[bytes] = set()
        last_row, tail = 0, b""
        for chunk in chunks(archive, entry):
            if entry.filename.startswith("xl/worksheets/"):
                cells = re.findall(rb'\sr="([A-Z]{1,3})(\d{1,9})"[^<>/]{0,80}>', tail + chunk)
                letters.update(letter for letter, _ in cells)
                last_row = max([last_row, *(int(row) for _, row in cells)])
                errors = (
                    re.findall(rb' r="(\w+)"[^<>]{0,40} t="e"', tail + chunk) if b't="e"' in chunk else []
                )
                survey.errors.update(dict.fromkeys(cell.decode() for cell in errors))
                survey.exponents |= bool(re.search(rb"[eE](?:-0*[5-9]|[+-]?0*[1-9]\d+)</v>", tail + chunk))
                tail = chunk[-100:]
        if last_row * max(map(_column_number, letters), default=0) > limits.CELLS // 4:
            message = f"A sheet spans more than the limit of {limits.CELLS // 4:,} cells."
            raise InputError(message, file=file)
    return survey


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(reversed(letters)))


def read(source: InputFile) -> Sheet:
    """The sheet asked for, or else the first that looks like one of our tables."""
    import fastexcel

    data, file, wanted, extra = source.data, source.name, source.sheet, source.expected_headers
    survey = WorkbookSurvey()
    if is_zip(data):
        with open_archive(data, file) as archive:
            survey = _survey(archive, file)
    try:
        book = fastexcel.read_excel(data)
        names = book.sheet_names
        grids = {}
        for name in names if wanted is None else [_sheet_named(wanted, names, file)]:
            loaded = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if loaded.height and (loaded.visible == "visible" or wanted is not None):
                grids[name] = loaded.to_polars().select(pl.all().replace("", None))
                if survey.exponents:
                    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
                    grids[name] = pl.DataFrame(list(map(_unrounded, grids[name], numbers)))
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        message = f"The workbook is damaged or locked with a password ({reason})."
        raise InputError(message, file=file) from None
    if not grids:
        raise InputError("The workbook is empty.", file=file)
    known = {
        name: min(2, max(known_headers(row, extra) for row in grid.head(TITLE_ROWS).rows()))
        for name, grid in grids.items()
    }
    chosen = max(known, key=known.__getitem__)
    sheet = below_header(grids.pop(chosen), file, extra)
    if survey.errors:
        sheet.warnings.append(
            f"{sheet.name} has errors such as #NAME? in {listing(survey.errors)}, which are read as empty."
            " A spreadsheet does this to an answer that begins with = or -."
        )
    if grids:
        sheet.warnings.append(
            f"Read the sheet '{chosen}' of {sheet.name} and left out {listing(grids)}."
            " Choose another with --sheet."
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
        raise InputError(f"There is no sheet '{wanted}', only: {listing(names)}.", file=file)
    return found


def write(frames: Iterator[pl.DataFrame], output: OutputFile) -> None:
    import xlsxwriter

    frame = pl.concat(frames)
    _check_fits(frame, output.path)
    header = pl.DataFrame({"name": frame.columns}).select(protect(pl.col("name"))).to_series()
    frame = pl.DataFrame([_for_excel(column) for column in frame])
    with xlsxwriter.Workbook(str(output.temporary), {"constant_memory": True}) as book:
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
                    _write_text(sheet, row, position, value, text)
                elif value is not None:
                    sheet.write(row, position, value)


def _write_text(sheet: Any, row: int, position: int, value: str, style: Any) -> None:
    if value.startswith("<r>") and value.endswith("</r>"):
        # XlsxWriter would copy such a string into the file as markup.
        sheet.write_rich_string(row, position, value[:1], value[1:2], value[2:], style)
    else:
        sheet.write_string(row, position, value, style if len(value) < 256 else None)


def _for_excel(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.set(~column.is_finite().fill_null(False), None)
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column
    return pl.select(protect(pl.lit(column.cast(pl.String)))).to_series().alias(column.name)


def check_rows_fit(rows: int, file: Path, columns: int = 0) -> None:
    if rows >= _ROWS or columns > limits.COLUMNS:
        raise InputError(f"A worksheet holds at most {_ROWS:,} rows. {_INSTEAD}", file=file)


def _check_fits(frame: pl.DataFrame, file: Path) -> None:
    check_rows_fit(frame.height, file, frame.width)
    for column in frame.select(pl.col(pl.String)):
        long = column.str.len_chars() >= _CHARACTERS
        if long.any():
            message = f"Excel would cut this cell off at {_CHARACTERS:,} characters. {_INSTEAD}"
            raise InputError(message, file=file, row=long.arg_true()[0] + 2, column=column.name)


FORMAT = FileFormat(recognises=recognises, read=read, suffixes=(".xlsx",), write=write)
