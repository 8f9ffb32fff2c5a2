"""Cross-validate graders on the user's own marks, beside the mean mark of each question."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from markbook import formats
from markbook.errors import InputError
from markbook.formats.reading import Reading
from markbook.formats.responses import read_responses
from markbook.grading.consulting import check_sources, consult
from markbook.grading.fitting.config import GraderConfig, policy_for
from markbook.grading.fitting.cross_validation import cross_validate, measure_marks, opinion_alone
from markbook.grading.fitting.folds import assign_folds, length_groups, question_means
from markbook.grading.scorers import needs_training
from markbook.notices import Notice, Phrase
from markbook.result import Result, new_summary
from markbook.tables.responses import Responses
from markbook.tables.wording import listing
from markbook.text.collation import name_key
from markbook.text.memos import memoising

BASELINE = "question-mean"
_FEWEST = 4
_MOST_GROUPS = 50


def evaluate_grader(
    source: formats.Source,
    *,
    questions: formats.Source | None = None,
    methods: Sequence[str] = ("default",),
    folds: int | None = None,
    hold_out: Literal["answers", "questions"] = "answers",
    by: str = "length",
    max_error: float = 0.05,
    trust: str = "bound",
    opinion: str | None = None,
    judge: str | None = None,
    judge_model: str | None = None,
    encoder: str | os.PathLike[str] | None = None,
    nli: str | os.PathLike[str] | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    row_roles: Mapping[int, str] | None = None,
) -> Result:
    """The table has a row for each method, over all answers and then for each group of `by`.

    With a second opinion, there are rows for it alone, and for each method with it.
    """
    asked, policy = check_sources(opinion, judge, judge_model), policy_for(trust, max_error)
    graders = _graders([method for method in methods if method != BASELINE], encoder, nli, settings, seed)
    responses = read_responses(source, questions, Reading(columns, encoding, sheet, header_row, row_roles))
    rows = responses.rows
    is_written = (
        rows.select((pl.col("state") == "marked") & (pl.col("answer") != "") & (pl.col("max_score") > 0))
        .to_series()
        .to_numpy()
    )
    if is_written.sum() < _FEWEST:
        template = "At least {fewest} marked answers are needed to evaluate, and there are {found}."
        message = Notice("too_few_to_evaluate", template, fewest=_FEWEST, found=is_written.sum())
        raise responses.table.error(message, column="score")
    groups = _groups(responses, by, is_written)
    # A trained method is trained once a fold, which can take an hour.
    with memoising():
        fold_of = assign_folds(
            responses, is_written, folds or (10 if set(graders) <= {"default"} else 3), hold_out, seed
        )
    predictions = {
        method: cross_validate(grader, responses, fold_of, policy) for method, grader in graders.items()
    }
    means, judged = question_means(responses, fold_of), None
    if opinion or asked:
        # Rows that have no mark play no part, so they are not sent.
        state = pl.when(pl.Series(is_written)).then("state").otherwise(pl.lit("not_shown"))
        consulted = consult(replace(responses, rows=rows.with_columns(state=state)), opinion, asked)
        name, judged = "judge" if asked else "opinion", consulted.summary
        for method, grader in graders.items():
            predictions[f"{method}+{name}"] = cross_validate(grader, consulted.responses, fold_of, policy)
        predictions[name] = opinion_alone(consulted.responses, is_written, means)
    predictions[BASELINE] = means

    maxima = rows["max_score"].to_numpy()[is_written]
    is_points = bool(np.ptp(maxima) == 0)
    truth = rows["score"].to_numpy()[is_written]
    figures = []
    for group in [None, *sorted(set(groups), key=name_key)]:
        chosen = np.full(len(truth), True) if group is None else groups == group
        for method, predicted in predictions.items():
            measured = measure_marks(
                truth[chosen], predicted[is_written][chosen], maxima[chosen], is_points, seed
            )
            figures.append({"method": method, "group": group, **measured})
    summary = new_summary(
        "evaluate grader",
        notes=responses.table.notes,
        warnings=responses.table.warnings,
        marks=len(truth),
        folds=fold_of.max() + 1,
        hold_out=hold_out,
        by=by,
        scale="points" if is_points else "share",
        max_score=maxima[0] if is_points else None,
        max_error=max_error,
        trust=trust,
        judge=judged,
        methods=[row for row in figures if row["group"] is None],
        groups=[row for row in figures if row["group"] is not None],
    )
    return Result(pl.DataFrame(summary["methods"] + summary["groups"], infer_schema_length=None), summary)


def _graders(
    methods: list[str],
    encoder: str | os.PathLike[str] | None,
    nli: str | os.PathLike[str] | None,
    settings: Mapping[str, object] | None,
    seed: int,
) -> dict[str, GraderConfig]:
    """`nli` goes to the default method, and `settings` to the others."""
    if nli is not None and "default" not in methods:
        raise InputError(Notice("nli_needs_default", "Only the default method uses an NLI model."))
    if settings and set(methods) <= {"default"}:
        template = "The default method has no settings. They are for the methods that are trained."
        raise InputError(Notice("default_has_no_settings", template))
    return {
        method: GraderConfig(method, encoder, nli, seed)
        if not needs_training(method)
        else GraderConfig(method, encoder, None, seed, {"compare": False, **(settings or {})})
        for method in methods
    }


def _groups(responses: Responses, by: str, chosen: np.ndarray) -> np.ndarray:
    table = responses.table
    column = table.our_name(by)
    if column not in table.frame.columns:
        if by == "length":
            return length_groups(responses.rows["answer"].str.len_chars().to_numpy()[chosen])
        template = "There is no '{by}' column to split by. The columns are: {columns}."
        notice = Notice("no_column_to_split", template, by=by, columns=listing(table.frame.columns, 30))
        raise table.error(notice)
    groups = np.array([one or Phrase("(empty)") for one in table.text(column)], dtype=object)[chosen]
    if column != "question_id" and len(set(groups)) > _MOST_GROUPS:
        template = "This has {values:,} different values; a group column has at most {most}."
        message = Notice("too_many_groups", template, values=len(set(groups)), most=_MOST_GROUPS)
        raise table.error(message, column=by)
    return groups
