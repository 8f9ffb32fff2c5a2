"""The speed of `assemble`, and whether its interval holds: python benchmarks/assembly.py"""

import json
import time
from typing import Any

import numpy as np
import polars as pl
from harness import data_set, remembered
from scipy.special import expit

import markbook

CHOSEN, TOPICS = 40, 10


def large_bank() -> pl.DataFrame:
    """The wording of TAL's 5,000 English questions, repeats included, with simulated figures and topics."""
    random, bank = np.random.default_rng(0), data_set("questions/tal_en")
    slope, location = random.uniform(0.5, 2, bank.height), random.normal(size=bank.height)
    return bank.with_columns(
        topic=random.integers(TOPICS, size=bank.height),
        max_score=random.integers(1, 6, bank.height),
        difficulty=expit(slope * location / np.sqrt(1 + np.pi * slope**2 / 8)),
        irt_a=slope,
        irt_b=location,
    )


def speed() -> dict[str, Any]:
    """Processor seconds for the whole call, beside those of only reading the bank."""
    bank = large_bank()
    limits = {"count": CHOSEN, "marks": 100, "topics": {"*": (3, 5)}}
    markbook.assemble(bank.head(50), count=2)  # Imports are paid here.
    started = time.process_time()
    markbook.read(bank, kind="questions")
    found: dict[str, Any] = {"reading": time.process_time() - started}
    for name, share in (("difficulty", 0.4), ("difficulty", 0.99), ("pass_mark", 0.6)):
        started = time.process_time()
        summary = markbook.assemble(bank, **limits, **{name: share}).summary
        seconds = time.process_time() - started
        is_proven = not any("out of time" in warning for warning in summary["warnings"])
        found[f"{name} {share}"] = {
            "seconds": seconds,
            "proven": is_proven,
            "difficulty": summary["difficulty"],
        }
    return found


def intervals(students: int, repeats: int = 100) -> dict[str, float]:
    """A test of 10 from a pilot of Math2015's real students, against the average score of all 4,209."""
    log = data_set("logs/math2015")
    means = dict(log.group_by("question_id").agg(pl.col("score").cast(float).mean()).rows())
    everyone, inside, errors = log["student_id"].unique().sort(), [], []
    for seed in range(repeats):
        pilot = log.filter(pl.col("student_id").is_in(everyone.sample(students, seed=seed).implode()))
        test = markbook.assemble(markbook.analyze(pilot).table, count=10, difficulty=0.5)
        truth, summary = sum(means[name] for name in test.table["question_id"]), test.summary
        inside.append(summary["expected_score_low"] <= truth <= summary["expected_score_high"])
        errors.append((summary["expected_score"] - truth) / summary["marks"])
    return {"inside": np.mean(inside), "rmse_as_share": np.sqrt(np.mean(np.square(errors)))}


if __name__ == "__main__":
    print("speed", json.dumps(remembered("assembly-speed", speed), indent=1), flush=True)
    for size in (30, 100):
        print(size, json.dumps(remembered(f"assembly-intervals-{size}", lambda n=size: intervals(n))))
