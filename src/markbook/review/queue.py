"""What the app shows next: the order of `grading.selection`, taken a question at a time.

The teacher stays on a question while any of its answers is due, and then goes on to the next that has one. What
is automatic is the grader's decision alone.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np

from markbook.grading.acceptance.policy import Acceptance
from markbook.grading.acceptance.selection import STANDING
from markbook.grading.adaptation.grouping import GROUP_SIZE
from markbook.grading.fitting.config import policy_for
from markbook.review.groups import AnswerGroup, QuestionGroups

# A question is grouped afresh whenever it changes, so each key press works out only that one's standings.
_STANDINGS: WeakKeyDictionary[QuestionGroups, tuple[list[AnswerGroup], np.ndarray]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Turn:
    group: AnswerGroup
    is_sampled: bool


class Queue:
    """`settings` are the book's, and `trust` is from the grader's latest summary. Colleagues have `taken` open."""

    def __init__(
        self,
        questions: Sequence[QuestionGroups],
        settings: Mapping[str, Any],
        trust: Mapping[str, Any],
        taken: Collection[int] = (),
    ) -> None:
        self._questions, self._groups = questions, list[AnswerGroup]()
        self._taken = taken
        self._places: dict[int, slice] = {}
        standings = [np.zeros(0, STANDING)]
        for grouped in questions:
            if grouped not in _STANDINGS:
                _STANDINGS[grouped] = _standings(grouped)
            unmarked, own = _STANDINGS[grouped]
            self._places[grouped.question] = slice(len(self._groups), len(self._groups) + len(unmarked))
            self._groups += unmarked
            standings.append(own)
        policy = policy_for(settings["trust"], settings["max_error"], is_retested=True)
        # A trained model's validation serves the order as a threshold does.
        threshold = 1.0 if trust.get("kind") == "estimate" else trust.get("threshold")
        acceptance = Acceptance(threshold, 0, fewest_with_scheme=trust.get("fewest_with_scheme", 4))
        self._selection = policy.strategy(acceptance).select(np.concatenate(standings))

    def stage(self, grouped: QuestionGroups) -> Literal["marking", "enough", "done"]:
        """It has enough marks for now when other questions come first."""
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
            group = self._groups[at]
            if (selection.is_due[at] or group.status == "review") and group.first.id not in self._taken:
                yield Turn(group, bool(selection.is_sampled[at]))

    def batch(self, grouped: QuestionGroups, around: AnswerGroup | None = None) -> list[AnswerGroup]:
        """Like answers in review with one suggested mark: those that stand with `around`, or else the next batch.

        The fullest comes first. Its marks teach most, and the small ones may merge as the model learns.
        """
        batches: dict[object, list[AnswerGroup]] = {}
        for turn in self.turns(grouped):
            if turn.group.status == "review":
                batches.setdefault(_likeness(turn.group), []).append(turn.group)
        if around is None:
            return max(batches.values(), key=len, default=[])[:GROUP_SIZE]
        others = [group for group in batches.get(_likeness(around), []) if group.first.id != around.first.id]
        return [around, *others][:GROUP_SIZE]


def _likeness(group: AnswerGroup) -> object:
    suggestion = group.suggestion
    if suggestion is None or suggestion.answer_group is None or group.first.apart:
        return group.first.id
    return suggestion.answer_group, suggestion.mark, group.written.maximum


def _standings(grouped: QuestionGroups) -> tuple[list[AnswerGroup], np.ndarray]:
    """Until the model has read an answer, nothing speaks against it."""
    unmarked = [group for group in grouped.groups if group.status != "teacher"]
    found = np.zeros(len(unmarked), STANDING)
    confidences = (group.suggestion and group.suggestion.confidence for group in unmarked)
    found["confidence"] = [1.0 if confidence is None else confidence for confidence in confidences]
    found["size"] = [len(group.answers) for group in unmarked]
    found["in_review"] = [group.status == "review" for group in unmarked]
    found["can_check"] = [group.can_be_sampled for group in unmarked]
    found["lot"] = [int.from_bytes(group.lot) for group in unmarked]
    found["question"], found["marks"] = grouped.question, grouped.fair_marks
    found["taught"], found["has_scheme"] = len(grouped.having("teacher")), grouped.has_scheme
    return unmarked, found
