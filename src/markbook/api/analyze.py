"""`analyze`: how hard each question was, and how well it worked."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, get_args

import polars as pl

from markbook import formats
from markbook.errors import InputError
from markbook.formats.streaming import open_streams
from markbook.measurement.analysis import Measurements, measure
from markbook.measurement.attempts import Attempt
from markbook.measurement.log import LoadedLog
from markbook.measurement.streamed_log import StreamedLog
from markbook.result import Result, new_summary
from markbook.tables.columns import is_contract_column, set_aside
from markbook.tables.questions import prepare_questions
from markbook.tables.table import Table

Model = Literal["rasch", "2pl", "gpcm"]

# `load` forgives more than the fast reader (stray quotes, scores such as 3/5, a row of totals), so it has the
# last word on any log that is small enough for it.
MOST_ROWS_LOADED = 2_000_000


@dataclass(frozen=True)
class Analysis(Result):
    """With `irt`, `abilities` has a row a student: `student_id`, `n`, `ability` and `ability_se`."""

    abilities: pl.DataFrame | None = None


def analyze(
    responses: formats.Source,
    /,
    *,
    questions: formats.Source | None = None,
    attempt: Attempt = "first",
    irt: Model | None = None,
    min_responses: int = 10,
    include_review: bool = False,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Analysis:
    """Measure each question from students' marks. The table has a row a question.

    `responses` is a path, a polars or pandas frame, or a list of them; `grade`'s output serves as it is.
    `attempt` says which of a student's attempts at a question count. `irt` adds an item response model.
    A question with fewer than `min_responses` marks is flagged, and `predict` does not learn from it.
    Marks that `grade` left in review are used only with `include_review`.
    """
    _check_options(attempt, irt, min_responses, include_review)
    bank = None if questions is None else formats.load(questions, kind="questions", encoding=encoding)
    options: dict[str, Any] = {
        "attempt": attempt,
        "irt": irt,
        "min_responses": int(min_responses),
        "include_review": include_review,
    }
    measured = None
    if streams := open_streams(responses, columns=columns, encoding=encoding):
        log = StreamedLog(streams, bank, name_students=irt is not None)
        try:
            measured = measure(log, **options)
        except InputError:
            if log.expected_rows > MOST_ROWS_LOADED:
                raise
    if measured is None:
        table = formats.load(responses, kind="responses", columns=columns, encoding=encoding, sheet=sheet)
        measured = measure(LoadedLog(table, bank, name_students=irt is not None), **options)
    output = _with_question_columns(measured, bank)
    return Analysis(output, new_summary("analyze", **measured.summary), measured.abilities)


def _check_options(attempt: object, irt: object, min_responses: object, include_review: object) -> None:
    if attempt not in get_args(Attempt):
        raise InputError(f"attempt is first, last, best or all, not {attempt!r}.")
    if irt is not None and irt not in get_args(Model):
        raise InputError(f"irt is rasch, 2pl or gpcm, not {irt!r}.")
    if not isinstance(min_responses, Integral) or not 0 <= int(min_responses) < 2**32:
        raise InputError(f"min_responses is a whole number from 0 up, not {min_responses!r}.")
    if not isinstance(include_review, bool):
        raise InputError(f"include_review is true or false, not {include_review!r}.")


def _with_question_columns(measured: Measurements, bank: Table | None) -> pl.DataFrame:
    """The questions, the user's own columns from the questions table, and then our figures."""
    frame, figures = measured.questions, measured.figures
    if bank is not None:
        frame = frame.hstack(_own_columns(frame, bank))
        if "facility" in bank.earlier:  # an earlier analysis, which this one replaces
            frame = frame.drop(*figures.columns, pl.selectors.starts_with("irt_"), strict=False)
    for name in figures.columns:
        if name in frame.columns:
            aside = set_aside(name, frame.columns)
            frame = frame.rename({name: aside})
            measured.summary["notes"].append(f"Your column '{name}' is kept as '{aside}'.")
    return frame.hstack(figures)


def _own_columns(questions: pl.DataFrame, bank: Table) -> pl.DataFrame:
    """The bank's columns that mean nothing to us, for each question that one row of it surely stands for."""
    own = [name for name in bank.frame.columns if not is_contract_column(name)]
    if not own:
        return pl.DataFrame()
    bank, asked = prepare_questions(bank).table, Table(questions)
    found = pl.repeat(None, questions.height, dtype=pl.UInt32, eager=True)
    for key in (["question"], ["assessment", "question_id"], ["question_id"]):
        rows = pl.DataFrame([bank.text(name) for name in key]).with_row_index().unique(key, keep="none")
        wanted = pl.DataFrame([asked.text(name) for name in key])
        found = found.fill_null(wanted.join(rows, on=key, how="left", maintain_order="left")["index"])
    return bank.frame.select(bank.frame[name].gather(found) for name in own)
