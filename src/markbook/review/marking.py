"""Giving a mark, with a record of what was suggested and why the answer was put forward."""

from typing import Any

from markbook.book.marks import Seen, as_seen, check_score, checked_comment
from markbook.book.store import Book
from markbook.review.suggestions import Suggestions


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
    """`score` None takes the teacher's mark away. A corrected mark keeps the reason that it was first given for."""
    with book.changing("spot check" if is_check else "mark", suggestions.model) as action:
        for answer in as_seen(book, seen):
            check_score(book, answer, score)
            suggestion = suggestions.of(book, answer)
            values: dict[str, Any] = {"score": score, **checked_comment(comment)}
            if score is None:
                values |= {"sampled": None, "checked": None}
            elif answer.score is None:
                values["sampled"] = sampled
                if is_check and suggestion and suggestion.status == "auto":
                    values["checked"] = suggestion.mark
            action.set(answer, suggestion.mark if suggestion else None, **values)
