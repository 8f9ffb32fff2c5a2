"""What the teacher's marks on one question teach, in a form that holds no student's text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

import numpy as np

from markbook.grading.views import Views

MOST_TO_LEARN_FROM = 1000  # distinct answers a question; the cost grows with its cube


def digest(key: str) -> int:
    """Stands for an answer. Sorting by it gives an order that owes nothing to rows or students."""
    return int.from_bytes(blake2b(key.encode(errors="replace"), digest_size=8).digest(), signed=True)


@dataclass(frozen=True)
class Given:
    """Her marks on one set of equal answers."""

    share: float  # Their mean.
    agree: bool
    is_fair_test: bool  # Not chosen for being doubtful, and not something that a guard would catch.
    text: str = ""  # Shown in reasons; never saved.


@dataclass(frozen=True)
class Outline:
    """The little of a lesson that is needed of all the questions at once."""

    content: str
    maximum: float
    has_reference: bool
    points: np.ndarray
    step: float | None
    is_fair_test: np.ndarray  # An entry for each answer that was learnt from.

    @property
    def learnt(self) -> int:
        return len(self.is_fair_test)


@dataclass(frozen=True)
class Lesson:
    content: str  # `question_key` of the question
    maximum: float
    has_reference: bool
    points: tuple[float, ...]  # Every mark that she gave, from which the step is inferred.
    given: Mapping[int, Given] = field(default_factory=dict)
    learnt: tuple[int, ...] = ()  # The digests that `views` has a row for, sorted.
    views: Views | None = None
    step: float | None = None  # If the question states one.

    def column(self, name: str) -> np.ndarray:
        return np.array([getattr(self.given[answer], name) for answer in self.learnt])

    def outline(self) -> Outline:
        facts = self.content, self.maximum, self.has_reference
        return Outline(*facts, np.array(self.points), self.step, self.column("is_fair_test"))

    def with_earlier(self, earlier: "Lesson") -> "Lesson":
        """These marks on top of a saved grader's. Where both hold an answer, the new mark wins."""
        parts = [lesson for lesson in (earlier, self) if lesson.views is not None]
        rows = {answer: row for row, answer in enumerate(a for lesson in parts for a in lesson.learnt)}
        learnt = tuple(sorted(rows)[:MOST_TO_LEARN_FROM])
        views = [lesson.views for lesson in parts if lesson.views is not None]
        points = tuple(mark * self.maximum / earlier.maximum for mark in earlier.points)
        is_repeat = set(earlier.given) <= set(self.given)
        return Lesson(
            self.content,
            self.maximum,
            self.has_reference,
            self.points if is_repeat else points + self.points,
            {**earlier.given, **self.given},
            learnt,
            Views.join(views)[[rows[answer] for answer in learnt]] if views else None,
            self.step,
        )


def merge_marks(shares: Sequence[float], is_fair_test: bool, text: str) -> Given:
    ordered = sorted(shares)
    agree = ordered[-1] - ordered[0] < 1e-3
    return Given(ordered[0] if agree else float(np.mean(ordered)), agree, is_fair_test, text)
