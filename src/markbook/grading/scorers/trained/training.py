"""From marked answers to a measured model, whatever the method."""

from pathlib import Path
from typing import Any

import numpy as np

from markbook.errors import InputError
from markbook.grading.question import answer_key, question_key
from markbook.grading.scorer import HeldOut, Validation, module_of
from markbook.grading.scorers.trained.base import TrainedScorer, TrainingJob
from markbook.grading.scorers.trained.card import losses_to_default, measure
from markbook.grading.scorers.trained.comparison import compare_with_default
from markbook.grading.scorers.trained.examples import Examples, NetworkOutput, Rows, hold_out, take
from markbook.grading.scorers.trained.options import TrainingOptions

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
    warnings = [
        f"The {method} method does not use the setting {name}." for name in options.ignored_by(method)
    ]
    constant = float(examples.shares[split.train].mean())
    for name, rows, start in (("seen", split.seen, 0), ("unseen", split.unseen, len(split.seen))):
        truth, output = take(examples, rows), _part(fitted.held_out, start + np.arange(len(rows)))
        figures[name] = found = measure(truth, output, constant) if len(rows) else None
        if found is None or len(rows) < MIN_VALIDATION:
            warnings.append(
                f"Too few answers to {name} questions could be held out ({len(rows)}) to estimate the "
                "error there, so on such questions the model needs some marks before it marks by itself."
            )
            continue
        # Sorted, so that the saved marks cannot be matched to rows of the training file.
        order = np.lexsort((output.shares, truth.shares))
        validation[name] = HeldOut(output.shares[order], truth.shares[order])
        if found["mse"] >= found["constant_mse"]:
            warnings.append(
                f"On {name} questions the model did no better than giving everyone the mean mark."
            )
    if options.compare:
        try:
            for name, found in compare_with_default(
                examples, split, fitted.held_out.shares, options.seed
            ).items():
                figures[name] |= found
        except (
            InputError
        ) as error:  # Such as a model that cannot be downloaded. The training must not be lost.
            warnings.append(
                f"The model was not compared with the default grader, which may be better. {error}"
            )
    warnings += losses_to_default(figures)
    if len(examples.answers) < ADVISED_MARKS:
        warnings.append(f"With fewer than {ADVISED_MARKS} marks, plain `markbook grade` is usually better.")
    learnt = frozenset(map(answer_key, examples.questions, examples.answers))
    scorer = fitted.scorer
    scorer.name, scorer.figures, scorer.notes, scorer.warnings = method, figures, fitted.notes, warnings
    scorer.validation = Validation(**validation, question_keys=keys, answer_keys=learnt)
    return scorer


def _check(examples: Examples, method: str) -> None:
    if len(examples.answers) < MIN_MARKS:
        raise InputError(
            f"Training needs at least {MIN_MARKS} marked answers, and works best with thousands; there are "
            f"{len(examples.answers)}. Use plain `markbook grade`, which learns from a handful of marks."
        )
    if np.ptp(examples.shares) == 0:
        raise InputError(
            "Every marked answer has the same share of its maximum, so there is nothing to learn. "
            "Add answers with other marks, or use plain `markbook grade`."
        )
    if examples.labels is not None and method != "transformer":
        raise InputError(
            "Only the transformer learns verdicts. Use --method transformer, or leave out --label."
        )


def _part(output: NetworkOutput, rows: Rows) -> NetworkOutput:
    return NetworkOutput(
        output.shares[rows], output.vectors[rows], output.labels and [output.labels[i] for i in rows]
    )
