"""The policy that keeps the expected share of wrong automatic marks within a limit. It needs few marks.

The expectation is the mean of each mark's chance of being wrong, so it is only as good as `confidence` is. It is
an estimate and no bound: in any one class the true share may be higher.
"""

from dataclasses import dataclass

import numpy as np

from markbook.grading.acceptance.policy import Acceptance, Errors, Tests, error_curve
from markbook.grading.acceptance.selection import FAR_FROM_SURE, LeastSureFirst, SelectionStrategy

FEWEST_MARKS = 2  # on a question, to show how the teacher marks it
# With no random marks, stopping as soon as the estimate is low enough favours the times when it is too low. This
# factor on the odds of an error keeps the true share wrong under the 5% allowed on each English development set.
STOPPING_ALLOWANCE = 1.3
SCHEME_ALLOWANCE = 1.5  # The same on the development classes that have mark schemes.
# The confidence was calibrated on questions with references. A mark scheme can be sure and wrong throughout a question,
# which only random marks or a proven second opinion would show.
TEST_SAMPLE = 4  # marks a question


@dataclass(frozen=True)
class EstimatePolicy:
    max_error: float
    has_proven_opinion: bool = False  # Its chances allow for what is unknown of it, and need no allowance.
    trust = "estimate"

    def fit(self, confidence: np.ndarray, wrong: np.ndarray) -> Acceptance:
        """However many others are sure, a mark that is far from sure is never automatic."""
        return self._accepting(max(0.0, 1 - FAR_FROM_SURE * self.max_error), (confidence, wrong))

    def settle(self, tests: Tests, accepted: np.ndarray, others: Errors) -> tuple[Acceptance, Errors]:
        """The surest marks. Easy rows, such as blanks, never make room for worse marks from the model."""
        confidence = accepted["confidence"]
        odds = np.where(accepted["has_scheme"], SCHEME_ALLOWANCE, STOPPING_ALLOWANCE)
        odds = np.ones(len(odds)) if self.has_proven_opinion else odds
        risks = odds * (1 - confidence) / (odds * (1 - confidence) + confidence)
        thresholds, counts, errors = error_curve(confidence, risks, accepted["size"].astype(float))
        passes = errors <= self.max_error * counts + 1e-9
        passes_in_all = passes & (errors + others.expected <= self.max_error * (counts + others.rows) + 1e-9)
        if not passes.any():
            return self._accepting(1.0, tests), Errors()
        last = np.flatnonzero(passes_in_all if passes_in_all.any() else passes)[-1]
        return self._accepting(float(thresholds[last]), tests), Errors(int(counts[last]), float(errors[last]))

    def strategy(self, acceptance: Acceptance) -> SelectionStrategy:
        """With no scheme to test, marks on doubtful answers teach more than random ones do."""
        return LeastSureFirst(acceptance.fewest_with_scheme, FEWEST_MARKS)

    def _accepting(self, threshold: float, tests: Tests) -> Acceptance:
        wrong = tests[1][tests[0] >= threshold]
        fewest = 0 if self.max_error >= 1 else FEWEST_MARKS
        return Acceptance(
            threshold,
            len(tests[1]),
            len(wrong),
            int(wrong.sum()),
            fewest_marks=fewest,
            fewest_with_scheme=fewest and TEST_SAMPLE,
        )
