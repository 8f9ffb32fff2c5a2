"""`Grader`: learn from marks once, keep what was learnt, and mark other files with it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import polars as pl

from markbook import formats
from markbook.errors import InputError
from markbook.formats.references import missing_references
from markbook.grading.examiner import Examiner
from markbook.grading.recipe import Recipe
from markbook.result import Result, new_summary
from markbook.tables.identifiers import name_to_show
from markbook.tables.responses import Responses, prepare_responses
from markbook.tables.table import Table
from markbook.tables.wording import listing
from markbook.verbs.attention_weights import attention_weights


@dataclass(frozen=True)
class Graded(Result):
    """With the questions that lack a reference, which the command line offers as a table to fill in."""

    missing_references: pl.DataFrame


class Grader:
    """Marks answers. `markbook.grade` is this class's `predict`, without a `fit`.

    The default method needs no `fit`; with one, it remembers those marks for later files. The other methods
    (attention, transformer, no-attention, lsa, word-cosine) train a network or a baseline, and `settings` are
    those of `markbook train grader --set`. `encoder` and `nli` are hub names or folders.
    Several threads may call `predict` at once.
    """

    def __init__(
        self,
        *,
        method: str = "default",
        encoder: str | os.PathLike[str] | None = None,
        nli: str | os.PathLike[str] | None = None,
        seed: int = 0,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        self._recipe = Recipe(method, encoder, nli, seed, settings)
        self._examiner = self._recipe.untaught

    def fit(
        self,
        responses: formats.Source,
        /,
        *,
        questions: formats.Source | None = None,
        label: str | None = None,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> Self:
        """Learn from the rows that have a `score`, in place of any earlier `fit`.

        `label` names a column of verdicts for the transformer to learn too.
        """
        self._examiner = self._recipe.fit(
            read_responses(responses, questions, columns, encoding, sheet), label
        )
        return self

    def predict(
        self,
        responses: formats.Source,
        /,
        *,
        questions: formats.Source | None = None,
        max_error: float = 0.05,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> Result:
        """Mark the rows that have no `score`, as `markbook.grade` does. Those that have one teach, and stand."""
        check_max_error(max_error)
        read = read_responses(responses, questions, columns, encoding, sheet)
        return graded(examiner_for(self), read, float(max_error), self._recipe.seed)

    def attention(
        self,
        responses: formats.Source,
        /,
        *,
        questions: formats.Source | None = None,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> pl.DataFrame:
        """For the attention method: each sentence of each answer, with the weight that the model gave it."""
        if self._examiner is None or self._examiner.scorer is None:
            raise InputError("Only a trained attention model weighs sentences.")
        read = read_responses(responses, questions, columns, encoding, sheet)
        return attention_weights(self._examiner.scorer, read)

    def save(self, folder: str | os.PathLike[str], /) -> None:
        """Write a model folder, which `Grader.load` and `markbook grade --model` read."""
        examiner_for(self).save(folder)

    @classmethod
    def load(cls, folder: str | os.PathLike[str], /) -> Self:
        """Read a model folder. Nothing in it is run."""
        examiner = Examiner.load(folder)
        grader = cls(method=examiner.reader.name)
        grader._examiner = examiner
        if grader._recipe.untaught:
            grader._recipe.untaught = examiner  # A later `fit` keeps the folder's prior and encoders.
        return grader


def examiner_for(
    model: Grader | str | os.PathLike[str] | None = None,
    encoder: str | os.PathLike[str] | None = None,
    nli: str | os.PathLike[str] | None = None,
) -> Examiner:
    """What marks for a `Grader` or a model folder, or else the default method with these encoders."""
    if model is None:
        model = Grader(encoder=encoder, nli=nli)
    elif encoder or nli:
        raise InputError(
            "A saved model has its own encoders: give either a model, or an encoder and an NLI model."
        )
    if not isinstance(model, Grader):
        return Examiner.load(model)
    if model._examiner is None:
        raise InputError(
            f"The {model._recipe.method} method must be trained first: call fit, or Grader.load."
        )
    return model._examiner


def graded(examiner: Examiner, responses: Responses, max_error: float, seed: int) -> Graded:
    outcome = examiner.mark(responses, max_error, seed)
    table = responses.table.with_results(outcome.all_columns().drop("basis"))
    missing = missing_references(responses)
    return Graded(table, summary_of(examiner, outcome.figures, responses.table, missing), missing)


def summary_of(
    examiner: Examiner, figures: dict[str, Any], read: Table, missing: pl.DataFrame
) -> dict[str, Any]:
    warnings = read.warnings
    if missing.height:
        names = (
            name_to_show(row["question_id"], row.get("question")) for row in missing.iter_rows(named=True)
        )
        warnings = [*warnings, f"There is no reference answer for {listing(names)}."]
    return new_summary("grade", notes=read.notes, warnings=warnings, method=examiner.reader.name, **figures)


def read_responses(
    responses: formats.Source,
    questions: formats.Source | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Responses:
    table = read_answers(responses, columns, encoding, sheet)
    return prepare_responses(table, read_questions(questions, encoding))


def read_answers(
    responses: formats.Source, columns: Mapping[str, str] | None, encoding: str | None, sheet: str | None
) -> Table:
    table = formats.load(responses, kind="responses", columns=columns, encoding=encoding, sheet=sheet)
    table.require("answer")
    return table


def read_questions(questions: formats.Source | None, encoding: str | None) -> Table | None:
    return None if questions is None else formats.load(questions, kind="questions", encoding=encoding)


def check_max_error(max_error: object) -> None:
    if not isinstance(max_error, Real) or not 0 <= float(max_error) <= 1:
        raise InputError(f"The maximum error is a share from 0 to 1, such as 0.05, not {max_error!r}.")
