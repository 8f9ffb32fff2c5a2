"""One predictor on one pair of courses. Each row's prediction is kept, so that tables need no new run."""

import time
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from difficulty_choices import config_without
from harness import RUNS, data_set, remembered

from markbook.difficulty.bank import QuestionBank
from markbook.difficulty.fitting import Fitter
from markbook.difficulty.levels import similarities
from markbook.difficulty.loading import read_bank
from markbook.difficulty.neural.fitting import corpus
from markbook.difficulty.settings import NETWORKS, NetworkSettings
from markbook.encoders.word_vectors import skip_gram, vocabulary
from markbook.files import atomic_path
from papers.splits import teaching_questions, transfer_split

# The networks' size unless the run is full. The pretrained encoder keeps its fifth of the others' steps.
SMALL = {"width": 32, "steps": 200}
SMALL_BERT = {"width": 32, "steps": 40}

_SOURCE_ONLY = {"sampler": False, "discriminator": False}
# STAN with parts switched off: rows 1 to 6 of Table V, and the loss as the paper prints it.
VARIANTS: dict[str, dict[str, Any]] = {
    "stimulus-only": _SOURCE_ONLY | {"task": False},
    "task-only": _SOURCE_ONLY | {"stimulus": False},
    "unadapted": _SOURCE_ONLY,
    "no-task": {"task": False},
    "no-sampler": {"sampler": False},
    "no-repl": {"repl": False},
    "printed": {"plain_batch": False},
}


class Pair(NamedTuple):
    source: str
    target: str
    type: str = "choice"
    data: str = "cjeval_zh"

    @property
    def name(self) -> str:
        return "-".join((self.data, self.source, self.target, self.type))


class Run(NamedTuple):
    pair: Pair
    method: str
    seed: int = 0
    full: bool = False

    @property
    def is_network(self) -> bool:
        return self.method in NETWORKS or self.method in VARIANTS

    @property
    def name(self) -> str:
        size = "-full" * (self.full and self.is_network)
        return f"papers/stan/{self.pair.name}/{self.method}{size}-{self.seed}"


@cache
def split_of(pair: Pair) -> pl.DataFrame:
    questions = data_set(f"questions/{pair.data}").filter(
        pl.col("type") == pair.type, pl.col("course").is_in([pair.source, pair.target])
    )
    return transfer_split(questions, pair.source).with_columns(pl.col("difficulty").cast(float))


def result(run: Run) -> dict[str, Any]:
    return remembered(run.name, partial(_measure, run))


def _measure(run: Run) -> dict[str, Any]:
    """Predictions for every row but the training rows, and the pseudo-labels' MAE at each renewal."""
    started, split = time.process_time(), split_of(run.pair)
    method = "stan" if run.method in VARIANTS else run.method
    shared, asked = _prepared(run.pair)
    fitter = shared.using(method, _settings(run, shared.bank))
    fitter.seed = run.seed
    if method == "default" and run.pair.data == "cjeval_zh":  # Its shipped constants have seen the target.
        fitter.config = config_without(run.pair.target)
    renewals: list[dict[str, Any]] = []

    def observe(step: int, rows: np.ndarray, plain: np.ndarray, enhanced: np.ndarray) -> None:
        labels = {"plain": plain.round(4).tolist(), "enhanced": enhanced.round(4).tolist()}
        renewals.append({"step": step, "rows": rows.tolist(), **labels})

    model = fitter.fit(observer=observe if run.method in ("stan", "no-repl") else None)
    predicted = model.forecast(asked.items).predicted
    assert len(predicted) == (split["part"] != "train").sum()
    return {
        "predicted": predicted.round(5).tolist(),
        "renewals": renewals,
        "similarity": float(similarities(model.courses.vectors, model.courses.vectors)[0, 1]),
        "training": model.training,
        "warnings": model.warnings,
        "seconds": time.process_time() - started,
    }


@lru_cache(maxsize=8)
def _prepared(pair: Pair) -> tuple[Fitter, QuestionBank]:
    """A fitter of the rows that teach, and the questions to predict, without their labels."""
    split = split_of(pair)
    asked = split.filter(pl.col("part") != "train").drop("difficulty", "stem", "part")
    return Fitter(_bank(teaching_questions(split))), _bank(asked)


def _bank(questions: pl.DataFrame) -> QuestionBank:
    return read_bank(questions).bank


def _settings(run: Run, bank: QuestionBank) -> dict[str, Any]:
    if not run.is_network:
        return {}
    if run.method == "bert":
        return {} if run.full else SMALL_BERT
    settings = ({} if run.full else SMALL) | VARIANTS.get(run.method, {})
    width = NetworkSettings.of("stan", settings).width
    return settings | {"word_vectors": _word_vectors(run.pair, bank, width)}


def _word_vectors(pair: Pair, bank: QuestionBank, width: int) -> Path:
    """A word2vec file that all networks of a pair share: learning it takes as long as a small run."""
    path = RUNS / f"papers/stan/{pair.name}/words-{width}.txt"
    if not path.is_file():
        texts = corpus(bank)
        vectors, words = skip_gram(texts, width), list(vocabulary(texts, 2))
        rows = vectors.matrix[vectors.ids(words)].round(5).astype(str)
        lines = [" ".join([word, *row]) for word, row in zip(words, rows, strict=True)]
        with atomic_path(path) as temporary:
            temporary.write_text("\n".join([f"{len(words)} {width}", *lines, ""]), encoding="utf-8")
    return path
