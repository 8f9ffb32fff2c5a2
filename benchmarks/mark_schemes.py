"""Marking from a mark scheme, beside the same scheme pasted in as a reference and beside a constant mark.

    python benchmarks/mark_schemes.py [SET... cost] [--no-pasted]

`SETS` names the sets. Those from `development` on are the ones that the matcher's constants were chosen on.
Results are kept in benchmarks/runs.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import scheme_classes as classes
from harness import data_set, remembered

import markbook
from markbook.tables.schemes.rubric import read_numbers


def public(name: str) -> pl.DataFrame:
    rows = data_set(f"answers/{name}").cast({"score": pl.Float64, "max_score": pl.Float64, "draw": pl.Int64})
    return rows.select(name for name in classes.COLUMNS if name in rows.columns).filter(pl.col("draw") <= 100)


# Each set, and the numbers of marks a question that it is tried with.
SETS: dict[str, tuple[Callable[[], pl.DataFrame], tuple[int, ...]]] = {
    "science": (classes.science, (0, 5)),
    "held-out": (partial(classes.model_labelled, "held_out"), (0, 3)),
    "asap": (partial(public, "asap"), (0, 10)),
    "khan": (partial(public, "khan"), (0, 5)),
    "development": (partial(classes.model_labelled, "development"), (0, 3)),
    "joined": (classes.joined, (0, 5)),
    "pooled": (classes.pooled, (0, 5)),
    **{name: (partial(classes.long_answers, name), (0, 5)) for name in ("ads_zh", "saf_de", "stita")},
    "examples": (classes.with_examples, (0, 5)),
}


def marked(rows: pl.DataFrame, marks: int, way: str) -> pl.DataFrame:
    """The rows that were not given, with the `mark` and `estimate` that one way of marking gives them."""
    is_given = pl.col("draw") <= marks
    if way == "constant":
        # The commonest mark given, or with none the commonest of all, which no real marker could know.
        known = pl.col("score").filter(is_given) if marks else pl.col("score")
        usual = known.mode().min().over("question_id")
        return rows.with_columns(mark=usual, estimate=usual).filter(~is_given)
    table = rows.select(
        "question_id", "question", "scheme", "max_score", "answer", score=pl.when(is_given).then("score")
    )
    if way == "pasted":
        table = table.rename({"scheme": "reference"})
    elif way == "ticks":
        table = table.with_columns(criteria_given=rows.select(pl.when(is_given).then("criteria")).to_series())
    found = markbook.grade(table).table
    return rows.hstack(found.select(pl.col("^(mark|estimate|criteria_met)$"))).filter(~is_given)


def figures(rows: pl.DataFrame) -> dict[str, Any]:
    found: dict[str, Any] = {"n": rows.height, "exact": (rows["mark"] == rows["score"]).mean()}
    if {"criteria", "criteria_met"} <= set(rows.columns) and rows["criteria"].count():
        pairs = rows.select("criteria", "criteria_met").rows()
        found["same criteria"] = np.mean([read_numbers(true) == read_numbers(met) for true, met in pairs])
    if rows["question_id"].n_unique() == 2:
        for (name,), some in rows.partition_by("question_id", as_dict=True).items():
            for column in ("estimate", "mark") if some["mark"].n_unique() > 1 else ():
                found[f"r of {column}, {name}"] = np.corrcoef(some[column], some["score"])[0, 1]
    return found


def cost() -> dict[str, Any]:
    """CPU time to mark one class from an empty cache, with ten criteria and with one of them as the reference."""
    rows = data_set("answers/scientsbank").filter(pl.col("split") == "train", pl.col("answer").is_not_null())
    parts = rows.sort("question_id").partition_by("question_id")
    references = [part["reference"][0].replace(";", ",") for part in parts[:10]]
    scheme = "Any three from:\n" + "\n".join(f"- {text}" for text in references)
    answers = pl.concat(part.head(12) for part in parts[:10]).select(
        "answer", question=pl.lit(parts[0]["question"][0]), max_score=3
    )
    ways = {"reference": {"reference": pl.lit(references[0])}, "ten criteria": {"scheme": pl.lit(scheme)}}
    seconds: dict[str, list[float]] = {way: [] for way in ways}
    before = os.environ.get("MARKBOOK_CACHE", "")
    for turn in range(3):  # The first only loads the networks.
        for way, columns in ways.items():
            with tempfile.TemporaryDirectory() as folder:
                os.environ["MARKBOOK_CACHE"], start = folder, time.process_time()
                markbook.grade((answers if turn else answers.head(3)).with_columns(**columns))
                seconds[way].append(time.process_time() - start)
    os.environ["MARKBOOK_CACHE"] = before
    least = {way: min(times[1:]) for way, times in seconds.items()}
    return {"n": answers.height, **least, "ratio": least["ten criteria"] / least["reference"]}


def show(label: str, found: dict[str, Any]) -> None:
    print(f"{label:36}", ", ".join(f"{name} {value:.3g}" for name, value in found.items()), flush=True)


def main(arguments: list[str]) -> None:
    for name in [word for word in arguments if not word.startswith("-")] or [*SETS, "cost"]:
        if name == "cost":
            show("cost, CPU seconds", remembered("schemes-cost", cost))
            continue
        rows = SETS[name][0]()
        for marks in SETS[name][1]:
            has_ticks = bool(marks) and "criteria" in rows.columns and rows["criteria"].count() > 0
            ways = [
                "scheme",
                *["ticks"] * has_ticks,
                *["pasted"] * ("--no-pasted" not in arguments),
                "constant",
            ]
            for way in ways:
                measure = partial(lambda *asked: figures(marked(*asked)), rows, marks, way)
                show(f"{name}, {marks} marks, {way}", remembered(f"schemes-{name}-{marks}-{way}", measure))


if __name__ == "__main__":
    main(sys.argv[1:])
