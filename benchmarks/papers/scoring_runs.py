"""One grader on one fold of one data set. Each row's estimate is kept, so that tables need no new run."""

import time
from functools import cache, partial
from shutil import rmtree
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from harness import RUNS, data_set, remembered

from markbook import formats
from markbook.grading.scorers import module_of
from markbook.grading.scorers.trained.base import Fitted, TrainingJob
from markbook.grading.scorers.trained.examples import Examples, hold_out, marked_examples, take
from markbook.grading.scorers.trained.options import TrainingOptions
from markbook.grading.scorers.transformer import FineTuning, starting_point
from markbook.tables.responses import prepare_responses
from markbook.training.hardware import seeded
from papers.splits import QUESTION_FOLDS, answer_split, teaching_answers

SETS = {"ads_zh": "ADS", "mohler": "Mohler"}
# The product's method and settings behind each row.
GRADERS: dict[str, tuple[str, dict[str, Any]]] = {
    "constant": ("constant", {}),
    "lsa": ("lsa", {}),
    "word-cosine": ("word-cosine", {}),
    "printed-no-attention": ("no-attention", {"head": "paper"}),
    "printed-attention": ("attention", {"head": "paper"}),
    "no-attention": ("no-attention", {}),
    "attention": ("attention", {}),
    "default": ("default", {}),
    "transformer": ("transformer", {}),
}
SMALL_TRANSFORMERS = {
    "ads_zh": {},
    "mohler": {"epochs": 2, "encoder": "cross-encoder/nli-deberta-v3-xsmall"},
}


class Run(NamedTuple):
    data: str
    grader: str
    fold: int
    full: bool = False

    @property
    def name(self) -> str:
        size = "-full" * (self.full and self.grader == "transformer")
        return f"papers/scoring/{self.data}-{self.grader}{size}-{self.fold}"


def folds_of(data: str, grader: str, full: bool) -> int:
    """ADS's answers are long: one fold of the transformer takes as long as all else on that set."""
    return 1 if (data, grader) == ("ads_zh", "transformer") and not full else QUESTION_FOLDS


def queue(full: bool) -> list[Run]:
    """Fold by fold, so that every grader has a figure early."""
    return [
        Run(data, grader, number, full)
        for number in range(QUESTION_FOLDS)
        for grader in GRADERS
        for data in SETS
        if number < folds_of(data, grader, full)
    ]


@cache
def split_of(data: str, number: int) -> pl.DataFrame:
    answers = data_set(f"answers/{data}").with_columns(pl.col("score", "max_score").cast(float))
    return answer_split(answers, number).with_row_index("row")


def result(run: Run) -> dict[str, Any]:
    return remembered(run.name, partial(_measure, run))


def _measure(run: Run) -> dict[str, Any]:
    """Shares of the maximum for the tested rows, and for the training rows set aside as validation."""
    started, split = time.process_time(), split_of(run.data, run.fold)
    written = pl.col("answer").str.strip_chars() != ""
    train, test = split.filter(pl.col("part") == "train", written), split.filter(pl.col("part") != "train")
    examples = marked_examples(prepare_responses(formats.load(teaching_answers(train))))
    assert len(examples.answers) == train.height, "the validation rows would be misnumbered"
    method, settings = GRADERS[run.grader]
    if method == "transformer" and not run.full:
        settings = SMALL_TRANSFORMERS[run.data]
    inner = hold_out(examples, run.fold)
    if method == "constant":
        tested = np.full(test.height, examples.shares.mean())
        validated = np.full(len(inner.held_out), examples.shares[inner.train].mean())
    elif method == "default":
        tested = _graded(run.data, split)[test["row"]]
        hidden = pl.int_range(pl.len()).is_in(inner.held_out.tolist())
        without = train.with_columns(score=pl.when(~hidden).then("score"))
        validated = _graded(run.data, without)[inner.held_out]
    else:
        # The model alone, as in the paper: `grade --model` would add its own learning and its rules.
        options = TrainingOptions(seed=run.fold, **settings)
        checkpoint = RUNS / f"{run.name}.checkpoint" if method == "transformer" else None
        fit = _first_stage if method == "transformer" and not run.full else module_of(method).fit
        fitted = fit(TrainingJob(method, examples, inner, options, checkpoint))
        unmarked = _unmarked(test)
        tested = fitted.scorer.score(unmarked.questions, unmarked.answers).shares
        validated = fitted.held_out.shares
        if checkpoint:
            rmtree(checkpoint, ignore_errors=True)
    return {
        "rows": test["row"].to_list(),
        "shares": tested.round(5).tolist(),
        "validation_rows": train["row"].gather(inner.held_out).to_list(),
        "validation_seen": len(inner.seen),
        "validation_shares": validated.round(5).tolist(),
        "seconds": time.process_time() - started,
    }


def _first_stage(job: TrainingJob) -> Fitted:
    """The transformer without its last pass over all answers, which takes twice as long as one epoch."""
    with seeded(job.options.seed):
        model = starting_point(job.examples, job.options)
    FineTuning(model, job).measured_stage()
    held_out = take(job.examples, job.split.held_out)
    return Fitted(model, model.score(held_out.questions, held_out.answers))


def _unmarked(rows: pl.DataFrame) -> Examples:
    responses = prepare_responses(formats.load(teaching_answers(rows)))
    questions = [responses.questions[number] for number in responses.rows["question"]]
    return Examples(questions, responses.rows["answer"].to_list(), np.zeros(rows.height), None)


def _graded(data: str, split: pl.DataFrame) -> np.ndarray:
    # The shipped prior has seen ADS, so there this grader's prior is refitted without it.
    from grading import grader_for

    table = grader_for(data).predict(teaching_answers(split)).table
    return (table["estimate"] / split["max_score"]).to_numpy()
