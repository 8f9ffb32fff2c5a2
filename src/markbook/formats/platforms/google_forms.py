"""The responses download of a Google Forms quiz: `<q>`, `<q> [Score]`, `<q> [Feedback]`."""

import re
from collections.abc import Mapping

import polars as pl

from markbook.formats.platforms.download import (
    Download,
    PlatformFormat,
    Slot,
    find_roles,
    people_of,
    stated_totals,
)
from markbook.formats.sheet import Sheet
from markbook.notices import Notice, Phrase
from markbook.tables.identifiers import id_from_text
from markbook.tables.wording import listing

_SCORE = r"^(--|-?\d+(?:[.,]\d+)?)\s*/\s*(\d+(?:[.,]\d+)?)$"


def _follows(sheet: Sheet, question: int, offset: int) -> bool:
    header = "".join(sheet.headers[question + offset : question + offset + 1])
    # pandas and polars add a number to a repeated header.
    match = re.fullmatch(r"(.*)\[[^\[\]]+\](\.\d+|_duplicated_\d+)?", header, re.DOTALL)
    return match is not None and match[1].strip() + (match[2] or "") == sheet.headers[question]


def _questions(sheet: Sheet) -> list[int]:
    """The word in brackets is translated, so a score column is also known by its cells."""
    return [
        at
        for at in range(len(sheet.headers))
        if _follows(sheet, at, 1)
        and (sheet.headers[at + 1].endswith("[Score]") or sheet.column(at + 1).str.contains(_SCORE).any())
    ]


def recognises(sheet: Sheet) -> bool:
    return bool(_questions(sheet))


def read(sheet: Sheet, columns: Mapping[str, str] | None) -> Download:
    questions = _questions(sheet)
    slots: list[Slot] = []
    others = []
    for at in questions:
        score, maximum = _scores(sheet, at + 1)
        if not (maximum > 0).any() and not (score > 0).any():
            others.append(at)
            continue
        slots.append(
            {
                "question_id": id_from_text(sheet.headers[at]),
                "question": sheet.headers[at],
                "answer": sheet.column(at),
                "score": score,
                "max_score": maximum.replace(0.0, None) if (maximum > 0).any() else 0.0,
                # A section that the student was never sent to has no score cell at all.
                "state": sheet.column(None).set(maximum.is_null() & sheet.column(at).is_null(), "not_shown"),
                "comment": sheet.column(at + 2 if _follows(sheet, at, 2) else None),
            }
        )
    if others:
        titles = listing(sheet.headers[at] for at in others)
        sheet.notes.append(
            Notice(
                "pointless_items", "Not read as questions, as they carry no points: {titles}.", titles=titles
            )
        )
    # The address is Google's own record; an id that a student typed may have a slip in it.
    roles = {"time": 0} | find_roles(sheet, [*range(questions[0]), *others], columns)
    total = next((at for at in range(questions[0]) if sheet.column(at).str.contains(_SCORE).any()), None)
    people = people_of(sheet, roles, [*(at for at in range(questions[0]) if at != total), *others])
    people = people.with_columns(quiz_max=sheet.column(total).str.extract(_SCORE, 2))
    return Download(Phrase("Google Forms download"), sheet, people, slots, stated_totals(sheet, total))


def _scores(sheet: Sheet, position: int) -> tuple[pl.Series, pl.Series]:
    cells = sheet.column(position)
    odd = ~cells.str.contains(_SCORE)
    if odd.any():
        index = odd.arg_true()[0]
        raise sheet.error(
            Notice(
                "bad_google_score",
                "Expected a score such as '1.50 / 2', not '{cells}'. If a spreadsheet turned it into a"
                " date, use the file as it was downloaded.",
                cells=cells[index],
            ),
            index,
            position,
        )
    score, maximum = (sheet.numbers(position, cells.str.extract(_SCORE, group)) for group in (1, 2))
    return score, maximum


FORMAT = PlatformFormat(recognises=recognises, read=read)
