"""How soon a harsh marker is flagged, and how seldom a fair one is.

    python benchmarks/leniency.py

Each run draws answers that two people marked, and deals their two marks at random to the lead and a marker. So the
marker is fair, and as noisy as people are. A harsh one then loses a fifth of the maximum. The test is made again
after every double mark, as in the app.
"""

import numpy as np
import polars as pl
from harness import data_set

from markbook.measurement.agreement import LEAD, Rated, out_of_line

RUNS, HARSHNESS = 1000, 0.2


def marks_of(name: str) -> np.ndarray:
    raters = pl.col("rater_1", "rater_2").cast(float) / pl.col("max_score").cast(float)
    return data_set(f"answers/{name}").select(raters).drop_nulls().to_numpy()


def flagged(marks: np.ndarray, harshness: float, count: int = 30, runs: int = RUNS) -> float:
    """The share of runs in which the marker is flagged at any time within `count` double marks."""
    random, found = np.random.default_rng(0), 0
    for _ in range(runs):
        lead, own = random.permuted(random.choice(marks, count, replace=False), axis=1).T
        if np.isin(marks, (0, 1)).all():  # Right or wrong: enough right answers are failed to lose as much.
            own = own * (random.random(count) >= harshness / marks.mean())
        else:
            own = (own - harshness).clip(0)
        pairs = enumerate(zip(lead.tolist(), own.tolist(), strict=True))
        rated = [Rated(at, {LEAD: hers, "marker": theirs}) for at, (hers, theirs) in pairs]
        found += any(out_of_line(rated[:size]) for size in range(1, count + 1))
    return found / runs


if __name__ == "__main__":
    for name in ("mohler", "khan"):
        for count in (30, 60):
            harsh, fair = (flagged(marks_of(name), harshness, count) for harshness in (HARSHNESS, 0))
            print(f"{name}, within {count}: harsh {harsh:.1%}, fair {fair:.1%}", flush=True)
