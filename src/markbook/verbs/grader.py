"""`Grader`: learn from marks once, keep what was learnt, and mark other files with it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

import polars as pl

from markbook import formats
from markbook.errors import InputError
from markbook.formats.references import missing_references
from markbook.grading import marking, saved, trained
from markbook.grading.classwork import Classwork
from markbook.grading.columns import result_columns
from markbook.grading.evidence import Encoders
from markbook.grading.lessons import Lesson
from markbook.grading.marker import Marker
from markbook.grading.prior import shipped_prior
from markbook.grading.reader import DefaultReader, Reader, TrainedReader
from markbook.grading.summary import summarise
from markbook.grading.trained.examples import marked_examples
from markbook.result import Result, new_summary
from markbook.tables.responses import Responses, prepare_responses
from markbook.tables.wording import listing
from markbook.training import folder as model_folder
from markbook.verbs.attention_weights import attention_weights

METHODS = (saved.METHOD, *trained.METHODS)


@dataclass(frozen=True)
class Graded(Result):
    _missing_references: pl.DataFrame | None = None


class Grader:
    """Marks answers. `markbook.grade` is this class's `predict`, without a `fit`.

    The default method needs no `fit`; with one, it remembers those marks for later files. The other methods
    (attention, transformer, no-attention, lsa, word-cosine) train a network or a baseline, and `settings` are
    the flags of `markbook train grader`. `encoder` and `nli` are hub names or folders.
    """

    def __init__(
        self,
        *,
        method: str = "default",
        encoder: str | os.PathLike[str] | None = None,
        nli: str | os.PathLike[str] | None = None,
        seed: int = 0,
        **settings: Any,
    ) -> None:
        if method not in METHODS:
            raise InputError(f'There is no method "{method}". The methods are: {listing(METHODS)}.')
        if not isinstance(seed, Integral) or seed < 0:
            raise InputError(f"seed is a whole number from 0, not {seed!r}.")
        self._method: str = method
        self._seed: int = int(seed)
        self._lessons: dict[str, Lesson] = {}
        self._reader: Reader | None = None
        self._scorer: trained.TrainedScorer | None = None
        if method == saved.METHOD:
            if settings:
                raise TypeError(f"The default method has no setting {next(iter(settings))!r}.")
            self._reader = DefaultReader(Encoders(encoder, nli), shipped_prior())
        elif nli is not None:
            raise InputError("Only the default method uses an NLI model.")
        else:
            self._options: trained.Options = trained.Options(
                seed=self._seed, encoder=encoder and os.fspath(encoder), **settings
            )

    def fit(
        self,
        responses: formats.Source,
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
        marked = read_responses(responses, questions, columns, encoding, sheet)
        if self._method != saved.METHOD:
            self._train(marked, label)
        elif label is not None:
            raise InputError("Only the transformer method learns verdicts.")
        elif not marked.rows["score"].count():
            raise marked.table.error("No row has a score to learn from.", column="score")
        else:
            lessons = marking.learn(Classwork(marked), self._ready(), {})
            self._lessons = {name: lesson for name, lesson in lessons.items() if lesson.given}
        return self

    def predict(
        self,
        responses: formats.Source,
        *,
        questions: formats.Source | None = None,
        max_error: float = 0.05,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> Result:
        """Mark the rows that have no `score`, as `markbook.grade` does. Those that have one teach, and stand."""
        check_max_error(max_error)
        return self._grade(read_responses(responses, questions, columns, encoding, sheet), float(max_error))

    def attention(
        self, responses: formats.Source, *, questions: formats.Source | None = None
    ) -> pl.DataFrame:
        """For the attention method: each sentence of each answer, with the weight that the model gave it."""
        if self._scorer is None:
            raise InputError("Only a trained attention model weighs sentences.")
        return attention_weights(self._scorer, read_responses(responses, questions))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a model folder, which `Grader.load` and `markbook grade --model` read."""
        reader = self._ready()
        if self._scorer is not None:
            self._scorer.save(Path(folder))
        elif isinstance(reader, DefaultReader):
            model_folder.save(Path(folder), saved.stored(reader, self._lessons))

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """Read a model folder. Nothing in it is run."""
        folder = Path(folder)
        stored = model_folder.load(folder, "grader")
        if stored.method != saved.METHOD:
            scorer = trained.restore(stored, folder)
            grader = cls(method=scorer.method)
            grader._scorer, grader._reader = scorer, TrainedReader(scorer)
            return grader
        grader = cls()
        try:
            grader._reader, grader._lessons = saved.restored(stored)
        except (KeyError, TypeError, ValueError) as error:
            raise model_folder.damaged(folder, "its manifest does not describe its weights") from error
        return grader

    def _ready(self) -> Reader:
        if self._reader is None:
            raise InputError(f"The {self._method} method must be trained first: call fit, or Grader.load.")
        return self._reader

    def _train(self, marked: Responses, label: str | None = None) -> None:
        self._scorer = trained.train(marked_examples(marked, label), self._method, self._options)
        self._reader = TrainedReader(self._scorer)

    def _fit_and_grade(self, responses: Responses, max_error: float) -> Result:
        if self._method != saved.METHOD:
            self._train(responses)
        return self._grade(responses, max_error)

    def _grade(self, responses: Responses, max_error: float) -> Result:
        reader, work = self._ready(), Classwork(responses)
        marker = Marker(marking.learn(work, reader, self._lessons), reader.habits, max_error)
        marked = marking.mark(work, reader, marker, max_error)
        columns = result_columns(work, marked, self._seed)
        table = responses.table.with_results(columns.drop("basis"))
        missing = missing_references(responses)
        warnings = responses.table.warnings
        if missing.height:
            warnings = [*warnings, f"There is no reference answer for {listing(missing['question_id'])}."]
        figures = summarise(responses, work, marked, columns, max_error)
        summary = new_summary(
            "grade", notes=responses.table.notes, warnings=warnings, method=reader.name, **figures
        )
        return Graded(table, summary, missing)


def read_responses(
    responses: formats.Source,
    questions: formats.Source | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Responses:
    table = formats.load(responses, kind="responses", columns=columns, encoding=encoding, sheet=sheet)
    table.require("answer")
    bank = None if questions is None else formats.load(questions, kind="questions", encoding=encoding)
    return prepare_responses(table, bank)


def check_max_error(max_error: object) -> None:
    if not isinstance(max_error, Real) or not 0 <= float(max_error) <= 1:
        raise InputError(f"The maximum error is a share from 0 to 1, such as 0.05, not {max_error!r}.")
