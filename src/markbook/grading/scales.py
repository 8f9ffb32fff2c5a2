"""The marks that can be given on each question."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from markbook.grading import steps
from markbook.grading.lessons import Outline


@dataclass(frozen=True)
class Scale:
    maximum: float
    step: float | None

    @cached_property
    def levels(self) -> np.ndarray:
        return steps.levels(self.maximum, self.step)

    @property
    def is_partial(self) -> bool:
        return len(self.levels) > 2

    def on_step(self, shares: np.ndarray) -> np.ndarray:
        return steps.on_step(shares * self.maximum, self.maximum, self.step) / self.maximum

    def kind(self, has_reference: bool) -> str:
        """One of `adaptation.KINDS`."""
        return "bare" if not has_reference else "partial" if self.is_partial else "whole"


def scales_of(outlines: Mapping[str, Outline]) -> dict[str, Scale]:
    """A question with too few marks to show its step takes that of all the questions with its maximum."""
    alike: defaultdict[float, list[np.ndarray]] = defaultdict(list)
    for outline in outlines.values():
        alike[outline.maximum].append(outline.points if outline.learnt else np.empty(0))
    usual = {
        maximum: steps.infer_step(maximum, (), np.concatenate(marks)) for maximum, marks in alike.items()
    }
    scales: dict[str, Scale] = {}
    made: dict[Scale, Scale] = {}  # Shared, so that the levels are worked out once.
    for name, outline in outlines.items():
        step = outline.step or usual[outline.maximum]
        if not outline.step and steps.is_telling(outline.points):
            step = steps.infer_step(outline.maximum, outline.points, ())
        scale = Scale(outline.maximum, step)
        scales[name] = made.setdefault(scale, scale)
    return scales
