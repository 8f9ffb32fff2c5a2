"""The marks that a platform gave: when they count, when they contradict the key, and setting them aside."""

from collections.abc import Sequence

import polars as pl

from markbook.notices import Notice, Phrase, Plural
from markbook.tables import caveats
from markbook.tables.cells import is_yes
from markbook.tables.questions import Question
from markbook.tables.table import Table
from markbook.tables.wording import listing, quoted


def set_aside_marks(table: Table, regrade: pl.Series) -> None:
    """Move to `replaced_score` the platform's marks that the teacher cleared, or asked to have given again.

    `regrade` is each row's question's cell. Once moved, a mark cannot be taken for the same mark typed later.
    """
    if "platform_score" not in table.frame.columns:
        return
    theirs, scores = table.numbers("platform_score"), table.numbers("score")
    asked = pl.select(is_yes(pl.lit(regrade))).to_series().fill_null(False)
    cleared = (table.text("state") == "marked").fill_null(False) & scores.is_null()
    replaced = theirs.is_not_null() & (asked | cleared)
    if not replaced.any():
        return
    unmarked = replaced & (scores == theirs).fill_null(False)
    table.frame = table.frame.with_columns(
        score=table.text("score").set(unmarked, None),
        replaced_score=table.text("platform_score").zip_with(replaced, table.text("replaced_score")),
        platform_score=table.text("platform_score").set(replaced, None),
    )
    if unmarked.any():
        template = "Set aside the platform's marks for {number:,} of the answers, as asked."
        table.notes.append(Notice("platform_marks_set_aside", template, number=int(unmarked.sum())))


def with_certain_zeros(table: Table, types: pl.Series) -> pl.Series:
    """The scores. A platform's 0 is held back while it may be an unmarked essay's, but for a choice it is a mark."""
    scores = table.numbers("score")
    if "platform_score" in table.frame.columns:
        certain = scores.is_null() & ((table.numbers("platform_score") == 0) & (types == "choice")).fill_null(
            False
        )
        if certain.any():
            scores = scores.set(certain, 0.0)
            table.frame = table.frame.with_columns(table.text("score").set(certain, "0"))
    return scores


def held_zeros(table: Table) -> pl.Series:
    """The rows whose 0 may be a real one, since the platform has marks for other answers to the question."""
    if not {"platform_score", "question_id"} <= set(table.frame.columns):
        return pl.repeat(False, table.frame.height, eager=True)
    rows = pl.DataFrame(
        [*map(table.text, ("assessment", "question_id", "score", "state")), table.numbers("platform_score")]
    )
    theirs = pl.col("platform_score")
    is_held = (theirs == 0) & pl.col("score").is_null() & (pl.col("state") == "awaiting")
    return (
        rows.select(is_held & (theirs.max().over("assessment", "question_id") > 0))
        .to_series()
        .fill_null(False)
    )


def with_held_zeros_counted(table: Table) -> Table:
    """For analysis. Without its zeros, a question that is fully marked would seem to be one that nobody got wrong."""
    if not (held := held_zeros(table)).any():
        return table
    table = table.copy()
    table.frame = table.frame.with_columns(table.text("score").set(held, "0"))
    table.warnings = [one for one in table.warnings if getattr(one, "code", "") != "canvas_zeros"]
    template = (
        "Zeros ({number:,}) count as the platform gave them. Canvas also shows 0 for an essay that is not yet"
        " marked."
    )
    table.notes.append(Notice("zeros_counted", template, number=int(held.sum())))
    return table


def with_zeros_for_review(table: Table, facts: pl.DataFrame, position: pl.Series) -> pl.DataFrame:
    """The questions' facts, with a caveat so that no automatic mark replaces a 0 that the teacher gave."""
    if not (held := held_zeros(table)).any():
        return facts
    is_held = pl.int_range(pl.len()).is_in(position.filter(held).implode()) & ~is_yes(
        pl.col("regrade")
    ).fill_null(False)
    caveat = pl.when(is_held & pl.col("type").ne_missing("choice")).then(pl.lit(caveats.HELD_ZERO))
    return facts.with_columns(pl.col("marking_caveat").fill_null(caveat))


def warn_of_contradictions(table: Table, questions: Sequence[Question], rows: pl.DataFrame) -> None:
    """A key that was wrong on the platform leaves marks that would otherwise stand, and teach."""
    if "platform_score" not in table.frame.columns:
        return
    keys = pl.DataFrame(
        [
            (at, text, text in question.references)
            for at, question in enumerate(questions)
            if question.match == "any" and question.references and question.max_score
            for text in dict.fromkeys((*question.references, *question.distractors))
        ],
        schema={"question": rows["question"].dtype, "answer": pl.String, "is_right": pl.Boolean},
        orient="row",
    )
    theirs = rows.filter(rows["score"] == table.numbers("platform_score")).join(
        keys, on=["question", "answer"]
    )
    score = pl.col("score")
    wrong = theirs.filter(pl.when("is_right").then(score <= 0).otherwise(score >= pl.col("max_score")))
    if wrong.height:
        titles = listing(quoted(questions[at].opening) for at in wrong["question"].unique().sort())
        template = (
            "The platform's marks contradict the key for {answers} to {titles}. They stand for now. To mark such a"
            " question again by the key, write yes beside it in a 'regrade' column of the questions table."
        )
        answers = Phrase(Plural("{number:,} answer", "{number:,} answers"), number=wrong.height)
        table.warnings.append(Notice("marks_contradict_key", template, answers=answers, titles=titles))
