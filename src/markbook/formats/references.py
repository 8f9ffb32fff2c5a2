"""A small questions table for the teacher to fill in, where a download gave no reference answer."""

import polars as pl

from markbook.tables.questions import questions_frame
from markbook.tables.responses import Responses


def missing_references(responses: Responses) -> pl.DataFrame:
    """A row for each question that has answers to mark but no reference. `--questions` reads it back."""
    rows = responses.rows.filter((pl.col("state") == "awaiting") & ~pl.col("attachment"))
    waiting = [responses.questions[index] for index in rows["question"].unique().sort()]
    missing = [question for question in waiting if not question.references and question.type != "other"]
    frame = questions_frame(missing).with_columns(reference=pl.lit(None, pl.String))
    # A derived type or maximum, once written down, would no longer follow her reference and marks.
    stated = responses.table.text("max_score").count() > 0
    if not stated or "max_score" not in frame.columns:
        frame = frame.with_columns(max_score=pl.lit(None, pl.Float64))
    order = ("assessment", "question_id", "question", "reference", "max_score")
    return frame.select(name for name in order if name in frame.columns).head(len(missing))
