"""What every method hands back: a scorer, and what was learnt about it on left-out labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np

from markbook.difficulty.bank import Item
from markbook.difficulty.levels import Levels

Arrays = dict[str, np.ndarray]
LeftOut = Literal["courses", "questions"]


@dataclass(frozen=True)
class Scores:
    """A question's difficulty is its score plus its course's level. The drivers add up to the scores."""

    values: np.ndarray
    drivers: Arrays = field(default_factory=dict)


@dataclass(frozen=True)
class State:
    """A scorer as a model folder holds it. `config` and `encoder` are JSON."""

    config: dict[str, Any]
    arrays: Arrays
    features: list[str] = field(default_factory=list)
    encoder: dict[str, Any] = field(default_factory=dict)


class Scorer(Protocol):
    def score(self, items: Sequence[Item]) -> Scores:
        """An item's score must not depend on the other items."""

    def state(self) -> State: ...


@dataclass(frozen=True)
class Trial:
    """Predictions for `rows`, each made without its own label or any other of its fold."""

    left_out: LeftOut
    rows: np.ndarray
    folds: np.ndarray
    predicted: np.ndarray
    constant: np.ndarray  # The mean of the labels that were not hidden.
    doubt: np.ndarray  # About the level.


@dataclass(frozen=True)
class Fit:
    scorer: Scorer
    levels: Levels
    trials: list[Trial]
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    training: dict[str, Any] = field(default_factory=dict)


def within(prefix: str, arrays: Arrays) -> Arrays:
    """The arrays whose names start with `prefix`, without it."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}
