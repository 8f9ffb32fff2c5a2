"""An xlsx workbook's cells as the teacher sees them.

The reader gives bare values: 10² as 102, 50% as 0.5, an id shown as 1.10 as 1.1, and #NAME? as nothing. Where a
workbook has such cells, it is given a copy in which they are plain text.
"""

import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from html import unescape
from io import BytesIO

from markbook.errors import InputError
from markbook.formats import limits
from markbook.formats.archives import chunks
from markbook.notices import Notice

_BUILT_IN = {"2": "0.00", "9": "0%", "10": "0.00%"}
_MOST_STYLE_BYTES = 16 * limits.MEGABYTE
_CELL = re.compile(rb"<c( [^<>]{0,200}[^/<>])>(?:<f\b[^<>]{0,300}(?:/>|>[^<]*</f>))?<v>([^<]{1,40})</v></c>")
_RAISED = re.compile(
    rb'(<r><rPr>(?:<(?!/rPr|vertAlign)[^<>]*>){0,20}+<vertAlign val="superscript" ?/>(?:<(?!/rPr)[^<>]*>){0,20}+'
    rb"</rPr><t[^<>]{0,40}>)([^<]{1,200})"
)


@dataclass
class WorkbookSurvey:
    """What the reader would lose without a word."""

    errors: dict[str, None] = field(default_factory=dict)  # the places of cells such as #NAME?
    exponents: bool = False  # numbers such as 1.6E-19, which it rounds to nine places
    is_raised: bool = False  # superscripts
    formats: dict[bytes, str] = field(default_factory=dict)  # by style, the number formats that add meaning

    @property
    def needs_copy(self) -> bool:
        return bool(self.errors or self.is_raised or self.formats)


def survey_of(archive: zipfile.ZipFile, file: str) -> WorkbookSurvey:
    """Also refuses a cell in a far corner, as the reader would lay out every cell up to it."""
    survey = WorkbookSurvey(formats=_number_formats(archive))
    for entry in archive.infolist():
        letters: set[bytes] = set()
        last_row, tail = 0, b""
        for chunk in chunks(archive, entry):
            piece, tail = tail + chunk, chunk[-100:]
            survey.is_raised |= _holds_cells(entry) and b'"superscript"' in piece
            if entry.filename.startswith("xl/worksheets/"):
                cells = re.findall(rb'\sr="([A-Z]{1,3})(\d{1,9})"[^<>/]{0,80}>', piece)
                letters.update(letter for letter, _ in cells)
                last_row = max([last_row, *(int(row) for _, row in cells)])
                errors = re.findall(rb' r="(\w+)"[^<>]{0,40} t="e"', piece) if b't="e"' in piece else []
                survey.errors.update(dict.fromkeys(cell.decode() for cell in errors))
                survey.exponents |= bool(re.search(rb"[eE](?:-0*[5-9]|[+-]?0*[1-9]\d+)</v>", piece))
        if last_row * max(map(_column_number, letters), default=0) > limits.CELLS // 4:
            raise InputError(
                Notice(
                    "worksheet_too_large",
                    "A sheet spans more than the limit of {cells:,} cells.",
                    cells=limits.CELLS // 4,
                ),
                file=file,
            )
    return survey


def as_shown(archive: zipfile.ZipFile, survey: WorkbookSurvey) -> bytes:
    """A copy of the workbook, in memory."""

    def shown(cell: re.Match[bytes]) -> bytes:
        attributes = dict(re.findall(rb'(\w+)="([^"]*)"', cell[1]))
        kind, code = attributes.get(b"t", b"n"), survey.formats.get(attributes.get(b"s", b"0"))
        text = cell[2] if kind == b"e" else _formatted(cell[2], code) if kind == b"n" and code else None
        place = b' r="%s"' % attributes[b"r"] if b"r" in attributes else b""
        return b'<c%s t="inlineStr"><is><t>%s</t></is></c>' % (place, text) if text else cell[0]

    def rewritten(piece: bytes) -> bytes:
        return _RAISED.sub(_with_caret, _CELL.sub(shown, piece))

    copy = BytesIO()
    with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out:
        for entry in {entry.filename: entry for entry in archive.infolist()}.values():
            pieces = chunks(archive, entry)
            with out.open(entry.filename, "w") as stream:
                stream.writelines(_by_whole_cells(pieces, rewritten) if _holds_cells(entry) else pieces)
    return copy.getvalue()


def _holds_cells(entry: zipfile.ZipInfo) -> bool:
    return entry.filename.startswith(("xl/worksheets/", "xl/sharedStrings"))


def _by_whole_cells(pieces: Iterator[bytes], change: Callable[[bytes], bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in pieces:
        rest += piece
        end = max(rest.rfind(b"</row>"), rest.rfind(b"</si>"))
        end = end if end > 0 else len(rest)
        yield change(rest[:end])
        rest = rest[end:]
    yield change(rest)


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(reversed(letters)))


def _number_formats(archive: zipfile.ZipFile) -> dict[bytes, str]:
    entry = next((one for one in archive.infolist() if one.filename == "xl/styles.xml"), None)
    if entry is None or entry.file_size > _MOST_STYLE_BYTES:
        return {}
    styles = b"".join(chunks(archive, entry)).decode(errors="replace").partition("</cellXfs>")[0]
    own = (dict(re.findall(r'(\w+)="([^"]*)"', tag)) for tag in re.findall(r"<numFmt [^<>]{0,500}>", styles))
    codes = _BUILT_IN | {tag.get("numFmtId", ""): unescape(tag.get("formatCode", "")) for tag in own}
    formats = {}
    for style, tag in enumerate(re.findall(r"<xf\b[^<>]{0,500}>", styles.partition("<cellXfs")[2])):
        found = re.search(r'numFmtId="(\d+)"', tag)
        code = re.sub(r"_.|[\\ ]", "", codes.get(found[1], "").partition(";")[0]) if found else ""
        if code != "0" and re.fullmatch(r"0{1,30}(?:\.0{1,30})?%?", code):
            formats[b"%d" % style] = code
    return formats


def _formatted(value: bytes, code: str) -> bytes | None:
    """With the format's percent sign and zeros, but never rounded: 0.125 under `0%` is 12.5%."""
    try:
        number = Decimal(f"{float(value):.15g}").scaleb(2 if code.endswith("%") else 0).normalize()
    except (ValueError, InvalidOperation):
        return None
    if not number.is_finite() or abs(number.adjusted()) > 15:
        return None
    whole, _, decimals = f"{abs(number):f}".partition(".")
    width, _, places = code.rstrip("%").partition(".")
    digits = f"{whole.zfill(len(width))}.{decimals.ljust(len(places), '0')}".rstrip(".")
    return f"{'-' * (number < 0)}{digits}{'%' * code.endswith('%')}".encode()


def _with_caret(run: re.Match[bytes]) -> bytes:
    """The `th` of 4th, and a raised space, are no powers."""
    power = run[2].strip()
    if not power or power in (b"st", b"nd", b"rd", b"th"):
        return run[0]
    is_simple = re.fullmatch(rb"[+-]?\w+|\d*[+-]", power)
    return run[1] + run[2].replace(power, b"^%s" % power if is_simple else b"^(%s)" % power)
