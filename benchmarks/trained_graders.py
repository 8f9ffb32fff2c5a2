"""Accuracy and speed of the trained graders: python benchmarks/trained_graders.py [PART...]

The parts are ads, ads-transformer, scientsbank, transformer (an hour of one core) and speed, which uses the
models that scientsbank and transformer leave in benchmarks/runs. An interrupted run picks up where it stopped.
"""

import os
import sys
import tempfile
import time
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from harness import RUNS, data_set, remembered

import markbook
from markbook import formats
from markbook.api.train_grader import train_grader
from markbook.cli.output import aligned
from markbook.grading import storage
from markbook.grading.fitting import training
from markbook.grading.fitting.config import GraderConfig
from markbook.grading.scorers import methods as scorer_methods
from markbook.grading.scorers.trained.card import measure
from markbook.grading.scorers.trained.examples import Examples, NetworkOutput, marked_examples
from markbook.grading.scorers.trained.options import TrainingOptions
from markbook.progress import show_progress
from markbook.tables.responses import prepare_responses

TESTS = ("unseen_answers", "unseen_questions", "unseen_domains")
FAST_METHODS = ("lsa", "word-cosine", "no-attention", "attention")


def examples(name: str, split: str, label: str | None = None) -> Examples:
    rows = data_set(f"answers/{name}").filter(split=split)
    responses = prepare_responses(formats.load(rows))
    if split == "train":
        return marked_examples(responses, label)
    # Every test row counts, empty answers too.
    found = responses.rows
    return Examples(
        [responses.questions[number] for number in found["question"]],
        found["answer"].to_list(),
        (found["score"] / found["max_score"]).to_numpy(),
        rows[label].to_list() if label else None,
    )


def figures(test: Examples, scores: NetworkOutput, constant: float) -> dict[str, Any]:
    right = test.shares >= 0.5
    return measure(test, scores, constant) | {
        "right_or_wrong": float(np.mean((scores.shares >= 0.5) == right)),
        "constant_right_or_wrong": float(np.mean((constant >= 0.5) == right)),
    }


def ads(method: str = "attention") -> None:
    def on_test() -> dict[str, Any]:
        train, test, started = examples("ads_zh", "train"), examples("ads_zh", "test"), time.process_time()
        checkpoint = RUNS / f"ads-{method}.checkpoint"
        scorer = training.train(train, method, TrainingOptions(compare=False), checkpoint=checkpoint)
        found = {"training_seconds": time.process_time() - started, "validation": scorer.figures}
        return found | figures(test, scorer.score(test.questions, test.answers), train.shares.mean())

    names, found = ["mse", "constant_mse", "mae", "constant_mae", "qwk"], remembered(f"ads-{method}", on_test)
    show(f"{method} on ADS's own test", names, [[f"{found[name]:.3f}" for name in names]])


def on_scientsbank(method: str) -> dict[str, Any]:
    label = "label_3way" if method == "transformer" else None
    folder, started = RUNS / f"scientsbank-{method}", time.process_time()
    train_grader(
        data_set("answers/scientsbank").filter(split="train"),
        GraderConfig(method, settings={"compare": False}),
        output=folder,
        label=label,
    )
    results: dict[str, Any] = {"training_seconds": time.process_time() - started}
    scorer, constant = storage.load(folder).scorer, examples("scientsbank", "train").shares.mean()
    for split in TESTS:
        test = examples("scientsbank", split, label)
        results[split] = figures(test, scorer.score(test.questions, test.answers), constant)
    return results


def scientsbank(methods: tuple[str, ...] = FAST_METHODS) -> None:
    names = ["right_or_wrong", "constant_right_or_wrong", "mse", "constant_mse", "qwk"]
    names += ["accuracy", "macro_f1", "commonest_accuracy"] if "transformer" in methods else []
    rows = []
    for method in methods:
        results = remembered(f"scientsbank-{method}", partial(on_scientsbank, method))
        rows += [[method, split, *(f"{results[split][name]:.3f}" for name in names)] for split in TESTS]
    show("SciEntsBank", ["method", "test", *names], rows)


def timed(rows: pl.DataFrame, method: str) -> float:
    """Answers a second of processor time for all of `grade`, loading included, with an empty cache."""
    model = None if method == "default" else RUNS / f"scientsbank-{method}"
    with tempfile.TemporaryDirectory() as cache:
        os.environ["MARKBOOK_CACHE"] = cache
        started = time.process_time()
        markbook.grade(rows, model=model)
        return len(rows) / (time.process_time() - started)


def speed() -> None:
    rows = data_set("answers/scientsbank").filter(split="unseen_questions").drop("score")
    methods = ["default", *(name for name in scorer_methods() if (RUNS / f"scientsbank-{name}").is_dir())]
    for method in methods:  # Imports are paid here.
        timed(rows.tail(3), method)
    rates = {method: timed(rows, method) for method in methods}
    table = [[name, f"{rate:.1f}", f"{rate / rates['default']:.1f}"] for name, rate in rates.items()]
    show(f"grade on {len(rows)} answers", ["method", "answers a second", "times the default"], table)


def show(title: str, header: list[str], rows: list[list[str]]) -> None:
    print("", title, *aligned(header, rows), sep="\n", flush=True)


if __name__ == "__main__":
    parts = {
        "ads": ads,
        "ads-transformer": partial(ads, "transformer"),
        "scientsbank": scientsbank,
        "transformer": partial(scientsbank, ("transformer",)),
        "speed": speed,
    }
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    show_progress()
    for part in sys.argv[1:] or parts:
        parts[part]()
