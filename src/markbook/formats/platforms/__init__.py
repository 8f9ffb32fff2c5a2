"""Downloads of responses, a row an attempt, turned into the responses table."""

from collections.abc import Mapping

from markbook.formats.plain import possible_columns
from markbook.formats.platforms import wide
from markbook.formats.platforms.download import Download, PlatformFormat, refuse_other_choices
from markbook.formats.registry import formats_of
from markbook.formats.sheet import Sheet
from markbook.notices import Notice
from markbook.tables.headers import meaning
from markbook.tables.question_headers import is_label


def read_download(sheet: Sheet, columns: Mapping[str, str] | None, *, may_be_wide: bool) -> Download | None:
    """The sheet as one platform's download, or None. Moodle's come in pairs, so they are read apart."""
    for platform in formats_of(PlatformFormat):
        if platform.recognises(sheet):
            refuse_other_choices(sheet, columns)
            return platform.read(sheet, columns)
    if not may_be_wide or has_a_row_a_response(sheet, columns):
        return None
    if sheet.keys[:2] == ["student", "id"] and "sisloginid" in sheet.keys:
        raise sheet.error(
            Notice(
                "canvas_gradebook",
                "This is a Canvas gradebook, which holds only totals. Download the quiz's Student Analysis.",
            )
        )
    shape = wide.shape_of(sheet, columns)
    return wide.read(shape) if wide.is_likely(shape) else None


def has_a_row_a_response(sheet: Sheet, columns: Mapping[str, str] | None) -> bool:
    """`Question` before `1a, 1b, 2` is the title of the header's row, and of no column."""
    found = possible_columns(sheet, columns) & {"question", "question_id", "answer"}
    first = meaning(sheet.headers[0], "responses")
    is_title = first is not None and found == {first[0]} - {"answer"} and len(sheet.headers) > 2
    return bool(found) and not (is_title and all(map(is_label, sheet.headers[1:3])))
