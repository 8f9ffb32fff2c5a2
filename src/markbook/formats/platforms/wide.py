"""Any sheet with a row a student and a column a question, holding answers, marks or both."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from markbook.errors import InputError
from markbook.formats.grid import not_students
from markbook.formats.platforms.download import Download, Slot, people_of, stated_totals, states_where
from markbook.formats.platforms.wide_layout import (
    ABSENT,
    BLANK,
    Heading,
    SheetLayout,
    count_numbers,
    denominator,
    holds_numbers,
    is_evident,
    is_prose,
    layout_of,
    length_of,
    marks_in,
    refuse_unused_choices,
)
from markbook.formats.platforms.wide_rows import guess_rows
from markbook.formats.reading import DESCRIBING_ROLES, Ambiguous, Reading
from markbook.formats.sheet import Sheet
from markbook.notices import Notice, Phrase, Remedy
from markbook.tables.cells import parse_numbers, why_not_a_number
from markbook.tables.headers import chosen_positions, meaning, sheet_role
from markbook.tables.question_headers import bare_amount
from markbook.tables.wording import either, listing

_SKIPPED = ["(跳过)", "（跳过）"]
_ROW_ANSWERS = {
    "student": Notice("row_is_student", "A student"),
    "skip": Notice("row_is_skipped", "Not a student: set it aside"),
    "question": Notice("row_is_question", "The wording of the questions"),
    "reference": Notice("row_is_reference", "The right answers"),
    "scheme": Notice("row_is_scheme", "The mark schemes"),
    "max_score": Notice("row_is_max_score", "The maximum marks"),
}


@dataclass(frozen=True)
class Shape:
    """What each row and column of a sheet is."""

    sheet: Sheet
    students: Sheet
    layout: SheetLayout
    guessed: dict[
        int, str
    ]  # By number, the roles of the rows that are no student's, unless the sheet has them.
    unsure: dict[int, tuple[str, ...]]  # The roles that fit each row that has to be asked about.

    @property
    def row_roles(self) -> dict[int, str]:
        return self.guessed | self.sheet.row_roles


def is_described(sheet: Sheet, columns: Mapping[str, str] | None) -> bool:
    """Whether the teacher has said what holds a question, which settles that the sheet has a row a student."""
    chosen = chosen_positions(sheet.headers, columns, file=sheet.file)
    has_rows = any(role in DESCRIBING_ROLES for role in sheet.row_roles.values())
    return has_rows or any(sheet_role(name) in ("answer", "score") for name in chosen.values())


def shape_of(sheet: Sheet, columns: Mapping[str, str] | None) -> Shape:
    """The columns show which rows are no student's, and are then read again without those."""

    def without(roles: Mapping[int, str]) -> tuple[Sheet, SheetLayout]:
        students = sheet.keep(
            ~sheet.rows.is_in([number for number, role in roles.items() if role != "student"])
        )
        rows = [sheet.row(number) for number, role in roles.items() if role in DESCRIBING_ROLES]
        layout = layout_of(students, columns)
        # A row of maxima may give one for the total too, and has its own title under the names.
        described = [at for at in layout.unsure if any(row[at] for row in rows)]
        return students, layout_of(students, columns, described) if described else layout

    students, layout = without(sheet.row_roles)
    guessed, unsure = guess_rows(students, layout)
    if guessed or unsure:
        students, layout = without(dict.fromkeys(unsure, "skip") | guessed | sheet.row_roles)
    return Shape(sheet, students, layout, guessed, unsure)


def is_likely(shape: Shape) -> bool:
    """False if the sheet more likely has a row a response, under headers that are not known."""
    sheet, roles, questions = shape.students, shape.layout.roles, shape.layout.questions
    if sum(one.has_label or one.maximum is not None or bool(one.parts) for one in questions) >= 2 and roles:
        return True
    places = [*(one.cells for one in questions), *shape.layout.unsure]
    likely = sum(is_evident(replace(one, marks=None)) or length_of(one.text) >= 3 for one in questions)
    if not roles:
        return likely == len(places) >= 2
    meanings = {found[0] for header in sheet.headers if (found := meaning(header, "responses"))}
    if meanings & {"reference", "max_score", "difficulty", "distractor_1"}:
        return any(one.has_label and one.maximum is not None for one in questions)
    if "time" in roles or "attempt" in roles:
        return bool(likely) or (len(places) >= 2 and "score" not in meanings)
    students = pl.DataFrame({role: sheet.column(at) for role, at in roles.items()})
    if students.n_unique() <= 0.6 * students.height and (students.height > 3 or not likely):
        return False
    if "score" in meanings:
        with_marks = sum(one.marks is not None for one in questions)
        return likely >= 2 or with_marks >= 2 or bool(likely and with_marks)
    # A column that says the same of every student names the one question that the next answers.
    varied = [cells for at in places if (cells := sheet.column(at)).n_unique() > 1]
    others = [
        at for at in shape.layout.kept if at < min(places, default=0) and sheet.column(at).n_unique() == 1
    ]
    is_alone = len(places) == 1 and not others and any(map(is_prose, varied))
    return bool(likely) or len(places) >= 3 or len(varied) == 2 or is_alone


def read(shape: Shape) -> Download:
    sheet, layout = shape.students, shape.layout
    refuse_unused_choices(sheet, layout)
    _ask_what_is_unsure(shape)
    sheet.row_roles.update(shape.guessed)
    _say_what_the_rows_are(shape)
    if guessed := marks_alone(shape):
        template = "Its cells are all numbers, so they are read as marks."
        remedy = Remedy("If they are answers, head the columns 'Answer 1', 'Answer 2' and so on.")
        sheet.notes.append(Notice("numbers_as_marks", template, remedy))
    questions = [replace(one, marks=one.cells) if one.cells in guessed else one for one in layout.questions]
    is_away = _is_away(sheet, questions)
    slots = [_slot(shape, one, is_away) for one in questions]
    _say_what_is_no_question(sheet, layout)
    people = people_of(sheet, layout.roles, layout.kept)
    totals = stated_totals(sheet, layout.total) if all(one.marks is not None for one in questions) else None
    return Download(Phrase("sheet with a row a student"), sheet, people, slots, totals, is_own_sheet=True)


def marks_alone(shape: Shape) -> set[int]:
    """The questions whose own cells are marks. Numbers under `Q1` are; those under `What is 2 + 2?` are answers."""
    layout, rows = (
        shape.layout,
        [shape.sheet.row(number) for number, role in shape.row_roles.items() if role == "reference"],
    )
    questions = [one for one in layout.questions if one.cells not in layout.chosen and one.marks != one.cells]
    if any(
        one.is_answer
        or one.marks is not None
        or (re.search(r"[?？=]", one.text) and one.maximum is None)
        or any(row[one.cells] for row in rows)
        for one in questions
    ):
        return set()
    counts = [count_numbers(shape.students, one.cells) for one in questions]
    numbers, odd = sum(good for good, _ in counts), sum(bad for _, bad in counts)
    # A stray word among marks is an error to report, not a reason to take them all for answers.
    if all(one.maximum is not None for one in questions):
        are_marks = numbers > 2 * odd
    else:
        are_marks = numbers > 4 * odd and all(good >= bad for good, bad in counts)
    return {one.cells for one in questions} if are_marks else set()


def _ask_what_is_unsure(shape: Shape) -> None:
    sheet = shape.sheet
    for number, roles in shape.unsure.items():
        question = Notice(
            "which_row_role",
            "Is this row ({cells}) a student's?",
            Remedy("Say what it is with {flags}."),
            cells=listing(filter(None, sheet.row(number)), 5),
            flags=either(f"--row {number}={role}" for role in roles),
        )
        answers = [(_ROW_ANSWERS[role], Reading(row_roles={number: role})) for role in roles]
        raise Ambiguous(question, answers, file=sheet.file, row=number)
    for at in shape.layout.unsure:
        are_marks = holds_numbers(shape.students, at) and bool(marks_alone(shape))
        taken, kept, place = f"{'score' if are_marks else 'answer'}_{at + 1}", f"keep_{at + 1}", f"#{at + 1}"
        question = Notice(
            "which_column_role",
            "Is '{header}' a question, or something else about the student?",
            Remedy(
                'For a question, give --column {taken}="{place}". Otherwise give --column {kept}="{place}".'
            ),
            header=listing([sheet.headers[at]]),
            taken=taken,
            kept=kept,
            place=place,
        )
        answers = [
            (Notice("column_is_question", "A question"), Reading(columns={taken: place})),
            (Notice("column_is_kept", "Not a question: just keep it"), Reading(columns={kept: place})),
        ]
        raise Ambiguous(question, answers, file=sheet.file)


def _say_what_the_rows_are(shape: Shape) -> None:
    sheet = shape.sheet
    if skipped := sorted(number for number, role in shape.guessed.items() if role == "skip"):
        sheet.notes.append(not_students(sheet, skipped))
        sheet.unread.append(listing(next(filter(None, sheet.row(number)), "") for number in skipped))
    for number, role in sorted(shape.guessed.items()):
        if role != "skip":
            remedy = Remedy(
                "If it is a student's, give --row {number}=student." if number in sheet.rows else ""
            )
            sheet.notes.append(
                Notice(
                    "describing_row",
                    "Row {number} of {file} is read as: {role}.",
                    remedy,
                    number=number,
                    file=sheet.name,
                    role=_ROW_ANSWERS[role],
                )
            )


def _say_what_is_no_question(sheet: Sheet, layout: SheetLayout) -> None:
    def headers(positions: list[int]) -> str:
        return listing(
            (sheet.headers[at] or Phrase("column {number}", number=at + 1) for at in sorted(positions)), 12
        )

    if certain := [at for at in layout.kept + layout.left_out if at not in layout.doubtful]:
        sheet.notes.append(
            Notice("not_questions", "Not read as questions: {headers}.", headers=headers(certain))
        )
    if layout.doubtful:
        template = "These columns may hold answers or marks, but were not read as such: {headers}."
        remedy = Remedy(
            'Say what each is, as in --column answer_1="#{place}", score_1="#{place}" or keep_1="#{place}".'
        )
        sheet.warnings.append(
            Notice(
                "doubtful_columns",
                template,
                remedy,
                headers=headers(layout.doubtful),
                place=layout.doubtful[0] + 1,
            )
        )
    if dropped := [at for at in layout.left_out if sheet.column(at).count()]:
        sheet.unread.append(headers(dropped))


def _is_away(sheet: Sheet, questions: list[Heading]) -> pl.Series:
    """A row with no answer and no mark is an absence, and no paper on which every answer is blank."""
    is_away = pl.repeat(True, sheet.cells.height, eager=True)
    for at in {place for one in questions for place in (one.cells, one.marks) if place is not None}:
        is_away = is_away & (sheet.column(at).str.contains(ABSENT) | (sheet.column(at) == "-")).fill_null(
            True
        )
    return is_away


def _slot(shape: Shape, heading: Heading, is_away: pl.Series) -> Slot:
    sheet = shape.students
    slot: dict[str, pl.Series | str | float | None] = {
        "question_id": heading.id,
        "question": heading.text or None,
        "max_score": heading.maximum,
    }
    absent = is_away | sheet.column(heading.cells).is_in(_SKIPPED).fill_null(False)
    if heading.marks != heading.cells:
        answers = sheet.column(heading.cells).replace(BLANK + _SKIPPED, None).str.replace_all("┋", "; ")
        slot["answer"] = answers.set(is_away, None)
    if heading.marks is not None:
        cells, away = marks_in(sheet, heading.marks)
        slot["score"], absent = sheet.numbers(heading.marks, cells), absent | away
        slot["max_score"] = denominator(sheet.column(heading.marks).filter(~away)) or heading.maximum
    for part, at in heading.parts.items():
        if part == "max_score":
            slot[part] = sheet.numbers(at)
        elif (
            sheet.column(at).drop_nulls().n_unique() == 1
        ):  # With several versions of a paper, the keys differ.
            slot[part] = sheet.column(at).drop_nulls()[0]
    for number, role in shape.row_roles.items():
        if role in DESCRIBING_ROLES:
            row = shape.sheet.row(number)
            if role == "max_score":
                at = heading.marks if heading.marks is not None and row[heading.marks] else heading.cells
                slot[role] = _maximum(shape.sheet, number, at) if row[at] else slot[role]
            elif row[heading.cells] and not (role == "reference" and slot.get(role)):
                slot[role] = row[heading.cells]
    return {**slot, "state": states_where(len(absent), (absent, "not_shown"))}


def _maximum(sheet: Sheet, number: int, at: int) -> float | None:
    cell = sheet.row(number)[at] or ""
    numbers, bad = parse_numbers(pl.Series([bare_amount(cell)]))
    if bad[0]:
        raise InputError(why_not_a_number(cell), file=sheet.file, row=number, column=sheet.headers[at])
    return numbers[0]
