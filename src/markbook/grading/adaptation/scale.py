"""The marks that can be given on each question: inferring its step, and putting estimates on it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from markbook.grading.adaptation.training_set import TrainingSummary

_UNITS = (50, 25, 20, 10, 5, 2.5, 2, 1, 0.5, 0.25, 0.2, 0.1, 0.05)
_PARTS = (2, 3, 4, 5, 6, 8, 10)
_ENOUGH_FOR_A_QUESTION = 8
_ENOUGH_FOR_A_LARGE_UNIT = 20
_SLACK = 0.0051  # Platforms write a third as 0.33.

Marks = Sequence[float] | np.ndarray


def infer_step(maximum: float, own: Marks, alike: Marks) -> float | None:
    """The step that the teacher's marks suggest, or None if they are irregular.

    `own` are the question's marks. Where they are too few to show a habit, `alike`, the marks of all questions
    with this maximum, stand in.
    """
    marks = np.asarray(own if is_telling(own) else alike, dtype=float)
    usual = _round_unit(maximum)
    # A few full marks out of 5 do not show that the teacher marks in fives.
    largest = maximum if len(marks) >= _ENOUGH_FOR_A_LARGE_UNIT and np.ptp(marks) > 0 else usual
    round_units = [
        unit for unit in (maximum, *_UNITS) if unit <= largest and _fits(np.array([maximum]), unit)
    ]
    parts = [maximum / count for count in _PARTS if maximum / count <= largest]
    if not round_units[1:]:
        round_units = [usual]
    choices = [unit for unit in round_units if unit >= 0.25], parts, round_units
    return next((float(unit) for units in choices for unit in units if _fits(marks, unit)), None)


def is_telling(marks: Marks) -> bool:
    return len(marks) >= _ENOUGH_FOR_A_QUESTION and len(set(marks)) > 1


def _round_unit(maximum: float) -> float:
    if maximum <= 1:
        return maximum
    units = (5, 1, 0.5, 0.25) if maximum >= 50 else (1, 0.5, 0.25)
    return next((unit for unit in units if _fits(np.array([maximum]), unit)), maximum / 4)


def _fits(marks: np.ndarray, unit: float) -> bool:
    return bool(np.all(np.abs(marks - np.round(marks / unit) * unit) <= min(_SLACK, unit / 40)))


def on_step(points: np.ndarray, maximum: np.ndarray | float, step: float | None) -> np.ndarray:
    """The nearest mark that can be given. The maximum is always one, even off the step."""
    if step is None:
        return np.minimum(np.round(points, 2), maximum)
    stepped = np.minimum(np.round(np.floor(points / step + 0.5) * step, 6), maximum)
    return np.where(np.abs(maximum - points) < np.abs(stepped - points) + 1e-6, maximum, stepped)


def levels_of(maximum: float, step: float | None) -> np.ndarray:
    """The shares that a mark can take; a scale finer than twenty steps is cut into twenty."""
    if step is None or maximum / step > 20:
        return np.linspace(0, 1, 21)
    return np.append(np.arange(0, maximum - min(step, maximum) / 100, step) / maximum, 1.0)


@dataclass(frozen=True)
class Scale:
    maximum: float
    step: float | None

    @cached_property
    def levels(self) -> np.ndarray:
        return levels_of(self.maximum, self.step)

    @property
    def is_partial(self) -> bool:
        return len(self.levels) > 2

    def on_step(self, shares: np.ndarray) -> np.ndarray:
        return on_step(shares * self.maximum, self.maximum, self.step) / self.maximum

    def kind(self, has_reference: bool) -> str:
        """One of `adaptation.KINDS`."""
        return "bare" if not has_reference else "partial" if self.is_partial else "whole"


def scales_of(summaries: Mapping[str, TrainingSummary]) -> dict[str, Scale]:
    """A question with too few marks to show its step takes that of all the questions with its maximum."""
    alike: defaultdict[float, list[np.ndarray]] = defaultdict(list)
    for summary in summaries.values():
        alike[summary.maximum].append(summary.points if summary.learnt else np.empty(0))
    usual = {maximum: infer_step(maximum, (), np.concatenate(marks)) for maximum, marks in alike.items()}
    scales: dict[str, Scale] = {}
    made: dict[Scale, Scale] = {}  # Shared, so that the levels are worked out once.
    for name, summary in summaries.items():
        step = summary.step or usual[summary.maximum]
        if not summary.step and is_telling(summary.points):
            step = infer_step(summary.maximum, summary.points, ())
        scale = Scale(summary.maximum, step)
        scales[name] = made.setdefault(scale, scale)
    return scales
