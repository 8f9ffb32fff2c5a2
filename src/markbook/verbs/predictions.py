"""A forecast as the table and summary that `predict` returns."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from markbook.difficulty.bank import Bank
from markbook.difficulty.model import Forecast, Model
from markbook.difficulty.summary import cautions, describe_courses, describe_model, explain
from markbook.result import Result, new_summary
from markbook.tables.table import Table
from markbook.tables.wording import listing


def predictions(
    table: Table, bank: Bank, model: Model, rows: np.ndarray, forecast: Forecast, notes: Iterable[str] = ()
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
