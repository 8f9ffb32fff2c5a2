"""The policy that keeps the expected share of wrong automatic marks within a limit. It needs few marks.

The expectation is the mean of each mark's chance of being wrong, so it is only as good as `confidence` is. It is
an estimate and no bound: in any one class the true share may be higher.
"""

from dataclasses import dataclass

import numpy as np

from markbook.grading.policy import Acceptance, Errors, Tests, error_curve
from markbook.grading.selection import FAR_FROM_SURE, LeastSureFirst, SelectionStrategy

FIRST_SAMPLE = 2  # random marks a question, which show how the teacher marks it
FIRST_SAMPLE_WITH_OPINION = 4  # They must test the opinion too.


@dataclass(frozen=True)
class EstimatePolicy:
    max_error: float
    has_opinion: bool = False
    trust = "estimate"

    @property
    def first_sample(self) -> int:
        return FIRST_SAMPLE_WITH_OPINION if self.has_opinion else FIRST_SAMPLE

    def fit(self, confidence: np.ndarray, wrong: np.ndarray) -> Acceptance:
        """However many others are sure, a mark that is far from sure is never automatic."""
        return self._accepting(max(0.0, 1 - FAR_FROM_SURE * self.max_error), (confidence, wrong))

    def settle(self, tests: Tests, accepted: np.ndarray, others: Errors) -> tuple[Acceptance, Errors]:
        """The surest marks. Easy rows, such as blanks, never make room for worse marks from the model."""
        confidence = accepted["confidence"]
        thresholds, counts, errors = error_curve(confidence, 1 - confidence, accepted["size"].astype(float))
        passes = errors <= self.max_error * counts + 1e-9
        passes_in_all = passes & (errors + others.expected <= self.max_error * (counts + others.rows) + 1e-9)
        if not passes.any():
            return self._accepting(1.0, tests), Errors()
        last = np.flatnonzero(passes_in_all if passes_in_all.any() else passes)[-1]
        return self._accepting(float(thresholds[last]), tests), Errors(int(counts[last]), float(errors[last]))

    def strategy(self, acceptance: Acceptance) -> SelectionStrategy:
        return LeastSureFirst(self.first_sample)

    def _accepting(self, threshold: float, tests: Tests) -> Acceptance:
        wrong = tests[1][tests[0] >= threshold]
        fewest = self.first_sample if self.max_error < 1 else 0
        return Acceptance(threshold, len(tests[1]), len(wrong), int(wrong.sum()), fewest_marks=fewest)
