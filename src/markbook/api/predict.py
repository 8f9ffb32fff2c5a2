"""`predict` and `DifficultyPredictor`: rows that have a difficulty teach, and the rest are filled in."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from markbook.api.language import takes_language
from markbook.api.opinions import OpinionSource
from markbook.api.results import course_of
from markbook.book.schema import books_among
from markbook.course.bank_entries import bank_table, course_bank
from markbook.difficulty import storage
from markbook.difficulty.bank import LabelError
from markbook.difficulty.fitting import Fitter
from markbook.difficulty.loading import LoadedBank, read_bank
from markbook.difficulty.model import DifficultyModel
from markbook.difficulty.next_test import for_next_test
from markbook.difficulty.pilot import is_from_books
from markbook.difficulty.results import rows_to_forecast, to_result, with_levels_of
from markbook.difficulty.settings import NetworkSettings
from markbook.difficulty.summary import (
    describe_courses,
    describe_model,
)
from markbook.errors import InputError
from markbook.files import paths_among
from markbook.formats import Source, load_each
from markbook.formats.reading import Reading
from markbook.notices import Notice
from markbook.result import Result, new_summary
from markbook.tables.columns import set_aside
from markbook.tables.table import Table
from markbook.training.folder import check_destination, checkpoint_path
from markbook.training.settings import check_seed


class DifficultyPredictor:
    """Predicts how hard questions will be, from questions whose difficulty is known.

    `method` is "default", "stan" or a baseline. `encoder` is a pretrained encoder's hub name or folder.
    `settings` changes a method that trains a network, as in `{"steps": 2000, "sampler": False}`.
    """

    def __init__(
        self,
        *,
        method: str = "default",
        seed: int = 0,
        encoder: str | os.PathLike[str] | None = None,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        NetworkSettings.of(method, settings)
        self._fitter_of = partial(
            Fitter,
            method=method,
            settings=dict(settings or {}),
            seed=check_seed(seed),
            encoder=None if encoder is None else os.fspath(encoder),
        )
        self._fitted: DifficultyModel | None = None
        self._summary: dict[str, Any] = {}

    @property
    def summary(self) -> dict[str, Any]:
        """What the model was fitted on, and how it did on left-out labels against the constant."""
        return self._summary or new_summary(
            "train predictor",
            notes=self._model.notes,
            warnings=self._model.warnings,
            **describe_model(self._model),
        )

    def fit(
        self,
        source: Source,
        /,
        *,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        header_row: int | None = None,
        row_roles: Mapping[int, str] | None = None,
    ) -> Self:
        """Learn from the rows with a `difficulty`. The others suit the model to their courses."""
        self._fit(_read(source, Reading(columns, encoding, sheet, header_row, row_roles)))
        return self

    def predict(
        self,
        source: Source,
        /,
        *,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        header_row: int | None = None,
        row_roles: Mapping[int, str] | None = None,
    ) -> Result:
        """A prediction for every row. It depends on no label and on no other row, though its `rank` does.

        A row's `estimate` also takes in its own difficulty and `n`.
        """
        model = self._model
        loaded = _read(
            source, Reading(columns, encoding, sheet, header_row, row_roles), in_shares=model.scale == (0, 1)
        )
        rows = np.arange(len(loaded.bank))
        every = replace(loaded, to_predict=np.ones(len(rows), dtype=bool))
        return to_result(every, model, rows, model.forecast(loaded.bank.items))

    def save(self, folder: str | os.PathLike[str], /) -> None:
        storage.save(self._model, Path(folder))

    @classmethod
    def load(cls, folder: str | os.PathLike[str], /) -> Self:
        model = storage.load(Path(folder))
        predictor = cls(method=model.method)
        predictor._fitted = model
        return predictor

    @property
    def _model(self) -> DifficultyModel:
        if self._fitted is None:
            template = "This predictor has not been fitted. Call fit, or DifficultyPredictor.load."
            raise InputError(Notice("predictor_not_fitted", template))
        return self._fitted

    def _fit(self, loaded: LoadedBank, checkpoint: Path | None = None) -> Fitter:
        table, bank = loaded.table, loaded.bank
        fitter = self._fitter_of(bank)
        with naming_files(table):
            self._fitted = model = fitter.fit(checkpoint=checkpoint)
        self._summary = new_summary(
            "train predictor",
            notes=[*table.notes, *model.notes],
            warnings=[*table.warnings, *model.warnings],
            questions=len(bank),
            labelled=len(bank.labelled),
            **describe_model(model),
            courses=describe_courses(model, bank, np.zeros(0, dtype=np.intp), np.zeros(0)),
        )
        return fitter


@contextmanager
def naming_files(table: Table) -> Iterator[None]:
    """Give a complaint about the labels the name of the file and column that hold them."""
    try:
        yield
    except LabelError as error:
        raise table.error(error.message, None, "difficulty") from error


def _read(source: Source, reading: Reading, *, in_shares: bool = True) -> LoadedBank:
    """Mark books, or a folder of them, stand for their question bank. It comes after the other sources."""
    books = [path for path in paths_among(source) if path.is_dir() or books_among(path)]
    if not (course := course_of(books)):
        return read_bank(source, reading, in_shares=in_shares)
    given = source if isinstance(source, list | tuple) else [source]
    others = [one for one in given if not set(paths_among(one)) & set(books)]
    tables = load_each(others, reading, kind="questions") if others else []
    for table in tables:
        # Her new questions are for her own classes, whatever category their file puts them in.
        if "course" in table.frame.columns and not table.text("difficulty").count():
            name = set_aside("course", table.frame.columns) if "topic" in table.frame.columns else "topic"
            table.frame = table.frame.rename({"course": name})
    bank = course_bank(course)
    own = replace(bank_table(bank.distinct), warnings=bank.notices)
    return read_bank([*tables, own], Reading(reading.columns), in_shares=in_shares)


@takes_language
def predict(
    questions: Source,
    /,
    *,
    method: str | None = None,
    model: str | os.PathLike[str] | DifficultyPredictor | None = None,
    seed: int = 0,
    encoder: str | os.PathLike[str] | None = None,
    settings: Mapping[str, object] | None = None,
    opinion: str | None = None,
    judge: str | None = None,
    judge_model: str | None = None,
    students: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    row_roles: Mapping[int, str] | None = None,
) -> Result:
    """Predict the difficulty of the questions that have none, and estimate that of every question.

    `questions` is a bank, or a list of banks, analyses and response logs, which are joined by id. Mark
    books, or a folder of them, stand for the questions set in them with their measured difficulties.

    The table is the questions, in order, plus `predicted`, `low` and `high` (an 80% interval), `rank` (within the
    course, 1 is hardest) and `drivers`. These are empty where a row has its own difficulty. Every row has
    `estimate`, `estimate_low` and `estimate_high`, from its text and its `n` responses together.

    Without `model`, `method` is fitted on the labelled rows. With one, they only set their courses' levels.

    `opinion` names a column of another source's guesses, higher when harder. `judge` and `judge_model` ask a
    language model behind an OpenAI-compatible URL for them, about the group that `students` describes.
    Either counts as far as it agrees with the labels.
    """
    source = OpinionSource.of(opinion, judge, judge_model, students)
    if model is None:
        predictor = DifficultyPredictor(
            method=method or "default", seed=seed, encoder=encoder, settings=settings
        )
        loaded = _read(questions, Reading(columns, encoding, sheet, header_row, row_roles))
        opinions = source.read(loaded, seed)
        fitter, rows = predictor._fit(loaded), rows_to_forecast(loaded, opinions)
        forecast = fitter.forecast(predictor._model, rows)
        if is_from_books(loaded.table) and len(rows) == len(loaded.bank):
            forecast = for_next_test(predictor._model, loaded.bank, forecast)
        as_new = (
            fitter.forecast(predictor._model, rows, "courses")
            if opinions and predictor._model.held_out
            else forecast
        )
        return to_result(loaded, predictor._model, rows, forecast, opinions, as_new)

    if encoder is not None or settings:
        template = "A fitted model has its encoder and settings already. Give them when training it."
        raise InputError(Notice("fitted_has_settings", template))
    fitted = (model if isinstance(model, DifficultyPredictor) else DifficultyPredictor.load(model))._model
    if method not in (None, fitted.method):
        template = "This model's method is {fitted}, not {method}."
        raise InputError(Notice("other_method", template, fitted=fitted.method, method=method))
    loaded = _read(
        questions, Reading(columns, encoding, sheet, header_row, row_roles), in_shares=fitted.scale == (0, 1)
    )
    opinions = source.read(loaded, check_seed(seed))
    updated, rows = with_levels_of(loaded, fitted), rows_to_forecast(loaded, opinions)
    return to_result(loaded, updated, rows, updated.forecast(loaded.bank.take(rows).items), opinions)


def train_predictor(
    source: Source,
    /,
    *,
    output: str | os.PathLike[str],
    method: str = "default",
    seed: int = 0,
    encoder: str | None = None,
    settings: Mapping[str, object] | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    row_roles: Mapping[int, str] | None = None,
) -> Result:
    """`DifficultyPredictor.fit` and `save`, with a checkpoint beside `output` from which a stopped run resumes."""
    predictor = DifficultyPredictor(method=method, seed=seed, encoder=encoder, settings=settings)
    check_destination(Path(output))
    checkpoint = checkpoint_path(Path(output))
    loaded = _read(source, Reading(columns, encoding, sheet, header_row, row_roles))
    predictor._fit(loaded, checkpoint)
    predictor.save(output)
    # ADDA trains in two phases, each with a file of its own.
    for finished in (checkpoint, checkpoint.with_name(checkpoint.name + "-2")):
        finished.unlink(missing_ok=True)
    return Result(loaded.table.typed(), {**predictor.summary, "model": os.fspath(output)})
