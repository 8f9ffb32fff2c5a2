"""The models that the service was started with. A request reads them, and never changes them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markbook.api.grade import Grader
from markbook.api.predict import DifficultyPredictor
from markbook.errors import InputError
from markbook.training import folder as model_folder


@dataclass(frozen=True)
class Models:
    """Without a saved predictor, one is fitted on each request's labelled rows."""

    grader: Grader = field(default_factory=Grader)
    predictor: DifficultyPredictor | None = None


def load_models(folders: Sequence[Path]) -> Models:
    loaded: dict[str, Any] = {}
    for folder in folders:
        kind = model_folder.kind_of(folder)
        if kind in loaded:
            raise InputError(f"This is a second {kind}. Run a service for each.", file=folder)
        loaded[kind] = (DifficultyPredictor if kind == "predictor" else Grader).load(folder)
    return Models(**loaded)
