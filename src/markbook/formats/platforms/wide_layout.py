"""What each column of a sheet with a row a student is: as the teacher said, or else by its header and cells."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from markbook.formats.platforms.download import STUDENT_ROLES, find_roles, role_of
from markbook.formats.sheet import Sheet
from markbook.tables.cells import parse_numbers
from markbook.tables.headers import chosen_positions, header_key, meaning, sheet_role
from markbook.tables.identifiers import LABEL, id_from_text

_TOTAL = re.compile(r"(?:total|sum|overall|final)(?:score|marks?|points|pts|grade)?\d*|总分|summe|gesamt")
_LEFT_OUT = re.compile(
    r"percent(?:age)?|average|rank|duration|timetaken|lastmodifiedtime|ip|ipaddress|no|序号|所用时间|来源|来源详情|来自ip|排名"
)
_WHOSE = "(?:tutor|form|teaching|reg|registration|year|lab|teacher|marker|general|my)?s?"
_REMARKS = re.compile(rf"{_WHOSE}(?:notes?|remarks?|comments?|feedback)\d*|备注|评语")
_CARRIED = re.compile(
    rf"{_WHOSE}(?:class|group|section|form|set|year|house)|gender|sex|age|dob|dateofbirth|school|teacher|tutor"
    "|klasse|班级|性别|学校"
)
_EXTRA = re.compile(
    r"(?:bonus|extra|extension|challenge|optional|附加|加分)(?:question|q|credit|task|题)?\d*"
)
_MARK_WORD = re.compile(r"marks?|score|points?|pts?|grade|outof|punkte|nota|得分|分数|评分|成绩|")
_ABSENT = r"(?i)^(?:abs|absent|ex|excused|缺考|[(（]跳过[)）])\.?$"
BLANK = ["(空)", "（空）"]
_MAXIMUM = re.compile(
    r"\s*(?:[(（\[]\s*(?:/|out of|max\.?:?)?\s*(\d{1,4}(?:[.,]\d+)?)\s*(marks?|points?|pts?|分)?\s*[)）\]]"
    r"|/\s*(\d{1,4}(?:[.,]\d+)?))$",
    re.IGNORECASE,
)
_NUMBERED = re.compile(
    r"((?:Q|Question )?\d{1,3}[a-z]?)(?:、|[.．:：)](?!\d))\s*(\S.*)", re.IGNORECASE | re.DOTALL
)
_MARKS = re.compile(
    r"(?:score|marks?|points|pts|grade|得分|分数)(.+)|(.+?)(?:score|marks?|points|pts|grade|得分|分数)"
)
_ANSWER = re.compile(
    r"(?:answer|response)[ _]*(q?\d{1,3}[a-z]?)|(q?\d{1,3}[a-z]?)[ _]*(?:answer|response)", re.I
)


@dataclass
class Heading:
    """A question."""

    cells: int  # the position of its answers or, if it has only marks, of those
    id: str
    text: str = ""
    maximum: float | None = None
    is_answer: bool = False  # the header or the teacher says that the cells are answers
    marks: int | None = None  # the position of its marks


@dataclass
class SheetLayout:
    """Each column's position is in just one of the first four."""

    roles: dict[str, int]  # who answered, and when
    questions: list[Heading] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)  # carried along, for the teacher's own use
    left_out: list[int] = field(default_factory=list)
    total: int | None = None  # one of those left out
    doubtful: list[int] = field(
        default_factory=list
    )  # not read as questions, but they may hold answers or marks
    chosen: Mapping[int, str] = field(default_factory=dict)


def is_described(sheet: Sheet, columns: Mapping[str, str] | None) -> bool:
    """Whether the teacher has named a question's column, which settles that the sheet has a row a student."""
    chosen = chosen_positions(sheet.headers, columns, file=sheet.file)
    return any(sheet_role(name) in ("answer", "score") for name in chosen.values())


def layout_of(sheet: Sheet, columns: Mapping[str, str] | None) -> SheetLayout:
    chosen = chosen_positions(sheet.headers, columns, file=sheet.file)
    layout = SheetLayout(find_roles(sheet, range(len(sheet.headers)), columns), chosen=chosen)
    places = {name: at for at, name in chosen.items()}
    maybe_marks = []
    for at, header in enumerate(sheet.headers):
        name, key = chosen.get(at, ""), _key(header)
        role = sheet_role(name)
        if at in layout.roles.values():
            continue
        if role == "answer" or (role == "score" and name.replace("score", "answer") not in places):
            heading = _heading(at, header)
            heading.is_answer = role == "answer"
            layout.questions.append(heading)
            if (marks := places.get(name.replace("answer", "score"))) is not None:
                _give_marks(heading, marks, sheet)
        elif role == "keep":
            layout.kept.append(at)
        elif role == "ignore":
            layout.left_out.append(at)
        elif name == "score" or (
            not name and _MARK_WORD.fullmatch(key) and not LABEL.fullmatch(_bare(header))
        ):
            maybe_marks.append(at)
        elif name:
            continue
        elif _TOTAL.fullmatch(key) or _LEFT_OUT.fullmatch(key):
            layout.left_out.append(at)
            layout.total = at if _TOTAL.fullmatch(key) else layout.total
        elif _REMARKS.fullmatch(key):
            layout.kept.append(at)
        elif meaning(header, "responses") or role_of(header) or _CARRIED.fullmatch(key):
            layout.kept.append(at)
            layout.doubtful += [at] if is_prose(sheet.column(at)) else []
        else:
            layout.questions.append(_heading(at, header))
    _pair_marks_by_name(layout, sheet)
    _pair_marks_by_place(layout, maybe_marks, sheet)
    _find_other_columns(layout, sheet)
    return layout


def refuse_unused_choices(sheet: Sheet, layout: SheetLayout) -> None:
    used = {heading.marks for heading in layout.questions}
    for at, name in layout.chosen.items():
        if name not in STUDENT_ROLES and not sheet_role(name) and at not in used:
            raise sheet.error(
                f"This sheet has a row a student, so no one column can be its {name}. Name each question's answers"
                " and marks instead, as in --column answer_1=HEADER --column score_1=HEADER.",
                at=at,
            )


def _bare(header: str) -> str:
    """Without a maximum, or the number that a data frame library gives a repeated header."""
    header = re.sub(r"(?<=[^\d\s])\.\d+$|_duplicated_\d+$", "", header[:200]) if len(header) > 3 else header
    return _MAXIMUM.sub("", re.sub(r"(?i)\bout of \d+$", "", header))


def _key(header: str) -> str:
    if re.fullmatch(r"(?i)unnamed: \d+|__unnamed__\d+", header):
        return ""
    key = header_key(re.sub(r"^\d+\s*[、.．)]\s*|[(（].*[)）]$", "", _bare(header)))
    # With nothing left, a header such as `(a)` is still a question's. One that was only a maximum is not.
    return key or ("" if not header_key(_bare(header)) else header)


def is_prose(cells: pl.Series) -> bool:
    written = cells.drop_nulls().head(200)
    return 2 * written.str.contains(r"(?:\S+\s+){3}\S|[\u3400-\u9fff]{8}").sum() > len(written)


def is_question_like(header: str) -> bool:
    heading = _heading(0, header)
    long = len(header.split()) >= 3 or len(re.findall(r"[\u3400-\u9fff]", header)) >= 5
    return (
        long or heading.text != header or header.endswith(("?", "？")) or bool(_EXTRA.fullmatch(_key(header)))
    )


def _heading(position: int, header: str) -> Heading:
    maximum = None
    if match := _MAXIMUM.search(header, max(0, len(header) - 30)):
        rest = header[: match.start()]
        # `Work out 3/4` and `Find f(2)` end in no maximum.
        key = header_key(rest)
        if match[2] or LABEL.fullmatch(rest) or _MARKS.fullmatch(key) or _EXTRA.fullmatch(key):
            header, maximum = rest, float((match[1] or match[3]).replace(",", "."))
    if not header.strip():
        return Heading(position, f"Column {position + 1}", "", maximum)
    if match := _ANSWER.fullmatch(header):
        label = match[1] or match[2]
        return Heading(position, f"Q{label}" if label[0].isdigit() else label, "", maximum, is_answer=True)
    if LABEL.fullmatch(header):
        return Heading(position, header, "", maximum)
    if match := _NUMBERED.fullmatch(header):
        return Heading(position, match[1], match[2], maximum)
    return Heading(position, id_from_text(header), header, maximum)


def marks_in(sheet: Sheet, position: int) -> tuple[pl.Series, pl.Series]:
    """A column's cells as marks, and which of them say that the student was away."""
    cells = sheet.number_cells(sheet.column(position).replace(BLANK, "0"))
    absent = cells.str.contains(_ABSENT).fill_null(False)
    return cells.set(absent, None), absent


def count_numbers(sheet: Sheet, position: int) -> tuple[int, int]:
    """How many cells could be marks, and how many could not."""
    numbers, odd = parse_numbers(marks_in(sheet, position)[0])
    return numbers.count(), int(odd.sum())


def _give_marks(heading: Heading, position: int, sheet: Sheet) -> None:
    heading.marks = position
    header = sheet.headers[position]
    found = _MAXIMUM.search(header[-30:]) or re.search(r"(?i)\bout of (\d{1,4})$", header)
    if heading.maximum is None and found:
        heading.maximum = float((found[1] or found[3]).replace(",", "."))


def _pair_marks_by_name(layout: SheetLayout, sheet: Sheet) -> None:
    """`Q1 mark` or `Score 1` holds the marks for the answers under `Q1`."""
    by_name: dict[str, Heading] = {}
    for heading in layout.questions:
        for name in (sheet.keys[heading.cells], header_key(heading.id), re.sub(r"^\D+", "", heading.id)):
            by_name.setdefault(name, heading)
    paired = set()
    for heading in layout.questions:
        match = None if heading.cells in layout.chosen else _MARKS.fullmatch(header_key(heading.text)[:300])
        answers = by_name.get(match[1] or match[2]) if match else None
        if answers is not None and answers is not heading and answers.marks is None:
            _give_marks(answers, heading.cells, sheet)
            paired.add(heading.cells)
    layout.questions = [heading for heading in layout.questions if heading.cells not in paired]


def _pair_marks_by_place(layout: SheetLayout, positions: list[int], sheet: Sheet) -> None:
    """`Mark`, `pts` or no header at all holds the marks for the answers on its left. After the last of several
    questions that have no marks of their own, it is more likely the total."""
    unmarked = {heading.cells: heading for heading in layout.questions if heading.marks is None}
    last = layout.questions[-1].cells if layout.questions else None
    # Each may stand before its question instead.
    step = (
        1
        if len(positions) > 1
        and all(at + 1 in unmarked for at in positions)
        and positions[0] - 1 not in unmarked
        else -1
    )
    for at in positions:
        numbers, odd = count_numbers(sheet, at)
        is_titled, is_chosen = bool(_key(sheet.headers[at])), at in layout.chosen
        others_have_marks = any(heading.marks is not None for heading in layout.questions)
        beside = unmarked.get(at + step)
        if is_chosen and len(layout.questions) == 1:
            beside = layout.questions[0]
        may_be_total = at - 1 == last and len(layout.questions) > 1 and not others_have_marks
        if beside and not may_be_total and (is_chosen or numbers >= odd):
            _give_marks(beside, at, sheet)
        elif is_titled and numbers >= odd:
            layout.left_out.append(at)
            layout.total = at if layout.total is None else layout.total
            layout.doubtful += [at] if beside and numbers and count_numbers(sheet, at - 1)[1] else []
        else:
            layout.kept.append(at)
            # Before the questions, a column with no header numbers the rows, or names the students.
            layout.doubtful += [at] if at and sheet.column(at).count() else []


def _find_other_columns(layout: SheetLayout, sheet: Sheet) -> None:
    """Under unknown headers: the student's name before the questions, or `Colour` among `Q1, Q2, Q3`."""
    odd = [
        one
        for one in layout.questions
        if one.marks is None
        and one.cells not in layout.chosen
        and not is_question_like(sheet.headers[one.cells])
        and not is_prose(sheet.column(one.cells))
    ]
    places = {one.cells for one in odd}
    rest = [one for one in layout.questions if one.cells not in places]
    others = []
    if rest and not any(one.text for one in rest) and len(odd) < len(rest):
        has_marks = all(
            numbers > 2 * words for numbers, words in (count_numbers(sheet, one.cells) for one in rest)
        )
        others = [one.cells for one in odd]
        # Words are no marks, and what stands before the first question describes the student.
        layout.doubtful += [
            at for at in others if (not count_numbers(sheet, at)[1] if has_marks else at > rest[0].cells)
        ]
    if rest and not layout.roles.keys() - {"time", "attempt"}:
        first = next((at for at in range(rest[0].cells) if at in places or at in layout.kept), None)
        is_known = first in layout.chosen or bool(
            first is not None and _CARRIED.fullmatch(_key(sheet.headers[first]))
        )
        if first == 0 and not is_known and sheet.column(0).is_unique().all():
            layout.roles["student_id"] = 0
            others.append(0)
    layout.questions = [one for one in layout.questions if one.cells not in others]
    layout.kept = sorted({*layout.kept, *others} - set(layout.roles.values()))
