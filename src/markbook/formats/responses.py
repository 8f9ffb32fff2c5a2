"""Reading answers together with their questions, and listing the questions that lack a reference."""

from collections.abc import Iterable

import polars as pl

from markbook import formats
from markbook.formats.reading import AS_GUESSED, Reading
from markbook.tables.questions import Question, questions_frame
from markbook.tables.responses import Responses, prepare_responses
from markbook.tables.table import Table


def read_responses(
    responses: formats.Source,
    questions: formats.Source | None = None,
    reading: Reading = AS_GUESSED,
    *,
    needs_answers: bool = True,
) -> Responses:
    """Without `needs_answers`, marks alone will do, as in Moodle's Grades download."""
    table = formats.load(responses, reading, kind="responses")
    if needs_answers or "score" not in table.frame.columns:
        table.require("answer")
    return prepare_responses(table, read_questions(questions, reading.encoding))


def read_answers(responses: formats.Source, reading: Reading) -> Table:
    table = formats.load(responses, reading, kind="responses")
    table.require("answer")
    return table


def read_questions(questions: formats.Source | None, encoding: str | None) -> Table | None:
    return (
        None if questions is None else formats.load(questions, Reading(encoding=encoding), kind="questions")
    )


def missing_references(responses: Responses) -> pl.DataFrame:
    """A row for each question that has answers to mark but no reference. `--questions` reads it back."""
    waiting = (responses.questions[index] for index in awaited(responses))
    return to_fill_in(waiting, responses.table.text("max_score").count() > 0)


def awaited(responses: Responses) -> list[int]:
    """The questions that have answers to mark."""
    rows = responses.rows.filter((pl.col("state") == "awaiting") & ~pl.col("attachment"))
    return rows["question"].unique().sort().to_list()


def to_fill_in(waiting: Iterable[Question], has_maxima: bool) -> pl.DataFrame:
    missing = [
        question
        for question in waiting
        if not (question.references or question.scheme) and question.type != "other"
    ]
    frame = questions_frame(missing).with_columns(reference=pl.lit(None, pl.String))
    # A derived type or maximum, once written down, would no longer follow the teacher's reference and marks.
    if not has_maxima or "max_score" not in frame.columns:
        frame = frame.with_columns(max_score=pl.lit(None, pl.Float64))
    order = ("assessment", "question_id", "question", "reference", "max_score")
    return frame.select(name for name in order if name in frame.columns).head(len(missing))
