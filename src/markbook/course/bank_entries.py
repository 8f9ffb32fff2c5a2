"""The bank as she browses it: the questions that were set, and those that wait in the books of tests to come."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

import polars as pl

from markbook.book.arrivals import Facts
from markbook.book.layout import text_frame
from markbook.book.planned import numbered_table
from markbook.course.bank import Bank, Use, bank_of, scored_tests
from markbook.course.folder import Course
from markbook.course.snapshot import Snapshot
from markbook.course.term import Term
from markbook.course.tests import Test
from markbook.errors import InputError
from markbook.measurement.pooling import is_same_question
from markbook.notices import Notice
from markbook.tables.cells import as_text
from markbook.tables.columns import TOPIC_HEADERS, question_columns
from markbook.tables.headers import header_key
from markbook.tables.identifiers import wording_key
from markbook.tables.questions import Question, prepare_questions, questions_frame
from markbook.tables.responses import prepare_responses
from markbook.tables.table import Table

# These belong to one use of a question, or to someone else's class.
_NOT_CARRIED = ("assessment", "question_id", "course", "difficulty", "regrade", "lettered_options")
FIGURES = ("n", "facility", "difficulty", "difficulty_low", "difficulty_high", "sd", "flags", "linked")


@dataclass(frozen=True)
class BankEntry:
    """A question in one wording. `book` holds it, if it has not been set in just this form.

    `figures` has FIGURES, and like `uses` is empty if the question has never been set.
    """

    facts: Facts
    question: Question = field(compare=False)
    book: Path | None = field(default=None, compare=False)
    figures: Mapping[str, Any] = field(default_factory=dict)
    uses: Sequence[Use] = field(default=(), compare=False)  # One object for all the forms of a question.

    def __hash__(self) -> int:
        return hash(self.key)

    @cached_property
    def key(self) -> str:
        return key_of(self.facts)

    @property
    def is_measured(self) -> bool:
        return self.figures.get("difficulty") is not None

    @property
    def has_wording(self) -> bool:
        return bool(wording_key(self.question.text))


@dataclass(frozen=True)
class CourseBank:
    """`drafts` are the books that have no answers yet, and `reliabilities` is an analysis's `assessments`."""

    entries: Mapping[str, BankEntry]
    drafts: list[Snapshot]
    reliabilities: list[dict[str, Any]]
    notices: list[str]

    @property
    def distinct(self) -> list[BankEntry]:
        """Without the other forms of a measured question."""
        return [one for one in self.entries.values() if not (one.book and one.is_measured)]

    def test_in(self, draft: Snapshot) -> list[BankEntry]:
        return [self.entries[key_of(facts)] for facts in draft.settings["planned"]]


def course_bank(course: Course) -> CourseBank:
    snapshots, notices = course.snapshots()
    bank, known = _measured(tuple(test for one in snapshots for test in one.tests))
    return CourseBank(
        _with_waiting(known, snapshots),
        [one for one in snapshots if not one.tests],
        bank.measured.summary["assessments"] if bank else [],
        [*notices, *(bank.notices if bank else ())],
    )


@lru_cache(maxsize=1)  # A test is the same object until its book changes.
def _measured(tests: tuple[Test, ...]) -> tuple[Bank | None, list[BankEntry]]:
    if not scored_tests(term := Term(tests)):
        return None, []
    bank = bank_of(term, needs_marks=False)
    figures = bank.measured.figures.select(*FIGURES, "topic").iter_rows(named=True)
    return bank, [
        BankEntry(_facts(question, own.pop("topic")), question, None, own, uses)
        for question, own, uses in zip(bank.log.latest, figures, bank.uses, strict=True)
    ]


def key_of(facts: Facts) -> str:
    """It changes with any edit, so a page that is behind can change nothing by it."""
    return blake2b(json.dumps(facts, sort_keys=True).encode(), digest_size=8).hexdigest()


def facts_in(table: Table) -> list[Facts]:
    """Each question that has a wording, checked, as a test's book holds it until the answers come."""
    table.require("question")
    # As part of a responses table, so that a difficulty in words is no error.
    prepared = prepare_questions(replace(table, kind="responses"))
    header = next((name for name in table.frame.columns if header_key(name) in TOPIC_HEADERS), "")
    topics = table.text(header).fill_null(table.text("category").str.split("/").list.last())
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


def rewritten(
    was: BankEntry | None,
    *,
    question: str,
    marks: float,
    topic: str,
    reference: str,
    scheme: str,
    distractors: str,
) -> Facts:
    """A question as she has typed it. What the form does not show is kept, unless it rests on what she changed."""
    old = was.question if was else Question()
    wrong = tuple(filter(None, map(str.strip, distractors.splitlines())))
    right = tuple(filter(None, (reference.strip(), *old.references[1:])))
    new = replace(old, text=question.strip(), max_score=marks, references=right, distractors=wrong)
    if scheme.strip() != old.scheme.replace("\r", ""):
        new = replace(new, scheme=scheme.strip(), scheme_reading="")
    if right != old.references:
        new = replace(new, key_reading="")
    if not wording_key(new.text):
        raise InputError(Notice("question_unworded", "Type the question as the students will read it."))
    if wrong and not right:
        raise InputError(Notice("options_without_key", "Give the right option as the reference answer."))
    has_type = bool(was and "type" in was.facts) and bool(wrong) == bool(old.distractors)
    return _facts(new, topic.strip(), guesses_type=not has_type)


def _facts(question: Question, topic: str | None, *, guesses_type: bool = False) -> Facts:
    frame = questions_frame([question]).drop(_NOT_CARRIED, *["type"] * guesses_type, strict=False)
    cells = {column.name: as_text(column)[0] for column in frame} | {"topic": topic}
    return {name: cell for name, cell in cells.items() if cell}


def _with_waiting(known: Sequence[BankEntry], snapshots: Iterable[Snapshot]) -> dict[str, BankEntry]:
    """By key: the `known`, and each book's planned and spare questions with what is measured of their like."""
    entries = {}
    alike: dict[str, list[BankEntry]] = {}
    for entry in known:
        alike.setdefault(wording_key(entry.question.text), []).append(entry)
        # Two tests' questions that have no wording are told apart by nothing else.
        unique = entry if entry.key not in entries else replace(entry, facts=entry.facts | _place(entry))
        entries[unique.key] = unique
    for snapshot in snapshots:
        planned, spare = (snapshot.settings[name] for name in ("planned", "spare"))
        rows = [*planned, *spare]
        questions = prepare_questions(numbered_table(rows)).items if rows else []
        for at, (facts, question) in enumerate(zip(rows, questions, strict=True)):
            twins = (one for one in alike.get(wording_key(question.text), ()))
            twin = next((one for one in twins if is_same_question(one.question, question)), None)
            if not (twin and snapshot.tests and at < len(planned)):  # Or it has been sat, and is listed.
                entry = BankEntry(facts, question, snapshot.listed.path)
                entry = replace(entry, figures=twin.figures, uses=twin.uses) if twin else entry
                entries.setdefault(entry.key, entry)
    return entries


def _place(entry: BankEntry) -> Facts:
    return {"assessment": entry.question.assessment, "question_id": entry.question.id}


def bank_table(entries: Sequence[BankEntry]) -> Table:
    """As `predict` reads it, with a row an entry. A label such as "Q1" is no wording to learn from."""
    rows: list[dict[str, Any]] = []
    for at, entry in enumerate(entries):
        place = _place(entry)
        if entry.book:
            place = {"assessment": entry.book.stem, "question_id": f"new-{at + 1}"}
        figures = entry.figures if entry.is_measured else {}
        cells = {name: str(value) for name, value in figures.items() if value not in (None, "")}
        rows.append(entry.facts | place | cells | ({} if entry.has_wording else {"question": None}))
    names = {"question", *(name for row in rows for name in row)}
    frame = text_frame(rows, [*question_columns(names - {"difficulty"}), "topic", *FIGURES])
    return Table(frame, "questions", earlier=frozenset(FIGURES))
