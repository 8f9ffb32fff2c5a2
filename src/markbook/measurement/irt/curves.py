"""A question's expected mark and information at any ability, from its row of an analysis."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

STEP = "irt_step_"
_COLUMNS = re.compile(rf"irt_(a|b|lowest)|{STEP}-?\d+(\.\d+)?")


@dataclass(frozen=True)
class ItemCurve:
    """`shares` has the share of the maximum at each level, and `steps` the difficulty of each level above the first."""

    slope: float
    steps: tuple[float, ...]
    shares: tuple[float, ...]

    @staticmethod
    def reads(column: str) -> bool:
        return bool(_COLUMNS.fullmatch(column))

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self | None:
        """From the numeric `irt_` columns and `max_score`; None if the question was not fitted."""
        if row.get("irt_a") is None or row.get("irt_b") is None:
            return None
        named = {
            name: step
            for name, step in row.items()
            if name.startswith(STEP) and cls.reads(name) and step is not None
        }
        if not named:
            return cls(row["irt_a"], (row["irt_b"],), (0.0, 1.0))
        scores, steps = zip(
            *sorted((float(name[len(STEP) :]), step) for name, step in named.items()), strict=True
        )
        lowest = row.get("irt_lowest")
        if lowest is None:  # An analysis that numbered its steps in order, whatever their scores.
            return cls(row["irt_a"], steps, tuple(np.linspace(0, 1, len(steps) + 1)))
        return cls(
            row["irt_a"], steps, tuple(np.array([lowest, *scores]) / (row.get("max_score") or scores[-1]))
        )

    def expected(self, abilities: ArrayLike) -> NDArray[np.float64]:
        """The expected share of the maximum."""
        return self._chances(abilities) @ np.array(self.shares)

    def information(self, abilities: ArrayLike) -> NDArray[np.float64]:
        """Fisher's information: the squared slope times the variance of the level."""
        chances, levels = self._chances(abilities), np.arange(len(self.shares))
        return self.slope**2 * (chances @ levels**2 - (chances @ levels) ** 2)

    def _chances(self, abilities: ArrayLike) -> NDArray[np.float64]:
        rises = self.slope * np.subtract.outer(np.atleast_1d(abilities), self.steps)
        logits = np.concatenate([np.zeros((len(rises), 1)), rises.cumsum(axis=1)], axis=1)
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)
