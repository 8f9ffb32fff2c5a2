"""Any sheet with a row a student and a column a question, holding answers, marks or both."""

import re
from collections.abc import Mapping

import polars as pl

from markbook.formats.platforms.attempts import Download, Slot, states_where
from markbook.formats.platforms.people import find_roles, people_of
from markbook.formats.platforms.wide_headers import Heading, is_question_like, sort_headers
from markbook.formats.sheet import Sheet
from markbook.tables.cells import parse_numbers
from markbook.tables.spellings import meaning
from markbook.tables.wording import count, listing

_BLANK = ["(空)", "（空）"]
_SKIPPED = ["(跳过)", "（跳过）"]
_ABSENT = r"(?i)^(?:abs|absent|ex|excused|缺考|[(（]跳过[)）])\.?$"
_SPECIAL_ROWS = {
    "maxima": r"max(?:imum)?(?:[ _]?(?:marks?|score|points))?|out of|points possible|marks available|满分",
    "key": r"(?:answer )?key|(?:correct|model|right) answers?|references?|标准答案|正确答案|参考答案",
    "summary": r"(?:class |overall |group )?(?:average|mean|median|totals?)|平均分?|合计",
}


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
