"""One figure for the error of all automatic marks, whoever settled them, and the sentences that state it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from markbook.grading.acceptance.bound import BoundPolicy
from markbook.grading.acceptance.estimate import TEST_SAMPLE, EstimatePolicy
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
from markbook.grading.summary import RowCounts, opinion_agreement
from markbook.notices import Notice, Remedy
from markbook.tables.wording import listing

_PLAIN_GAP, _PLAIN_CHANCE = 0.2, 0.002
_LITTLE = 0.2  # A share of the unmarked answers that is too small to call a saving.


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
        could = candidates["can_check"] & (
            candidates["marks"] >= np.where(candidates["has_scheme"], TEST_SAMPLE, first.fewest_marks)
        )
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


def trust_figures(
    trust: Trust, counts: RowCounts, models: QuestionModels, policy: AcceptancePolicy
) -> tuple[dict[str, Any], list[str]]:
    """The summary's `trust`, and advice for someone who marks in a file."""
    acceptance, bases = trust.acceptance, counts.bases
    kind = policy.trust if bases["model"] else "estimate" if bases["validation"] else "none"
    waiting = bases["too_few_marks"] + bases["doubtful"] * (acceptance.threshold is None)
    figures = {
        "policy": policy.trust,
        "max_error": policy.max_error,
        "kind": kind,
        "threshold": acceptance.threshold,
        "marks_checked": acceptance.checked,
        "marks_above_threshold": acceptance.passed,
        "wrong_above_threshold": acceptance.wrong,
        "error_bound": trust.errors.limit if kind == "bound" else acceptance.bound,
        "error_estimate": trust.errors.rate,
        "more_marks_needed": min(acceptance.more_marks, waiting),
        "estimate_would_save": trust.by_estimate,
        "fewest_with_scheme": acceptance.fewest_with_scheme,
    }
    sentences = [
        *_errors(figures, trust.errors),
        *_sources(trust, counts, models),
        *_opinion(opinion_agreement(models.checks)),
    ]
    if policy.trust != "none":
        sentences += [*_waiting(policy, acceptance, counts, waiting), *_tests(policy, trust, counts)]
    return figures | {"sentences": sentences}, _advice(figures, waiting)


def _errors(figures: dict[str, Any], errors: Errors) -> list[str]:
    if not errors.expected:
        return []
    rows, allowed = int(errors.rows), figures["max_error"]
    said: list[str]
    if figures["kind"] != "bound":
        stated = figures["error_estimate"]
        template = (
            "We estimate that {share:.1%} of the {rows:,} automatic marks, whoever settled them, are wrong (off by "
            "more than a fifth of the maximum). That is an estimate, not a bound: in one class the true share can "
            "be a few points higher."
        )
        said = [Notice("error-estimate", template, share=stated, rows=rows)]
    elif allowed >= 1:
        return [Notice("any-error", "Any error was allowed, so the automatic marks come with no bound.")]
    else:
        stated = figures["error_bound"]
        template = (
            "At 90% confidence, at most {percent:g}% of the {rows:,} automatic marks, whoever settled them, are "
            "wrong (off by more than a fifth of the maximum). Of your {checked} marks, each left out in turn, the "
            "model was this sure of {passed} and wrong on {wrong}."
        )
        tests = {
            "checked": figures["marks_checked"],
            "passed": figures["marks_above_threshold"],
            "wrong": figures["wrong_above_threshold"],
        }
        said = [
            Notice("error-bound", template, percent=float(np.ceil(1000 * stated) / 10), rows=rows, **tests)
        ]
    if stated > allowed + 1e-6 and figures["policy"] != "none":
        template = (
            "That is over the {percent:g}% allowed, because of the marks that were copied or settled by a key. "
            "Markers now and then give one answer two marks. Marking some of those rows tests them."
        )
        said.append(Notice("error-over-limit", template, percent=100 * allowed))
    return said


def _sources(trust: Trust, counts: RowCounts, models: QuestionModels) -> list[str]:
    bases, said = counts.bases, list[str]()
    if bases["same_answer"] and trust.doubts_copies:
        template = (
            "You often gave equal answers different marks, so your mark is only suggested for answers equal to one "
            "that you marked ({rows:,})."
        )
        said.append(Notice("copies-doubted", template, rows=bases["same_answer"]))
    elif bases["same_answer"]:
        template = "Your own mark went to each answer equal to one that you marked ({rows:,})."
        said.append(Notice("copies", template, rows=bases["same_answer"]))
    if bases["marks_differ"]:
        template = "You marked some equal answers differently, so those like them await you ({rows:,})."
        said.append(Notice("copies-differ", template, rows=bases["marks_differ"]))
    if bases["validation"]:
        template = (
            "Some automatic marks ({rows:,}) rest on the model's validation, which was on another class."
        )
        said.append(Notice("on-validation", template, rows=bases["validation"]))
    if models.contradicts_validation:
        template = (
            "Your marks disagree with this model more than its validation did, so that is not relied on."
        )
        said.append(Notice("validation-contradicted", template))
    return said


def _opinion(figures: dict[str, Any] | None) -> list[str]:
    if figures is None:
        return []
    template = (
        "The second opinion agreed with {share:.0%} of your marks ({marks:,} in all). It counts only as far as those "
        "marks warrant, allowing for how many of them were chosen for being doubtful."
    )
    return [Notice("opinion-agreement", template, share=float(figures["agreement"]), marks=figures["n"])]


def _waiting(policy: AcceptancePolicy, acceptance: Acceptance, counts: RowCounts, waiting: int) -> list[str]:
    if waiting and acceptance.threshold is None:
        template = (
            "Your marks do not yet show that the model is wrong at most {percent:g}% of the time, so it only "
            "suggests."
        )
        return [Notice("no-bound-yet", template, percent=100 * policy.max_error)]
    if thin := [label for _, label in sorted(counts.thin.items())]:
        template = (
            "Nothing is automatic on {questions} until you have marked enough answers to each: {marks}, or "
            "{with_scheme} where there is a mark scheme."
        )
        marks, with_scheme = (max(acceptance.marks_needed(one), 1) for one in (False, True))
        return [
            Notice("too-few-marks", template, questions=listing(thin), marks=marks, with_scheme=with_scheme)
        ]
    if policy.trust == "estimate" and counts.statuses["auto"] < _LITTLE * counts.statuses.total():
        template = (
            "The model is sure of few of these answers, so the estimate saves little so far. Marking like answers "
            "together is quicker than one at a time."
        )
        return [Notice("saves-little", template)]
    return []


def _tests(policy: AcceptancePolicy, trust: Trust, counts: RowCounts) -> list[str]:
    if policy.trust != "bound":
        return []
    said = list[str]()
    if trust.is_unlike:
        template = (
            "The answers that you chose to mark are plainly unlike the rest, so no bound rests on them. They teach "
            "the model, and only the random sample tests it."
        )
        said.append(Notice("marks-unlike-the-rest", template))
    elif trust.acceptance.checked and counts.sampled[None]:
        template = "The marks that you brought ({marks:,}) are taken as representative of the class."
        said.append(Notice("marks-representative", template, marks=counts.sampled[None]))
    if counts.sampled[False]:
        template = (
            "Marks on answers chosen for being doubtful, or confirmed in a group ({marks:,}), teach the model but "
            "do not test it."
        )
        said.append(Notice("marks-not-tests", template, marks=counts.sampled[False]))
    return said


def _advice(figures: dict[str, Any], waiting: int) -> list[str]:
    said = list[str]()
    if more := figures["more_marks_needed"]:
        remedy = Remedy("Mark about {more} more, in the order of `priority`, and grade again.")
        said.append(
            Notice(
                "mark-more", "" if more < waiting else "A bound needs all that are left.", remedy, more=more
            )
        )
    if saved := figures["estimate_would_save"]:
        remedy = Remedy(
            "--trust estimate would make {rows:,} more automatic now. It limits the expected share wrong, which is "
            "an estimate and not a bound."
        )
        said.append(Notice("estimate-would-save", "", remedy, rows=saved))
    elif figures["policy"] == "bound" and waiting:
        remedy = Remedy("--trust estimate needs far fewer marks, but only estimates the share wrong.")
        said.append(Notice("bound-out-of-reach", "One class is seldom enough for a bound.", remedy))
    return said
