"""Which of a wide sheet's columns are questions, and what their headers say about them."""

import re
from dataclasses import dataclass

from markbook.formats.platforms.people import role_of
from markbook.formats.sheet import Sheet
from markbook.tables.identifiers import LABEL, id_from_text
from markbook.tables.spellings import header_key, meaning

_LEFT_OUT = re.compile(
    r"(?:total|sum|overall|final)(?:score|marks?|points|grade)?\d*|percent(?:age)?|average|rank|duration"
    r"|timetaken|lastmodifiedtime|ip|ipaddress|no|序号|所用时间|来源|来源详情|来自ip|总分|排名|summe|gesamt|"
)
_CARRIED = re.compile(
    r"class|group|section|form|set|year|gender|sex|age|school|teacher|notes?|remarks?|备注|klasse|班级|性别|学校"
)
_MAXIMUM = re.compile(
    r"\s*(?:[(（\[]\s*(?:/|out of|max\.?:?)?\s*(\d{1,4}(?:[.,]\d+)?)\s*(marks?|points?|pts?|分)?\s*[)）\]]"
    r"|/\s*(\d{1,4}(?:[.,]\d+)?))$",
    re.IGNORECASE,
)
_NUMBERED = re.compile(
    r"((?:Q|Question )?\d{1,3}[a-z]?)(?:、|[.．:：)](?!\d))\s*(\S.*)", re.IGNORECASE | re.DOTALL
)
_MARKS = re.compile(
    r"(?:score|marks?|points|grade|得分|分数)(.+)|(.+?)(?:score|marks?|points|grade|得分|分数)"
)
_ANSWER = re.compile(
    r"(?:answer|response)[ _]*(q?\d{1,3}[a-z]?)|(q?\d{1,3}[a-z]?)[ _]*(?:answer|response)", re.I
)


@dataclass
class Heading:
    cells: int  # the column's position
    id: str
    text: str = ""
    maximum: float | None = None
    is_answer: bool = False  # the header says that the cells are answers
    marks: int | None = None  # the position of a column of marks for these answers


def is_question_like(header: str) -> bool:
    heading = _heading(0, header)
    long = len(header.split()) >= 3 or len(re.findall(r"[\u3400-\u9fff]", header)) >= 5
    return long or heading.text != header or header.endswith(("?", "？"))


def _heading(position: int, header: str) -> Heading:
    maximum = None
    if match := _MAXIMUM.search(header, max(0, len(header) - 30)):
        rest = header[: match.start()]
        # `Work out 3/4` and `Find f(2)` end in no maximum.
        if match[2] or LABEL.fullmatch(rest) or _MARKS.fullmatch(header_key(rest)):
            header, maximum = rest, float((match[1] or match[3]).replace(",", ".")) or None
    if match := _ANSWER.fullmatch(header):
        label = match[1] or match[2]
        return Heading(position, f"Q{label}" if label[0].isdigit() else label, "", maximum, is_answer=True)
    if LABEL.fullmatch(header):
        return Heading(position, header, "", maximum)
    if match := _NUMBERED.fullmatch(header):
        return Heading(position, match[1], match[2], maximum)
    return Heading(position, id_from_text(header), header, maximum)


def sort_headers(sheet: Sheet, identity: set[int]) -> tuple[list[Heading], list[int], list[int]]:
    """The questions, the positions of columns to carry along, and of those to leave out."""
    headings, others, left_out = [], [], []
    for at, header in enumerate(sheet.headers):
        if at in identity:
            continue
        key = header_key(re.sub(r"^\d+\s*[、.．)]\s*|[(（].*[)）]$", "", header[:200]))
        known = meaning(header, "responses")
        if (_LEFT_OUT.fullmatch(key) and not LABEL.fullmatch(header)) or (known and known[0] == "score"):
            left_out.append(at)
        elif known or role_of(header) or _CARRIED.fullmatch(key):
            others.append(at)
        else:
            headings.append(_heading(at, header))
    headings = _with_marks_paired(headings, sheet)
    # Among `Q1, Q2, Q3`, a column headed `House` is no question.
    odd = [one for one in headings if one.marks is None and not is_question_like(sheet.headers[one.cells])]
    if len(odd) < len(headings) / 2 and not any(one.text for one in headings if one not in odd):
        others += [heading.cells for heading in odd]
        headings = [heading for heading in headings if heading not in odd]
    return headings, others, left_out


def _with_marks_paired(headings: list[Heading], sheet: Sheet) -> list[Heading]:
    """`Q1 mark` or `Score 1` holds the marks for the answers under `Q1`."""
    by_name: dict[str, Heading] = {}
    for heading in headings:
        for name in (sheet.keys[heading.cells], header_key(heading.id), re.sub(r"^\D+", "", heading.id)):
            by_name.setdefault(name, heading)
    paired = set()
    for heading in headings:
        match = _MARKS.fullmatch(header_key(heading.text)[:300])
        answers = by_name.get(match[1] or match[2]) if match else None
        if answers is not None and answers is not heading and answers.marks is None:
            answers.marks, answers.maximum = heading.cells, answers.maximum or heading.maximum
            paired.add(heading.cells)
    return [heading for heading in headings if heading.cells not in paired]
