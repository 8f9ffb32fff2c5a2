"""The questions of a test that nobody has sat yet. Its first answers or scans land on them.

Two settings hold rows of a questions table: `planned`, the test in order, and `spare`, those that were written or
imported for it but are not in it.
"""

from collections.abc import Sequence

import polars as pl

from markbook.book.arrivals import Facts
from markbook.book.doubts import Decisions
from markbook.book.layout import text_frame
from markbook.book.schema import all_questions
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.notices import Notice, Phrase
from markbook.tables.cells import shorten
from markbook.tables.identifiers import wording_key
from markbook.tables.matching import QuestionFinder
from markbook.tables.options import can_be_lettered, printed_options
from markbook.tables.questions import Question, prepare_questions
from markbook.tables.table import Table

MOST_PLANNED, MOST_SPARE = 200, 2_000


def numbered_table(questions: Sequence[Facts]) -> Table:
    """Under the numbers that they have on the question paper."""
    rows = [facts | {"question_id": str(number)} for number, facts in enumerate(questions, start=1)]
    return Table(text_frame(rows, ["question_id", "question"]), "questions")


def planned_table(book: Book) -> Table | None:
    """As printed, so that a letter stands for its option."""
    rows = _as_printed(book)
    return numbered_table(rows) if rows else None


def planned_for(book: Book, asked: Sequence[Question], decisions: Decisions) -> Table | None:
    """The planned questions that have had no answers yet, for a file that has `asked` these.

    A number is only a place on the paper, so under another wording it counts only once the teacher has said so.
    """
    held = {wording_key(one.facts.get("question", "")) for one in all_questions(book.database).values()}
    if not (table := planned_table(book)):
        return None
    table.frame = table.frame.filter([wording_key(text) not in held for text in table.frame["question"]])
    if table.frame.is_empty():
        return None
    finder, numbers = QuestionFinder(table), table.frame["question_id"].to_list()
    found = [(one, at) for one in asked if (at := finder.find(one)) is not None]
    by_wording = {at for one, at in found if at in finder.same_wording(one)}
    landed = set(by_wording)
    for one, at in found:
        if at in finder.same_wording(one):
            continue
        if at not in by_wording and (
            not wording_key(one.text) or _is_said_to_be(one, finder.items[at], decisions)
        ):
            landed.add(at)
        else:
            numbers[at] = None
    table.frame = table.frame.with_columns(question_id=pl.Series(numbers, dtype=pl.String))
    return table if landed or not held else None  # Of a first file, she is told what did not match.


def _is_said_to_be(asked: Question, planned: Question, decisions: Decisions) -> bool:
    template = "Question {place} is “{planned}” in this test, but “{asked}” in the file. Are they the same?"
    about = {"asked": shorten(asked.text, 200), "planned": shorten(planned.text, 200), "place": planned.id}
    return decisions.is_same(
        "question",
        Notice("planned_reworded", template, **about),
        same=Phrase("the same question, marked by this test's key"),
        new=Phrase("another question"),
    )


def _as_printed(book: Book) -> list[Facts]:
    rows = [dict(facts) for facts in book.settings["planned"]]
    for row, question in zip(
        rows, prepare_questions(numbered_table(rows)).items if rows else [], strict=True
    ):
        if question.type == "choice" and can_be_lettered(options := printed_options(question)):
            row["lettered_options"] = "\n".join(" ".join(option.split()) for option in options)
    return rows


def save_plan(book: Book, planned: Sequence[Facts], spare: Sequence[Facts]) -> None:
    """The history says only that it changed: a copy of every draft would swell the book."""
    if len(planned) > MOST_PLANNED or len(spare) > MOST_SPARE:
        template = (
            "A test takes at most {planned:,} questions, and {spare:,} spare ones. Nothing was changed."
        )
        raise InputError(Notice("plan_too_long", template, planned=MOST_PLANNED, spare=MOST_SPARE))
    with book.changing("details") as action:
        for name, questions in (("planned", planned), ("spare", spare)):
            action.database.put_setting(name, list(questions))
            action.settings[name] = list(questions)
        action.record("details", None, None)
