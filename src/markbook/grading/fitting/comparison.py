"""Whether a trained model beats the default grader, given the same marks and tested on the same held-out answers."""

from collections import defaultdict

import numpy as np
import polars as pl

from markbook.grading.acceptance.bound import BoundPolicy
from markbook.grading.pipeline import GradingPipeline
from markbook.grading.scorer import DEFAULT_METHOD
from markbook.grading.scorers import module_of
from markbook.grading.scorers.trained.examples import Examples, Rows, Split, take
from markbook.metrics import mse
from markbook.tables.questions import Question, questions_frame
from markbook.tables.responses import prepare_responses
from markbook.tables.table import Table

# The default grader is far slower than most trained models, so a large set is compared on some of its questions.
ANSWERS_COMPARED = {"seen": 1500, "unseen": 300}
MOST_MARKS_A_QUESTION, MOST_HELD_OUT_A_QUESTION = 400, 100


def compare_with_default(
    examples: Examples, split: Split, held_out: np.ndarray, seed: int
) -> dict[str, dict[str, float]]:
    """For "seen" and "unseen": the number of `compared_answers`, and the `compared_mse` and `default_mse` on them.

    `held_out` has the trained model's shares for `split.held_out`.
    """
    random, shares = np.random.default_rng(seed), np.full(len(examples.answers), np.nan)
    shares[split.held_out] = held_out
    teaching = _by_question(examples, random.permutation(split.train))
    taught, tested = list[int](), dict[str, list[int]]()
    for name, part in (("seen", split.seen), ("unseen", split.unseen)):
        tested[name], room = [], ANSWERS_COMPARED[name]
        for question, rows in _by_question(examples, random.permutation(part)).items():
            if room > 0:
                marked, unmarked = teaching[question][:MOST_MARKS_A_QUESTION], rows[:MOST_HELD_OUT_A_QUESTION]
                taught += marked
                tested[name] += unmarked
                room -= len(marked) + len(unmarked)
    everything, default = np.array([*taught, *tested["seen"], *tested["unseen"]]), shares.copy()
    default[everything] = _default_shares(take(examples, everything), len(taught), seed)
    return {
        name: {
            "compared_answers": len(rows),
            "compared_mse": mse(examples.shares[rows], shares[rows]),
            "default_mse": mse(examples.shares[rows], default[rows]),
        }
        for name, rows in tested.items()
        if rows
    }


def _by_question(examples: Examples, rows: Rows) -> dict[Question, list[int]]:
    grouped = defaultdict(list)
    for row in rows.tolist():
        grouped[examples.questions[row]].append(row)
    return grouped


def _default_shares(examples: Examples, marked: int, seed: int) -> np.ndarray:
    """The default grader's estimate for each answer, when the first `marked` keep their marks."""
    numbers = {question: number for number, question in enumerate(dict.fromkeys(examples.questions))}
    maxima = np.array([question.max_score or 1.0 for question in examples.questions])
    rows = questions_frame(list(numbers))[
        [numbers[question] for question in examples.questions]
    ].with_columns(
        answer=pl.Series(examples.answers),
        score=pl.when(pl.int_range(pl.len()) < marked).then(pl.Series(examples.shares * maxima).round(9)),
        max_score=pl.Series(maxima),
    )
    responses = prepare_responses(Table(rows.cast(pl.String)))
    outcome = GradingPipeline(module_of(DEFAULT_METHOD).create(None, None)).mark(
        responses, BoundPolicy(0.05), seed
    )
    shares = outcome.all_columns()["estimate"].to_numpy() / maxima
    return np.nan_to_num(shares, nan=examples.shares[:marked].mean())  # It gives none for an overlong answer.
