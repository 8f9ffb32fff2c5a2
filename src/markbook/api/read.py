"""Any supported file as one of the two plain tables."""

import warnings
from collections.abc import Mapping

import polars as pl

from markbook import formats
from markbook.errors import InputError
from markbook.result import Result, new_summary
from markbook.tables.columns import STATES, Kind
from markbook.tables.questions import prepare_questions
from markbook.tables.responses import prepare_responses


def read(
    source: formats.Source,
    /,
    *,
    kind: Kind | None = None,
    questions: formats.Source | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> pl.DataFrame:
    """Read tables, a platform's downloads or question banks as a responses or a questions table.

    `kind` is `"responses"` or `"questions"`; without it the content decides. `questions` is joined to the
    responses. `columns` maps Markbook's names to your headers. Whatever was left out or is in doubt is
    raised as a `UserWarning`.
    """
    result = convert(source, kind=kind, questions=questions, columns=columns, encoding=encoding, sheet=sheet)
    for warning in result.summary["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return result.table


def convert(
    source: formats.Source,
    *,
    kind: Kind | None = None,
    questions: formats.Source | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Result:
    """`read`, with a summary of what was read."""
    if kind not in (None, "responses", "questions"):
        raise InputError(f"kind is responses or questions, not {kind!r}.")
    if questions is not None and kind == "questions":
        raise InputError("--questions is joined to responses, so it cannot go with --kind questions.")
    wanted = kind if questions is None else "responses"
    table = formats.load(source, kind=wanted, columns=columns, encoding=encoding, sheet=sheet)
    figures: dict[str, object]
    if table.kind == "questions":
        table = prepare_questions(table).table
        frame, figures = table.typed(), {"questions": table.frame.height}
    else:
        bank = None if questions is None else formats.load(questions, kind="questions", encoding=encoding)
        responses = prepare_responses(table, bank)
        table, states = responses.table, responses.rows["state"]
        frame = table.typed().with_columns(states)
        figures = {
            "questions": len(responses.questions),
            "students": responses.rows["student_id"].drop_nulls().n_unique(),
            "states": {state: int((states == state).sum()) for state in STATES},
        }
    summary = new_summary(
        "convert", notes=table.notes, warnings=table.warnings, kind=table.kind, rows=frame.height, **figures
    )
    return Result(frame, summary)
