"""What the app shows next: the order of `grading.selection`, taken a question at a time.

The teacher stays on a question while any of its answers is due, and then goes on to the next that has one. What
is automatic is the grader's decision alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from markbook.grading.selection import STANDING, SampleAndDoubtful
from markbook.review.groups import AnswerGroup, QuestionGroups


@dataclass(frozen=True)
class Turn:
    group: AnswerGroup
    is_sampled: bool


class Queue:
    def __init__(self, questions: Sequence[QuestionGroups], is_bounded: bool, max_error: float) -> None:
        self._questions, self._groups = questions, list[AnswerGroup]()
        self._places: dict[int, slice] = {}
        rows: list[tuple[object, ...]] = []
        for grouped in questions:
            unmarked = [group for group in grouped.groups if group.status != "teacher"]
            self._places[grouped.question] = slice(len(rows), len(rows) + len(unmarked))
            rows += [_standing(group, at == 0, grouped.fair_marks) for at, group in enumerate(unmarked)]
            self._groups += unmarked
        self._selection = SampleAndDoubtful(max_error, is_bounded).select(np.array(rows, STANDING))

    def stage(self, grouped: QuestionGroups) -> str:
        """One of: marking, enough (for now: other questions come first), done."""
        if not grouped.counts["review"]:
            return "done"
        return "marking" if self._selection.is_due[self._places[grouped.question]].any() else "enough"

    def next_question(self, after: int | None = None) -> int | None:
        """Where the teacher's time is best spent; None when no more marks are needed."""
        wanted = [grouped.question for grouped in self._questions if self.stage(grouped) == "marking"]
        later = [number for number in wanted if after is None or number > after]
        return next(iter(later or wanted), None)

    def turns(self, grouped: QuestionGroups) -> Iterator[Turn]:
        """The question's answers as they would come if the model learnt no more. Those pulled out come first."""
        selection, places = self._selection, self._places[grouped.question]
        own = selection.order[(selection.order >= places.start) & (selection.order < places.stop)].tolist()
        own.sort(key=lambda at: (not self._groups[at].first.apart, not selection.is_due[at]))
        for at in own:
            if selection.is_due[at] or self._groups[at].status == "review":
                yield Turn(self._groups[at], bool(selection.is_sampled[at]))


def _standing(group: AnswerGroup, is_first: bool, marks: int) -> tuple[object, ...]:
    """A row of `STANDING`. Until the model has read an answer, nothing speaks against it."""
    confidence = group.suggestion and group.suggestion.confidence
    return (
        len(group.answers),
        1.0 if confidence is None else confidence,
        group.status == "review",
        group.can_be_sampled,
        False,
        is_first,
        marks,
        int.from_bytes(group.lot),
    )
