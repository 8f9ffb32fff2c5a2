"""Any sheet with a row a student and a column a question, holding answers, marks or both."""

import re
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from markbook.formats.platforms.download import Download, Slot, people_of, stated_totals, states_where
from markbook.formats.platforms.wide_layout import (
    BLANK,
    Heading,
    SheetLayout,
    count_numbers,
    is_prose,
    is_question_like,
    marks_in,
    refuse_unused_choices,
)
from markbook.formats.sheet import Sheet
from markbook.tables.cells import parse_numbers
from markbook.tables.headers import meaning, sheet_role
from markbook.tables.wording import count, listing

_SKIPPED = ["(跳过)", "（跳过）"]
_SPECIAL_ROWS = {
    "maxima": r"max(?:imum)?(?:[ _]?(?:marks?|score|points))?|out of|points possible|marks available|满分",
    "key": r"(?:answer )?key|(?:correct|model|right) answers?|references?|标准答案|正确答案|参考答案",
    "summary": r"(?:class |overall |group )?(?:average|mean|median|totals?)|平均分?|合计",
}


def is_likely(sheet: Sheet, layout: SheetLayout) -> bool:
    """False if the sheet more likely has a row a response, under headers that are not known."""
    roles, questions = layout.roles, layout.questions
    likely = sum(is_question_like(sheet.headers[one.cells]) for one in questions)
    if not roles:
        return likely == len(questions) >= 2
    meanings = {found[0] for header in sheet.headers if (found := meaning(header, "responses"))}
    if meanings & {"reference", "max_score", "difficulty", "distractor_1"}:
        return False
    if "time" in roles or "attempt" in roles:
        return bool(likely) or (len(questions) >= 2 and "score" not in meanings)
    students = pl.DataFrame({role: sheet.column(at) for role, at in roles.items()})
    if students.n_unique() <= 0.6 * students.height:
        return False
    if "score" in meanings:
        with_marks = sum(one.marks is not None for one in questions)
        return likely >= 2 or with_marks >= 2 or bool(likely and with_marks)
    # A column that says the same of every student names the one question that the next answers.
    varied = [cells for one in questions if (cells := sheet.column(one.cells)).n_unique() > 1]
    return (
        bool(likely)
        or len(questions) >= 3
        or len(varied) == 2
        or (len(questions) == 1 and any(map(is_prose, varied)))
    )


def read(sheet: Sheet, layout: SheetLayout) -> Download:
    refuse_unused_choices(sheet, layout)
    sheet, special = _without_special_rows(sheet, layout)
    if guessed := _marks_alone(sheet, layout):
        sheet.notes.append(
            "Its cells are all numbers, so they are read as marks. If they are answers, head the columns"
            " 'Answer 1', 'Answer 2' and so on."
        )
    slots = [
        _slot(sheet, replace(one, marks=one.cells) if one.cells in guessed else one, special)
        for one in layout.questions
    ]
    _say_what_is_no_question(sheet, layout)
    people = people_of(sheet, layout.roles, layout.kept)
    totals = (
        stated_totals(sheet, layout.total) if all(slot.get("score") is not None for slot in slots) else None
    )
    return Download("sheet with a row a student", sheet, people, slots, totals, is_own_sheet=True)


def guessed_marks(sheet: Sheet, layout: SheetLayout) -> set[int]:
    """The positions of the questions whose cells `read` would take for marks."""
    return _marks_alone(
        _without_special_rows(replace(sheet, notes=[], warnings=[], unread=[]), layout)[0], layout
    )


def _say_what_is_no_question(sheet: Sheet, layout: SheetLayout) -> None:
    def headers(positions: list[int]) -> str:
        return listing((sheet.headers[at] or f"column {at + 1}" for at in sorted(positions)), 12)

    if certain := [at for at in layout.kept + layout.left_out if at not in layout.doubtful]:
        sheet.notes.append(f"Not read as questions: {headers(certain)}.")
    if layout.doubtful:
        place = layout.doubtful[0] + 1
        sheet.warnings.append(
            f"These columns may hold answers or marks, but were not read as such: {headers(layout.doubtful)}."
            f' Say what each is, as in --column answer_1="#{place}", score_1="#{place}" or keep_1="#{place}".'
        )
    if dropped := [at for at in layout.left_out if sheet.column(at).count()]:
        sheet.unread.append(headers(dropped))


def _without_special_rows(sheet: Sheet, layout: SheetLayout) -> tuple[Sheet, dict[str, Sheet]]:
    """Teachers put the maxima, the key and the class average in rows of their own."""
    places = [at for role, at in layout.roles.items() if role not in ("time", "attempt")]
    if not places:
        return sheet, {}
    who = pl.DataFrame({str(at): sheet.column(at) for at in places})
    labels = who.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()
    labels = labels.str.normalize("NFKC").str.replace_all(r"\s+", " ")
    masks = {name: labels.str.contains(f"(?i)^(?:{words}):?$") for name, words in _SPECIAL_ROWS.items()}
    # Max and Key are also names, and a sheet has only one row of each kind.
    is_name = labels.str.to_lowercase().is_in(["max", "key"])
    for kind in ("maxima", "key"):
        rows = (masks[kind] & ~is_name).arg_true().to_list()
        for index in (masks[kind] & is_name).arg_true():
            if not rows and (
                kind == "key" or _holds_maxima(sheet, layout, index, masks["key"] | masks["summary"])
            ):
                rows.append(index)
                if kind == "maxima" and index > 1:
                    sheet.warnings.append(
                        f"Row {sheet.rows[index]}, '{labels[index]}', was read as the maxima. If it is a student, add"
                        " their surname."
                    )
        masks[kind] = pl.int_range(len(labels), eager=True).is_in(rows)
    dropped = masks["maxima"] | masks["key"] | masks["summary"]
    if dropped.any():
        names = listing(labels.filter(dropped))
        sheet.notes.append(f"Not read as a student, in {count(int(dropped.sum()), 'row')}: {names}.")
    if masks["summary"].any():
        sheet.unread.append(listing(labels.filter(masks["summary"])))
    return sheet.keep(~dropped), {name: sheet.keep(mask) for name, mask in masks.items() if mask.any()}


def _holds_maxima(sheet: Sheet, layout: SheetLayout, index: int, special: pl.Series) -> bool:
    """The row of maxima comes first or last, no mark is above it, and it answers no question."""
    if 2 <= index < len(special) - 3 or all(one.maximum is not None for one in layout.questions):
        return False
    students = sheet.keep(~special.clone().scatter(index, True))
    others = sheet.keep(pl.int_range(len(special), eager=True) != index)
    marks_alone = _marks_alone(students, layout)
    for one in layout.questions:
        position = one.cells if one.marks is None else one.marks
        top = parse_numbers(sheet.column(position))[0][index]
        if top is None or (one.marks not in (None, one.cells) and sheet.column(one.cells)[index] is not None):
            return False
        if one.marks is None and one.cells not in marks_alone:
            # Among words, a number is no answer. Among numbers it is, and also where the key is a number.
            numbers, words = count_numbers(others, position)
            if numbers >= words:
                return False
        elif (parse_numbers(students.column(position))[0] > top).any():
            return False
    return True


def _marks_alone(sheet: Sheet, layout: SheetLayout) -> set[int]:
    """Numbers under `Q1` are marks; numbers under `What is 2 + 2?` are answers."""
    questions = [one for one in layout.questions if sheet_role(layout.chosen.get(one.cells, "")) is None]
    if any(
        one.is_answer or one.marks is not None or (re.search(r"[?？=]", one.text) and one.maximum is None)
        for one in questions
    ):
        return set()
    counts = [count_numbers(sheet, one.cells) for one in questions]
    numbers, odd = sum(good for good, _ in counts), sum(bad for _, bad in counts)
    # A stray word among marks is an error to report, not a reason to take them all for answers.
    if all(one.maximum is not None for one in questions):
        are_marks = numbers > 2 * odd
    else:
        are_marks = numbers > 4 * odd and all(good >= bad for good, bad in counts)
    return {one.cells for one in questions} if are_marks else set()


def _slot(sheet: Sheet, heading: Heading, special: Mapping[str, Sheet]) -> Slot:
    slot: dict[str, pl.Series | str | float | None] = {
        "question_id": heading.id,
        "question": heading.text or None,
        "max_score": heading.maximum,
    }
    absent = sheet.column(heading.cells).is_in(_SKIPPED).fill_null(False)
    if heading.marks != heading.cells:
        slot["answer"] = (
            sheet.column(heading.cells).replace(BLANK + _SKIPPED, None).str.replace_all("┋", "; ")
        )
    if heading.marks is not None:
        cells, away = marks_in(sheet, heading.marks)
        slot["score"], absent = sheet.numbers(heading.marks, cells), absent | away
    if "maxima" in special:
        place = heading.marks if special["maxima"].column(heading.marks)[0] else heading.cells
        stated = special["maxima"].numbers(heading.cells if place is None else place)[0]
        slot["max_score"] = heading.maximum if stated is None else stated
    if "key" in special and "answer" in slot:
        slot["reference"] = special["key"].column(heading.cells)[0]
    return {**slot, "state": states_where(len(absent), (absent, "not_shown"))}
