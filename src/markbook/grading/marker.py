"""All that marking one question needs: her marks on it, and the standard that all her marks set."""

from dataclasses import dataclass

import numpy as np

from markbook.grading.adaptation import Block, Process, Solved
from markbook.grading.estimates import Check, Estimates
from markbook.grading.lessons import Lesson
from markbook.grading.policy import Policy
from markbook.grading.record import Track
from markbook.grading.scales import Scale
from markbook.grading.views import Views


@dataclass(frozen=True)
class Standard:
    """What is common to her questions. Its size does not depend on how many there are."""

    process: Process
    weights: list[np.ndarray]
    weights_if_unmarked: list[np.ndarray]  # For a question on which she has marked nothing.
    policy: Policy

    @property
    def has_marks(self) -> bool:
        return self.process.weights is not None


@dataclass(frozen=True)
class Marker:
    standard: Standard
    lesson: Lesson
    scale: Scale
    solved: Solved | None  # None, like `check`, if there was no mark to learn from.
    check: Check | None
    track: Track | None

    def estimate(self, views: Views) -> Estimates:
        standard, block = self.standard, Block(self.scale.kind(self.lesson.has_reference), views)
        if self.lesson.views is None or self.solved is None:
            return Estimates.of(standard.process.predict(block), self.scale, standard.weights_if_unmarked)
        belief = standard.process.predict(block, (self.lesson.views, self.solved))
        return Estimates.of(belief, self.scale, standard.weights)
