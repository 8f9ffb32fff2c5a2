"""What the grader made of the book at one moment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from markbook.book.layout import Layout
from markbook.book.schema import Answer
from markbook.book.store import Book
from markbook.grading.reasons import encoded
from markbook.grading.rules.readings import KeyReading
from markbook.notices import Notice


class Suggestion(NamedTuple):
    """`grade`'s columns for one answer."""

    mark: float | None
    estimate: float | None
    confidence: float | None
    status: str | None
    reason: str | None
    priority: int | None
    can_check: bool  # The model alone decided, so the teacher's mark would test it.
    notices: str | None = None  # `reason` as values, for `reasons.decoded`.
    answer_group: int | None = None  # Like answers to one question share it.
    comment: str | None = None  # The teacher's, on an equal answer in an earlier book.
    opinion: float | None = None  # A judge's mark.
    judge_feedback: str | None = None
    criteria_met: str | None = None
    criteria_words: list[str] | None = None  # The student's, for each criterion met.
    among: Sequence[int] = ()  # The answers that were graded together, in the rows that `notices` cite.


# A blank need not wait for the grader.
_IS_BLANK = Notice("blank", "The answer is blank.")
_BLANK = Suggestion(0.0, 0.0, 1.0, "auto", _IS_BLANK, None, False, encoded([_IS_BLANK]))


@dataclass(frozen=True, eq=False)
class Suggestions:
    layout: Layout | None = None
    revision: int = -1  # The book's.
    is_whole: bool = False  # Every question was read, and all were fitted together.
    model: str = ""
    answers: dict[int, Suggestion] = field(default_factory=dict)
    steps: dict[int, float | None] = field(default_factory=dict)
    trust: dict[str, Any] = field(default_factory=dict)  # As in `grade`'s summary.
    unlike_marks: dict[int, list[tuple[str, str]]] = field(default_factory=dict)  # Pairs of answers' keys.
    readings: dict[int, list[KeyReading]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    stamps: dict[int, object] = field(default_factory=dict)  # A question's changes when its suggestions do.

    def of(self, book: Book, answer: Answer) -> Suggestion | None:
        """Nothing if it was made for another text or scale, or only repeats a mark that has since been undone."""
        suggestion = self.answers.get(answer.id) if self.layout is book.layout else None
        if suggestion and suggestion.status in ("auto", "review"):
            return suggestion
        written = book.layout.written.get(answer.id)
        return _BLANK if written and not written.key and not written.has_attachment else None
