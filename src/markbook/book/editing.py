"""Her edits to a question: its wording, its references and its scale."""

from collections.abc import Sequence
from typing import Any

from markbook.book.file import Conflict
from markbook.book.store import Action, Book
from markbook.errors import InputError

_HIGHEST_MAXIMUM = 1_000_000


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
    """With `scale_marks`, each of her marks keeps its share of the maximum; without, its points."""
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
