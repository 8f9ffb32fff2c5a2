"""A file's first and last rows as a grid, with the role of each row and column for the teacher to correct."""

from collections.abc import Mapping

from markbook.errors import InputError
from markbook.formats.reading import Ambiguous
from markbook.formats.roles import column_roles, is_download, shape_of
from markbook.formats.sheet import Sheet
from markbook.server.app.replies import View
from markbook.tables.cells import shorten

_MOST_COLUMNS = 500  # A wider sheet is read without being shown.
_ROWS_OF_A_FRAME = 5


class GridRow(View):
    number: int
    cells: list[str]
    role: str


class ColumnRole(View):
    role: str
    question: int | None  # For marks, the position of their answers.


class SheetGrid(View):
    name: str
    headers: list[str]
    header_row: int | None
    rows: list[GridRow]
    row_count: int
    roles: list[ColumnRole] | None  # None unless the sheet has a row a student.
    is_download: bool


class ReadingAnswer(View):
    """One answer to a question about the sheet, and what it adds to the teacher's choices."""

    words: str
    columns: Mapping[str, str] | None
    header_row: int | None
    row_roles: Mapping[int, str] | None


def grid_of(sheet: Sheet | None, columns: Mapping[str, str] | None) -> SheetGrid | None:
    if sheet is None or len(sheet.headers) > _MOST_COLUMNS:
        return None
    try:
        shape = shape_of(sheet, columns)
        roles = [ColumnRole(**one) for one in column_roles(shape)] if shape else None
    except InputError:  # The grid is needed most when the sheet could not be understood.
        shape, roles = None, [ColumnRole(role="keep", question=None) for _ in sheet.headers]
    row_roles = dict.fromkeys(shape.unsure, "unsure") | shape.row_roles if shape else sheet.row_roles
    rows = [
        GridRow(
            number=number,
            cells=[shorten((cell or "")[:1000], 80) for cell in sheet.row(number)],
            role=row_roles.get(number, "student" if number in sheet.rows else "skip"),
        )
        for number in sheet.edges or sheet.rows.head(_ROWS_OF_A_FRAME)
    ]
    return SheetGrid(
        name=sheet.name,
        headers=[header[:1000] for header in sheet.headers],
        header_row=sheet.header_row,
        rows=rows,
        row_count=len(rows) + int((~sheet.rows.is_in([row.number for row in rows])).sum()),
        roles=roles,
        is_download=roles is None and is_download(sheet),
    )


def answers_to(error: InputError) -> list[ReadingAnswer]:
    return [
        ReadingAnswer(words=words, columns=said.columns, header_row=said.header_row, row_roles=said.row_roles)
        for words, said in (error.answers if isinstance(error, Ambiguous) else ())
    ]
