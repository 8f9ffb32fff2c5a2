"""`predict`: rows that have a difficulty teach, and the rest are filled in."""

import os
from collections.abc import Mapping

import numpy as np

from markbook.errors import InputError
from markbook.formats import Source
from markbook.result import Result
from markbook.verbs.predictions import predictions
from markbook.verbs.predictor import DifficultyPredictor
from markbook.verbs.question_bank import read_bank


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
    taught = fitted.taught(bank)
    notes = [] if taught is fitted else ["The labelled questions set the level of their courses."]
    return predictions(table, bank, taught, rows, taught.forecast(bank.take(rows).items), notes)
