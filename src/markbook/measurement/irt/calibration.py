"""From marks to an IRT model's figures: a row a question, a row a student, and what to warn of."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from markbook.measurement.irt.covariance import covariances, is_joint
from markbook.measurement.irt.curves import STEP
from markbook.measurement.irt.fit import STEEPEST_SLOPE, abilities, fit
from markbook.measurement.irt.likelihood import Floats, Likelihood
from markbook.notices import Notice, Remedy

_MOST_LEVELS = 13
# Usual rules of thumb for how many students a question needs.
_STUDENTS_NEEDED = {"rasch": 100, "2pl": 250, "gpcm": 250}
_COLUMNS = ("irt_a", "irt_a_se", "irt_b", "irt_b_se")


@dataclass
class ItemCalibration:
    """`questions` has the `question` codes that were fitted. Each of `trouble` has codes for its `questions`."""

    questions: pl.DataFrame
    students: pl.DataFrame
    summary: dict[str, Any]
    warnings: list[str] = field(default_factory=list)
    trouble: list[Notice] = field(default_factory=list)


def calibrate(
    marks: pl.DataFrame, model: str, min_responses: int, maxima: pl.Series | None = None
) -> ItemCalibration:
    """Fit `marks`: `row`, `question`, `share`, `student_id`, and `round` where all attempts count.

    `maxima` has an entry a question, and turns shares into the scores that name the steps.
    """
    who = [name for name in ("student_id", "round") if name in marks.columns]
    result = ItemCalibration(
        pl.DataFrame(schema={"question": pl.UInt32} | dict.fromkeys(_COLUMNS, pl.Float64)),
        marks.select(who).clear(),
        {"model": model, "scale": "higher irt_b = harder", "converged": False, "questions": 0, "students": 0},
    )
    marks = _with_levels(marks.drop_nulls("student_id"), model, min_responses, result)
    codes = marks["question"].unique().sort()
    fewest = 2 if model == "rasch" else 3
    if len(codes) < fewest or not marks.select(who).is_duplicated().any():
        template = (
            "The data are too thin for IRT: it needs {fewest} questions whose marks vary, each with "
            "{responses} or more responses, and students who answered several. No model was fitted."
        )
        result.warnings.append(Notice("irt_not_fitted", template, fewest=fewest, responses=min_responses))
        return result

    # Students in order of first appearance, so that the result does not depend on how the log was split.
    marks = marks.with_columns(student=pl.col("row").min().over(who).rank("dense") - 1)
    question = np.searchsorted(codes.to_numpy(), marks["question"].to_numpy()).astype(np.int32)
    likelihood = Likelihood(marks["student"].to_numpy(), question, marks["level"].to_numpy())
    students = marks.group_by("student").agg(pl.col(who).first(), n=pl.len()).sort("student").drop("student")
    levels = (
        marks.group_by("question").agg(pl.col("share").unique().sort()).sort("question")["share"].to_list()
    )
    del marks, question

    found, joint = fit(likelihood, one_slope=model == "rasch"), is_joint(likelihood)
    covariance = covariances(likelihood, found.parameters, one_slope=model == "rasch", joint=joint)
    # The Rasch model fixes the slope at 1 and estimates the spread of abilities instead.
    spread = found.parameters[0, 0] if model == "rasch" else 1.0
    ability, ability_se = abilities(likelihood, found.parameters)
    result.students = students.with_columns(ability=ability * spread, ability_se=ability_se * spread)
    result.questions = _figures(found.parameters, covariance, likelihood, model).with_columns(question=codes)
    if model == "gpcm":
        tops = [1.0] * len(codes) if maxima is None else maxima.gather(codes).to_list()
        result.questions = result.questions.hstack(_steps(found.parameters, levels, tops))
        template = (
            "Some scores were never given, so irt_b covers only the steps between those that were, and cannot"
            " be compared with other questions', for {questions}."
        )
        gapped = codes.filter([not _is_whole_scale(shares) for shares in levels]).to_list()
        result.trouble.append(Notice("irt_scores_missing", template, questions=gapped))
    result.summary.update(
        converged=found.converged,
        questions=len(codes),
        students=likelihood.students,
        iterations=found.iterations,
        log_likelihood=found.log_likelihood,
        ability_variance=spread**2,
        standard_errors="joint" if joint else "by question",
    )
    if not found.converged:
        template = "The IRT fit did not converge in {iterations} steps. Do not rely on it."
        result.warnings.append(Notice("irt_not_converged", template, iterations=found.iterations))
    if students["n"].sum() < 3 * likelihood.students:
        template = "The data are thin for IRT: students have under three responses each, on average."
        result.warnings.append(Notice("irt_thin_students", template))
    slopes, needed = found.parameters[:, 0], _STUDENTS_NEEDED[model]
    thin, steep, flat, loose = (
        codes.filter(where).to_list()
        for where in (
            likelihood.counts.sum(axis=1) < needed,
            np.abs(slopes) > STEEPEST_SLOPE,
            (slopes < 0.1) & (model != "rasch"),
            result.questions["irt_b_se"].is_null().to_numpy(),
        )
    )
    template = (
        "The data are thin for this IRT model, which wants about {needed} students a question; "
        "mind the standard errors of {questions}."
    )
    result.trouble.append(Notice("irt_thin", template, needed=needed, questions=thin))
    template = "The IRT slope did not settle and was held down for {questions}."
    result.trouble.append(Notice("irt_steep", template, questions=steep))
    template = "The IRT slope is flat or negative, so irt_b does not tell how hard it is, for {questions}."
    result.trouble.append(Notice("irt_flat", template, questions=flat))
    template = "The data do not fix the IRT parameters of {questions}."
    result.trouble.append(Notice("irt_not_fixed", template, questions=loose))
    return result


def _with_levels(
    marks: pl.DataFrame, model: str, min_responses: int, result: ItemCalibration
) -> pl.DataFrame:
    """Number each question's marks from 0, and leave out the questions that cannot be fitted."""
    share = pl.col("share")
    marks = marks.filter(pl.len().over("question") >= min_responses).with_columns(share.round(6))
    if model == "gpcm":
        crowded = share.n_unique().over("question") > _MOST_LEVELS
        template = "IRT rounds the marks to tenths of the maximum, as there are many different ones, for {questions}."
        rounded = marks.filter(crowded)["question"].unique().sort().to_list()
        result.trouble.append(Notice("irt_rounded", template, questions=rounded))
        marks = marks.with_columns(pl.when(crowded).then(share.clip(0, 1).round(1)).otherwise(share))
        level = share.rank("dense").over("question") - 1
    else:
        template = "This IRT model counts only full marks as right on {questions}."
        remedy = Remedy("--irt gpcm uses the part marks.")
        partial = marks.filter(share.is_between(0, 1, closed="none"))["question"].unique().sort().to_list()
        result.trouble.append(Notice("irt_full_marks_only", template, remedy, questions=partial))
        level = share >= 1
    marks = marks.with_columns(level=level.cast(pl.Int8))
    spans = marks.group_by("question").agg(varies=pl.col("level").min() < pl.col("level").max())
    constant = spans.filter(~pl.col("varies"))["question"].sort().to_list()
    template = "IRT leaves out, as all students did equally well on them, {questions}."
    result.trouble.append(Notice("irt_constant", template, questions=constant))
    return marks.filter(~pl.col("question").is_in(constant)) if constant else marks


@np.errstate(invalid="ignore", divide="ignore")
def _figures(parameters: Floats, covariance: Floats, likelihood: Likelihood, model: str) -> pl.DataFrame:
    """b = -d / a, the mean of the steps where there are several, with delta-method standard errors."""
    each, top = np.arange(len(parameters)), likelihood.free.sum(axis=1) - 1
    if model == "rasch":
        slope, slope_se = np.ones(len(each)), np.full(len(each), np.nan)
        b, variance = -parameters[:, 1], covariance[:, 1, 1]
    else:
        slope, slope_se = parameters[:, 0], np.sqrt(covariance[:, 0, 0])
        b = -parameters[each, top] / (top * slope)
        variance = (
            covariance[each, top, top] / top**2 + 2 * b * covariance[each, 0, top] / top + (b * slope_se) ** 2
        ) / slope**2
    columns = dict(zip(_COLUMNS, (slope, slope_se, b, np.sqrt(variance)), strict=True))
    return _finite(columns)


@np.errstate(invalid="ignore", divide="ignore")
def _steps(parameters: Floats, levels: list[list[float]], maxima: list[float]) -> pl.DataFrame:
    """Each question's lowest score, and the difficulty of each step, named by the score that it leads to."""
    steps = -np.diff(parameters[:, 1:], axis=1, prepend=0) / parameters[:, :1]
    columns: dict[float, Floats] = defaultdict(lambda: np.full(len(levels), np.nan))
    lowest = np.empty(len(levels))
    for row, (shares, maximum) in enumerate(zip(levels, maxima, strict=True)):
        # Shares were rounded to six places.
        lowest[row], *scores = (round(share * maximum, 5 - len(str(int(maximum)))) for share in shares)
        for score, step in zip(scores, steps[row], strict=False):
            columns[score][row] = step
    return _finite({"irt_lowest": lowest} | {f"{STEP}{score:g}": columns[score] for score in sorted(columns)})


def _is_whole_scale(shares: list[float]) -> bool:
    """Whether the scores given run evenly from none to full marks, as far as a platform's rounding shows."""
    return bool(np.allclose(shares, np.linspace(0, 1, len(shares)), atol=0.01))


def _finite(columns: dict[str, Floats]) -> pl.DataFrame:
    return pl.DataFrame({name: np.where(np.isfinite(v), v, np.nan) for name, v in columns.items()}).fill_nan(
        None
    )
