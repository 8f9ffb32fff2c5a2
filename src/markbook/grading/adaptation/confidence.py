"""The chance that a suggested mark is right, and what the model makes of the teacher's own marks.

The chances of the levels are too sure of themselves after a few marks, above all where those marks have pulled the
model away from the prior. So the chance of an error goes through one more logistic regression. It was fitted on
simulated classes, in which the least sure answers were marked first.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import logit, softmax

from markbook.grading.adaptation import opinion
from markbook.grading.adaptation.scale import Scale
from markbook.grading.scorer import PLACES
from markbook.metrics import is_wrong

MOST_SURE = 0.9999
RISK_TERMS = 7


@dataclass(frozen=True)
class Estimates:
    """Shares of the maximum, an entry an answer."""

    expected: np.ndarray
    marks: np.ndarray  # On the step.
    chances: np.ndarray  # (answer, level)
    risks: np.ndarray  # (answer, level): the chance of being wrong, were that level the mark.
    scale: Scale

    def confidence_in(self, marks: np.ndarray) -> np.ndarray:
        """The chance that the teacher's mark is within a fifth of the maximum of each of these."""
        nearest = np.abs(marks[:, None] - self.scale.levels).argmin(1)
        return np.round(np.minimum(1 - self.risks[np.arange(len(marks)), nearest], MOST_SURE), PLACES)

    def opinion_evidence(self, opinions: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """(answer, state): what each of the teacher's marks says of an opinion."""
        return opinion.likelihoods(self._by_state(opinions), self.scale.levels, truth)

    def with_opinions(self, opinions: np.ndarray, log_weight: np.ndarray) -> "Estimates":
        """`log_weight` may have a row for each answer. Where the opinion is missing or useless, nothing changes."""
        heeded = softmax(log_weight, axis=-1) * ~opinion.IGNORED * ~np.isnan(opinions)[:, None]
        moved = (heeded[..., None] * self._by_state(opinions)).sum(1)
        rest = 1 - heeded.sum(1, keepdims=True)
        risks = rest * self.risks + raw_risks(moved, self.scale.levels)
        return estimates_from(rest * self.chances + moved, risks, self.scale)

    def _by_state(self, opinions: np.ndarray) -> np.ndarray:
        """The chances are first made to agree with the confidence."""
        is_far, sure = (
            is_wrong(self.marks[:, None], self.scale.levels),
            self.confidence_in(self.marks)[:, None],
        )
        near, far = ((self.chances + 1e-9) * side for side in (~is_far, is_far))
        near, far = (side / np.maximum(side.sum(1, keepdims=True), 1e-12) for side in (near, far))
        return opinion.by_state(sure * near + (1 - sure) * far, self.scale.levels, opinions)


def estimates_from(chances: np.ndarray, risks: np.ndarray, scale: Scale) -> Estimates:
    expected = np.round(chances @ scale.levels, PLACES)
    return Estimates(expected, scale.on_step(expected), chances, risks, scale)


def raw_risks(chances: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """(answer, level), from the chances of the levels alone."""
    return chances @ is_wrong(levels[:, None], levels)


def risk_terms(
    chances: np.ndarray,
    levels: np.ndarray,
    prior: np.ndarray,
    given: np.ndarray,
    *,
    is_left_out: bool = False,
) -> np.ndarray:
    """(answer, level, term). `given` is the teacher's shares on this question: the answers' own, if `is_left_out`."""
    odds = logit(np.clip(raw_risks(chances, levels), 0.002, 0.998))
    differs = is_wrong(given[:, None], levels)
    marks, differing = len(given) - is_left_out, differs.sum(0) - (differs if is_left_out else 0)
    terms = [
        1.0,
        odds,
        np.minimum(odds + 3, 0),  # Markers slip even on the clearest answers.
        np.maximum(odds + 1, 0),
        1 / np.sqrt(marks + 1),
        np.abs(levels - prior[:, None]),
        logit((differing + 1) / (marks + 2)),
    ]
    return np.stack([np.broadcast_to(term, odds.shape) for term in terms], axis=2)


@dataclass(frozen=True)
class LeftOut:
    """The teacher's marks on one question, each beside what the model gives without seeing it."""

    scale: Scale
    truth: np.ndarray
    expected: np.ndarray
    marks: np.ndarray
    confidence: np.ndarray
    prior: np.ndarray
    counts: np.ndarray  # Whether each is a fair test of the model, and so counts towards the bound.
    opinions: np.ndarray  # NaN where there is none.
    is_drawn: np.ndarray  # Whether each was put forward at random, and so was not the teacher's own choice.

    @property
    def wrong(self) -> np.ndarray:
        return is_wrong(self.marks, self.truth)


def tested(checks: Iterable[LeftOut]) -> tuple[np.ndarray, np.ndarray]:
    """Confidence, and whether the model was wrong, for the marks that are a fair test of it."""
    checks = list(checks)
    return of_tests(checks, "confidence"), of_tests(checks, "wrong").astype(bool)


def of_tests(checks: Iterable[LeftOut], name: str) -> np.ndarray:
    return np.concatenate([np.empty(0), *(getattr(check, name)[check.counts] for check in checks)])
