"""A fitted predictor of any method: its scorer, the courses' levels, its intervals and its measured skill."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from scipy.special import ndtri

from markbook.difficulty.bank import Item, QuestionBank
from markbook.difficulty.levels import Levels
from markbook.difficulty.validation import COVERAGE, LeftOut, OutOfFold, PredictionIntervals, verdict_on
from markbook.encoders.pretrained import PretrainedModel, locate
from markbook.errors import InputError
from markbook.notices import Notice, Phrase, sentences

Arrays = dict[str, np.ndarray]
# Rows of the bank whose own scores have learnt their labels, and scores for them that have not.
HeldOutScores = dict[LeftOut, tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class ItemScores:
    """A question's difficulty is its score plus its course's level. The drivers add up to the scores."""

    values: np.ndarray
    drivers: Arrays = field(default_factory=dict)


@dataclass(frozen=True)
class ScorerState:
    """A scorer as a model folder holds it. `config` and `encoder` are JSON."""

    config: dict[str, Any]
    arrays: Arrays
    features: list[str] = field(default_factory=list)
    encoder: dict[str, Any] = field(default_factory=dict)


class ItemScorer(Protocol):
    def score(self, items: Sequence[Item]) -> ItemScores:
        """An item's score must not depend on the other items."""

    def state(self) -> ScorerState: ...


@dataclass(frozen=True)
class FittedScorer:
    scorer: ItemScorer
    levels: Levels
    validations: list[OutOfFold]
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    training: dict[str, Any] = field(default_factory=dict)
    held_out: HeldOutScores = field(default_factory=dict)


def within(prefix: str, arrays: Arrays) -> Arrays:
    """The arrays whose names start with `prefix`, without it."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


@dataclass(frozen=True)
class Forecast:
    predicted: np.ndarray
    low: np.ndarray
    high: np.ndarray
    drivers: dict[str, np.ndarray]
    sd: np.ndarray  # Of a normal error with the interval's width, before the scale cut it short.

    def spread_over(self, rows: np.ndarray, size: int) -> "Forecast":
        """This forecast at `rows` among `size` rows, with NaN at the others."""

        def placed(values: np.ndarray) -> np.ndarray:
            whole = np.full(size, np.nan)
            whole[rows] = values
            return whole

        drivers = {name: placed(values) for name, values in self.drivers.items()}
        return Forecast(placed(self.predicted), placed(self.low), placed(self.high), drivers, placed(self.sd))


@dataclass(frozen=True)
class Courses:
    """The courses at fitting. `vectors` (eq. 22) has no columns if `encoder` could not be had."""

    names: list[str]
    label_counts: list[int]
    vectors: np.ndarray
    encoder: dict[str, str]

    def labels_of(self, name: str) -> int:
        return self.label_counts[self.names.index(name)] if name in self.names else 0


@dataclass(frozen=True)
class DifficultyModel:
    method: str
    scorer: ItemScorer
    levels: Levels
    intervals: PredictionIntervals
    courses: Courses
    scale: tuple[float, float]
    spread: float  # Of the labels within a course.
    skill: list[dict[str, Any]]
    is_prior: bool = False  # Whether the order comes from the shipped prior and not from the user's labels.
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    training: dict[str, Any] = field(default_factory=dict)
    held_out: HeldOutScores = field(default_factory=dict)  # Never saved.

    @property
    def validation(self) -> list[dict[str, Any]]:
        """`skill`, with a `verdict` in words."""
        source = Phrase("The prior, on public data.") if self.is_prior else None
        return [figures | {"verdict": sentences([source, verdict_on(figures)])} for figures in self.skill]

    def forecast(self, items: Sequence[Item]) -> Forecast:
        if not items:
            return Forecast(np.zeros(0), np.zeros(0), np.zeros(0), {}, np.zeros(0))
        return self.forecast_from(self.scorer.score(items), items)

    def forecast_from(self, scores: ItemScores, items: Sequence[Item]) -> Forecast:
        level, level_sd = self.levels.of(items)
        predicted = np.clip(level + scores.values, *self.scale)
        below, above = self.intervals.around(items, level_sd)
        low, high = (np.clip(predicted + end, *self.scale) for end in (below, above))
        return Forecast(
            predicted, low, high, scores.drivers, (above - below) / (2 * ndtri(0.5 + COVERAGE / 2))
        )

    def updated(self, bank: QuestionBank) -> "DifficultyModel":
        """This model with the level of each course in which `bank` has more labels than the fitting had."""
        news = bank.label_counts > [self.courses.labels_of(name) for name in bank.course_names]
        known = bank.take(bank.labelled[news[bank.courses[bank.labelled]]])
        if not len(known):
            return self
        levels = self.levels.updated(known, self.scorer.score(known.items).values, self.spread)
        scale = min(self.scale[0], float(known.labels.min())), max(self.scale[1], float(known.labels.max()))
        return replace(self, levels=levels, scale=scale)


def scale_of(labels: np.ndarray) -> tuple[float, float]:
    """The bounds of a prediction: 0 and 1 if the labels look like shares, else the labels' own range."""
    if not len(labels) or (labels.min() >= 0 and labels.max() <= 1):
        return 0.0, 1.0
    return float(labels.min()), float(labels.max())


def describe_encoder(encoder: PretrainedModel) -> dict[str, str]:
    # A folder is recorded in full, so that the model still loads from another working directory.
    name = str(encoder.folder.resolve()) if Path(encoder.name).is_dir() else encoder.name
    return {"name": name, "revision": encoder.revision, "fingerprint": encoder.fingerprint}


def find_encoder(description: dict[str, Any]) -> PretrainedModel:
    encoder = locate(description["name"], description["revision"])
    if encoder.fingerprint != description["fingerprint"]:
        template = (
            "The weights of the encoder {name} are not those that this model was fitted with (revision "
            "{revision}). Use that revision, or train the model again."
        )
        raise InputError(
            Notice("encoder_other_weights", template, name=encoder.name, revision=description["revision"])
        )
    return encoder
