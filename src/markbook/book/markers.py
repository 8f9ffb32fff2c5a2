"""The answers on which markers differ, and the lead's choice among their marks."""

from markbook.book.marks import Seen, as_seen
from markbook.book.schema import Answer, Conflict
from markbook.book.store import Book
from markbook.notices import Notice


def conflicts(book: Book) -> list[Answer]:
    return [one for one in book.answers.values() if one.is_disputed and one.id in book.layout.written]


def choose(book: Book, seen: Seen, marker: str) -> None:
    """Make one marker's marks the lead's own."""
    with book.changing("mark") as action:
        for answer in as_seen(book, seen):
            if not (mark := (answer.other_marks or {}).get(marker)):
                raise Conflict(
                    Notice("no_such_mark", "{marker} gave no mark for one of these answers.", marker=marker)
                )
            if mark["score"] > book.layout.written[answer.id].maximum > 0:
                raise Conflict(
                    Notice(
                        "mark_above_maximum",
                        "That mark is above the question's maximum, which has changed. Give one of your own.",
                    )
                )
            comment = mark["comment"] or answer.comment
            action.set(answer, score=mark["score"], criteria=mark["criteria"], comment=comment)
