"""The shipped prior: what an answer is likely to earn, and how teachers' marks usually stray from that.

scripts/fit_grader_prior.py fits it. It is small: linear weights, a projection, and a few variances.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file

from markbook.encoders.embedder import unit

SHIPPED = Path(__file__).with_name("prior.safetensors")

# What is known of an answer: no reference; no NLI; an NLI model's verdicts; the default NLI model's states too.
HEADS = ("bare", "plain", "verdicts", "states")

# Weights for only the first seven leave out the last, which suits the shipped prior alone.
TERMS = (
    "squared_distance",
    "distance",
    "level",
    "squared_level",
    "nothing",
    "full",
    "raw_distance",
    "prior_odds",
)

# Each stored name, in the shipped file and in model folders, and the attribute that holds it.
_ARRAYS = {
    "feature_means": "feature_means",
    "feature_spreads": "feature_spreads",
    "state_means": "state_means",
    "state_axes": "state_axes",
    "state_source": "state_source",
    "weights": "weights",
    "teacher_variances": "teacher_variances",
    "question_variances": "question_variances",
    "level_weights": "level_weights",
    "risk_weights": "risk_weights",
}
_OPTIONAL = ("risk_weights",)  # Model folder 1 has none.


@dataclass(frozen=True)
class Variances:
    teacher: np.ndarray  # an entry for each of TEACHER_KERNELS
    question: np.ndarray  # (kind, an entry for each of QUESTION_KERNELS)


@dataclass(frozen=True)
class Hyperparameters:
    """How teachers usually differ from the prior."""

    variances: Variances
    level_weights: np.ndarray  # (all or nothing | partial credit, an entry for each of TERMS)
    level_trust: tuple[float, float]  # How firmly each row of those is held against one teacher's marks.
    risk_weights: np.ndarray  # An entry for each of confidence.risk_terms.


@dataclass(frozen=True)
class Prior:
    feature_means: np.ndarray
    feature_spreads: np.ndarray
    state_means: np.ndarray  # (part, width)
    state_axes: np.ndarray  # (part, width, kept)
    state_source: np.ndarray  # The NLI model's fingerprint: another model's states mean nothing here.
    weights: np.ndarray  # (head, all or nothing | partial credit, features + judgement + 1)
    teacher_variances: np.ndarray
    question_variances: np.ndarray
    level_weights: np.ndarray
    risk_weights: np.ndarray | None = None

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str = "") -> Self:
        names = [name for name in _ARRAYS if name not in _OPTIONAL or prefix + name in arrays]
        return cls(**{_ARRAYS[name]: arrays[prefix + name] for name in names})

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: array for name, field in _ARRAYS.items() if (array := getattr(self, field)) is not None}

    @property
    def hyperparameters(self) -> Hyperparameters:
        risk_weights = shipped_prior().risk_weights if self.risk_weights is None else self.risk_weights
        assert risk_weights is not None
        # Weights that have the term for the prior's odds hold better from class to class.
        trust = 20.0 if self.level_weights.shape[1] == len(TERMS) else 4.0
        variances = Variances(self.teacher_variances, self.question_variances)
        return Hyperparameters(variances, self.level_weights, (trust, 4.0), risk_weights)

    def knows(self, fingerprint: str) -> bool:
        return self.state_source.tobytes() == fingerprint.encode()

    def standardise(self, features: np.ndarray) -> np.ndarray:
        return np.nan_to_num((features - self.feature_means) / self.feature_spreads).clip(-4, 4)

    def judgement(self, states: np.ndarray | None, count: int) -> np.ndarray:
        parts, _, kept = self.state_axes.shape
        if states is None:
            return np.zeros((count, parts * kept))
        centred = states.reshape(count, parts, -1).astype(float) - self.state_means
        return (
            np.hstack([unit(centred[:, part] @ self.state_axes[part]) for part in range(parts)]) / parts**0.5
        )

    def shares(self, head: str, features: np.ndarray, judgement: np.ndarray) -> np.ndarray:
        inputs = np.hstack([features, judgement, np.ones((len(features), 1))])
        return 1 / (1 + np.exp(-inputs @ self.weights[HEADS.index(head)].T))


@cache
def shipped_prior() -> Prior:
    return Prior.from_arrays(load_file(SHIPPED))


@cache
def general_hyperparameters() -> Hyperparameters:
    """For any other scorer. Trained graders' folders do not hold them, so refitting the prior leaves them alone."""
    arrays = load_file(SHIPPED.with_name("hyperparameters.safetensors"))
    return replace(
        shipped_prior(), **{_ARRAYS[name]: array for name, array in arrays.items()}
    ).hyperparameters
