"""Giving marks, with a record of what was suggested and why each answer was put forward."""

from collections.abc import Mapping, Sequence
from typing import Any

from markbook.book.marks import Seen, as_seen, check_score, commented, have_own_comments
from markbook.book.schema import Answer
from markbook.book.store import Action, Book
from markbook.errors import InputError
from markbook.grading.decisions import needs_second_look
from markbook.notices import Notice
from markbook.review.groups import is_drawn
from markbook.review.session import ReviewSession
from markbook.review.suggestions import Suggestions
from markbook.schemes.parser import rubric_of
from markbook.schemes.rubric import write_numbers


def give_mark(
    book: Book,
    seen: Seen,
    score: float | None,
    suggestions: Suggestions,
    *,
    sampled: bool | None = None,
    comment: str | None = None,
    criteria: Sequence[int] | None = None,
    alone: bool = False,
    tab: str = "",
) -> None:
    """`score` None takes the teacher's mark away. With `alone`, it says nothing of equal answers, as on appeal.

    Students appeal against the marks that they doubt, so such a mark is no test of the model.
    """
    is_check = any(is_drawn(book.answers[number]) for number in seen if number in book.answers)
    with book.changing("spot check" if is_check else "mark", suggestions.model, tab=tab) as action:
        answers = as_seen(book, seen)
        is_added = have_own_comments(answers)
        for answer in answers:
            values: dict[str, Any] = {"in_bulk": False, **commented(answer, comment, is_added=is_added)}
            values["criteria"] = ticked(book, answer, criteria, score)
            if alone and (equals := _equals(book, answer)):
                values["apart"] = True
                _hand_on(action, answer, equals)
            _set_mark(book, action, answer, score, suggestions, False if alone else sampled, values)


def confirm_batch(
    book: Book,
    marks: Sequence[tuple[Seen, float]],
    suggestions: Suggestions,
    *,
    comment: str | None = None,
    criteria: Mapping[int, Sequence[int] | None] | None = None,
    tab: str = "",
) -> None:
    """Several groups' marks as one action. They are the teacher's, but no new one tests the model.

    `criteria` are by answer. The comment follows any that a student has already.
    """
    with book.changing("confirm", suggestions.model, tab=tab) as action:
        for seen, score in marks:
            for answer in as_seen(book, seen):
                values: dict[str, Any] = commented(answer, comment, is_added=True)
                values["criteria"] = ticked(book, answer, (criteria or {}).get(answer.id), score)
                if answer.score is None:
                    values["in_bulk"] = True
                _set_mark(book, action, answer, score, suggestions, False, values)


def second_look(session: ReviewSession, seen: Seen, score: float) -> dict[str, Any] | None:
    """What to put to the teacher once more, if the mark would go to many answers against the model's firm view."""
    book = session.book
    first = as_seen(book, seen)[0]
    check_score(book, first, score)
    suggestion, written = session.suggestions.of(book, first), book.layout.written[first.id]
    if first.apart or not written.maximum or not suggestion or suggestion.mark is None:
        return None
    size = len(seen.keys() | {other.id for other in _equals(book, first) if other.score is None})
    shares = score / written.maximum, suggestion.mark / written.maximum
    if not needs_second_look(*shares, suggestion.confidence or 0.0, size - 1):
        return None
    return {"text": written.text, "size": size, "score": score, "suggested": suggestion.mark}


def unlearnt_share(book: Book, answer: Answer, suggestions: Suggestions) -> float | None:
    """The model's own mark on an answer that nobody has marked yet, by which it is compared with the markers."""
    suggestion, maximum = suggestions.of(book, answer), book.layout.written[answer.id].maximum
    if answer.marks or answer.apart or not (maximum and suggestion and suggestion.can_check):
        return None
    return None if suggestion.mark is None else suggestion.mark / maximum


def _set_mark(
    book: Book,
    action: Action,
    answer: Answer,
    score: float | None,
    suggestions: Suggestions,
    sampled: bool | None,
    values: dict[str, Any],
) -> None:
    """A corrected mark keeps the reason that it was first given for."""
    check_score(book, answer, score)
    suggestion = suggestions.of(book, answer)
    if score is None:
        values |= {"sampled": None, "checked": None}
    elif answer.drawn and is_drawn(answer):
        values |= {"sampled": True, "checked": answer.drawn["share"] * book.layout.written[answer.id].maximum}
    elif answer.score is None:
        values["sampled"] = answer.marks[0].sampled if answer.marks else sampled
    if score is not None and (share := unlearnt_share(book, answer, suggestions)) is not None:
        values["moderation"] = answer.noted(suggested=share)
    action.set(answer, suggestion.mark if suggestion else None, score=score, **values)


def _hand_on(action: Action, answer: Answer, equals: list[Answer]) -> None:
    """If its equals have only copies of this answer's mark, one of them takes it over, so that none loses it."""
    if answer.score is not None and not answer.apart and all(other.score is None for other in equals):
        kept = ("score", "sampled", "criteria", "source", "marker", "in_bulk")
        action.set(equals[0], **{name: getattr(answer, name) for name in kept})


def ticked(book: Book, answer: Answer, criteria: Sequence[int] | None, score: float | None) -> str | None:
    if criteria is None or score is None:
        return answer.criteria if score == answer.score else None
    rubric = rubric_of(book.layout.questions[answer.question])
    if rubric is None or set(criteria) - set(rubric.numbers) or abs(rubric.points(criteria) - score) > 1e-4:
        raise InputError(
            Notice("criteria_differ", "Those criteria do not come to that mark. Nothing was saved.")
        )
    return write_numbers(set(criteria)) or "0"


def _equals(book: Book, answer: Answer) -> list[Answer]:
    """The other answers that its mark could be copied to."""
    layout = book.layout
    written = layout.written[answer.id]
    if written.has_attachment:
        return []
    return [
        book.answers[number]
        for number in layout.answers_to[answer.question]
        if number != answer.id
        and layout.written[number].key == written.key
        and not book.answers[number].apart
    ]
