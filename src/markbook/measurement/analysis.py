"""A log's whole analysis: the table with a row a question, and the summary."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from markbook.measurement.aggregate import BANDS, Aggregates, SufficientStatistics, aggregate
from markbook.measurement.attempts import Attempt
from markbook.measurement.classical import classical_statistics, reliability
from markbook.measurement.flags import LABELS, flag_questions, in_cells, named, remarks_on_marks, worst_first
from markbook.measurement.log import ResponseLog
from markbook.notices import Notice, Phrase, Remedy

if TYPE_CHECKING:
    from markbook.measurement.dif import GroupComparison

# The summary has the observed curves of this many questions, the worst, and the report shows these in full.
DETAILED_QUESTIONS = 200
_POINTS_A_CURVE = 5


@dataclass(frozen=True)
class Measurements:
    """`questions` and `figures` have the same rows."""

    questions: pl.DataFrame
    figures: pl.DataFrame
    abilities: pl.DataFrame | None
    summary: dict[str, Any]


def measure(
    log: ResponseLog,
    *,
    attempt: Attempt,
    irt: str | None,
    min_responses: int,
    include_review: bool,
    by: str | None = None,
    needs_marks: bool = True,
) -> Measurements:
    """With `by`, the log must carry the groups of that column."""
    aggregates = aggregate(log, attempt, include_review)
    questions, stats = aggregates.questions, aggregates.stats
    marks = int(stats.overall("n").sum())
    only_blanks = marks == stats.counts["blanks"] and stats.counts["unmarked"] > 0
    if needs_marks and (not marks or only_blanks) and not stats.counts["in_review"]:
        remedy = Remedy(
            "Fill in the 'score' column, name yours with --column score=\"My header\", or run `markbook grade` first.",
            "Mark some answers first.",
        )
        raise log.error(Notice("no_marks_to_analyze", "There are no marks to analyze.", remedy))
    options = aggregates.options.table(questions)
    disputed = options.filter("disputes_key").unique("question", keep="first")
    disputed_option = pl.repeat(None, questions.height, dtype=pl.String, eager=True)
    disputed_option.scatter(disputed["question"], disputed["option"])
    figures = classical_statistics(stats)
    groups = None if by is None else _compare(aggregates, by, log)
    differences = None if groups is None else groups.worst(questions.height)
    harder_for = pl.lit(None, pl.String) if differences is None else differences["harder_for"]
    evidence = figures.with_columns(questions["type"], disputed_option=disputed_option, harder_for=harder_for)
    figures = figures.hstack(flag_questions(evidence, min_responses))

    ids = questions.select("assessment", "question_id")
    notes, warnings = remarks_on_marks(stats, figures, questions, attempt, min_responses)
    abilities = model = None
    if irt is not None:
        irt_columns, abilities, model = _fit(aggregates, irt, min_responses, warnings, log)
        figures = figures.hstack(irt_columns)

    detailed, compared = worst_first(figures)[:DETAILED_QUESTIONS], {}
    if groups is not None and differences is not None:
        figures, notes, warnings = (
            figures.hstack(differences),
            notes + groups.notes,
            warnings + groups.warnings,
        )
        compared["groups"] = {
            "column": by,
            "reference": next(iter(groups.sizes)),
            "students": groups.sizes,
            "comparisons": _with_ids(groups.comparisons, ids),
            "curves": _with_ids(groups.curves(detailed), ids),
        }

    codes = figures["flags"].str.split(";").explode()
    summary = {
        "attempt": attempt,
        "min_responses": min_responses,
        "include_review": include_review,
        "questions": questions.height,
        "students": stats.students,
        "marks": marks,
        "share_earned": stats.earned / stats.on_offer if marks else None,
        "machine_share": stats.sums["machine"].sum() / marks if marks else None,
        "left_out": {
            name: stats.counts[name] for name in ("unmarked", "in_review", "absent", "other_attempts")
        },
        "flags": {code: (codes == code).sum() for code in LABELS if by or code != "differs_by_group"},
        **_reliability_figures(reliability(stats, questions["assessment"])),
        "irt": model,
        "options": _with_ids(options, ids),
        "curves": _with_ids(_curves(stats, detailed), ids),
        **compared,
        "notes": [*log.notes, *notes],
        "warnings": [*log.warnings, *warnings],
    }
    if questions["assessment"].null_count() == questions.height:
        questions = questions.drop("assessment")
    return Measurements(questions, figures, abilities, summary)


def unpiloted_figures(questions: int) -> pl.DataFrame:
    """The figures of questions that nobody has been asked."""
    figures = classical_statistics(SufficientStatistics(questions))
    return figures.with_columns(
        flags=pl.lit("too_few_responses"), advice=in_cells(Phrase("Nobody has answered it yet."))
    )


def _reliability_figures(tests: list[dict[str, Any]]) -> dict[str, Any]:
    only = tests[0] if len(tests) == 1 else {}
    return {"alpha": only.get("alpha"), "standard_error": only.get("standard_error"), "assessments": tests}


def _compare(aggregates: Aggregates, by: str, log: ResponseLog) -> "GroupComparison":
    from markbook.measurement.dif import compare_groups  # scipy is slow to import

    assert aggregates.grouped is not None
    return compare_groups(aggregates.grouped, aggregates.questions["assessment"], by, log.error)


def _fit(
    aggregates: Aggregates, model: str, min_responses: int, warnings: list[str], log: ResponseLog
) -> tuple[pl.DataFrame, pl.DataFrame, dict[str, Any]]:
    from markbook.measurement.irt.calibration import calibrate  # scipy is slow to import

    assert aggregates.marks is not None
    if aggregates.marks.height and not aggregates.marks["student_id"].count():
        remedy = Remedy('If it has another header, use --column student_id="…".')
        raise log.error(Notice("irt_needs_students", "IRT needs a student_id column.", remedy))
    fitted = calibrate(aggregates.marks, model, min_responses, aggregates.questions["max_score"])
    warnings += fitted.warnings
    for one in fitted.trouble:
        if codes := one.parameters["questions"]:
            parameters = {**one.parameters, "questions": named(aggregates.questions[codes])}
            warnings.append(Notice(one.code, one.template, one.remedy, **parameters))
    every = aggregates.questions.select(question=pl.int_range(pl.len(), dtype=pl.UInt32))
    columns = every.join(fitted.questions, on="question", how="left", maintain_order="left").drop("question")
    return columns, fitted.students, fitted.summary


def _curves(stats: SufficientStatistics, questions: list[int]) -> pl.DataFrame:
    """Each question's facility in up to five groups of its students, by their result on the others."""
    points = []
    for question in sorted(questions):
        sizes, shares = stats.bands[question].real, stats.bands[question].imag
        total = sizes.sum()
        groups = np.clip(total // 6, 2, _POINTS_A_CURVE)
        group = ((np.cumsum(sizes) - sizes / 2) / max(total, 1) * groups).astype(int)
        middles = (np.arange(BANDS) + 0.5) / BANDS
        sums = [np.bincount(group, terms) for terms in (sizes, sizes * middles, shares)]
        points += [
            (question, int(n), rest / n, earned / n) for n, rest, earned in zip(*sums, strict=True) if n
        ]
    schema = {"question": pl.UInt32, "n": pl.Int64, "rest": pl.Float64, "facility": pl.Float64}
    return pl.DataFrame(points, schema, orient="row")


def _with_ids(rows: pl.DataFrame, ids: pl.DataFrame) -> list[dict[str, Any]]:
    return ids[rows["question"]].hstack(rows.drop("question")).to_dicts()
