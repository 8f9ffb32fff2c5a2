"""The bank as she browses it: the questions that were set, and those that wait in the books of tests to come."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Any

import polars as pl

from markbook.book.arrivals import Facts
from markbook.book.layout import text_frame
from markbook.book.planned import numbered_table
from markbook.course.bank import Bank, Use
from markbook.course.snapshot import Snapshot
from markbook.measurement.pooling import is_same_question
from markbook.tables.cells import as_text
from markbook.tables.columns import question_columns
from markbook.tables.identifiers import wording_key
from markbook.tables.questions import Question, prepare_questions, questions_frame
from markbook.tables.responses import prepare_responses
from markbook.tables.table import Table

# These belong to one use of a question, or to someone else's class.
_NOT_CARRIED = ("assessment", "question_id", "course", "difficulty", "regrade")
FIGURES = ("n", "facility", "difficulty", "difficulty_low", "difficulty_high", "sd", "flags", "linked")


@dataclass(frozen=True)
class Entry:
    """A question in one wording. `book` holds it, if it has not been set in just this form.

    `figures` has FIGURES, and like `uses` is empty if the question has never been set.
    """

    facts: Facts
    question: Question
    book: Path | None = None
    figures: Mapping[str, Any] = field(default_factory=dict)
    uses: Sequence[Use] = ()

    @cached_property
    def key(self) -> str:
        return key_of(self.facts)

    @property
    def is_measured(self) -> bool:
        return self.figures.get("difficulty") is not None

    @property
    def has_wording(self) -> bool:
        return bool(wording_key(self.question.text))


def key_of(facts: Facts) -> str:
    """It changes with any edit, so a page that is behind can change nothing by it."""
    return blake2b(json.dumps(facts, sort_keys=True).encode(), digest_size=8).hexdigest()


def facts_in(table: Table) -> list[Facts]:
    """Each question that has a wording, checked, as a test's book holds it until the answers come."""
    table.require("question")
    course = table.text("course")
    # As part of a responses table, so that a difficulty in words is no error.
    prepared = prepare_questions(replace(table, kind="responses"))
    topics = table.text("topic").fill_null(course)
    rows = [
        _facts(question, topic, guesses_type=kind is None)
        for question, topic, kind in zip(prepared.items, topics, table.text("type"), strict=True)
        if wording_key(question.text)
    ]
    if not (unworth := [row for row in rows if "max_score" not in row]):
        return rows
    frame = numbered_table(unworth).frame.with_columns(answer=pl.lit("-"))
    for row, question in zip(unworth, prepare_responses(Table(frame)).questions, strict=True):
        row["max_score"] = f"{question.max_score:g}"  # Its scheme's total, or 1.
    return rows


def _facts(question: Question, topic: str | None, *, guesses_type: bool = False) -> Facts:
    frame = questions_frame([question]).drop(_NOT_CARRIED, *["type"] * guesses_type, strict=False)
    cells = {column.name: as_text(column)[0] for column in frame} | {"topic": topic}
    return {name: cell for name, cell in cells.items() if cell}


def set_questions(bank: Bank) -> list[Entry]:
    figures = bank.measured.figures.select(*FIGURES, "topic").iter_rows(named=True)
    return [
        Entry(_facts(question, own.pop("topic")), question, None, own, uses)
        for question, own, uses in zip(bank.log.latest, figures, bank.uses, strict=True)
    ]


def with_waiting(known: Sequence[Entry], snapshots: Iterable[Snapshot]) -> dict[str, Entry]:
    """By key: the `known`, and each book's planned and spare questions with what is measured of their like."""
    entries = {}
    alike: dict[str, list[Entry]] = {}
    for entry in known:
        alike.setdefault(wording_key(entry.question.text), []).append(entry)
        # Two tests' questions that have no wording are told apart by nothing else.
        unique = entry if entry.key not in entries else replace(entry, facts=entry.facts | _place(entry))
        entries[unique.key] = unique
    for snapshot in snapshots:
        planned, spare = (snapshot.settings.get(name, []) for name in ("planned", "spare"))
        rows = [*planned, *spare]
        questions = prepare_questions(numbered_table(rows)).items if rows else []
        for at, (facts, question) in enumerate(zip(rows, questions, strict=True)):
            twins = (one for one in alike.get(wording_key(question.text), ()))
            twin = next((one for one in twins if is_same_question(one.question, question)), None)
            if not (twin and snapshot.tests and at < len(planned)):  # Or it has been sat, and is listed.
                entry = Entry(facts, question, snapshot.listed.path)
                entry = replace(entry, figures=twin.figures, uses=twin.uses) if twin else entry
                entries.setdefault(entry.key, entry)
    return entries


def _place(entry: Entry) -> Facts:
    return {"assessment": entry.question.assessment, "question_id": entry.question.id}


def bank_table(entries: Sequence[Entry]) -> Table:
    """As `predict` reads it, with a row an entry. Of several forms of one question, only the one that was set teaches."""
    rows = []
    for at, entry in enumerate(entries):
        place = _place(entry)
        if entry.book:
            place = {"assessment": entry.book.stem, "question_id": f"new-{at + 1}"}
        figures = entry.figures if entry.is_measured and not entry.book else {}
        cells = {name: str(value) for name, value in figures.items() if value not in (None, "")}
        rows.append(entry.facts | place | cells)
    names = {"question", *(name for row in rows for name in row)}
    frame = text_frame(rows, [*question_columns(names - {"difficulty"}), "topic", *FIGURES])
    return Table(frame, "questions", earlier=frozenset(FIGURES))
