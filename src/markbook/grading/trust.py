"""One figure for the error of all automatic marks, whoever settled them."""

from dataclasses import dataclass, replace

import numpy as np

from markbook.grading.acceptance.bound import BoundPolicy
from markbook.grading.acceptance.estimate import EstimatePolicy
from markbook.grading.acceptance.policy import (
    COPIES,
    RISK,
    RULES,
    Acceptance,
    AcceptancePolicy,
    Errors,
    Tests,
)
from markbook.grading.acceptance.selection import Source
from markbook.grading.adaptation.calibration import QuestionModels
from markbook.grading.adaptation.confidence import of_tests, tested

_PLAIN_GAP, _PLAIN_CHANCE = 0.2, 0.002


@dataclass(frozen=True)
class Trust:
    acceptance: Acceptance
    withheld: np.ndarray  # For each candidate: whether it was provisionally automatic, and now is not.
    errors: Errors  # Of all the automatic rows.
    doubts_copies: bool  # The teacher marks equal answers too unevenly for one mark to settle the others.
    by_estimate: int | None  # Under the bound: how many more rows the estimate would make automatic.
    is_unlike: bool  # The answers that the teacher chose to mark are unlike the rest, and so are no test.


def decide_trust(
    candidates: np.ndarray, blanks: int, models: QuestionModels, policy: AcceptancePolicy
) -> Trust:
    source, size, tests = candidates["source"], candidates["size"], tested(models.checks.values())
    copies, rules = COPIES.after(*models.repeats), RULES.after(*models.rulings)
    checks_all = policy.trust == "none"
    doubts_copies = not checks_all and bool(models.repeats[1]) and copies.quantile(RISK) > policy.max_error
    withheld = (np.isin(source, [Source.COPY, Source.SCAN]) & doubts_copies) | (
        np.isin(source, [Source.RULE, Source.VALIDATION]) & checks_all
    )
    rows = np.bincount(source[~withheld], size[~withheld], len(Source)).astype(int)
    # A validation's threshold sits just before an error, so the plain share wrong would flatter it.
    validated = max((one.acceptance.bound or 0.0 for one in models.calibrators.values()), default=0.0)
    others = (
        Errors(blanks)
        + copies.among(rows[Source.COPY])
        + rules.among(rows[Source.RULE])
        + models.calibration.misreadings.among(rows[Source.SCAN])
        + Errors.at_rate(rows[Source.VALIDATION], validated, validated)
    )
    accepted, fair, is_unlike = candidates[source == Source.MODEL], tests, False
    estimate = EstimatePolicy(policy.max_error, models.opinion_is_proven)
    if policy.trust == "estimate":
        policy = estimate
    elif isinstance(policy, BoundPolicy) and policy.max_error < 1:
        fair, policy, is_unlike = _fair_tests(models, accepted, policy)
    acceptance, errors = policy.settle(fair, accepted, others)
    acceptance = replace(acceptance, fewest_with_scheme=models.calibration.acceptance.fewest_with_scheme)
    threshold = np.inf if acceptance.threshold is None else acceptance.threshold
    withheld |= (source == Source.MODEL) & (candidates["confidence"] < threshold)
    by_estimate = None
    if policy.trust == "bound":
        first = estimate.fit(*tests)
        needed = np.where(candidates["has_scheme"], first.marks_needed(True), first.marks_needed(False))
        could = candidates["can_check"] & (candidates["marks"] >= needed)
        could &= (candidates["confidence"] >= first.threshold) & (source != Source.VALIDATION)
        by_estimate = max(0, int(estimate.settle(tests, candidates[could], others)[1].rows - errors.rows))
    return Trust(acceptance, withheld, errors + others, doubts_copies, by_estimate, is_unlike)


def _fair_tests(
    models: QuestionModels, accepted: np.ndarray, policy: BoundPolicy
) -> tuple[Tests, BoundPolicy, bool]:
    """The marks that a bound may rest on, the test that suits how they came, and whether any were set aside."""
    checks = list(models.checks.values())
    confidence, wrong = tested(checks)
    is_drawn, shares = of_tests(checks, "is_drawn").astype(bool), of_tests(checks, "marks")
    own = ~is_drawn & (confidence >= accepted["confidence"].min(initial=1.0))
    is_unlike = _differ(confidence[own], accepted["confidence"], only_higher=True) or _differ(
        shares[own].astype(np.float32), accepted["share"][~np.isnan(accepted["share"])]
    )
    if is_unlike or is_drawn.sum() > len(is_drawn) / 2:  # They came in rounds, each followed by a test.
        policy = replace(policy, is_retested=True)
    return ((confidence[is_drawn], wrong[is_drawn]) if is_unlike else (confidence, wrong)), policy, is_unlike


def _differ(marked: np.ndarray, others: np.ndarray, *, only_higher: bool = False) -> bool:
    """Plainly, by Kolmogorov and Smirnov's test. Marks on less sure answers would do no harm."""
    if not (len(marked) and len(others)):
        return False
    values = np.unique(np.concatenate([marked, others]))
    own, rest = (np.searchsorted(np.sort(one), values, "right") / len(one) for one in (marked, others))
    gap = float((rest - own if only_higher else np.abs(rest - own)).max())
    size = len(marked) * len(others) / (len(marked) + len(others))
    return gap > _PLAIN_GAP and np.exp(-2 * size * gap**2) < _PLAIN_CHANCE
