"""`DifficultyPredictor`: fit once, save, and predict later."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np

from markbook.difficulty import storage
from markbook.difficulty.bank import Bank, LabelError
from markbook.difficulty.fitter import Fitter
from markbook.difficulty.model import Model
from markbook.difficulty.settings import Settings
from markbook.difficulty.summary import describe_courses, describe_model
from markbook.errors import InputError
from markbook.formats import Source
from markbook.result import Result, new_summary
from markbook.tables.table import Table
from markbook.training.settings import check_seed
from markbook.verbs.predictions import predictions
from markbook.verbs.question_bank import read_bank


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
        Settings.of(method, settings)
        self._choices = (
            method,
            dict(settings or {}),
            check_seed(seed),
            None if encoder is None else os.fspath(encoder),
        )
        self._fitted: Model | None = None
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
    def _model(self) -> Model:
        if self._fitted is None:
            raise InputError("This predictor has not been fitted. Call fit, or DifficultyPredictor.load.")
        return self._fitted

    def _fit(self, table: Table, bank: Bank, checkpoint: Path | None = None) -> Fitter:
        fitter = Fitter(bank, *self._choices)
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
