"""Sheets of a workbook that are for people to read, beside the table that programs read.

Each has a defined name that holds a digest of its cells. By that it is passed over when the workbook is read, even if
it was moved, renamed or sorted. Once something is typed in it, it is a sheet of the user's own.
"""

import re
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple
from zlib import crc32

from markbook.formats.archives import chunks

_NAMED = re.compile(
    rb'<definedName (?=[^<>]{0,200}name="Markbook_view_(\w+)")[^<>]{0,200}localSheetId="(\d{1,4})"'
)
_LONGEST_NAME = 31
_STYLES: dict[str, dict[str, Any]] = {
    "": {},
    "title": {"bold": True, "font_size": 14},
    "head": {"bold": True, "bottom": 1, "text_wrap": True, "valign": "bottom"},
    "aside": {"italic": True, "font_color": "#59636e"},
    "automatic": {"italic": True, "font_color": "#1a5fb4"},
    "mean": {"bold": True, "num_format": "0.0"},
    "percent": {"num_format": "0.0"},
}


class Cell(NamedTuple):
    value: str | float | None
    style: str = ""


@dataclass(frozen=True)
class SheetView:
    name: str
    lines: Sequence[str]  # Above the table: its title, and then how to read it.
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    footer: Sequence[Sequence[Cell]] = ()


def add_views(book: Any, views: Sequence[SheetView]) -> None:
    """To an XlsxWriter workbook, which then opens on the first of them."""
    styles = {name: book.add_format(style) for name, style in _STYLES.items()}
    for at, view in enumerate(views):
        sheet = book.add_worksheet(_free_name(view.name, [one.name for one in book.worksheets()]))
        top = len(view.lines)
        lines = [[Cell(line, "aside" if row else "title")] for row, line in enumerate(view.lines)]
        table = [[Cell(name, "head") for name in view.header], *view.rows]
        rows = [*lines, *table, [], *view.footer]
        digest = _digest([cell.value for cell in cells] for cells in rows)
        book.define_name(f"'{sheet.name}'!Markbook_view_{digest}", f"='{sheet.name}'!$A$1")
        for row, cells in enumerate(rows):
            for column, (value, style) in enumerate(cells):
                if isinstance(value, str):
                    write_text(sheet, row, column, value, styles[style])
                elif value is not None:
                    sheet.write_number(row, column, value, styles[style])
        for column, cells in enumerate(zip(*table, strict=True)):
            widths = (len(value.encode("gbk", "replace")) for value, _ in cells if isinstance(value, str))
            sheet.set_column(column, column, min(max(8, *widths) + 3, 16 if column else 30))
        sheet.autofilter(top, 0, top + len(view.rows), len(view.header) - 1)
        sheet.freeze_panes(top + 1, 1)
        sheet.repeat_rows(top)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        if not at:
            sheet.activate()


def write_text(sheet: Any, row: int, position: int, value: str, style: Any) -> None:
    if value.startswith("<r>") and value.endswith("</r>"):
        # XlsxWriter would copy such a string into the file as markup.
        sheet.write_rich_string(row, position, value[:1], value[1:2], value[2:], style)
    else:
        sheet.write_string(row, position, value, style if len(value) < 256 else None)


def views_in(archive: zipfile.ZipFile) -> set[int]:
    """The places, from 0, of those in which nothing has been typed."""
    import fastexcel

    entries = (entry for entry in archive.infolist() if entry.filename == "xl/workbook.xml")
    start = b"".join(next(chunks(archive, entry), b"") for entry in entries)
    found = set()
    if archive.fp and (named := _NAMED.findall(start)):
        archive.fp.seek(0)
        with suppress(fastexcel.FastExcelError):  # The reader reports it.
            book = fastexcel.read_excel(archive.fp.read())
            for digest, place in set(named):
                sheet = book.load_sheet(int(place), header_row=None, skip_rows=0, dtypes="string")
                if _digest(sheet.to_polars().rows()) == digest.decode():
                    found.add(int(place))
    return found


def _digest(rows: Iterable[Iterable[str | float | None]]) -> str:
    """It is the same in any order of rows, and whether a number is held as one or as text."""

    def plain(value: str | float) -> str:
        with suppress(ValueError):
            return f"{round(float(value), 8):z.5f}"
        return "".join(filter(str.isalnum, str(value)))

    lines = ("\t".join(plain(value) for value in row if value is not None and value != "") for row in rows)
    return f"{sum(crc32(line.encode()) for line in lines):x}"


def _free_name(wanted: str, taken: Sequence[str]) -> str:
    """Excel allows a sheet's name few characters, and not all of them."""
    stem = " ".join(re.sub(r"[\[\]:*?/\\'!\x00-\x1f\U00010000-\U0010ffff]", " ", wanted).split()) or "1"
    ends = ("", *(f" ({number})" for number in range(2, len(taken) + 3)))
    names = (stem[: _LONGEST_NAME - len(end)].rstrip() + end for end in ends)
    return next(name for name in names if name.lower() not in ("history", *map(str.lower, taken)))
