"""From marked answers to a measured model, whatever the method."""

from pathlib import Path
from typing import Any

import numpy as np

from markbook.errors import InputError
from markbook.grading.fitting.comparison import compare_with_default
from markbook.grading.question import answer_key, question_key
from markbook.grading.scorer import HeldOut, Validation
from markbook.grading.scorers import module_of
from markbook.grading.scorers.trained.base import TrainedScorer, TrainingJob
from markbook.grading.scorers.trained.card import PARTS, losses_to_default, measure
from markbook.grading.scorers.trained.examples import Examples, NetworkOutput, Rows, hold_out, take
from markbook.grading.scorers.trained.options import TrainingOptions
from markbook.notices import Notice, Remedy

MIN_MARKS = 50
ADVISED_MARKS = 500
# An error measured on fewer answers is too uncertain to mark automatically by.
MIN_VALIDATION = 30


def train(
    examples: Examples, method: str, options: TrainingOptions | None = None, *, checkpoint: Path | None = None
) -> TrainedScorer:
    """Fit `method`. With a `checkpoint` folder, an interrupted run on the same input picks up again."""
    options = options or TrainingOptions()
    _check(examples, method)
    split = hold_out(examples, options.seed)
    fitted = module_of(method).fit(TrainingJob(method, examples, split, options, checkpoint))

    keys = frozenset(map(question_key, set(examples.questions)))
    figures: dict[str, Any] = {"answers": len(examples.answers), "questions": len(keys)}
    validation: dict[str, HeldOut] = {}
    template = "The {method} method does not use the setting {name}."
    warnings = [
        Notice("setting_ignored", template, method=method, name=name) for name in options.ignored_by(method)
    ]
    constant = float(examples.shares[split.train].mean())
    for name, rows, start in (("seen", split.seen, 0), ("unseen", split.unseen, len(split.seen))):
        truth, output = take(examples, rows), _part(fitted.held_out, start + np.arange(len(rows)))
        figures[name] = found = measure(truth, output, constant) if len(rows) else None
        if found is None or len(rows) < MIN_VALIDATION:
            template = (
                "Too few answers to {part} could be held out ({count}) to estimate the error there,"
                " so on such questions the model needs some marks before it marks by itself."
            )
            warnings.append(Notice("too_few_held_out", template, part=PARTS[name], count=len(rows)))
            continue
        # Sorted, so that the saved marks cannot be matched to rows of the training file.
        order = np.lexsort((output.shares, truth.shares))
        validation[name] = HeldOut(output.shares[order], truth.shares[order])
        if found["mse"] >= found["constant_mse"]:
            template = "On {part} the model did no better than giving everyone the mean mark."
            warnings.append(Notice("no_better_than_mean", template, part=PARTS[name]))
    if options.compare:
        try:
            for name, found in compare_with_default(
                examples, split, fitted.held_out.shares, options.seed
            ).items():
                figures[name] |= found
        except (
            InputError
        ) as error:  # Such as a model that cannot be downloaded. The training must not be lost.
            template = "The model was not compared with the default grader, which may be better. {cause}"
            warnings.append(Notice("not_compared", template, cause=error.placed()))
    warnings += losses_to_default(figures)
    if len(examples.answers) < ADVISED_MARKS:
        template = "With fewer than {advised} marks, the default grader is usually better."
        warnings.append(Notice("few_training_marks", template, advised=ADVISED_MARKS))
    learnt = frozenset(map(answer_key, examples.questions, examples.answers))
    scorer = fitted.scorer
    scorer.name, scorer.figures, scorer.notes, scorer.warnings = method, figures, fitted.notes, warnings
    scorer.validation = Validation(**validation, question_keys=keys, answer_keys=learnt)
    return scorer


def _check(examples: Examples, method: str) -> None:
    if len(examples.answers) < MIN_MARKS:
        template = "Training needs at least {least} marked answers, and works best with thousands; there are {count}."
        remedy = Remedy("Use plain `markbook grade`, which learns from a handful of marks.")
        raise InputError(
            Notice("too_few_training_marks", template, remedy, least=MIN_MARKS, count=len(examples.answers))
        )
    if np.ptp(examples.shares) == 0:
        template = "Every marked answer has the same share of its maximum, so there is nothing to learn."
        remedy = Remedy("Add answers with other marks, or use plain `markbook grade`.")
        raise InputError(Notice("marks_all_alike", template, remedy))
    if examples.labels is not None and method != "transformer":
        template = "Only the transformer learns verdicts."
        remedy = Remedy("Use --method transformer, or leave out --label.")
        raise InputError(Notice("verdicts_need_transformer", template, remedy))


def _part(output: NetworkOutput, rows: Rows) -> NetworkOutput:
    return NetworkOutput(
        output.shares[rows], output.vectors[rows], output.labels and [output.labels[i] for i in rows]
    )
