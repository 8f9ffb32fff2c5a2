"""What each column of a sheet with a row a student is: as the teacher said, or else by its header and cells."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import polars as pl

from markbook.formats.platforms.download import find_roles, id_or_name
from markbook.formats.sheet import Sheet
from markbook.notices import Notice, Remedy
from markbook.tables.cells import parse_numbers
from markbook.tables.headers import (
    STUDENT_ROLES,
    chosen_positions,
    header_key,
    meaning,
    sheet_role,
    student_role,
)
from markbook.tables.identifiers import id_from_text
from markbook.tables.question_headers import (
    asks,
    part_named,
    read_header,
    split_part,
    without_maximum,
)
from markbook.tables.wording import column_words

_TOTAL = re.compile(r"(?:total|sum|overall|final)(?:score|marks?|points|pts|grade)?\d*|总分|summe|gesamt")
_LEFT_OUT = re.compile(
    r"percent(?:age)?|average|rank|duration|timetaken|lastmodifiedtime|ip|ipaddress|no|序号|所用时间|来源|来源详情|来自ip"
    r"|.{0,2}(?:排名|名次)|(?:total|overall)(?:max|possible|outof)\w*"
)
_WHOSE = "(?:tutor|form|teaching|reg|registration|year|lab|teacher|marker|general|my)?s?"
_REMARKS = re.compile(rf"{_WHOSE}(?:notes?|remarks?|comments?|feedback)\d*|备注|评语")
_CARRIED = re.compile(
    rf"{_WHOSE}(?:class|group|section|form|set|year|house)s?|gender|sex|age|dob|dateofbirth|school|teacher|tutor"
    "|attendance|(?:target|predicted)grade|klasse|班级|性别|学校|座位?号|微信号?"
)
_PERSONAL = re.compile(
    r"(?i)\b(?:parents?|guardians?|carers?|(?:tele)?phone|mobile|tel|contact|address|post ?code|medical|allerg\w+"
    r"|birth\w*|sen|eal|fsm|ethnicity|religion|notes|comments)\b|家长|监护人|电话|手机|住址|地址|身份证|出生"
)
# Each may head remarks on a student, but may also be a question's topic.
_PASTORAL = re.compile(
    r"(?i)\b(?:home|family|behaviou?r|conduct|attitude|concerns?|support|needs|pastoral|welfare|safeguarding|health"
    r"|interventions?|arrangements|targets?|progress|info(?:rmation)?|(?:this|the) (?:pupil|student|child))\b"
    "|家庭|情况|表现|健康|评价"
)
# A telephone or identity number, an e-mail address or a date.
_CONTACT = r"^\+?(?:[ ().-]{0,3}\d){7,18}[xX]?$|^\S+@\S+\.\w+$|^\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}\b"
_EXTRA = re.compile(
    r"(?:bonus|extra|extension|challenge|optional|附加|加分)(?:question|q|credit|task|题)?\d*"
)
ABSENT = r"(?i)^(?:abs|absent|ex|excused|缺考|缺席|免考|[请病事]假|[(（]跳过[)）])\.?$"
BLANK = ["(空)", "（空）"]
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
    parts: dict[str, int] = field(default_factory=dict)  # those of its `max_score` and `reference` columns
    has_label: bool = False


@dataclass
class SheetLayout:
    """Each column's position is in just one of the first four, or is a part of one question."""

    roles: dict[str, int]  # who answered, and when
    questions: list[Heading] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)  # carried along, for the teacher's own use
    left_out: list[int] = field(default_factory=list)
    total: int | None = None  # one of those left out
    doubtful: list[int] = field(
        default_factory=list
    )  # kept or left out, though they might hold answers or marks
    unsure: list[int] = field(default_factory=list)  # kept, and as likely to be questions as not
    chosen: Mapping[int, str] = field(default_factory=dict)


def layout_of(
    sheet: Sheet, columns: Mapping[str, str] | None, described: Collection[int] = ()
) -> SheetLayout:
    """`described` are the columns for which some row gives a wording, a key or a maximum."""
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
        elif role == "ignore" or (header == "%" and not name):
            layout.left_out.append(at)
        elif name == "score" or (not name and (not key or part_named(key) == "score")):
            maybe_marks.append(at)
        elif name:
            continue
        elif _TOTAL.fullmatch(key) or _LEFT_OUT.fullmatch(key):
            layout.left_out.append(at)
            layout.total = at if _TOTAL.fullmatch(key) else layout.total
        elif _REMARKS.fullmatch(key):
            layout.kept.append(at)
        elif (
            (meaning(header, "responses") and not split_part(header)[1].isdigit())
            or student_role(header)
            or _CARRIED.fullmatch(key)
            or part_named(key) == "max_score"
        ):
            layout.kept.append(at)
            layout.doubtful += [at] if is_prose(sheet.column(at)) else []
        else:
            layout.questions.append(_heading(at, header))
    _pair_parts_by_name(layout, sheet)
    _pair_marks_by_place(layout, maybe_marks, sheet)
    _pair_maxima_by_place(layout, sheet)
    _sort_other_columns(layout, sheet, described)
    return layout


def refuse_unused_choices(sheet: Sheet, layout: SheetLayout) -> None:
    used = {heading.marks for heading in layout.questions}
    for at, name in layout.chosen.items():
        if name not in STUDENT_ROLES and not sheet_role(name) and at not in used:
            remedy = Remedy(
                "Name each question's answers and marks, as in --column answer_1=HEADER --column score_1=HEADER."
            )
            template = "This sheet has a row a student, so no one column can be its {name}."
            raise sheet.error(Notice("no_single_column", template, remedy, name=column_words(name)), at=at)


def _bare(header: str) -> str:
    """Without a maximum, or the number that a data frame library gives a repeated header."""
    header = re.sub(r"(?<=[^\d\s])\.\d+$|_duplicated_\d+$", "", header[:200]) if len(header) > 3 else header
    return without_maximum(header)[0]


def _key(header: str) -> str:
    if re.fullmatch(r"(?i)unnamed: \d+|__unnamed__\d+", header):
        return ""
    key = header_key(re.sub(r"^\d+\s*[、.．)]\s*|[(（].*[)）]$", "", _bare(header)))
    # With nothing left, a header such as `(a)` is still a question's. One that was only a maximum is not.
    return key or ("" if not header_key(_bare(header)) else header)


def is_prose(cells: pl.Series) -> bool:
    written = cells.drop_nulls().head(200)
    return 2 * written.str.contains(r"(?:\S+\s+){3}\S|[\u3400-\u9fff]{8}").sum() > len(written)


def length_of(header: str) -> float:
    """In words, of which a Chinese character is three fifths."""
    return max(len(header.split()), 0.6 * len(re.findall(r"[\u3400-\u9fff]", header)))


def is_evident(one: Heading) -> bool:
    """Whether its header, or the marks beside it, leave no doubt that the column is a question."""
    is_sentence = length_of(one.text) >= (3 if one.text.endswith((".", ":", "…", "。", "：")) else 6)
    return (
        _is_scored(one)
        or one.has_label
        or asks(one.text)
        or is_sentence
        or bool(_EXTRA.fullmatch(_key(one.text)))
    )


def _is_scored(one: Heading) -> bool:
    return one.is_answer or one.marks is not None or one.maximum is not None


def _heading(position: int, header: str) -> Heading:
    label, text, maximum = read_header(header)
    if match := _ANSWER.fullmatch(text):
        number = match[1] or match[2]
        label = f"Q{number}" if number[0].isdigit() else number
        return Heading(position, label, "", maximum, is_answer=True, has_label=True)
    name = label or (id_from_text(text) if text else f"Column {position + 1}")
    return Heading(position, name, text, maximum, has_label=bool(label))


def marks_in(sheet: Sheet, position: int) -> tuple[pl.Series, pl.Series]:
    """A column's cells as marks, and which of them say that the student was away."""
    cells = sheet.number_cells(sheet.column(position).replace(BLANK, "0"))
    absent = cells.str.contains(ABSENT).fill_null(False)
    if denominator(cells.filter(~absent)):
        cells = cells.str.replace(r"\s*/.*", "")
    return cells.set(absent, None), absent


def denominator(cells: pl.Series) -> float | None:
    """The maximum of marks that are all written as `3/5`, out of the same number."""
    cells = cells.drop_nulls()
    if len(cells) < 3 or "/" not in cells[0]:
        return None
    below = cells.str.extract(r"^[\d.,]+\s*/\s*(\d{1,3})$").unique()
    return float(below[0]) if len(below) == 1 and below[0] else None


def count_numbers(sheet: Sheet, position: int) -> tuple[int, int]:
    """How many cells could be marks, and how many could not."""
    numbers, odd = parse_numbers(marks_in(sheet, position)[0])
    return numbers.count(), int(odd.sum())


def holds_numbers(sheet: Sheet, position: int) -> bool:
    numbers, odd = count_numbers(sheet, position)
    return numbers > odd


def _give_marks(heading: Heading, position: int, sheet: Sheet) -> None:
    heading.marks = position
    if heading.maximum is None:
        heading.maximum = without_maximum(sheet.headers[position])[1]


def _pair_parts_by_name(layout: SheetLayout, sheet: Sheet) -> None:
    """Headers with one stem are one question: `Q1, Q1 mark`, or `Speed Score, Speed Max`, or `Stu1, Key1, Points1`."""
    stems: defaultdict[str, defaultdict[str, list[Heading]]] = defaultdict(lambda: defaultdict(list))
    for one in layout.questions:
        bare = (
            _bare(sheet.headers[one.cells])
            if len(sheet.headers[one.cells]) < 200
            else sheet.headers[one.cells]
        )
        part, stem = split_part(bare)
        if part and one.cells not in layout.chosen:
            stems[_unprefixed(stem)][part].append(one)
        numbered = (
            re.fullmatch(r"[^\W\d]{1,12} ?(\d{1,3}[a-z]?)", bare)
            if part in ("", "answer") or one.cells in layout.chosen
            else None
        )
        names = [
            header_key(bare),
            header_key(one.id),
            stem * (part == "answer" or one.cells in layout.chosen),
            numbered[1] if numbered else "",
        ]
        for name in set(map(_unprefixed, filter(None, names))):
            stems[name][""].append(one)
    gone: set[int] = set()
    for stem, parts in stems.items():
        marks = sorted(parts["score"], key=lambda one: not holds_numbers(sheet, one.cells))
        others = {one.cells for part in ("score", "max_score", "reference") for one in parts[part]}
        bases = [
            one for one in parts[""] if one.cells not in gone | others and (one.marks is None or not marks)
        ]
        if not (bases and others) and not (marks and parts["max_score"]):
            continue
        # Beside `Answer 1`, a column headed `Question 1` holds its wording.
        owner = max(bases or marks[:1], key=lambda one: one.is_answer)
        if marks:
            _give_marks(owner, marks[0].cells, sheet)
        if stem.isdigit() and not owner.has_label:
            owner.id, owner.text, owner.has_label = f"Q{stem}", "", True
        owner.parts = {part: parts[part][0].cells for part in ("max_score", "reference") if parts[part]}
        for one in bases:
            if owner.is_answer and one is not owner and sheet.column(one.cells).drop_nulls().n_unique() == 1:
                owner.parts["question"] = one.cells
        layout.kept += sorted(others - {owner.marks, *owner.parts.values()})
        gone |= (others | {*owner.parts.values()}) - {owner.cells}
    layout.questions = [one for one in layout.questions if one.cells not in gone]


def _unprefixed(stem: str) -> str:
    return re.sub(r"^(?:q|qu|question|item|第)(\d+[a-z]?)题?$", r"\1", stem)


def _pair_marks_by_place(layout: SheetLayout, positions: list[int], sheet: Sheet) -> None:
    """`Mark`, `pts` or no header at all holds the marks for the answers on its left. After the last of several
    questions that have no marks of their own, it is more likely the total."""
    unmarked = {heading.cells: heading for heading in layout.questions if heading.marks is None}
    if len(positions) == 1 and len(unmarked) < len(
        layout.questions
    ):  # Where the others are paired by name, it may be the total.
        unmarked = {at: one for at, one in unmarked.items() if is_evident(one) or is_prose(sheet.column(at))}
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


def _pair_maxima_by_place(layout: SheetLayout, sheet: Sheet) -> None:
    """`Max` after each question's marks. After the last question alone, it is the total's."""
    after = {(one.cells if one.marks is None else one.marks) + 1: one for one in layout.questions}
    found = [
        at for at in after if at < len(sheet.headers) and part_named(_key(sheet.headers[at])) == "max_score"
    ]
    if len(found) > 1 or len(found) == len(after):
        for at in found:
            after[at].parts["max_score"] = at
        layout.kept = [at for at in layout.kept if at not in found]


def _sort_other_columns(layout: SheetLayout, sheet: Sheet, described: Collection[int]) -> None:
    """A column is a question only on evidence. Any other is the student's, or a sum, or is asked about."""

    def take(positions: Collection[int], *lists: list[int]) -> None:
        layout.questions = [one for one in layout.questions if one.cells not in positions]
        for places in lists:
            places += positions

    given = {
        one.cells
        for one in layout.questions
        if one.cells in layout.chosen or one.cells in described or _is_scored(one)
    }
    for one in [one for one in layout.questions if one.cells not in given]:
        is_named, is_contact = (
            length_of(one.text) < 6 and _PERSONAL.search(one.text),
            _is_contact(sheet.column(one.cells)),
        )
        if (is_contact and (is_named or not is_evident(one))) or (is_named and not asks(one.text)):
            take([one.cells], layout.kept, *[layout.doubtful] * (not is_contact))
    evident = [one for one in layout.questions if one.cells in given or is_evident(one)]
    rest = sorted({one.cells for one in layout.questions} - {one.cells for one in evident})
    take(_find_the_student(layout, sheet, rest))
    marks = [
        one.marks or one.cells for one in evident if one.marks is not None or holds_numbers(sheet, one.cells)
    ]
    numeric = [one.cells for one in layout.questions if one.cells in rest and holds_numbers(sheet, one.cells)]
    take(_find_sums(layout, sheet, marks, numeric), layout.left_out)
    rest = [one.cells for one in layout.questions if one.cells in rest]
    numeric, prose = [at for at in numeric if at in rest], [at for at in rest if is_prose(sheet.column(at))]
    summed = _in_the_total(layout, sheet, marks, numeric) if len(marks) == len(evident) else []
    is_complete = bool(summed)
    sure = [one.cells for one in evident]
    if summed and (evident or len(summed) > len(prose)):
        sure = sorted({*sure} | {*summed} - {*marks})
    elif not evident:
        is_complete = False
        are_marks = 2 * len(numeric) > len(rest) and (not prose or len(numeric) > len(prose) + 1)
        sure = numeric if are_marks else prose or rest
    has_no_answers = {*sure} <= {*marks, *numeric}
    is_worded = not evident or any(one.text for one in evident)
    for at in sorted({*rest} - {*sure}):
        is_like_them = at in numeric if has_no_answers else True
        is_wordy = at in prose or (is_like_them and length_of(sheet.headers[at]) >= 3)
        if is_complete or not sheet.column(at).count() or not (is_like_them or is_wordy):
            take([at], layout.kept)
        elif at < sure[0] and not is_wordy:  # What stands before the questions describes the student.
            take([at], layout.kept, *[layout.doubtful] * has_no_answers)
        elif not (sure[0] < at < sure[-1] and is_worded and is_like_them):
            take([at], layout.kept, layout.unsure)
    guessed = [one for one in layout.questions if one.cells not in given and not one.has_label]
    odd = [one.cells for one in guessed if _may_describe_the_student(layout, sheet, one, is_complete)]
    take(odd if len(odd) < len(layout.questions) else [], layout.kept, layout.unsure)
    layout.kept.sort()
    layout.doubtful = [at for at in layout.doubtful if not (is_complete and has_no_answers)]


def _in_the_total(layout: SheetLayout, sheet: Sheet, marks: list[int], numeric: list[int]) -> list[int]:
    """The columns that add up to the sheet's total: the `marks`, with as many of the others around them as fit."""
    if layout.total is None:
        return []
    places = sorted([*marks, *numeric])
    runs = [places[start : len(places) - end] for start in range(4) for end in range(min(4, len(places)))]
    for run in [marks, *sorted(runs, key=len, reverse=True)]:
        if {*marks} <= {*run} and (marks or len(run) > 1) and _scale(sheet, layout.total, run) == 1:
            return run
    return []


def _may_describe_the_student(layout: SheetLayout, sheet: Sheet, one: Heading, is_summed: bool) -> bool:
    """Figures far above every mark; or words under a pastoral header, on few students, or that use their names."""
    cells, others = sheet.column(one.cells), [other.cells for other in layout.questions if other is not one]
    if asks(one.text) or not others:
        return False
    if holds_numbers(sheet, one.cells):
        if is_summed or is_evident(one) or not 1 < len(others) < 40:
            return False
        own, *rest = (
            parse_numbers(sheet.column(at))[0].drop_nulls().to_list() for at in (one.cells, *others)
        )
        return all(rest) and min(own, default=0) > max(50, 3 * max(map(max, rest)))
    if _PASTORAL.search(one.text) and (not is_evident(one) or re.search("pupil|student|child", one.text)):
        return True
    if is_evident(one) or not is_prose(cells):
        return False
    names = sheet.column(layout.roles.get("first_name", layout.roles.get("student_name"))).head(200)
    named = sum(
        len(first := re.split(r"\W", name)[0]) > 1 and bool(re.search(rf"{first}(?![a-z])", cell))
        for name, cell in zip(names, cells, strict=False)
        if name and cell
    )
    is_sparse = 2 * cells.count() < min(sheet.column(at).count() for at in others)
    return is_sparse or (named > 1 and 4 * named > cells.head(200).count())


def _is_contact(cells: pl.Series) -> bool:
    cells = cells.drop_nulls().head(200)
    return 2 * cells.filter(cells.str.contains(_CONTACT)).n_unique() > len(cells)


def _find_the_student(layout: SheetLayout, sheet: Sheet, unknown: list[int]) -> list[int]:
    """Where no header names the student, the first column does if it tells the rows apart."""
    at = next((at for at in range(len(sheet.headers)) if at not in layout.left_out), 0)
    is_free = (
        at in (*unknown, *layout.kept)
        and at not in layout.chosen
        and not _CARRIED.fullmatch(_key(sheet.headers[at]))
    )
    if not is_free or layout.roles.keys() - {"time", "attempt"} or len(layout.questions) <= (at in unknown):
        return []
    cells = sheet.column(at).drop_nulls()
    role = id_or_name(cells)
    if is_prose(cells) or cells.n_unique() <= (len(cells) - 1 if role == "student_id" else 0.6 * len(cells)):
        return []
    if holds_numbers(sheet, at) and len(unknown) == len(layout.questions):
        return []
    layout.roles[role] = at
    layout.kept = [other for other in layout.kept if other != at]
    return [at]


def _find_sums(layout: SheetLayout, sheet: Sheet, marks: list[int], numeric: list[int]) -> list[int]:
    """A total or a percentage is known by its arithmetic, whatever its header."""
    found: list[int] = []
    for at in numeric if len(numeric) < 40 else [*numeric[:3], *numeric[-3:]]:
        others = [other for other in numeric if other != at and other not in found]
        runs = (
            [marks]
            if marks
            else [[other for other in others if (other < at) == side] for side in (True, False)]
        )
        scales = [_scale(sheet, at, run) for run in runs if len(run) > 1]
        if any(scales):
            found.append(at)
            layout.total = at if 1 in scales else layout.total
    parts = [*marks, *(at for at in numeric if at not in found)]
    if layout.total is not None and _scale(sheet, layout.total, parts, fewest=2) not in (None, 1):
        layout.total = None  # It is an average or a percentage.
    return found


def _scale(sheet: Sheet, position: int, parts: list[int], fewest: int = 3) -> float | None:
    """The number by which the sum of `parts` gives this column, if there is one. `fewest` different sums show it."""
    if not parts:
        return None
    own, *others = (
        parse_numbers(sheet.column(at).head(200).str.strip_suffix("%"))[0] for at in (position, *parts)
    )
    sums = pl.DataFrame({str(at): cells for at, cells in enumerate(others)}).sum_horizontal()
    own, sums = own.drop_nulls(), sums.filter(own.is_not_null())
    if sums.n_unique() < fewest or own.n_unique() < fewest or not sums.sum():
        return None
    if ((own - sums).abs() < 0.011).all():
        return 1
    scale = float(own.sum()) / float(sums.sum())
    rounding = 0.6 if scale > 1.5 else 0.06 if (own.round(1) == own).all() else 0.01
    return scale if scale != 1 and ((own - scale * sums).abs() <= rounding).all() else None
