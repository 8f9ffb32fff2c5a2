"""Sheets of a workbook that are for people to read, beside the table that programs read.

Each holds a defined name, by which it is passed over when the workbook is read, even if it was moved or renamed.
"""

import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from markbook.formats.archives import chunks

_NAME = "Markbook_view"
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
        book.define_name(f"'{sheet.name}'!{_NAME}", f"='{sheet.name}'!$A$1")
        top = len(view.lines)
        lines = [[Cell(line, "aside" if row else "title")] for row, line in enumerate(view.lines)]
        table = [[Cell(name, "head") for name in view.header], *view.rows]
        for row, cells in enumerate([*lines, *table, [], *view.footer]):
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
    """Their places among the sheets, from 0."""
    entries = (entry for entry in archive.infolist() if entry.filename == "xl/workbook.xml")
    start = b"".join(next(iter(chunks(archive, entry)), b"") for entry in entries)
    tags = (tag for tag in re.findall(rb"<definedName [^<>]{0,300}>", start) if _NAME.encode() in tag)
    return {int(place) for tag in tags for place in re.findall(rb'localSheetId="(\d{1,5})"', tag)}


def _free_name(wanted: str, taken: Sequence[str]) -> str:
    """Excel allows a sheet's name few characters, and not all of them."""
    stem = " ".join(re.sub(r"[\[\]:*?/\\'!\x00-\x1f\U00010000-\U0010ffff]", " ", wanted).split()) or "1"
    ends = ("", *(f" ({number})" for number in range(2, len(taken) + 3)))
    names = (stem[: _LONGEST_NAME - len(end)].rstrip() + end for end in ends)
    return next(name for name in names if name.lower() not in ("history", *map(str.lower, taken)))
