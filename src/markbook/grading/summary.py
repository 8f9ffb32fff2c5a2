"""What a marking run tells the teacher: counts, how far to trust the automatic marks, and each question."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from markbook.grading.agreement import agreement
from markbook.grading.classwork import Classwork
from markbook.grading.marker import Marker
from markbook.grading.marking import Marking
from markbook.grading.policy import FEWEST_MARKS, error_curve
from markbook.tables.responses import Responses
from markbook.tables.wording import count, listing

_POINTS_ON_CURVE = 100
_UNREAD = ["attachment", "question_type", "too_long"]  # Their mark of 0 is only a placeholder.


def summarise(
    responses: Responses, work: Classwork, marking: Marking, columns: pl.DataFrame, max_error: float
) -> dict[str, Any]:
    statuses, policy = Counter(columns["status"].to_list()), marking.marker.policy
    bases = Counter(columns.filter(pl.col("status") != "teacher")["basis"].to_list())
    estimated = _estimated_error(marking, columns)
    return {
        "rows": columns.height,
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
            "more_marks_needed": _more_marks(marking.marker, bases),
            "sentences": _sentences(work, marking, bases, max_error, estimated),
        },
        "agreement": left_out_agreement(marking.marker),
        "curve": _curve(marking.marker),
        "questions": _questions(responses, work, marking.marker, columns),
    }


def _more_marks(marker: Marker, bases: Counter[str]) -> int:
    return min(marker.policy.more_marks, bases["too_few_marks"])


def _estimated_error(marking: Marking, columns: pl.DataFrame) -> float | None:
    policies = [track.policy for track in marking.tracks.values() if track.policy.passed]
    if not policies or not (columns["basis"] == "validation").any():
        return None
    # The threshold sits just before an error, so the plain share wrong would flatter it.
    return max(policy.bound or 0.0 for policy in policies)


def _sentences(
    work: Classwork, marking: Marking, bases: Counter[str], max_error: float, estimated: float | None
) -> list[str]:
    marker, policy, said = marking.marker, marking.marker.policy, []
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
    if marking.contradicts_record:
        said.append(
            "Your marks disagree with this model more than its validation did, so that is not relied on."
        )
    if bases["too_few_marks"] and policy.threshold is None:
        more = _more_marks(marker, bases)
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
    elif thin := [
        pile.question.label
        for pile, verdicts in zip(work.piles, marking.verdicts, strict=True)
        if any(verdict.basis == "too_few_marks" for verdict in verdicts.values())
    ]:
        said.append(
            f"Nothing is automatic on {listing(thin)} until you have marked {FEWEST_MARKS} answers to each."
        )
    flags = [work.sampled[row] for pile in work.piles for rows in pile.marked.values() for row in rows]
    if policy.checked and None in flags:
        said.append(
            f"The {count(flags.count(None), 'mark')} that you brought are taken as representative of the class."
        )
    if False in flags:
        said.append(
            f"The {count(flags.count(False), 'mark')} on answers chosen for being doubtful teach the model, but "
            "only the random sample and your own choice of answers test it."
        )
    return said


def left_out_agreement(marker: Marker) -> dict[str, Any] | None:
    """On shares of the maximum, each of her marks left out in turn, beside the mean of the question's others."""
    checks = {name: check for name, check in marker.checks.items() if len(check.truth) > 1}
    if not checks:
        return None
    means = {
        name: (check.truth.sum() - check.truth) / (len(check.truth) - 1) for name, check in checks.items()
    }
    truth, expected, marks = (
        np.concatenate([getattr(check, part) for check in checks.values()])
        for part in ("truth", "expected", "marks")
    )
    stepped = np.concatenate([marker.on_step(name, mean) for name, mean in means.items()])
    pairs = Counter(zip(truth.round(2).tolist(), marks.round(2).tolist(), strict=True))
    return {
        "n": len(truth),
        "model": agreement(truth, expected, marks),
        "question_mean": agreement(truth, np.concatenate(list(means.values())), stepped),
        "pairs": [{"teacher": x, "model": y, "n": n} for (x, y), n in sorted(pairs.items())],
    }


def _curve(marker: Marker) -> list[dict[str, float]]:
    thresholds, counts, errors = error_curve(*marker.tested())
    shown = np.unique(np.linspace(0, len(counts) - 1, min(len(counts), _POINTS_ON_CURVE)).astype(int))
    return [
        {"confidence": thresholds[at], "automatic": counts[at] / counts[-1], "wrong": errors[at] / counts[at]}
        for at in shown
    ]


def _questions(
    responses: Responses, work: Classwork, marker: Marker, columns: pl.DataFrame
) -> list[dict[str, Any]]:
    """Difficulty here counts suggested marks too: leaving out the doubtful answers would bias it."""
    share = pl.col("mark") / pl.col("max_score")
    rows = columns.hstack(responses.rows.select("question", "max_score"))
    rows = rows.with_columns(share=pl.when(~pl.col("basis").is_in(_UNREAD)).then(share))
    per_question = rows.group_by("question").agg(
        *((pl.col("status") == status).sum().alias(status) for status in ("teacher", "auto", "review")),
        n=pl.col("mark").count(),
        difficulty=(1 - pl.col("share").mean()).round(6),
        spread=pl.concat_list(
            ((pl.col("share").clip(0, 1) * 4 + 0.5).floor() == at).sum() for at in range(5)
        ).explode(),
    )
    return [
        {
            "assessment": pile.question.assessment or None,
            "question_id": pile.question.id,
            "question": pile.question.text,
            "max_score": pile.maximum,
            "step": marker.steps[pile.name],
            **figures,
        }
        for pile, figures in zip(
            work.piles, per_question.sort("question").drop("question").to_dicts(), strict=True
        )
    ]
