"""One figure for the error of all automatic marks, whoever settled them, and the sentences that state it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from markbook.grading.acceptance.estimate import TEST_SAMPLE, EstimatePolicy
from markbook.grading.acceptance.policy import COPIES, RISK, RULES, Acceptance, AcceptancePolicy, Errors
from markbook.grading.acceptance.selection import Source
from markbook.grading.adaptation.calibration import QuestionModels
from markbook.grading.adaptation.confidence import tested
from markbook.grading.summary import RowCounts, opinion_agreement
from markbook.tables.wording import count, listing

_WRONG = "wrong (off by more than a fifth of the maximum)"
_LITTLE = 0.2  # A share of the unmarked answers that is too small to call a saving.


@dataclass(frozen=True)
class Trust:
    acceptance: Acceptance
    withheld: np.ndarray  # For each candidate: whether it was provisionally automatic, and now is not.
    errors: Errors  # Of all the automatic rows.
    doubts_copies: bool  # The teacher marks equal answers too unevenly for one mark to settle the others.
    by_estimate: int | None  # Under the bound: how many more rows the estimate would make automatic.


def decide_trust(
    candidates: np.ndarray, blanks: int, models: QuestionModels, policy: AcceptancePolicy
) -> Trust:
    source, size, tests = candidates["source"], candidates["size"], tested(models.checks.values())
    copies, rules = COPIES.after(*models.repeats), RULES.after(*models.rulings)
    checks_all = policy.trust == "none"
    doubts_copies = not checks_all and bool(models.repeats[1]) and copies.quantile(RISK) > policy.max_error
    withheld = ((source == Source.COPY) & doubts_copies) | (
        np.isin(source, [Source.RULE, Source.VALIDATION]) & checks_all
    )
    rows = np.bincount(source[~withheld], size[~withheld], len(Source)).astype(int)
    # A validation's threshold sits just before an error, so the plain share wrong would flatter it.
    validated = max((one.acceptance.bound or 0.0 for one in models.calibrators.values()), default=0.0)
    others = (
        Errors(blanks)
        + copies.among(rows[Source.COPY])
        + rules.among(rows[Source.RULE])
        + Errors.at_rate(rows[Source.VALIDATION], validated, validated)
    )
    acceptance, errors = policy.settle(tests, candidates[source == Source.MODEL], others)
    threshold = np.inf if acceptance.threshold is None else acceptance.threshold
    withheld |= (source == Source.MODEL) & (candidates["confidence"] < threshold)
    by_estimate = None
    if policy.trust == "bound":
        other = EstimatePolicy(policy.max_error, models.has_opinion)
        first = other.fit(*tests)
        could = candidates["can_check"] & (
            candidates["marks"] >= np.where(candidates["has_scheme"], TEST_SAMPLE, first.fewest_marks)
        )
        could &= (candidates["confidence"] >= first.threshold) & (source != Source.VALIDATION)
        by_estimate = max(0, int(other.settle(tests, candidates[could], others)[1].rows - errors.rows))
    return Trust(acceptance, withheld, errors + others, doubts_copies, by_estimate)


def trust_figures(
    trust: Trust, counts: RowCounts, models: QuestionModels, policy: AcceptancePolicy
) -> tuple[dict[str, Any], list[str]]:
    """The summary's `trust`, and advice for someone who marks in a file."""
    acceptance, bases = trust.acceptance, counts.bases
    kind = policy.trust if bases["model"] else "estimate" if bases["validation"] else "none"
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
        "more_marks_needed": min(acceptance.more_marks, bases["too_few_marks"]),
        "estimate_would_save": trust.by_estimate,
    }
    sentences = [
        *_error_sentences(figures, trust.errors),
        *_source_sentences(trust, counts, models),
        *_opinion_sentences(opinion_agreement(models.checks)),
        *_waiting_sentences(figures, acceptance, counts),
    ]
    return figures | {"sentences": sentences}, _advice(figures, counts)


def _error_sentences(figures: dict[str, Any], errors: Errors) -> list[str]:
    if not errors.expected:
        return []
    marks, allowed = count(int(errors.rows), "automatic mark"), figures["max_error"]
    if figures["kind"] != "bound":
        stated = figures["error_estimate"]
        said = [
            f"We estimate that {stated:.1%} of the {marks}, whoever settled them, are {_WRONG}. That is an "
            "estimate, not a bound: in one class the true share can be a few points higher."
        ]
    elif allowed >= 1:
        return ["Any error was allowed, so the automatic marks come with no bound."]
    else:
        stated = figures["error_bound"]
        said = [
            f"At 90% confidence, at most {np.ceil(1000 * stated) / 10:g}% of the {marks}, whoever settled them, are "
            f"{_WRONG}. Of your {figures['marks_checked']} marks, each left out in turn, the model was this sure of "
            f"{figures['marks_above_threshold']} and wrong on {figures['wrong_above_threshold']}."
        ]
    if stated > allowed + 1e-6 and figures["policy"] != "none":
        said.append(
            f"That is over the {100 * allowed:g}% allowed, because of the marks that were copied or settled by a "
            "key. Markers now and then give one answer two marks. Marking some of those rows tests them."
        )
    return said


def _source_sentences(trust: Trust, counts: RowCounts, models: QuestionModels) -> list[str]:
    bases, said = counts.bases, []
    if bases["same_answer"] and trust.doubts_copies:
        said.append(
            "You often gave equal answers different marks, so your mark is only suggested for the "
            f"{count(bases['same_answer'], 'answer')} equal to one that you marked."
        )
    elif bases["same_answer"]:
        said.append(
            f"Your own mark went to {count(bases['same_answer'], 'answer')} equal to one that you marked."
        )
    if bases["marks_differ"]:
        said.append(
            f"You marked some equal answers differently, so {bases['marks_differ']} like them await you."
        )
    if bases["validation"]:
        said.append(
            f"{count(bases['validation'], 'automatic mark')} rest on the model's validation, which was not measured "
            "on this class."
        )
    if models.contradicts_validation:
        said.append(
            "Your marks disagree with this model more than its validation did, so that is not relied on."
        )
    return said


def _opinion_sentences(figures: dict[str, Any] | None) -> list[str]:
    if figures is None:
        return []
    said = (
        f"The second opinion agreed with you on {figures['agreement']:.0%} of {count(figures['n'], 'mark')}"
    )
    if 0 < figures["sampled"] < figures["n"]:
        said += f", and on {figures['sampled_agreement']:.0%} of the {figures['sampled']} not chosen for being doubtful"
    return [f"{said}. It counts only as far as those marks warrant."]


def _waiting_sentences(figures: dict[str, Any], acceptance: Acceptance, counts: RowCounts) -> list[str]:
    bases, flags, said = counts.bases, counts.sampled, []
    if figures["policy"] == "none":
        return []
    if bases["too_few_marks"] and acceptance.threshold is None:
        state = "do not yet show" if acceptance.checked else "are too few to show"
        said.append(
            f"Your marks {state} that the model is wrong at most {100 * figures['max_error']:g}% of the time, so it "
            "only suggests."
        )
    elif thin := [label for _, label in sorted(counts.thin.items())]:
        fewest = max(acceptance.fewest_marks, 1)
        said.append(
            f"Nothing is automatic on {listing(thin)} until you have marked {count(fewest, 'answer')} to each"
            + ("." if fewest >= TEST_SAMPLE else f", or {TEST_SAMPLE} where there is a mark scheme.")
        )
    elif figures["policy"] == "estimate" and counts.statuses["auto"] < _LITTLE * counts.statuses.total():
        said.append(
            "The model is sure of few of these answers, so the estimate saves little so far. Marking like answers "
            "together is quicker than one at a time."
        )
    if figures["policy"] == "bound" and acceptance.checked and flags[None]:
        said.append(
            f"The {count(flags[None], 'mark')} that you brought are taken as representative of the class."
        )
    if figures["policy"] == "bound" and flags[False]:
        said.append(
            f"The {count(flags[False], 'mark')} on answers chosen for being doubtful, or confirmed in a group, teach "
            "the model, but only the random sample and your own choice of answers test it."
        )
    return said


def _advice(figures: dict[str, Any], counts: RowCounts) -> list[str]:
    said, more, waiting = [], figures["more_marks_needed"], counts.bases["too_few_marks"]
    if more:
        rest = " That is all that are left." if more == waiting else ""
        said.append(f"Mark about {more} more, in the order of `priority`, and grade again.{rest}")
    if saved := figures["estimate_would_save"]:
        said.append(
            f"--trust estimate would make {count(saved, 'more answer')} automatic now. It limits the expected share "
            "wrong, which is an estimate and not a bound."
        )
    elif figures["policy"] == "bound" and waiting:
        said.append(
            "One class is seldom enough for a bound. --trust estimate needs far fewer marks, but only estimates the "
            "share wrong."
        )
    return said
