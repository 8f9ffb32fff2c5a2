"""`train predictor`: fit and save, resuming an interrupted run."""

import os
from collections.abc import Mapping
from pathlib import Path

from markbook.formats import Source
from markbook.result import Result
from markbook.training.folder import check_destination, checkpoint_path
from markbook.verbs.predictor import DifficultyPredictor
from markbook.verbs.question_bank import read_bank


def train_predictor(
    source: Source,
    predictor: DifficultyPredictor,
    *,
    output: str | os.PathLike[str],
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Result:
    check_destination(Path(output))
    checkpoint = checkpoint_path(Path(output))
    table, bank = read_bank(source, columns, encoding, sheet)
    predictor._fit(table, bank, checkpoint)
    predictor.save(output)
    # ADDA trains in two phases, each with a file of its own.
    for finished in (checkpoint, checkpoint.with_name(checkpoint.name + "-2")):
        finished.unlink(missing_ok=True)
    return Result(table.typed(), {**predictor.summary, "model": os.fspath(output)})
