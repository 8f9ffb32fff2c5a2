"""`evaluate predictor`: cross-validate methods on the user's own labels, beside the two plain baselines."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from markbook.api.opinions import OpinionSource
from markbook.api.predict import naming_files
from markbook.difficulty.evaluation import choose_folds, evaluate, evaluate_opinion
from markbook.difficulty.fitting import MIN_LABELS, Fitter
from markbook.difficulty.loading import read_bank
from markbook.difficulty.settings import NETWORKS, PLAIN, NetworkSettings
from markbook.difficulty.validation import LeftOut
from markbook.formats import Source
from markbook.formats.reading import Reading
from markbook.notices import Notice, Phrase, Plural
from markbook.result import Result, new_summary
from markbook.training.settings import check_seed


def evaluate_predictor(
    source: Source,
    *,
    methods: Sequence[str] = ("default",),
    hold_out: LeftOut | None = None,
    folds: int | None = None,
    seed: int = 0,
    encoder: str | None = None,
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
    """A row for each method over all courses, where `course` is empty, and one for each course.

    With an opinion or a judge, there are rows for it alone and for each chosen method together with it.
    """
    chosen, opinion_source = set(methods), OpinionSource.of(opinion, judge, judge_model, students)
    methods = list(dict.fromkeys([*methods, *PLAIN]))
    # Settings go to the networks; if there is none, the first method refuses them.
    takers = [method for method in methods if method in NETWORKS] or methods[:1]
    given = {method: dict(settings or {}) if method in takers else {} for method in methods}
    for method in methods:
        NetworkSettings.of(method, given[method])
    loaded = read_bank(source, Reading(columns, encoding, sheet, header_row, row_roles))
    table, bank = loaded.table, loaded.bank
    with naming_files(table):
        left_out, hidden = choose_folds(bank, hold_out, folds, check_seed(seed))
        fitter = Fitter(bank, "default" if "default" in methods else "constant", seed=seed, encoder=encoder)
        opinions = opinion_source.read(loaded, seed, bank.labelled)
        values, name = None, "judge" if judge else "opinion"
        figures = []
        if opinions and not np.isnan(opinions.values).all():
            values = opinions.values
            figures += evaluate_opinion(bank, hidden, values, name, seed)
        for method in methods:
            using = fitter.using(method, given[method])
            figures += evaluate(using, hidden, values if method in chosen else None, name)
    overall = {row["method"]: row for row in figures if row["course"] is None}
    notes = [*table.notes]
    if "default" in methods and len(bank.labelled) - max(map(len, hidden)) < MIN_LABELS:
        template = "Where a fold left fewer than {fewest} labels, the default used its shipped prior."
        notes.append(Notice("fold_used_prior", template, fewest=MIN_LABELS))
    if values is not None and (missing := int(np.isnan(values[bank.labelled]).sum())):
        template = Plural(
            "There is no opinion of {number:,} question, where '{name}' alone gives the mean.",
            "There is no opinion of {number:,} questions, where '{name}' alone gives the mean.",
        )
        notes.append(Notice("opinion_missing", template, number=missing, name=name))
    if bank.sampling_variance.any():
        template = (
            "The labels rest on samples of students, and that noise is in these figures. The errors against "
            "the true difficulties are smaller, and more of those lie inside the intervals."
        )
        notes.append(Notice("labels_sampled", template))
    summary = new_summary(
        "evaluate predictor",
        notes=notes,
        warnings=table.warnings,
        labelled=len(bank.labelled),
        hold_out=left_out,
        folds=len(hidden),
        methods=[row | {"verdict": _verdict(row, overall["constant"])} for row in overall.values()],
        courses=[row for row in figures if row["course"] is not None],
        judge=opinions and opinions.judge,
    )
    frame = pl.DataFrame(figures, schema_overrides={"course": pl.String}, infer_schema_length=None)
    return Result(frame.fill_nan(None), summary)


def _verdict(row: dict[str, Any], constant: dict[str, Any]) -> str:
    if row is constant:
        return Phrase("the baseline")
    change = row["rmse"] / constant["rmse"] - 1 if constant["rmse"] else 0.0
    order = Phrase("ranks better than chance" if row["spearman_low"] > 0 else "no skill at ranking")
    template = (
        "{order}; RMSE {change:.1%} above the constant's"
        if change > 0
        else "{order}; RMSE {change:.1%} below the constant's"
    )
    return Phrase(template, order=order, change=abs(change))
