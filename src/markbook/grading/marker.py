"""A grader that has learnt one teacher's marks: the adapted model, its confidence, and its review policy."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from markbook.grading import confidence, steps
from markbook.grading.adaptation import Belief, Block, adapt
from markbook.grading.lessons import Lesson
from markbook.grading.policy import FEWEST_MARKS, choose_policy
from markbook.grading.prior import Habits
from markbook.grading.views import Views

# Estimates are rounded to this many places, far above the noise of arithmetic and far below any step.
_PLACES = 6


@dataclass(frozen=True)
class Estimates:
    """Shares of the maximum, an entry an answer."""

    expected: np.ndarray
    marks: np.ndarray  # On the step.
    chances: np.ndarray  # (answer, level)
    levels: np.ndarray

    def confidence_in(self, marks: np.ndarray) -> np.ndarray:
        """The chance that her mark is within a fifth of the maximum of each of these."""
        near = ~confidence.is_wrong(marks[:, None], self.levels)
        return np.round(np.minimum((self.chances * near).sum(1), 0.9999), _PLACES)


@dataclass(frozen=True)
class Check:
    """Her marks on one question, each beside what the model gives without seeing it."""

    truth: np.ndarray
    expected: np.ndarray
    marks: np.ndarray
    confidence: np.ndarray
    prior: np.ndarray
    counts: np.ndarray  # Whether each is a fair test of the model, and so counts towards the bound.

    @property
    def wrong(self) -> np.ndarray:
        return confidence.is_wrong(self.marks, self.truth)


class Marker:
    def __init__(self, lessons: Mapping[str, Lesson], habits: Habits, max_error: float) -> None:
        """`lessons` has an entry for every question to be marked, with or without marks."""
        self.lessons = dict(sorted(lessons.items()))
        alike: defaultdict[float, list[float]] = defaultdict(list)
        for lesson in self.lessons.values():
            alike[lesson.maximum].extend(lesson.points if lesson.learnt else ())
        pooled = {maximum: np.array(points) for maximum, points in alike.items()}
        self.steps = {
            name: lesson.step or steps.infer_step(lesson.maximum, lesson.points, pooled[lesson.maximum])
            for name, lesson in self.lessons.items()
        }
        self._levels = {
            name: steps.levels(self.lessons[name].maximum, step) for name, step in self.steps.items()
        }
        self.blocks = {
            name: Block(self._kind(name), lesson.views, lesson.column("share"))
            for name, lesson in self.lessons.items()
            if lesson.views is not None
        }
        self._process = adapt(self.blocks, habits.variances)
        beliefs = {name: self._process.left_out(name) for name in self.blocks}
        self._weights = self._fit_weights(beliefs, habits)
        self._weights_if_unmarked = self._weights
        if len(self.blocks) < len(self.lessons):
            # The model is less right about a question with no marks, and that shows only with one left out whole.
            unseen = {name: self._process.question_left_out(name) for name in self.blocks}
            self._weights_if_unmarked = self._fit_weights(unseen, habits)
        self.checks = {name: self._check(name, belief) for name, belief in beliefs.items()}
        self.policy = choose_policy(*self.tested(), max_error)

    def tested(self) -> tuple[np.ndarray, np.ndarray]:
        """Confidence, and whether the model was wrong, for her marks that are a fair test of it."""
        checks = self.checks.values()
        return (
            np.concatenate([np.empty(0), *(check.confidence[check.counts] for check in checks)]),
            np.concatenate([np.empty(0, bool), *(check.wrong[check.counts] for check in checks)]),
        )

    def has_enough_marks(self, name: str) -> bool:
        return len(self.lessons[name].learnt) >= FEWEST_MARKS

    def estimate(self, name: str, views: Views) -> Estimates:
        return self._estimates(name, self._process.predict(name, Block(self._kind(name), views)))

    def on_step(self, name: str, shares: np.ndarray) -> np.ndarray:
        maximum = self.lessons[name].maximum
        return steps.on_step(shares * maximum, maximum, self.steps[name]) / maximum

    def _fit_weights(self, beliefs: Mapping[str, Belief], habits: Habits) -> list[np.ndarray]:
        """For all-or-nothing questions, and for those with partial credit."""
        cases: list[list[confidence.Case]] = [[], []]
        for name, belief in beliefs.items():
            cases[self._is_partial(name)].append(
                (belief, self._levels[name], self.lessons[name].column("share"))
            )
        return [confidence.fit_weights(*pair) for pair in zip(cases, habits.level_weights, strict=True)]

    def _estimates(self, name: str, belief: Belief) -> Estimates:
        levels = self._levels[name]
        weights = self._weights if name in self.blocks else self._weights_if_unmarked
        chances = confidence.chances(belief, levels, weights[self._is_partial(name)])
        expected = np.round(chances @ levels, _PLACES)
        return Estimates(expected, self.on_step(name, expected), chances, levels)

    def _check(self, name: str, belief: Belief) -> Check:
        lesson, estimates = self.lessons[name], self._estimates(name, belief)
        return Check(
            lesson.column("share"),
            estimates.expected,
            estimates.marks,
            estimates.confidence_in(estimates.marks),
            self.blocks[name].prior,
            lesson.column("is_fair_test") & self.has_enough_marks(name),
        )

    def _is_partial(self, name: str) -> bool:
        return len(self._levels[name]) > 2

    def _kind(self, name: str) -> str:
        if not self.lessons[name].has_reference:
            return "bare"
        return "partial" if self._is_partial(name) else "whole"
