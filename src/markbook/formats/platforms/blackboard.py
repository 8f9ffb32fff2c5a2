"""Blackboard's Download Results, by user or by question and user."""

import re
from collections.abc import Mapping

import polars as pl

from markbook.formats.platforms.download import (
    Download,
    PlatformFormat,
    Slot,
    find_roles,
    ids_from_texts,
    people_of,
    states_where,
)
from markbook.formats.sheet import Sheet
from markbook.notices import Notice, Phrase
from markbook.text.cleaning import clean, html_to_text

_PARTS = ("question", "answer", "possiblepoints", "autoscore", "manualscore")


def _numbers(sheet: Sheet) -> list[str]:
    found = (re.fullmatch(r"autoscore(\d*)", key) for key in sheet.keys)
    keys = set(sheet.keys)
    return [match[1] for match in found if match and all(part + match[1] in keys for part in _PARTS)]


def recognises(sheet: Sheet) -> bool:
    return bool(_numbers(sheet))


def read(sheet: Sheet, columns: Mapping[str, str] | None) -> Download:
    numbers = _numbers(sheet)
    roles = find_roles(sheet, range(len(sheet.headers)), columns)
    people = people_of(sheet, roles).with_columns(username=sheet.column(sheet.find("Username")))
    slots = [_slot(sheet, number) for number in numbers]
    if numbers == [""]:  # a row a response: the nth time that a student meets a question is attempt n
        nth = pl.col("student_id").cum_count().over("student_id", "question_id").cast(pl.String)
        people = people.with_columns(question_id=slots[0]["question_id"]).with_columns(attempt=nth)
        people = people.drop("question_id")
    return Download(Phrase("Blackboard download"), sheet, people, slots)


def _slot(sheet: Sheet, number: str) -> Slot:
    question, answer, maximum, auto, manual = (sheet.keys.index(part + number) for part in _PARTS)
    text, given, points = _texts(sheet.column(question)), sheet.column(answer), sheet.numbers(maximum)
    unanswered = (given == "<Unanswered>").fill_null(False)
    waiting = _needs_grading(sheet.column(manual))
    score = _score(sheet, manual).fill_null(_score(sheet, auto).set(waiting, None))
    # With random order a column holds different questions, and its `Question ID n` only counts columns.
    label = ("Q" + sheet.column(sheet.find("Question ID " + number)).str.extract(r"(\d+)")).fill_null("Q")
    ids = ids_from_texts(text).fill_null(label).set((points.fill_null(0) <= 0) & text.is_null(), None)
    earned = ids.filter((score != 0).fill_null(False)).implode()
    if (worthless := ((points == 0) & ~ids.is_in(earned)).fill_null(False)).any():
        sheet.notes.append(Notice("worthless_left_out", "Left out questions worth no points."))
    return {
        "question_id": ids.set(worthless, None),
        "question": text,
        "answer": _texts(given.set(unanswered, None)),
        "score": score,
        "max_score": points,
        "state": states_where(len(given), (score.is_null() & ~unanswered, "awaiting")),
    }


def _needs_grading(cells: pl.Series) -> pl.Series:
    return cells.str.contains(r"(?i)^\W*(?:needs? (?:grading|marking)|not graded|in progress)").fill_null(
        False
    )


def _score(sheet: Sheet, position: int) -> pl.Series:
    cells = sheet.column(position)
    return sheet.numbers(position, cells.set(_needs_grading(cells), None))


def _texts(cells: pl.Series) -> pl.Series:
    """Blackboard cuts off the first <p> and the last </p>, so its tags do not pair up."""
    texts = {
        cell: (html_to_text(cell) if re.search(r"</p>|<p[ >]|</div>", cell) else clean(cell)) or None
        for cell in cells.drop_nulls().unique()
    }
    return cells.replace_strict(texts, default=None, return_dtype=pl.String)


FORMAT = PlatformFormat(recognises=recognises, read=read)
