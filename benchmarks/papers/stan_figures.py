"""The STAN paper's figures, with their intervals, from the kept predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from markbook.metrics import mae, rmse, spearman
from papers.resampling import Figure, Sample, mean_of
from papers.stan_plan import seeds_of
from papers.stan_runs import Pair, Run, result, split_of

METRICS = {"MAE": mae, "RMSE": rmse, "Spearman": spearman}
TEST, VALIDATION, WHOLE_TARGET = ("test",), ("validation",), ("test", "unlabelled")


@dataclass(frozen=True)
class Figures:
    """Figures on some `parts` of the split, for the full or the small networks."""

    full: bool
    parts: tuple[str, ...] = TEST
    most_seeds: int | None = None

    def of(self, pairs: Sequence[Pair], method: str, metric: str) -> Figure:
        """The mean over the pairs, and over the method's seeds."""
        return mean_of(
            _figure(self, pair, method, metric, seeds_of(pair, method)[: self.most_seeds]) for pair in pairs
        )

    def by_seed(self, pairs: Sequence[Pair], method: str, metric: str) -> list[float]:
        return [
            mean_of(_figure(self, pair, method, metric, (seed,)) for pair in pairs).value
            for seed in seeds_of(pairs[0], method)
        ]

    def gain(self, pairs: Sequence[Pair], method: str, other: str, metric: str) -> Figure:
        """By how much `method` is better than `other`."""
        return self.group_gain(pairs, [method], [other], metric)

    def group_gain(
        self, pairs: Sequence[Pair], methods: Sequence[str], others: Sequence[str], metric: str
    ) -> Figure:
        ours, theirs = (mean_of(self.of(pairs, name, metric) for name in side) for side in (methods, others))
        return ours - theirs if metric == "Spearman" else theirs - ours

    def similarity(self, pair: Pair) -> float:
        return result(Run(pair, "stan", 0, self.full))["similarity"]

    def steps(self, pair: Pair) -> list[int]:
        """The steps at which pseudo-labels were renewed, until the first of the two runs stopped."""
        runs = [result(Run(pair, method, 0, self.full))["renewals"] for method in ("stan", "no-repl")]
        return [renewal["step"] for renewal in min(runs, key=len)]

    def pseudo_label_errors(self, pair: Pair, steps: Sequence[int]) -> dict[str, Figure]:
        """The MAE of pseudo-labels at those steps. Two runs with one seed label the same questions."""
        # The observer numbers the rows that teach.
        teaching = split_of(pair).filter(pl.col("part").is_in(["train", "unlabelled"]))

        def joined(method: str, key: str) -> np.ndarray:
            renewals = result(Run(pair, method, 0, self.full))["renewals"]
            return np.concatenate([renewal[key] for renewal in renewals if renewal["step"] in steps])

        rows = joined("stan", "rows")
        assert np.array_equal(rows, joined("no-repl", "rows"))
        sample = Sample(pair.name, teaching["difficulty"].gather(rows), teaching["stem"].gather(rows))
        labels = {
            "plain": joined("no-repl", "plain"),
            "enhanced": joined("stan", "enhanced"),
            "constant": np.full(len(rows), teaching.filter(part="train")["difficulty"].mean()),
        }
        return {name: sample.figure(mae, [values]) for name, values in labels.items()}


@cache
def _sample(pair: Pair, parts: tuple[str, ...]) -> tuple[Sample, np.ndarray]:
    asked = split_of(pair).filter(pl.col("part") != "train")
    chosen = asked["part"].is_in(parts)
    rows = asked.filter(chosen)
    return Sample(pair.name, rows["difficulty"], rows["stem"]), chosen.to_numpy()


@cache
def _figure(figures: Figures, pair: Pair, method: str, metric: str, seeds: tuple[int, ...]) -> Figure:
    sample, chosen = _sample(pair, figures.parts)
    runs = [np.array(result(Run(pair, method, seed, figures.full))["predicted"])[chosen] for seed in seeds]
    return sample.figure(METRICS[metric], runs)
