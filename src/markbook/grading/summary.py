"""What a marking run tells the teacher: counts, how far to trust the automatic marks, and each question."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from markbook.grading.agreement import agreement
from markbook.grading.estimates import Check, tested
from markbook.grading.policy import FEWEST_MARKS, Policy, error_curve
from markbook.grading.pooling import Pooled
from markbook.grading.tally import Tally
from markbook.tables.wording import count, listing

_POINTS_ON_CURVE = 100


def summarise(tally: Tally, pooled: Pooled, max_error: float) -> dict[str, Any]:
    statuses, bases, policy = tally.statuses, tally.bases, pooled.standard.policy
    estimated = _estimated_error(pooled, bases)
    return {
        "rows": statuses.total(),
        "counts": {name or "not_answered": statuses[name] for name in ("teacher", "auto", "review", None)},
        "reasons": dict(sorted(bases.items())),
        "trust": {
            "max_error": max_error,
            "kind": "bound" if bases["model"] else "estimate" if bases["validation"] else "none",
            "threshold": policy.threshold,
            "marks_checked": policy.checked,
            "marks_above_threshold": policy.passed,
            "wrong_above_threshold": policy.wrong,
            "error_bound": policy.bound,
            "error_estimate": estimated,
            "more_marks_needed": _more_marks(policy, bases),
            "sentences": _sentences(tally, pooled, max_error, estimated),
        },
        "agreement": left_out_agreement(pooled.checks),
        "curve": _curve(pooled.checks),
        "questions": len(tally.questions),
        "by_question": [figures for _, figures in sorted(tally.questions.items())],
    }


def _more_marks(policy: Policy, bases: Counter[str]) -> int:
    return min(policy.more_marks, bases["too_few_marks"])


def _estimated_error(pooled: Pooled, bases: Counter[str]) -> float | None:
    policies = [track.policy for track in set(pooled.tracks.values()) if track.policy.passed]
    if not policies or not bases["validation"]:
        return None
    # The threshold sits just before an error, so the plain share wrong would flatter it.
    return max(policy.bound or 0.0 for policy in policies)


def _sentences(tally: Tally, pooled: Pooled, max_error: float, estimated: float | None) -> list[str]:
    bases, flags, policy, said = tally.bases, tally.sampled, pooled.standard.policy, []
    allowed = f"{100 * max_error:g}%"
    if bases["model"] and max_error >= 1:
        said.append("Any error was allowed, so the model's automatic marks come with no bound.")
    elif bases["model"]:
        said.append(
            f"At 90% confidence, at most {allowed} of the model's automatic marks are wrong (off by more than a "
            f"fifth of the maximum). Of your {policy.checked} marks, each left out in turn, the model was this sure of "
            f"{policy.passed} and wrong on {policy.wrong}."
        )
    if bases["same_answer"]:
        said.append(
            f"Your own mark went to {count(bases['same_answer'], 'answer')} equal to one that you marked."
        )
    if bases["marks_differ"]:
        said.append(
            f"You marked some equal answers differently, so {bases['marks_differ']} like them await you."
        )
    if estimated is not None:
        said.append(
            f"{count(bases['validation'], 'automatic mark')} rest on the model's validation, which suggests that up to "
            f"{estimated:.1%} of them are wrong. That is an estimate, not a bound: it was not measured on "
            "this class."
        )
    if pooled.contradicts_record:
        said.append(
            "Your marks disagree with this model more than its validation did, so that is not relied on."
        )
    if bases["too_few_marks"] and policy.threshold is None:
        more = _more_marks(policy, bases)
        state = "do not yet show" if policy.checked else "are too few to show"
        said.append(
            f"Your marks {state} that the model is wrong at most {allowed} of the time, so it only suggests."
        )
        if more:
            rest = (
                " That is all that are left, so for a class this small"
                if more == bases["too_few_marks"]
                else ""
            )
            advice = f"{rest} a larger --max-error saves more work." if rest else ""
            said.append(f"Mark about {more} more, in the order of `priority`, and grade again.{advice}")
    elif thin := [label for _, label in sorted(tally.thin.items())]:
        said.append(
            f"Nothing is automatic on {listing(thin)} until you have marked {FEWEST_MARKS} answers to each."
        )
    if policy.checked and flags[None]:
        said.append(
            f"The {count(flags[None], 'mark')} that you brought are taken as representative of the class."
        )
    if flags[False]:
        said.append(
            f"The {count(flags[False], 'mark')} on answers chosen for being doubtful teach the model, but "
            "only the random sample and your own choice of answers test it."
        )
    return said


def left_out_agreement(checks: Mapping[str, Check]) -> dict[str, Any] | None:
    """On shares of the maximum, each of her marks left out in turn, beside the mean of the question's others."""
    checks = {name: check for name, check in checks.items() if len(check.truth) > 1}
    if not checks:
        return None
    means = {
        name: (check.truth.sum() - check.truth) / (len(check.truth) - 1) for name, check in checks.items()
    }
    truth, expected, marks = (
        np.concatenate([getattr(check, part) for check in checks.values()])
        for part in ("truth", "expected", "marks")
    )
    stepped = np.concatenate([checks[name].scale.on_step(mean) for name, mean in means.items()])
    pairs = Counter(zip(truth.round(2).tolist(), marks.round(2).tolist(), strict=True))
    return {
        "n": len(truth),
        "model": agreement(truth, expected, marks),
        "question_mean": agreement(truth, np.concatenate(list(means.values())), stepped),
        "pairs": [{"teacher": x, "model": y, "n": n} for (x, y), n in sorted(pairs.items())],
    }


def _curve(checks: Mapping[str, Check]) -> list[dict[str, float]]:
    thresholds, counts, errors = error_curve(*tested(checks.values()))
    shown = np.unique(np.linspace(0, len(counts) - 1, min(len(counts), _POINTS_ON_CURVE)).astype(int))
    return [
        {"confidence": thresholds[at], "automatic": counts[at] / counts[-1], "wrong": errors[at] / counts[at]}
        for at in shown
    ]
