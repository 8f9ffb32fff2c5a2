"""What a run tells the teacher: counts, how far to trust the automatic marks, and each question."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from markbook.grading.answers import ShardAnswers
from markbook.grading.calibration import QuestionModel, QuestionModels
from markbook.grading.evaluation import agreement
from markbook.grading.policy import FEWEST_MARKS, Acceptance, error_curve
from markbook.grading.probabilities import LeftOut, tested
from markbook.grading.shards import Shard
from markbook.tables.wording import count, listing

_UNREAD = ["attachment", "question_type", "too_long"]  # Their mark of 0 is only a placeholder.

_POINTS_ON_CURVE = 100


@dataclass
class RowCounts:
    """`thin` and `questions` go by the questions' numbers."""

    statuses: Counter[str | None] = field(default_factory=Counter)
    bases: Counter[str] = field(default_factory=Counter)  # Of the rows that she did not mark.
    sampled: Counter[bool | None] = field(default_factory=Counter)  # Of those that she did.
    verdicts: Counter[str] = field(default_factory=Counter)
    thin: dict[int, str] = field(default_factory=dict)  # Questions with too few marks to trust the model.
    questions: dict[int, dict[str, Any]] = field(default_factory=dict)

    def add(self, other: "RowCounts") -> None:
        for name, counted in vars(other).items():
            getattr(self, name).update(counted)


def count_rows(
    shard: Shard, work: ShardAnswers, models: Mapping[str, QuestionModel], columns: pl.DataFrame
) -> RowCounts:
    """Difficulty here counts suggested marks too: leaving out the doubtful answers would bias it."""
    share = pl.col("mark") / pl.col("max_score")
    rows = columns.hstack(shard.rows.select("question", "max_score"))
    blind = [
        answers_to.number for answers_to in work.questions if _has_nothing_to_go_by(models[answers_to.name])
    ]
    is_unknown = pl.col("basis").is_in(_UNREAD) | pl.col("question").is_in(blind)
    rows = rows.with_columns(share=pl.when(~is_unknown).then(share))
    per_question = rows.group_by("question").agg(
        *((pl.col("status") == status).sum().alias(status) for status in ("teacher", "auto", "review")),
        n=pl.col("mark").count(),
        difficulty=(1 - pl.col("share").mean()).round(6),
        spread=pl.concat_list(
            ((pl.col("share").clip(0, 1) * 4 + 0.5).floor() == at).sum() for at in range(5)
        ).explode(),
    )
    counted = per_question.sort("question").drop("question").to_dicts()
    thin = rows.filter(pl.col("basis") == "too_few_marks")["question"].unique().sort()
    return RowCounts(
        Counter(columns["status"].to_list()),
        Counter(columns.filter(pl.col("status") != "teacher")["basis"].to_list()),
        Counter(
            work.sampled[row]
            for answers_to in work.questions
            for rows in answers_to.marked.values()
            for row in rows
        ),
        Counter(columns["verdict"].drop_nulls().to_list()),
        {number: shard.questions[number].title for number in thin},
        {
            answers_to.number: {
                "assessment": answers_to.question.assessment or None,
                "question_id": answers_to.question.id,
                "question": answers_to.question.text,
                "max_score": answers_to.maximum,
                "step": models[answers_to.name].scale.step,
                **figures,
            }
            for answers_to, figures in zip(work.questions, counted, strict=True)
        },
    )


def _has_nothing_to_go_by(model: QuestionModel) -> bool:
    return not (model.training_set.has_reference or model.training_set.points or model.calibrator)


def summarise(counts: RowCounts, models: QuestionModels, max_error: float) -> dict[str, Any]:
    statuses, bases, acceptance = counts.statuses, counts.bases, models.calibration.acceptance
    estimated = _estimated_error(models, bases)
    return {
        "rows": statuses.total(),
        "counts": {name or "not_answered": statuses[name] for name in ("teacher", "auto", "review", None)},
        "reasons": dict(sorted(bases.items())),
        "trust": {
            "max_error": max_error,
            "kind": "bound" if bases["model"] else "estimate" if bases["validation"] else "none",
            "threshold": acceptance.threshold,
            "marks_checked": acceptance.checked,
            "marks_above_threshold": acceptance.passed,
            "wrong_above_threshold": acceptance.wrong,
            "error_bound": acceptance.bound,
            "error_estimate": estimated,
            "more_marks_needed": _more_marks(acceptance, bases),
            "sentences": _sentences(counts, models, max_error, estimated),
        },
        "agreement": left_out_agreement(models.checks),
        "curve": _curve(models.checks),
        "questions": len(counts.questions),
        "by_question": [figures for _, figures in sorted(counts.questions.items())],
    }


def _more_marks(acceptance: Acceptance, bases: Counter[str]) -> int:
    return min(acceptance.more_marks, bases["too_few_marks"])


def _estimated_error(models: QuestionModels, bases: Counter[str]) -> float | None:
    accepted = [
        calibrator.acceptance
        for calibrator in set(models.calibrators.values())
        if calibrator.acceptance.passed
    ]
    if not accepted or not bases["validation"]:
        return None
    # The threshold sits just before an error, so the plain share wrong would flatter it.
    return max(acceptance.bound or 0.0 for acceptance in accepted)


def _sentences(
    counts: RowCounts, models: QuestionModels, max_error: float, estimated: float | None
) -> list[str]:
    bases, flags, acceptance, said = counts.bases, counts.sampled, models.calibration.acceptance, []
    allowed = f"{100 * max_error:g}%"
    if bases["model"] and max_error >= 1:
        said.append("Any error was allowed, so the model's automatic marks come with no bound.")
    elif bases["model"]:
        said.append(
            f"At 90% confidence, at most {allowed} of the model's automatic marks are wrong (off by more than a "
            f"fifth of the maximum). Of your {acceptance.checked} marks, each left out in turn, the model was "
            f"this sure of {acceptance.passed} and wrong on {acceptance.wrong}."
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
    if models.contradicts_validation:
        said.append(
            "Your marks disagree with this model more than its validation did, so that is not relied on."
        )
    if bases["too_few_marks"] and acceptance.threshold is None:
        more = _more_marks(acceptance, bases)
        state = "do not yet show" if acceptance.checked else "are too few to show"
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
    elif thin := [label for _, label in sorted(counts.thin.items())]:
        said.append(
            f"Nothing is automatic on {listing(thin)} until you have marked {FEWEST_MARKS} answers to each."
        )
    if acceptance.checked and flags[None]:
        said.append(
            f"The {count(flags[None], 'mark')} that you brought are taken as representative of the class."
        )
    if flags[False]:
        said.append(
            f"The {count(flags[False], 'mark')} on answers chosen for being doubtful teach the model, but "
            "only the random sample and your own choice of answers test it."
        )
    return said


def left_out_agreement(checks: Mapping[str, LeftOut]) -> dict[str, Any] | None:
    """On shares of the maximum, each of her marks left out in turn, beside the mean of the question's others."""
    checks = {name: check for name, check in checks.items() if len(check.truth) > 1}
    if not checks:
        return None
    means = {
        name: (check.truth.sum() - check.truth) / (len(check.truth) - 1) for name, check in checks.items()
    }
    truth, expected, marks = (
        np.concatenate([getattr(check, shard) for check in checks.values()])
        for shard in ("truth", "expected", "marks")
    )
    stepped = np.concatenate([checks[name].scale.on_step(mean) for name, mean in means.items()])
    pairs = Counter(zip(truth.round(2).tolist(), marks.round(2).tolist(), strict=True))
    return {
        "n": len(truth),
        "model": agreement(truth, expected, marks),
        "question_mean": agreement(truth, np.concatenate(list(means.values())), stepped),
        "pairs": [{"teacher": x, "model": y, "n": n} for (x, y), n in sorted(pairs.items())],
    }


def _curve(checks: Mapping[str, LeftOut]) -> list[dict[str, float]]:
    thresholds, counts, errors = error_curve(*tested(checks.values()))
    shown = np.unique(np.linspace(0, len(counts) - 1, min(len(counts), _POINTS_ON_CURVE)).astype(int))
    return [
        {"confidence": thresholds[at], "automatic": counts[at] / counts[-1], "wrong": errors[at] / counts[at]}
        for at in shown
    ]
