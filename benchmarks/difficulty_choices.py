"""The default predictor's constants, chosen afresh without the CJEval subject that is to be scored.

The shipped constants were set with all eight subjects in view, so a figure from them would flatter.
"""

from dataclasses import asdict
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl
from harness import data_set, remembered
from scipy.optimize import nnls

from markbook.difficulty.bank import QuestionBank, centred, rows_by
from markbook.difficulty.default.experts import EXPERTS, SHARED, BlendConfig, CourseSimilarity, Experts
from markbook.difficulty.default.features import COUNTED
from markbook.difficulty.default.fitting import across_courses
from markbook.difficulty.fitting import Fitter
from markbook.difficulty.levels import Levels
from markbook.difficulty.loading import read_bank
from markbook.metrics import spearman

FEW = 30
# Each constant, the expert that it is judged by, and its candidates. The three are tried side by side.
CANDIDATES = {
    "tree_depth": ("trees", (2, 4, 6)),
    "wording_penalty": ("wording", (3, 10, 30)),
    "topic_penalty": ("topic", (3, 10, 30)),
    "sharpness": ("like courses", (0, 5, 10)),
    "like_questions_penalty": ("like questions", (5, 20, 80)),
    "own_penalty": ("own, strong penalty", (5, 15, 45)),
}
SIMILAR_SHARES = (0, 0.35, 0.7)


@cache
def subjects() -> pl.DataFrame:
    """The choice and blank questions of CJEval's subjects other than the two languages."""
    return data_set("questions/cjeval_zh").filter(
        pl.col("type").is_in(["choice", "blank"]), ~pl.col("course").is_in(["chinese", "english"])
    )


@cache
def subjects_fitter() -> Fitter:
    return Fitter(read_bank(subjects()).bank)


def config_without(subject: str) -> BlendConfig:
    chosen = remembered(f"difficulty/config-{subject}", partial(_choose_without, subject))
    return BlendConfig(**chosen | {"usual": tuple(chosen["usual"])})


def _choose_without(subject: str) -> dict[str, Any]:
    fitter = subjects_fitter()
    scored = np.flatnonzero(fitter.bank.courses == fitter.bank.course_names.index(subject))
    return asdict(choose(fitter, fitter.bank.hiding(scored)))


def choose(fitter: Fitter, bank: QuestionBank) -> BlendConfig:
    """The config that does best when each labelled course of `bank` is left out in turn."""
    known = bank.labelled
    line = max(COUNTED, key=lambda name: _rank(bank, known, fitter.design.feature(name)[known]))
    few = [
        np.random.default_rng(cell).choice(known[at], FEW, replace=False)
        for cell, at in rows_by(bank.cells[known])
    ]
    rows = np.setdiff1d(known, np.concatenate(few))
    tried = [
        {name: values[out_of_fold] for name, (_, values) in CANDIDATES.items()} for out_of_fold in range(3)
    ]
    validations = [_left_out(fitter, bank, rows, BlendConfig(line=line, **constants)) for constants in tried]
    chosen, outputs = {}, validations[1].copy()
    for name, (expert, values) in CANDIDATES.items():
        column = EXPERTS.index(expert)
        best = int(np.argmax([_rank(bank, rows, out_of_fold[:, column]) for out_of_fold in validations]))
        chosen[name], outputs[:, column] = values[best], validations[best][:, column]
    labels, cells = centred(bank.labels[rows], bank.cells[rows]) / bank.spread, bank.cells[rows]
    shared = across_courses(outputs, labels, cells, np.ones(len(rows)), np.full(len(EXPERTS), 1 / SHARED))[
        :SHARED
    ]
    own = nnls(outputs[:, SHARED:], labels - outputs[:, :SHARED] @ shared)[0]
    share = min(SIMILAR_SHARES, key=partial(_level_error, fitter, bank))
    return BlendConfig(line=line, similar_share=share, usual=(*shared.tolist(), *own.tolist()), **chosen)


def _left_out(fitter: Fitter, bank: QuestionBank, rows: np.ndarray, config: BlendConfig) -> np.ndarray:
    """The experts' outputs for `rows`, which are hidden a course at a time."""
    similar = CourseSimilarity.fit(fitter.design, bank, fitter.similarity, config)
    outputs = np.zeros((len(rows), len(EXPERTS)))
    for _, at in rows_by(bank.courses[rows]):
        experts = Experts.fit(fitter.design, bank.hiding(rows[at]), similar, config, bank.spread, 0, own=True)
        outputs[at] = experts.outputs(fitter.design.take(rows[at]), bank.courses[rows[at]])
    return np.column_stack([centred(column, bank.cells[rows]) for column in outputs.T])


def _rank(bank: QuestionBank, rows: np.ndarray, values: np.ndarray) -> float:
    found = [spearman(bank.labels[rows[at]], values[at]) for _, at in rows_by(bank.cells[rows])]
    return float(np.mean(np.nan_to_num(found)))


def _level_error(fitter: Fitter, bank: QuestionBank, share: float) -> float:
    errors = []
    for _, at in rows_by(bank.courses[bank.labelled]):
        rows = bank.labelled[at]
        levels = Levels.fit(bank.hiding(rows), np.zeros(len(bank)), fitter.similarity, bank.spread, share)
        errors.append(np.mean((levels.of(bank.take(rows).items)[0] - bank.labels[rows]) ** 2))
    return float(np.mean(errors))
