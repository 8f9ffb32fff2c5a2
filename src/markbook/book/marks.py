"""What she does while marking: a mark, a comment, pulling an answer out, and undoing any of them."""

import json
import math
from collections.abc import Mapping
from typing import Any

from markbook.book.file import Conflict
from markbook.book.records import Answer
from markbook.book.store import Book
from markbook.book.suggestions import Suggestions
from markbook.errors import InputError

Seen = Mapping[int, int]  # Answers, each with the version that she had before her.

LONGEST_COMMENT = 5000  # characters

_UNDOABLE = ("mark", "spot check", "comment", "pull out")


def give_mark(
    book: Book,
    seen: Seen,
    score: float | None,
    suggestions: Suggestions,
    *,
    sampled: bool | None = None,
    comment: str | None = None,
    is_check: bool = False,
) -> None:
    """`score` None takes her mark away. A mark that she corrects keeps the reason that it was first given for."""
    with book.changing("spot check" if is_check else "mark", suggestions.model) as action:
        for answer in as_seen(book, seen):
            check_score(book, answer, score)
            suggestion = suggestions.of(book, answer)
            values: dict[str, Any] = {"score": score, **_comment(comment)}
            if score is None:
                values |= {"sampled": None, "checked": None}
            elif answer.score is None:
                values["sampled"] = sampled
                if is_check and suggestion and suggestion.status == "auto":
                    values["checked"] = suggestion.mark
            action.set(answer, suggestion.mark if suggestion else None, **values)


def leave_comment(book: Book, seen: Seen, comment: str, model: str) -> None:
    with book.changing("comment", model) as action:
        for answer in as_seen(book, seen):
            action.set(answer, None, **_comment(comment))


def pull_out(book: Book, seen: Seen, model: str) -> None:
    with book.changing("pull out", model) as action:
        for answer in as_seen(book, seen):
            action.set(answer, apart=True)


def undoable(book: Book) -> int | None:
    """Undo stops at an import or an edit, which may have changed the text or scale that a mark was given for."""
    return next((number for number, kind in book.latest if kind in _UNDOABLE), None)


def undo(book: Book, number: int, model: str) -> Answer:
    """Take back the latest action, if it is the one that she means. Gives an answer that it had changed."""
    with book.changing("undo", model) as action:
        if number != undoable(book):
            raise Conflict("The book has changed since, perhaps in another tab, so nothing was undone.")
        for answer, field, old in book.query(
            "SELECT answer, field, old FROM changes WHERE action = ?", number
        ):
            action.set(book.answers[answer], **{field: json.loads(old)})
        action.database.execute("UPDATE actions SET undone = 1 WHERE id = ?", (number,))
    return next(iter(action.answers.values()))


def as_seen(book: Book, seen: Seen) -> list[Answer]:
    for number, version in seen.items():
        if number not in book.layout.written or book.answers[number].version != version:
            raise Conflict(
                "This answer has changed since you opened it, perhaps in another tab. Your change was not saved:"
                " here it is as it stands."
            )
    return [book.answers[number] for number in seen]


def check_score(book: Book, answer: Answer, score: float | None) -> None:
    maximum = book.layout.written[answer.id].maximum
    if score is not None and not (math.isfinite(score) and 0 <= score <= maximum):
        raise InputError(f"A mark here is from 0 to {maximum:g}. To go higher, edit the question's maximum.")


def _comment(comment: str | None) -> dict[str, str]:
    if comment is not None and len(comment) > LONGEST_COMMENT:
        raise InputError(f"A comment has at most {LONGEST_COMMENT:,} characters.")
    return {} if comment is None else {"comment": comment.strip()}
