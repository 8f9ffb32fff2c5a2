"""Accuracy of the default grader, and how much it can mark by itself.

    python benchmarks/grading.py [accuracy] [automation]

Results are kept in benchmarks/runs, so an interrupted run goes on where it stopped.
"""

import sys
from collections.abc import Iterable
from functools import partial

import numpy as np
import polars as pl
from harness import ROOT, RUNS, data_set, remembered

import markbook
from markbook.grading import storage
from markbook.grading.pipeline import GradingPipeline
from markbook.grading.scorers.default.evidence import Encoders
from markbook.grading.scorers.default.scorer import DefaultScorer
from markbook.metrics import bootstrap, is_wrong, pearson, rmse

ROTATIONS = (0, 10, 20, 30, 40)
MARKS_A_ROUND = 5  # a question, between one run of `grade` and the next

# Each set with the split to use. With none, a set that the prior was fitted on gets a prior refitted without it.
SETS = {
    "scientsbank": "unseen_domains",
    "beetle": "unseen_questions",
    "saf_de": "unseen_questions",
    "ads_zh": None,
    "stita": None,
    "mohler": None,
    "cesa_zh": None,
}
REFITTED = ("ads_zh", "stita")


def answers(name: str, split: str | None = None) -> pl.DataFrame:
    rows = data_set(f"answers/{name}").with_columns(
        pl.col("score", "max_score").cast(float), pl.col("draw").cast(int)
    )
    return rows.filter(pl.col("split") == split) if split else rows


def visible(rows: pl.DataFrame, kept: np.ndarray) -> pl.DataFrame:
    """What the grader may see: no evaluation column, and only the kept scores."""
    table = rows.select(pl.col("^(question.*|reference.*|answer|score|max_score)$"))
    return table.with_columns(score=pl.when(pl.Series(kept)).then("score"))


def first_marks(rows: pl.DataFrame, count: int, rotation: int = 0) -> np.ndarray:
    place = (pl.col("draw").rank("ordinal").cast(int) - 1 - rotation) % pl.len()
    return rows.select(place.over("question_id") < count).to_series().to_numpy()


def accuracy(rows: pl.DataFrame, splits: Iterable[np.ndarray]) -> dict[str, object]:
    """Each split says which rows keep their score. The baseline is the question's mean, or else the overall one."""
    parts = []
    for kept in splits:
        table = visible(rows, kept)
        mean = pl.col("score").mean().over("question_id").fill_null(pl.col("score").mean())
        baseline = table.select(baseline=mean.fill_null(pl.col("max_score") / 2))
        graded = markbook.grade(table).table.select("question_id", "estimate", "mark")
        parts.append(graded.hstack(baseline).with_columns(truth=rows["score"]).filter(~kept))
    found = pl.concat(parts)
    return {
        f"{column} {metric.__name__}": [
            round(value, 3)
            for value in bootstrap(metric, found["truth"], found[column], found["question_id"])
        ]
        for column in ("estimate", "mark", "baseline")
        for metric in (rmse, pearson)
    }


def run_accuracy() -> None:
    mohler, ads = answers("mohler"), answers("ads_zh")
    draw, assignment = mohler["draw"].to_numpy(), mohler["assignment"].to_numpy()
    runs = {
        "mohler-no-marks": (mohler, [draw < 0]),
        "mohler-10-marks": (mohler, [draw <= 10]),
        "mohler-ten-folds": (mohler, [draw % 10 != fold for fold in range(10)]),
        "mohler-unseen-assignments": (mohler, [assignment != name for name in np.unique(assignment)]),
        "ads-train-to-test": (ads, [(ads["split"] == "train").to_numpy()]),
    }
    for name, (rows, splits) in runs.items():
        print(name, remembered(f"grading/{name}", partial(accuracy, rows, splits)), flush=True)


def model_for(name: str) -> str | None:
    """The folder of a grader whose prior was fitted without this set, if the shipped one has seen all of it."""
    if name not in REFITTED:
        return None
    folder = RUNS / f"prior-without-{name}"
    if not folder.is_dir():
        sys.path.insert(0, str(ROOT / "scripts"))
        from fit_grader_prior import fit_prior

        storage.save(GradingPipeline(DefaultScorer(Encoders(), fit_prior(without=name))), folder)
    return str(folder)


def by_priority(name: str, rows: pl.DataFrame, count: int, seed: int) -> pl.DataFrame:
    """The teacher starts with no marks, marks from the top of the list, and grades that output again."""
    grade = partial(markbook.grade, model=model_for(name), seed=seed)
    table = grade(visible(rows, np.zeros(rows.height, bool))).table
    for _ in range(count // MARKS_A_ROUND):
        is_next = pl.col("priority") <= MARKS_A_ROUND * rows["question_id"].n_unique()
        table = grade(table.with_columns(score=pl.when(is_next).then(rows["score"]).otherwise("score"))).table
    return table


def automation(name: str, count: int, order: str) -> list[dict[str, float]]:
    rows, draws = answers(name, SETS[name]), []
    for rotation in ROTATIONS if order == "random" else ROTATIONS[:3]:
        if order == "random":
            table = markbook.grade(
                visible(rows, first_marks(rows, count, rotation)), model=model_for(name)
            ).table
        else:
            table = by_priority(name, rows, count, rotation)
        maxima, status = rows["max_score"].to_numpy(), table["status"].to_numpy()
        wrong = is_wrong(table["mark"].to_numpy() / maxima, rows["score"].to_numpy() / maxima)
        is_auto = status == "auto"
        by_model = is_auto & (table["confidence"].to_numpy() < 1)  # Only a rule is ever certain.
        counts = {
            "left": status != "teacher",
            "automatic": is_auto,
            "wrong": wrong & is_auto,
            "by_model": by_model,
            "wrong_by_model": wrong & by_model,
        }
        draws.append({key: int(value.sum()) for key, value in counts.items()})
    return draws


def run_automation() -> None:
    for name in SETS:
        for order in ("random", "priority"):
            for count in (10, 5, 20):
                draws = remembered(
                    f"grading/automation-{name}-{order}-{count}", partial(automation, name, count, order)
                )
                left, automatic, wrong, by_model, missed = (
                    np.array([draw[key] for draw in draws]) for key in draws[0]
                )
                print(
                    f"{name}, {count} marks, {order}: {np.mean(automatic / np.maximum(left, 1)):.1%} automatic, "
                    f"{wrong.sum() / max(1, automatic.sum()):.1%} of them wrong; over 5% in "
                    f"{(wrong > 0.05 * automatic).sum()} of {len(draws)} draws; the model's alone: "
                    f"{missed.sum()} wrong of {by_model.sum()}, over 5% in {(missed > 0.05 * by_model).sum()}",
                    flush=True,
                )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("accuracy", "automation"):
        {"accuracy": run_accuracy, "automation": run_automation}[part]()
