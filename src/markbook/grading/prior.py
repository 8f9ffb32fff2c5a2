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
from markbook.grading.gaussian_process import Hyperparameters, Variances

SHIPPED = Path(__file__).with_name("prior.safetensors")

# What is known of an answer: no reference; no NLI; an NLI model's verdicts; the default NLI model's states too.
HEADS = ("bare", "plain", "verdicts", "states")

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
    "own_level_weights": "own_level_weights",
    "risk_weights": "risk_weights",
}
_OPTIONAL = ("own_level_weights", "risk_weights")  # The first model folders have neither.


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
    level_weights: np.ndarray  # For any scorer.
    own_level_weights: np.ndarray | None = None  # For this prior's shares.
    risk_weights: np.ndarray | None = None

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str = "") -> Self:
        names = [name for name in _ARRAYS if name not in _OPTIONAL or prefix + name in arrays]
        return cls(**{_ARRAYS[name]: arrays[prefix + name] for name in names})

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: array for name, field in _ARRAYS.items() if (array := getattr(self, field)) is not None}

    @property
    def hyperparameters(self) -> Hyperparameters:
        if self.own_level_weights is None:
            return self.for_any_scorer
        return replace(self.for_any_scorer, level_weights=self.own_level_weights, level_trust=(20.0, 4.0))

    @property
    def for_any_scorer(self) -> Hyperparameters:
        risk_weights = shipped_prior().risk_weights if self.risk_weights is None else self.risk_weights
        assert risk_weights is not None
        variances = Variances(self.teacher_variances, self.question_variances)
        return Hyperparameters(variances, self.level_weights, (4.0, 4.0), risk_weights)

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
