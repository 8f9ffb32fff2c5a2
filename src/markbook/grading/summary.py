"""What a run tells the teacher: counts, how far to trust the automatic marks, and each question."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from markbook.grading.acceptance.policy import error_curve
from markbook.grading.acceptance.selection import Source
from markbook.grading.adaptation.calibration import QuestionModel, QuestionModels
from markbook.grading.adaptation.confidence import LeftOut, tested
from markbook.grading.answers import QuestionAnswers, ShardAnswers
from markbook.grading.decisions import readings_in
from markbook.grading.rules.readings import key_readings
from markbook.grading.shards import Shard
from markbook.metrics import agreement, is_wrong

# Their mark of 0 is only a placeholder.
_UNREAD = ["attachment", "question_type", "too_long", "lost", "scan_unread"]

_POINTS_ON_CURVE = 100
_MOST_IN_REVIEW = 0.05  # of a question's answers. With more, its difficulty would be a guess.


@dataclass
class RowCounts:
    """`thin` and `questions` go by the questions' numbers."""

    statuses: Counter[str | None] = field(default_factory=Counter)
    bases: Counter[str] = field(default_factory=Counter)  # Of the rows that the teacher did not mark.
    sampled: Counter[bool | None] = field(default_factory=Counter)  # Of the others.
    verdicts: Counter[str] = field(default_factory=Counter)
    thin: dict[int, str] = field(default_factory=dict)  # Questions with too few marks to trust the model.
    questions: dict[int, dict[str, Any]] = field(default_factory=dict)

    def add(self, other: "RowCounts") -> None:
        for name, counted in vars(other).items():
            getattr(self, name).update(counted)

    def send_to_review(self, standings: np.ndarray) -> None:
        """Count these candidates, which were counted as automatic, as in review."""
        for question, source, size in standings[["question", "source", "size"]].tolist():
            figures = self.questions[question]
            self.questions[question] = figures | {
                "auto": figures["auto"] - size,
                "review": figures["review"] + size,
            }
            self.statuses.update(auto=-size, review=size)
            if source in (Source.MODEL, Source.VALIDATION):
                self.bases.update({Source(source).name.lower(): -size, "doubtful": size})


def count_rows(
    shard: Shard, work: ShardAnswers, models: Mapping[str, QuestionModel], columns: pl.DataFrame
) -> RowCounts:
    """Difficulty counts the few suggested marks that `summarise` allows, as leaving them out would bias it."""
    share = pl.when(pl.col("max_score") > 0).then(pl.col("mark") / pl.col("max_score"))
    rows = columns.hstack(shard.rows.select("question", "max_score"))
    blind = [answers.number for answers in work.questions if _has_nothing_to_go_by(models[answers.name])]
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
            for answers in work.questions
            for rows in answers.marked.values()
            for row in rows
        ),
        Counter(columns["verdict"].drop_nulls().to_list()),
        {number: shard.questions[number].title for number in thin},
        {
            answers.number: {
                "assessment": answers.question.assessment or None,
                "question_id": answers.question.id,
                "question": answers.question.text,
                "max_score": 0.0 if answers.question.max_score == 0 else answers.maximum,
                "step": models[answers.name].scale.step,
                **figures,
                "readings": _readings(answers, models[answers.name]),
            }
            for answers, figures in zip(work.questions, counted, strict=True)
        },
    )


def _readings(answers: QuestionAnswers, model: QuestionModel) -> list[dict[str, Any]]:
    readings = readings_in(answers.question, model.training_set)
    unmarked = {key: len(rows) for key, rows in answers.unmarked.items()}
    return [
        {"reading": one.text, "meaning": one.notice, "state": one.state, "answers": one.answers}
        for one in key_readings(answers.question, readings, answers.marked, unmarked)
    ]


def _has_nothing_to_go_by(model: QuestionModel) -> bool:
    return not (model.training_set.has_reference or model.training_set.points or model.calibrator)


def summarise(counts: RowCounts, models: QuestionModels, trust: dict[str, Any]) -> dict[str, Any]:
    statuses, by_question = counts.statuses, [dict(one) for _, one in sorted(counts.questions.items())]
    for question in by_question:
        if question["review"] > _MOST_IN_REVIEW * question["n"]:
            question["difficulty"] = None
    readings = [
        {"assessment": question["assessment"], "question_id": question["question_id"], **reading}
        for question in by_question
        for reading in question.pop("readings")
    ]
    return {
        "rows": statuses.total(),
        "counts": {name or "not_answered": statuses[name] for name in ("teacher", "auto", "review", None)},
        "reasons": dict(sorted((+counts.bases).items())),
        "trust": trust,
        "agreement": left_out_agreement(models.checks),
        "opinion": opinion_agreement(models.checks),
        "curve": _curve(models.checks),
        "questions": len(counts.questions),
        "by_question": by_question,
        "readings": readings,
    }


def left_out_agreement(checks: Mapping[str, LeftOut]) -> dict[str, Any] | None:
    """On shares of the maximum, each mark left out in turn, beside the mean of the question's others."""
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


def opinion_agreement(checks: Mapping[str, LeftOut]) -> dict[str, Any] | None:
    """How often another source's mark was wrong by the teacher's: on all marks, and on the random ones."""
    known = [(check, ~np.isnan(check.opinions)) for check in checks.values()]
    if not any(has.any() for _, has in known):
        return None
    wrong = np.concatenate([is_wrong(check.opinions, check.truth)[has] for check, has in known])
    is_random = np.concatenate([check.counts[has] for check, has in known])
    return {
        "n": len(wrong),
        "agreement": 1 - wrong.mean(),
        "sampled": int(is_random.sum()),
        "sampled_agreement": 1 - wrong[is_random].mean() if is_random.any() else None,
    }


def _curve(checks: Mapping[str, LeftOut]) -> list[dict[str, float]]:
    thresholds, counts, errors = error_curve(*tested(checks.values()))
    shown = np.unique(np.linspace(0, len(counts) - 1, min(len(counts), _POINTS_ON_CURVE)).astype(int))
    return [
        {"confidence": thresholds[at], "automatic": counts[at] / counts[-1], "wrong": errors[at] / counts[at]}
        for at in shown
    ]
