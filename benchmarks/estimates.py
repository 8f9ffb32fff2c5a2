"""Estimates from text, responses and opinions: `python benchmarks/estimates.py [simulated students opinion worth]`.

The figures are in docs/measurements/difficulty.md. Every one goes through `markbook.predict`.
"""

import sys
from functools import partial

import numpy as np
import polars as pl
from harness import data_set, remembered

import markbook
from markbook.metrics import rmse, spearman

SIZES = (3, 5, 10, 20)
SHRINKAGE = 8  # The baseline's weight on the mean, in responses.


def questions(name: str) -> pl.DataFrame:
    frame = data_set(f"questions/{name}").with_columns(pl.col("difficulty").cast(float))
    if name != "smartpaper":
        return frame
    recorded = data_set("recordings/smartpaper").select("question_id", "probe", recorded="difficulty")
    return frame.join(recorded, on="question_id", how="left", maintain_order="left")


def scored(result: markbook.Result, rows: np.ndarray, truth: np.ndarray, raw: np.ndarray, n: int) -> dict:
    """Mean squared errors, so that runs can be pooled."""
    found, low, high = result.table.select("estimate", "estimate_low", "estimate_high").to_numpy()[rows].T
    shrunk = (n * raw + SHRINKAGE * raw.mean()) / (n + SHRINKAGE)
    return {
        "questions": len(truth),
        "ours": rmse(truth, found) ** 2,
        "shrunk": rmse(truth, shrunk) ** 2,
        "raw": rmse(truth, raw) ** 2,
        "coverage": float(np.mean((low <= truth) & (truth <= high))),
        "width": float(np.mean(high - low)),
        "text_worth": result.summary["estimates"]["text_worth"],
    }


def show(title: str, runs: list[dict]) -> None:
    mean = {
        key: np.average([run[key] for run in runs], weights=[run["questions"] for run in runs])
        for key in runs[0]
    }
    ours, shrunk, raw = (mean[key] ** 0.5 for key in ("ours", "shrunk", "raw"))
    print(
        f"{title}: RMSE {ours:.4f}; shrinking {shrunk:.4f} ({ours / shrunk - 1:+.1%}); raw {raw:.4f}; "
        f"better than shrinking in {sum(run['ours'] < run['shrunk'] for run in runs)} of {len(runs)} runs; "
        f"coverage {mean['coverage']:.1%}, width {mean['width']:.2f}; "
        f"worth {mean['text_worth']:.1f}",
        flush=True,
    )


def _simulate(frame: pl.DataFrame, n: int, draw: int, course: str | None, opinion: str | None) -> dict:
    """Every question of `course`, or of all courses, has `n` responses. The others keep their true difficulty."""
    rows = np.flatnonzero(frame["course"] == course) if course else np.arange(frame.height)
    labels, counts = frame["difficulty"].to_numpy().copy(), np.full(frame.height, np.nan)
    truth = labels[rows]
    labels[rows], counts[rows] = np.random.default_rng([n, draw]).binomial(n, truth) / n, n
    piloted = frame.with_columns(difficulty=labels, n=pl.Series(counts, nan_to_null=True))
    return scored(markbook.predict(piloted, opinion=opinion), rows, truth, labels[rows], n)


def simulated() -> None:
    for name, opinion, draws in (("naep", None, 4), ("smartpaper", None, 10), ("smartpaper", "recorded", 10)):
        frame, title = questions(name), name + (" with the opinion" if opinion else "")
        courses = frame["course"].unique(maintain_order=True).to_list()
        plans = {"all piloted": [None] * draws} | ({} if opinion else {"one course piloted": courses * 2})
        for plan, piloted in plans.items():
            for n in SIZES:
                runs = [
                    remembered(
                        f"estimates/{title}-{plan}-{n}-{draw}",
                        partial(_simulate, frame, n, draw, course, opinion),
                    )
                    for draw, course in enumerate(piloted)
                ]
                show(f"{title}, {plan}, {n} responses", runs)


def _pilot(log: pl.DataFrame, design: str, draw: int) -> dict:
    """Ten students a question. The log has no question text, so only the level helps."""
    log = log.with_columns(lost=1 - pl.col("score").cast(float) / pl.col("max_score").cast(float))
    whole = log.group_by("question_id", maintain_order=True).agg(pl.col("lost").mean())
    ability = log.group_by("student_id", maintain_order=True).agg(pl.col("lost").mean())
    random, ids = np.random.default_rng(draw), whole["question_id"].to_list()
    everyone = ability["student_id"].to_numpy()
    if design == "the same ten":
        sitting = [random.choice(everyone, 10, replace=False)] * len(ids)
    elif design == "ten of thirty":
        pool = random.choice(everyone, 30, replace=False)
        sitting = [random.choice(pool, 10, replace=False) for _ in ids]
    elif design == "any ten":
        sitting = [random.choice(everyone, 10, replace=False) for _ in ids]
    else:  # Twenty students are split by their totals. Every fourth question is sat by five of each half.
        pool = ability[random.choice(len(everyone), 20, replace=False)].sort("lost")["student_id"].to_numpy()
        groups = [pool[:10], pool[10:]]
        sitting = [
            np.concatenate([random.choice(group, 5, replace=False) for group in groups])
            if at % 4 == 0
            else groups[at % 2]
            for at in random.permutation(len(ids))
        ]
    pairs = pl.DataFrame({"question_id": np.repeat(ids, 10), "student_id": np.concatenate(sitting).tolist()})
    pilot = pairs.join(log, on=["question_id", "student_id"], maintain_order="left")
    raw = pilot.group_by("question_id", maintain_order=True).agg(pl.col("lost").mean())["lost"].to_numpy()
    bank = pl.DataFrame({"question_id": ids, "question": "A mathematics question"})
    result = markbook.predict([bank, pilot.drop("lost")])
    return scored(result, np.arange(len(ids)), whole["lost"].to_numpy(), raw, 10)


def students() -> None:
    log = data_set("logs/math2015")
    for design in ("the same ten", "ten of thirty", "any ten", "a strong and a weak group"):
        runs = [
            remembered(f"estimates/math2015-{design}-{draw}", partial(_pilot, log, design, draw))
            for draw in range(30)
        ]
        show(f"math2015, {design}", runs)


def _left_out(frame: pl.DataFrame, values: np.ndarray | None, labelled: bool = True) -> dict:
    """Means over the subjects, each predicted with the others' labels, or with none."""
    found = []
    for course in frame["course"].unique(maintain_order=True):
        rows = (frame["course"] == course).to_numpy()
        bank = frame.with_columns(
            difficulty=pl.when(labelled & (pl.col("course") != course)).then("difficulty")
        )
        if values is not None:
            bank = bank.with_columns(guess=pl.Series(values, nan_to_null=True))
        table = markbook.predict(bank, opinion=None if values is None else "guess").table.filter(rows)
        truth, predicted = frame["difficulty"].to_numpy()[rows], table["predicted"].to_numpy()
        fresh = (table["probe"] == "False").to_numpy()
        inside = (table["low"].to_numpy() <= truth) & (truth <= table["high"].to_numpy())
        stem, key = (table[name].str.len_chars() for name in ("question", "reference"))
        found.append(
            {
                "spearman": spearman(truth, predicted),
                "without probe rows": spearman(truth[fresh], predicted[fresh]),
                "rmse": rmse(truth, predicted),
                "constant": rmse(truth, np.full(len(truth), frame["difficulty"].filter(~rows).mean())),
                "coverage": inside.mean(),
                "opinion alone": spearman(truth, table["recorded"].cast(float)),
                "stem's length": spearman(truth, stem),
                "whole length": spearman(truth, stem + key),
            }
        )
    return pl.DataFrame(found).mean().row(0, named=True)


def opinion() -> None:
    frame = questions("smartpaper")
    recorded, random = frame["recorded"].cast(float).to_numpy(), np.random.default_rng(0)
    cases = {
        "no opinion": [None],
        "the recorded opinion": [recorded],
        "it, missing on half": [
            np.where(random.random(len(recorded)) < 0.5, np.nan, recorded) for _ in range(3)
        ],
        "it, inverted": [1 - recorded],
        "a random opinion": list(random.random((10, len(recorded)))),
        "no labels and no opinion": [None],
        "no labels and the recorded opinion": [recorded],
    }
    for name, draws in cases.items():
        measure = partial(_left_out, frame, labelled="no labels" not in name)
        runs = pl.DataFrame(
            [
                remembered(f"estimates/opinion-{name}-{at}", partial(measure, values))
                for at, values in enumerate(draws)
            ]
        )
        figures = ", ".join(f"{key} {value:.3f}" for key, value in runs.mean().row(0, named=True).items())
        print(f"smartpaper, {name}: {figures}; worst Spearman {runs['spearman'].min():.3f}", flush=True)


def worth() -> None:
    """The responses that would give an error as small as a left-out prediction's: mean p(1 - p) / squared error."""
    for name in ("naep", "smartpaper"):
        frame = questions(name)
        variance = (frame["difficulty"] * (1 - frame["difficulty"])).mean()
        validate = partial(lambda bank: markbook.predict(bank).summary["validation"], frame)
        for skill in remembered(f"estimates/worth-{name}", validate):
            print(
                f"{name}, {skill['left_out']} left out: the prediction is worth {variance / skill['rmse'] ** 2:.1f} "
                f"responses, and the mean alone {variance / skill['constant_rmse'] ** 2:.1f}"
            )


if __name__ == "__main__":
    sections = {section.__name__: section for section in (simulated, students, opinion, worth)}
    for wanted in sys.argv[1:] or sections:
        sections[wanted]()
