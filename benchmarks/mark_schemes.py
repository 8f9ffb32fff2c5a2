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
from markbook.schemes.rubric import read_numbers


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
    "examples-unbalanced": (partial(classes.with_examples, is_balanced=False), (0, 5)),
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
    """CPU time to mark 60 answers from an empty cache, as a ratio to that with one sentence as the reference."""
    parts = classes.scientsbank()[:10]
    sentences = [part["reference"][0].replace(";", ",") for part in parts]
    phrases = [" ".join(text.split()[1:5]) for text in sentences]
    by_phrase, by_sentence = ("\n- ".join(["Any three from:", *texts]) for texts in (phrases, sentences))
    answers = pl.concat(part.head(6) for part in parts).select(
        "answer", question=pl.lit(parts[0]["question"][0]), max_score=3
    )
    ways = {
        "one reference": ("reference", sorted(sentences, key=len)[5]),
        "ten phrases": ("scheme", by_phrase),
        "ten sentences": ("scheme", by_sentence),
        "ten sentences, all needed": ("scheme", "\n".join(f"- {text} (0.3)" for text in sentences)),
        "ten sentences, pasted": ("reference", by_sentence),
    }
    seconds, before = {}, os.environ.get("MARKBOOK_CACHE", "")
    for some in (answers.head(3), answers):  # The first turn only loads the networks.
        for way, (column, text) in ways.items():
            with tempfile.TemporaryDirectory() as folder:
                os.environ["MARKBOOK_CACHE"], start = folder, time.process_time()
                markbook.grade(some.with_columns(pl.lit(text).alias(column)))
                seconds[way] = time.process_time() - start
    os.environ["MARKBOOK_CACHE"] = before
    return {
        "seconds": seconds["one reference"],
        **{way: one / seconds["one reference"] for way, one in seconds.items()},
    }


def show(label: str, found: dict[str, Any]) -> None:
    print(f"{label:36}", ", ".join(f"{name} {value:.3g}" for name, value in found.items()), flush=True)


def main(arguments: list[str]) -> None:
    for name in [word for word in arguments if not word.startswith("-")] or [*SETS, "cost"]:
        if name == "cost":
            show("cost", remembered("schemes-cost", cost))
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
