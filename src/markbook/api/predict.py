"""`predict` and `DifficultyPredictor`: rows that have a difficulty teach, and the rest are filled in."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from markbook.api.question_bank import read_bank
from markbook.difficulty import storage
from markbook.difficulty.bank import LabelError, QuestionBank
from markbook.difficulty.fitting import Fitter
from markbook.difficulty.model import DifficultyModel, Forecast
from markbook.difficulty.settings import NetworkSettings
from markbook.difficulty.summary import cautions, describe_courses, describe_model, explain
from markbook.errors import InputError
from markbook.formats import Source
from markbook.result import Result, new_summary
from markbook.tables.table import Table
from markbook.tables.wording import listing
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
    ) -> Self:
        """Learn from the rows with a `difficulty`. The others suit the model to their courses."""
        self._fit(*read_bank(source, columns, encoding, sheet))
        return self

    def predict(
        self,
        source: Source,
        /,
        *,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> Result:
        """A prediction for every row. It depends on no label and on no other row, though its `rank` does."""
        model = self._model
        table, bank = read_bank(source, columns, encoding, sheet)
        return predictions(table, bank, model, np.arange(len(bank)), model.forecast(bank.items))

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
            raise InputError("This predictor has not been fitted. Call fit, or DifficultyPredictor.load.")
        return self._fitted

    def _fit(self, table: Table, bank: QuestionBank, checkpoint: Path | None = None) -> Fitter:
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


def predict(
    questions: Source,
    /,
    *,
    method: str | None = None,
    model: str | os.PathLike[str] | DifficultyPredictor | None = None,
    seed: int = 0,
    encoder: str | os.PathLike[str] | None = None,
    settings: Mapping[str, object] | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Result:
    """Predict the difficulty of the questions that have none.

    The table is the input rows, in order, plus `predicted`, `low` and `high` (an 80% interval), `rank`
    (within the course, 1 is hardest) and `drivers`. These are empty where a row has its own difficulty.

    Without `model`, `method` is fitted on the labelled rows. With one, they only set their courses' levels.
    """
    if model is None:
        predictor = DifficultyPredictor(
            method=method or "default", seed=seed, encoder=encoder, settings=settings
        )
    elif encoder is not None or settings:
        raise InputError("A fitted model has its encoder and settings already. Give them when training it.")
    else:
        predictor = model if isinstance(model, DifficultyPredictor) else DifficultyPredictor.load(model)
        if method not in (None, predictor._model.method):
            raise InputError(f"This model's method is {predictor._model.method}, not {method}.")

    table, bank = read_bank(questions, columns, encoding, sheet)
    rows = np.flatnonzero(np.isnan(bank.labels))
    if model is None:
        fitter = predictor._fit(table, bank)
        return predictions(table, bank, predictor._model, rows, fitter.forecast(predictor._model, rows))
    fitted = predictor._model
    low, high = fitted.scale
    beyond = np.flatnonzero(np.abs(bank.labels - (low + high) / 2) > high - low)
    if len(beyond):
        raise table.error(
            f"The model's difficulties run from {low:g} to {high:g}, so {bank.labels[beyond[0]]:g} "
            "seems to be on another scale. Convert the labels, or predict without the model.",
            int(beyond[0]),
            "difficulty",
        )
    updated = fitted.updated(bank)
    notes = [] if updated is fitted else ["The labelled questions set the level of their courses."]
    return predictions(table, bank, updated, rows, updated.forecast(bank.take(rows).items), notes)


def predictions(
    table: Table,
    bank: QuestionBank,
    model: DifficultyModel,
    rows: np.ndarray,
    forecast: Forecast,
    notes: Iterable[str] = (),
) -> Result:
    """`forecast` is for `rows`; the other rows' new cells are empty."""
    found = pl.DataFrame(
        {
            "row": rows,
            "course": bank.courses[rows],
            "predicted": forecast.predicted,
            "low": forecast.low,
            "high": forecast.high,
            "drivers": pl.Series(explain(forecast, model.spread), dtype=pl.String),
        }
    ).with_columns(rank=pl.col("predicted").rank("min", descending=True).over("course").cast(pl.Int64))
    every = pl.DataFrame({"row": np.arange(len(bank))}).join(
        found, on="row", how="left", maintain_order="left"
    )
    frame = table.with_results(every.select("predicted", "low", "high", "rank", "drivers"))
    warnings = [*table.warnings, *model.warnings, *cautions(model, bank, rows)]
    if not len(rows):
        warnings.append(
            "Every question has a difficulty, so nothing was predicted. Leave the new ones' empty."
        )
    notes = [*table.notes, *model.notes, *notes]
    if unseen := [name for name in bank.course_names if name not in model.courses.names]:
        notes.append(
            f"The model was fitted without {listing(repr(name) for name in unseen)}, so pooled statistics "
            "stand in. Fitting with a course's questions, even unlabelled, suits the model to it."
        )
    summary = new_summary(
        "predict",
        notes=notes,
        warnings=warnings,
        questions=len(bank),
        labelled=len(bank.labelled),
        predicted=len(rows),
        **describe_model(model),
        courses=describe_courses(model, bank, rows, forecast.predicted),
    )
    return Result(frame, summary)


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
) -> Result:
    """`DifficultyPredictor.fit` and `save`, with a checkpoint beside `output` from which a stopped run resumes."""
    predictor = DifficultyPredictor(method=method, seed=seed, encoder=encoder, settings=settings)
    check_destination(Path(output))
    checkpoint = checkpoint_path(Path(output))
    table, bank = read_bank(source, columns, encoding, sheet)
    predictor._fit(table, bank, checkpoint)
    predictor.save(output)
    # ADDA trains in two phases, each with a file of its own.
    for finished in (checkpoint, checkpoint.with_name(checkpoint.name + "-2")):
        finished.unlink(missing_ok=True)
    return Result(table.typed(), {**predictor.summary, "model": os.fspath(output)})
