"""Any sheet with a row a student and a column a question, holding answers, marks or both."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from markbook.formats.platforms.download import Download, Slot, find_roles, people_of, role_of, states_where
from markbook.formats.sheet import Sheet
from markbook.tables.cells import parse_numbers
from markbook.tables.headers import header_key, meaning
from markbook.tables.identifiers import LABEL, id_from_text
from markbook.tables.wording import count, listing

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
_BLANK = ["(空)", "（空）"]
_SKIPPED = ["(跳过)", "（跳过）"]
_ABSENT = r"(?i)^(?:abs|absent|ex|excused|缺考|[(（]跳过[)）])\.?$"
_SPECIAL_ROWS = {
    "maxima": r"max(?:imum)?(?:[ _]?(?:marks?|score|points))?|out of|points possible|marks available|满分",
    "key": r"(?:answer )?key|(?:correct|model|right) answers?|references?|标准答案|正确答案|参考答案",
    "summary": r"(?:class |overall |group )?(?:average|mean|median|totals?)|平均分?|合计",
}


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


def read(sheet: Sheet, columns: Mapping[str, str] | None) -> Download | None:
    """None if the sheet more likely has a row a response, under headers that are not known."""
    roles = find_roles(sheet, range(len(sheet.headers)), columns)
    headings, others, left_out = sort_headers(sheet, set(roles.values()))
    if not _is_wide(sheet, roles, headings):
        return None
    if not roles and 0 in others and sheet.column(0).is_unique().all():
        roles = {"student_id": others.pop(others.index(0))}
    sheet, special = _without_special_rows(sheet, roles, headings)
    marks = all(heading.marks is None for heading in headings) and _hold_marks(sheet, headings)
    slots = [_slot(sheet, heading, special, marks) for heading in headings]
    if others or left_out:
        titles = listing((sheet.headers[at] for at in sorted(others + left_out)), 12)
        sheet.notes.append(f"Not read as questions: {titles}.")
    if marks:
        sheet.notes.append(
            "Its cells are all numbers, so they are read as marks. If they are answers, head the columns"
            " 'Answer 1', 'Answer 2' and so on."
        )
    return Download("sheet with a row a student", sheet, people_of(sheet, roles, others), slots)


def _is_wide(sheet: Sheet, roles: dict[str, int], headings: list[Heading]) -> bool:
    likely = sum(is_question_like(sheet.headers[heading.cells]) for heading in headings)
    if not roles:
        return likely == len(headings) >= 2
    meanings = {found[0] for header in sheet.headers if (found := meaning(header, "responses"))}
    if meanings & {"reference", "max_score", "difficulty", "distractor_1"}:
        return False
    if "time" in roles or "attempt" in roles:
        return bool(likely) or (len(headings) >= 2 and "score" not in meanings)
    students = pl.DataFrame({role: sheet.column(at) for role, at in roles.items()})
    a_row_each = students.n_unique() > 0.6 * students.height
    if "score" in meanings:
        return likely >= 2 and a_row_each
    return a_row_each and bool(likely or len(headings) >= 3)


def _without_special_rows(
    sheet: Sheet, roles: dict[str, int], headings: list[Heading]
) -> tuple[Sheet, dict[str, Sheet]]:
    """Teachers put the maxima, the key and the class average in rows of their own."""
    places = [at for role, at in roles.items() if role not in ("time", "attempt")]
    if not places:
        return sheet, {}
    who = pl.DataFrame({str(at): sheet.column(at) for at in places})
    labels = who.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()
    labels = labels.str.normalize("NFKC").str.replace_all(r"\s+", " ")
    masks = {name: labels.str.contains(f"(?i)^(?:{words}):?$") for name, words in _SPECIAL_ROWS.items()}
    # Max is also a name. The row of maxima comes first or last, and no mark is above it.
    for index in (masks["maxima"] & (labels.str.to_lowercase() == "max")).arg_true():
        numbers = [
            parse_numbers(sheet.column(one.cells if one.marks is None else one.marks))[0] for one in headings
        ]
        edge = index < 2 or index >= len(labels) - 3
        if not edge or any(column[index] is None or (column > column[index]).any() for column in numbers):
            masks["maxima"][index] = False
    dropped = masks["maxima"] | masks["key"] | masks["summary"]
    if dropped.any():
        names = listing(labels.filter(dropped))
        sheet.notes.append(f"Not read as a student, in {count(int(dropped.sum()), 'row')}: {names}.")
    return sheet.keep(~dropped), {name: sheet.keep(mask) for name, mask in masks.items() if mask.any()}


def _marks_in(sheet: Sheet, position: int) -> tuple[pl.Series, pl.Series]:
    cells = sheet.column(position).replace(_BLANK, "0")
    absent = cells.str.contains(_ABSENT).fill_null(False)
    return cells.set(absent, None), absent


def _hold_marks(sheet: Sheet, headings: list[Heading]) -> bool:
    """Numbers under `Q1` are marks; numbers under `What is 2 + 2?` are answers."""
    if any(
        heading.is_answer or (re.search(r"[?？=]", heading.text) and not heading.maximum)
        for heading in headings
    ):
        return False
    parsed = [parse_numbers(_marks_in(sheet, heading.cells)[0]) for heading in headings]
    numbers, odd = sum(good.count() for good, _ in parsed), sum(bad.sum() for _, bad in parsed)
    # A stray word among marks is an error to report, not a reason to take them all for answers.
    if all(heading.maximum for heading in headings):
        return numbers > 2 * odd
    return numbers > 4 * odd and all(good.count() >= bad.sum() for good, bad in parsed)


def _slot(sheet: Sheet, heading: Heading, special: dict[str, Sheet], holds_marks: bool) -> Slot:
    slot: dict[str, pl.Series | str | float | None] = {
        "question_id": heading.id,
        "question": heading.text or None,
        "max_score": heading.maximum,
    }
    marks = heading.cells if holds_marks else heading.marks
    absent = sheet.column(heading.cells).is_in(_SKIPPED).fill_null(False)
    if not holds_marks:
        slot["answer"] = (
            sheet.column(heading.cells).replace(_BLANK + _SKIPPED, None).str.replace_all("┋", "; ")
        )
    if marks is not None:
        cells, away = _marks_in(sheet, marks)
        slot["score"], absent = sheet.numbers(marks, cells), absent | away
    if "maxima" in special:
        slot["max_score"] = special["maxima"].numbers(heading.cells if marks is None else marks)[0]
    if "key" in special and not holds_marks:
        slot["reference"] = special["key"].column(heading.cells)[0]
    return {**slot, "state": states_where(len(absent), (absent, "not_shown"))}
