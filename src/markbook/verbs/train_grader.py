"""Train a grader on marked answers and save it."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from markbook import formats
from markbook.grading import trained
from markbook.grading.recipe import Recipe
from markbook.grading.trained.examples import marked_examples
from markbook.grading.trained.method import STAGES
from markbook.result import Result, new_summary
from markbook.training.folder import check_destination, checkpoint_path
from markbook.verbs.grader import read_responses


def train_grader(
    source: formats.Source,
    *,
    output: str | Path,
    method: str,
    questions: formats.Source | None = None,
    label: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    **settings: Any,
) -> Result:
    """Save a model in the folder `output`. The table has its error on seen and on unseen questions.

    `settings` are the fields of `trained.Options`. Run again after an interruption, it resumes.
    """
    started = time.monotonic()
    options = trained.Options(**settings)
    check_destination(output)
    responses = read_responses(source, questions, columns, encoding, sheet)
    checkpoint = checkpoint_path(output)
    scorer = trained.train(marked_examples(responses, label), method, options, checkpoint=checkpoint)
    scorer.save(output)
    with suppress(OSError):  # Only our own files: the folder stays if anything else is in it.
        for stage in STAGES:
            (checkpoint / f"{stage}.safetensors").unlink(missing_ok=True)
        checkpoint.rmdir()

    figures = scorer.figures
    summary = new_summary(
        "train grader",
        notes=responses.table.notes + scorer.notes,
        warnings=responses.table.warnings + scorer.warnings,
        method=method,
        model=str(output),
        answers=figures["answers"],
        questions=figures["questions"],
        validation={name: figures[name] for name in ("seen", "unseen")},
        seconds=round(time.monotonic() - started, 1),
    )
    rows = [{"held_out": name, **part} for name, part in summary["validation"].items() if part]
    return Result(pl.DataFrame(rows), summary)


def keep_marks(
    source: formats.Source,
    recipe: Recipe,
    *,
    output: str | Path,
    questions: formats.Source | None = None,
    label: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Result:
    """The default method trains nothing: its folder holds what it learnt from these marks."""
    check_destination(output)
    responses = read_responses(source, questions, columns, encoding, sheet)
    recipe.fit(responses, label).save(output)
    marked = responses.rows.drop_nulls("score")
    summary = new_summary(
        "train grader",
        notes=responses.table.notes,
        warnings=responses.table.warnings,
        method=recipe.method,
        model=str(output),
        answers=marked.height,
        questions=marked["question"].n_unique(),
    )
    return Result(pl.DataFrame(), summary)
