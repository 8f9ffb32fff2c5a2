"""From a model's forecasts for a bank to `predict`'s table and summary."""

import numpy as np
import polars as pl

from markbook.difficulty.estimates import DifficultyEstimates, estimate
from markbook.difficulty.loading import LoadedBank
from markbook.difficulty.model import DifficultyModel, Forecast
from markbook.difficulty.opinion import DifficultyOpinions, describe_opinion, with_opinion
from markbook.difficulty.pilot import has_counts_from_a_log
from markbook.difficulty.summary import (
    cautions,
    describe_courses,
    describe_estimates,
    describe_model,
    explain,
)
from markbook.notices import Notice
from markbook.result import Result, new_summary
from markbook.tables.wording import listing


def rows_to_forecast(loaded: LoadedBank, opinions: DifficultyOpinions | None) -> np.ndarray:
    """A row with an exact difficulty needs a forecast only to weigh an opinion against."""
    return np.flatnonzero(loaded.to_predict | loaded.seen.sampled | (opinions is not None))


def with_levels_of(loaded: LoadedBank, model: DifficultyModel) -> DifficultyModel:
    table, bank = loaded.table, loaded.bank
    low, high = model.scale
    beyond = np.flatnonzero(np.abs(bank.labels - (low + high) / 2) > high - low)
    if len(beyond):
        template = (
            "The model's difficulties run from {low:g} to {high:g}, so {label:g} seems to be on another "
            "scale. Convert the labels, or predict without the model."
        )
        raise table.error(
            Notice("label_off_scale", template, low=low, high=high, label=bank.labels[beyond[0]]),
            int(beyond[0]),
            "difficulty",
        )
    updated = model.updated(bank)
    if updated is not model:
        table.notes.append(Notice("levels_set", "The labelled questions set the level of their courses."))
        if others := [repr(bank.course_names[at]) for at in np.flatnonzero(bank.label_counts == 0)]:
            template = "They did not set the level of {names}, which has no labels."
            table.notes.append(Notice("levels_not_set", template, names=listing(others)))
    return updated


def to_result(
    loaded: LoadedBank,
    model: DifficultyModel,
    rows: np.ndarray,
    forecast: Forecast,
    opinions: DifficultyOpinions | None = None,
    as_new_course: Forecast | None = None,
) -> Result:
    """The forecasts are for `rows`, which are all the rows if there are `opinions`."""
    table, bank = loaded.table, loaded.bank
    weighed = None
    if opinions:
        as_new = (as_new_course or forecast).predicted
        forecast, weight = with_opinion(model, bank, forecast, as_new, opinions.values)
        weighed = {"source": opinions.source, **describe_opinion(bank, opinions.values, weight)}
    forecast = forecast.spread_over(rows, len(bank))
    estimates, shown = estimate(forecast, loaded.seen), np.flatnonzero(loaded.to_predict)
    frame = _table(loaded, model, forecast, estimates, opinions)

    # An opinion that has shown skill makes up for a model that has not.
    doubted = (
        shown[np.isnan(opinions.values[shown])] if opinions and weighed and weighed["has_skill"] else shown
    )
    warnings = [*table.warnings, *model.warnings, *cautions(model, bank, doubted)]
    if weighed and weighed["questions"] and np.isnan(weighed["spearman"]):
        template = "{verdict} It has a cautious weight, and may be wrong throughout."
        warnings.append(Notice("opinion_untested", template, verdict=weighed["verdict"]))
    if not (loaded.to_predict | loaded.seen.sampled).any():
        template = "Every question has a difficulty, so nothing was predicted. Leave the new ones' empty."
        warnings.append(Notice("nothing_predicted", template))
    notes = [*table.notes, *model.notes]
    if unseen := [name for name in bank.course_names if name not in model.courses.names]:
        template = (
            "The model was fitted without {names}, so pooled statistics stand in. Fitting with a course's "
            "questions, even unlabelled, suits the model to it."
        )
        notes.append(Notice("courses_unseen", template, names=listing(map(repr, unseen))))
    summary = new_summary(
        "predict",
        notes=notes,
        warnings=warnings,
        questions=len(bank),
        labelled=len(bank.labelled),
        predicted=len(shown),
        **describe_model(model),
        courses=describe_courses(model, bank, shown, forecast.predicted[shown]),
        estimates=describe_estimates(model, bank, loaded.questions, loaded.n, estimates),
        opinion=weighed,
        judge=opinions and opinions.judge,
    )
    return Result(frame, summary)


def _table(
    loaded: LoadedBank,
    model: DifficultyModel,
    forecast: Forecast,
    estimates: DifficultyEstimates,
    opinions: DifficultyOpinions | None,
) -> pl.DataFrame:
    predictions = pl.DataFrame(
        {
            "predicted": forecast.predicted,
            "low": forecast.low,
            "high": forecast.high,
            "drivers": pl.Series(explain(forecast, model.spread), dtype=pl.String),
        }
    ).select(pl.when(pl.Series(loaded.to_predict)).then(pl.all()))
    # The shipped prior has no skill at ordering questions, so with it only an opinion can place one.
    is_placed = np.full(len(loaded.bank), not model.is_prior)
    if opinions:
        is_placed |= ~np.isnan(opinions.values)
    predictions = predictions.with_columns(placed=is_placed, course=loaded.bank.courses)
    rank = pl.when("placed").then("predicted").rank("min", descending=True).over("course")
    results = predictions.select(
        "predicted",
        "low",
        "high",
        rank.cast(pl.Int64).alias("rank"),
        pl.when("placed").then("drivers"),
        estimate=estimates.estimate,
        estimate_low=estimates.low,
        estimate_high=estimates.high,
    ).hstack(loaded.from_log)
    if opinions and opinions.judge:
        results = results.with_columns(opinion=pl.Series(opinions.values, nan_to_null=True))
    if has_counts_from_a_log(loaded.table):
        loaded.table.earlier |= {"n", "facility"}
    return loaded.table.with_results(results)
