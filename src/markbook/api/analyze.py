"""`analyze`: how hard each question was, and how well it worked."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, count
from numbers import Integral
from typing import Any, Literal, get_args

import polars as pl

from markbook import formats
from markbook.api.language import takes_language
from markbook.book.schema import books_among
from markbook.errors import InputError
from markbook.files import paths_among
from markbook.formats.reading import Reading
from markbook.formats.streaming import open_streams
from markbook.measurement.analysis import Measurements, measure, unpiloted_figures
from markbook.measurement.attempts import Attempt
from markbook.measurement.flags import with_wrong_ideas
from markbook.measurement.log import LoadedLog, find_column, without_unscored_rows
from markbook.measurement.misconceptions import class_summaries
from markbook.measurement.streamed_log import StreamedLog
from markbook.notices import Notice
from markbook.result import Result, new_summary
from markbook.tables.columns import is_contract_column, question_columns, set_aside
from markbook.tables.matching import bank_rows
from markbook.tables.questions import prepare_questions, question_facts, questions_frame, to_questions
from markbook.tables.table import Table

Model = Literal["rasch", "2pl", "gpcm"]

# `load` forgives more than the fast reader (stray quotes, scores such as 3/5, a row of totals), so it has the
# last word on any log that is small enough for it.
MOST_ROWS_LOADED = 2_000_000


@dataclass(frozen=True)
class Analysis(Result):
    """With `irt`, `abilities` has a row a student: `student_id`, `n`, `ability` and `ability_se`."""

    abilities: pl.DataFrame | None = None


@takes_language
def analyze(
    responses: formats.Source,
    /,
    *,
    questions: formats.Source | None = None,
    attempt: Attempt = "first",
    irt: Model | None = None,
    min_responses: int = 10,
    include_review: bool = False,
    by: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    row_roles: Mapping[int, str] | None = None,
) -> Analysis:
    """Measure each question from students' marks. The table has a row a question.

    `responses` is a path, a polars or pandas frame, or a list of them; `grade`'s output serves as it is.
    Mark books, or a folder of them, give their question bank: a question that was set again has one row.
    `attempt` says which of a student's attempts at a question count. `irt` adds an item response model.
    A question with fewer than `min_responses` marks is flagged, and `predict` does not learn from it.
    Marks that `grade` left in review are used only with `include_review`.
    `by` names a column of students' groups, to find questions that are harder for one at equal ability.
    Those of `questions` that nobody answered come last, with `n` = 0.
    """
    _check_options(attempt, irt, min_responses, include_review)
    if by is not None and not (isinstance(by, str) and by.strip()):
        raise InputError(Notice("bad_by", "by is the header of a column, not {by!r}.", by=by))
    options: dict[str, Any] = {
        "attempt": attempt,
        "irt": irt,
        "min_responses": int(min_responses),
        "include_review": include_review,
        "by": by,
    }
    if books_among(responses) or any(path.is_dir() for path in paths_among(responses)):
        return _of_books(responses, questions, options)
    bank = (
        None if questions is None else formats.load(questions, Reading(encoding=encoding), kind="questions")
    )
    measured, summaries = None, []
    reading = Reading(columns, encoding, sheet, header_row, row_roles)
    if streams := open_streams(responses, reading):
        log = StreamedLog(streams, bank, name_students=irt is not None, by=by)
        try:
            measured = measure(log, **options)
        except InputError:
            if log.expected_rows > MOST_ROWS_LOADED:
                raise
    if measured is None:
        table = formats.load(responses, reading, kind="responses")
        if by is not None and find_column(table, by) is None:  # A sheet's reader may take it for a question.
            with suppress(InputError):  # If there is none, the log says so.
                kept = {**(columns or {}), "keep_1": by}
                table = formats.load(responses, replace(reading, columns=kept), kind="responses")
        loaded = LoadedLog(table, bank, name_students=irt is not None, by=by)
        measured = measure(loaded, **options)
        summaries = class_summaries(loaded.responses, include_review=include_review)
    return _analysis(measured, summaries, bank)


def _of_books(source: formats.Source, questions: formats.Source | None, options: dict[str, Any]) -> Analysis:
    from markbook.api.results import term_of  # Seconds that a plain log need not wait.
    from markbook.course.bank import bank_of

    bank = bank_of(term_of(source, None, questions), **options)
    summaries = []
    for test in bank.log.tests:  # A question's wrong ideas are those of its latest use.
        latest = {one.id for one in bank.log.latest if one.assessment == test.name}
        found = class_summaries(test.log.responses, include_review=options["include_review"])
        summaries += [one | {"assessment": test.name} for one in found if one["question_id"] in latest]
    return _analysis(bank.measured, summaries, None)


def _analysis(measured: Measurements, summaries: list[dict[str, Any]], bank: Table | None) -> Analysis:
    # Wrong options are no ideas, and have a table of their own.
    choices = {(one["assessment"] or "", one["question_id"]) for one in measured.summary["options"]}
    summaries = [
        one for one in summaries if one["criteria"] or (one["assessment"], one["question_id"]) not in choices
    ]
    measured = replace(measured, figures=with_wrong_ideas(measured.figures, measured.questions, summaries))
    measured.summary["class_summaries"] = summaries
    output = _with_question_columns(measured, bank)
    return Analysis(output, new_summary("analyze", **measured.summary), measured.abilities)


def _check_options(attempt: object, irt: object, min_responses: object, include_review: object) -> None:
    if attempt not in get_args(Attempt):
        template = "attempt is first, last, best or all, not {attempt!r}."
        raise InputError(Notice("bad_attempt", template, attempt=attempt))
    if irt is not None and irt not in get_args(Model):
        raise InputError(Notice("bad_irt", "irt is rasch, 2pl or gpcm, not {irt!r}.", irt=irt))
    if not isinstance(min_responses, Integral) or not 0 <= int(min_responses) < 2**32:
        template = "min_responses is a whole number from 0 up, not {given!r}."
        raise InputError(Notice("bad_min_responses", template, given=min_responses))
    if not isinstance(include_review, bool):
        template = "include_review is true or false, not {given!r}."
        raise InputError(Notice("bad_include_review", template, given=include_review))


def _with_question_columns(measured: Measurements, bank: Table | None) -> pl.DataFrame:
    """The questions, the user's own columns from the questions table, and then our figures."""
    frame, figures = measured.questions, measured.figures
    measured.summary["unpiloted"] = 0
    if bank is not None:
        frame = _joined(frame, without_unscored_rows(bank))
        if unpiloted := frame.height - figures.height:
            figures = pl.concat([figures, unpiloted_figures(unpiloted)], how="diagonal_relaxed")
            measured.summary["unpiloted"] = unpiloted
        if "facility" in bank.earlier:  # an earlier analysis, which this one replaces
            earlier = pl.selectors.matches("^(irt_.*|dif_.*|harder_for)$")
            frame = frame.drop(*figures.columns, earlier, strict=False)
    for name in figures.columns:
        if name in frame.columns:
            aside = set_aside(name, frame.columns)
            frame = frame.rename({name: aside})
            template = "Your column '{name}' is kept as '{aside}'."
            measured.summary["notes"].append(Notice("column_set_aside", template, name=name, aside=aside))
    return frame.hstack(figures)


def _joined(answered: pl.DataFrame, bank: Table) -> pl.DataFrame:
    """The questions that were answered, then the bank's others, with its columns that mean nothing to us."""
    as_cells = Table(answered.cast(pl.String))
    asked = to_questions(question_facts(as_cells), as_cells)
    rows = bank_rows(asked, bank)
    listed = prepare_questions(
        replace(bank, kind="responses")
    ).items  # A difficulty in words is no error here.
    met = {listed[row] for row in rows if row is not None}
    taken, others = {(one.assessment, one.id) for one in asked}, []
    for row, question in enumerate(listed):
        if question not in met:
            met.add(question)
            # A quiz's Q1 need not be its bank's Q1, and two rows must not share an id.
            names = chain([question.id], (f"{question.id}-{number}" for number in count(2)))
            name = next(name for name in names if (question.assessment, name) not in taken)
            taken.add((question.assessment, name))
            others.append(replace(question, id=name))
            rows.append(row)
    if others:
        answered = pl.concat([answered, questions_frame(others)], how="diagonal_relaxed")
        answered = answered.select(question_columns(answered.columns))
    found = pl.Series(rows, dtype=pl.UInt32)
    own = [name for name in bank.frame.columns if not is_contract_column(name)]
    return answered.with_columns(bank.frame[name].gather(found) for name in own)
