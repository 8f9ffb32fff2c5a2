"""The teacher's changes: comments, pulling an answer out, undoing, and edits to a question."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from markbook.book.schema import Answer, Conflict
from markbook.book.store import Action, Book
from markbook.errors import InputError

LONGEST_COMMENT = 5000  # characters

_UNDOABLE = ("mark", "spot check", "comment", "pull out")

_HIGHEST_MAXIMUM = 1_000_000

Seen = Mapping[int, int]  # Answers, each with the version that the teacher was shown.


def leave_comment(book: Book, seen: Seen, comment: str, model: str) -> None:
    with book.changing("comment", model) as action:
        for answer in as_seen(book, seen):
            action.set(answer, None, **checked_comment(comment))


def pull_out(book: Book, seen: Seen, model: str) -> None:
    with book.changing("pull out", model) as action:
        for answer in as_seen(book, seen):
            action.set(answer, apart=True)


def undoable(book: Book) -> int | None:
    """Undo stops at an import or an edit, which may have changed the text or scale that a mark was given for."""
    return next((number for number, kind in book.latest if kind in _UNDOABLE), None)


def undo(book: Book, number: int, model: str) -> Answer:
    """Take back the latest action, if it is the one meant. Gives an answer that it had changed."""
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


def checked_comment(comment: str | None) -> dict[str, str]:
    if comment is not None and len(comment) > LONGEST_COMMENT:
        raise InputError(f"A comment has at most {LONGEST_COMMENT:,} characters.")
    return {} if comment is None else {"comment": comment.strip()}


def edit_question(
    book: Book,
    number: int,
    version: int,
    *,
    text: str,
    references: Sequence[str],
    max_score: float,
    step: float | None = None,
    scale_marks: bool = False,
) -> None:
    """With `scale_marks`, each mark keeps its share of the maximum; without, its points."""
    if not 0.01 <= max_score <= _HIGHEST_MAXIMUM:
        raise InputError(f"The maximum is a number from 0.01 to {_HIGHEST_MAXIMUM:,}.")
    if step is not None and not 0.01 <= step <= max_score:
        raise InputError("The step is a number from 0.01 to the maximum.")
    with book.changing("edit", reshapes=True) as action:
        if number not in book.layout.questions or book.questions[number].version != version:
            raise Conflict("This question has changed since you opened it. Your edit was not saved.")
        stored, question = book.questions[number], book.layout.questions[number]
        pairs: dict[str, tuple[Any, Any]] = {
            "question": (text.strip(), question.text),
            "references": ([line.strip() for line in references if line.strip()], list(question.references)),
            "max_score": (max_score, None if stored.is_maximum_guessed else question.max_score),
            "step": (step, question.step),
        }
        edits = {name: new for name, (new, old) in pairs.items() if new != old}
        if "max_score" in edits:
            edits["scales_marks"] = scale_marks
            _rescale(book, action, number, max_score, scale_marks)
        action.set_question(stored, edits=stored.edits | edits)


def _rescale(book: Book, action: Action, number: int, maximum: float, scale_marks: bool) -> None:
    for answer in (book.answers[row] for row in book.layout.answers_to[number]):
        factor = maximum / book.layout.written[answer.id].maximum
        if answer.score is not None and scale_marks:
            checked = answer.checked and answer.checked * factor
            action.set(answer, score=min(round(answer.score * factor, 4), maximum), checked=checked)
        elif answer.score is not None and answer.score > maximum:
            raise InputError(f"You gave {answer.score:g}, which is above {maximum:g}. Scale your marks too.")
    # A page that still shows the old maximum must not mark against it.
    action.database.execute("UPDATE answers SET version = version + 1 WHERE question = ?", (number,))
