"""Several markers' marks for one answer, and the teacher's choice among them."""

from typing import Any

from markbook.book.marks import Seen, as_seen
from markbook.book.schema import Answer, Conflict
from markbook.book.store import Book

Marks = dict[str, dict[str, Any]]


def with_other_marks(answer: Answer, marker: str, score: float, criteria: str | None, comment: str) -> Marks:
    """Every marker's mark so far, and this one."""
    marks = dict(answer.other_marks or {})
    if answer.source == "file":
        marks.setdefault(answer.marker or "an earlier file", mark_of(answer))
    return marks | {marker: {"score": score, "criteria": criteria, "comment": comment}}


def mark_of(answer: Answer) -> dict[str, Any]:
    return {"score": answer.score, "criteria": answer.criteria, "comment": answer.comment}


def conflicts(book: Book) -> list[Answer]:
    """The answers on which markers differ, until the teacher gives a mark."""
    return [
        answer
        for answer in book.answers.values()
        if answer.other_marks
        and answer.source != "teacher"
        and answer.id in book.layout.written
        and len({mark["score"] for mark in answer.other_marks.values()}) > 1
    ]


def choose(book: Book, seen: Seen, marker: str) -> None:
    """Make one marker's marks the teacher's own."""
    with book.changing("mark") as action:
        for answer in as_seen(book, seen):
            if not (mark := (answer.other_marks or {}).get(marker)):
                raise Conflict(f"{marker} gave no mark for one of these answers.")
            if mark["score"] > book.layout.written[answer.id].maximum > 0:
                raise Conflict(
                    "That mark is above the question's maximum, which has changed. Give one of your own."
                )
            action.set(
                answer,
                score=mark["score"],
                criteria=mark["criteria"],
                comment=mark["comment"] or answer.comment,
            )
