"""The five states of a response, the text that counts as no answer, and the checks on a teacher's scores."""

import re

import polars as pl

from markbook.notices import Notice, series
from markbook.tables.columns import STATES
from markbook.tables.identifiers import text_key
from markbook.tables.table import Table

_TAG = re.compile(r"</?(?:p|br|div|span|b|i|u|strong|em|ol|ul|li|h\d)\b[^<>]*>", re.IGNORECASE)


def rounding(decimals: int = 2) -> float:
    """How far a platform's figure may be from the truth. It rounds each maximum, mark and total separately."""
    return 0.51 / 10.0**decimals


def state_word(cell: pl.Expr) -> pl.Expr:
    """`Not shown` and `not-shown` are `not_shown`."""
    return cell.str.strip_chars().str.to_lowercase().str.replace_all(r"[ -]", "_")


def state_of(stated: pl.Expr, score: pl.Expr, empty: pl.Expr) -> pl.Expr:
    """A row's state from its `state` cell, its score, and whether its answer cell is empty.

    The cell may be out of date, as the teacher fills in and clears scores without touching it.
    """
    return (
        pl.when(stated.is_in(["not_shown", "unfinished"]))
        .then(stated)
        .when((stated == "blank") & (score == 0))
        .then(stated)
        .when(score.is_not_null())
        .then(pl.lit("marked"))
        .when(stated == "awaiting")
        .then(stated)
        .when(empty)
        .then(pl.lit("blank"))
        .otherwise(pl.lit("awaiting"))
    )


def read_states(table: Table, scores: pl.Series, answers: pl.Series | None = None) -> pl.DataFrame:
    """Each row's `answer`, `score`, `state`, `attachment` and `scan`. `answers` are the cells less any template.

    `scan` is null for a typed answer, and else the doubts about its reading, which may be none.
    """
    answers = table.text("answer") if answers is None else answers
    rows = pl.DataFrame({"stated": table.text("state"), "score": scores, "answer": answers}).with_columns(
        state_word(pl.col("stated"))
    )
    unknown = ~rows["stated"].is_in(STATES)
    if unknown.any():
        index = unknown.arg_true()[0]
        raise table.error(
            Notice(
                "unknown_state",
                "'{cell}' is not one of: {states}.",
                cell=table.frame["state"][index],
                states=series(STATES),
            ),
            index,
            "state",
        )
    only_template = answers.is_null() & table.text("answer").is_not_null()
    rows = rows.with_columns(rows["stated"].set(only_template & (rows["stated"] == "awaiting"), None))
    stated, state, score = pl.col("stated"), pl.col("state"), pl.col("score")
    has_answers = "answer" in table.frame.columns
    with_files = table.text("attachments").str.contains(r"\w\.[A-Za-z]").fill_null(False)
    doubts = table.text("scan_doubt")
    is_unseen = pl.lit(doubts.is_not_null())
    empty = (
        pl.col("answer").is_null() & pl.lit(~with_files) & ~is_unseen if has_answers else stated == "blank"
    )
    rows = rows.with_columns(state=state_of(stated, score, empty))
    absent = state.is_in(["not_shown", "unfinished"])
    if ignored := rows.select((absent & (score != 0)).sum()).item():
        table.warnings.append(
            Notice(
                "scores_ignored",
                "The score is ignored in {number:,} of the rows whose state is not_shown or unfinished."
                " Clear the state cell to make it count.",
                number=ignored,
            )
        )
    return rows.select(
        answer=pl.col("answer").fill_null(""),
        score=pl.when(~absent).then(score),
        state=state,
        # An empty answer that is awaiting, not blank, was handed in with no text that we can see.
        # A doubtful scan is likewise more than its text.
        attachment=((state == "awaiting") & (pl.col("answer").is_null() | pl.lit(with_files))) | is_unseen,
        scan=pl.when(is_unseen | pl.lit(table.text("scan").is_not_null())).then(pl.lit(doubts.fill_null(""))),
    )


def check_scores(table: Table, scores: pl.Series, maxima: pl.Series) -> None:
    """A bonus is known by the platform having given it, or by a question that is worth nothing."""
    above = (
        (scores > maxima + rounding())
        & (maxima != 0)
        & ~(scores <= table.numbers("platform_score")).fill_null(False)
    )
    if above.any():
        index = above.arg_true()[0]
        raise table.error(
            Notice(
                "score_above_maximum",
                "The score {score:g} is above the maximum, {maximum:g}. A bonus goes in a question of its"
                " own, whose maximum is 0.",
                score=scores[index],
                maximum=maxima[index],
            ),
            index,
            "score",
        )
    # Platforms take marks off for wrong choices, and their rows always carry a state. In a typed
    # sheet a negative score is more likely a slip, or a code for "absent".
    penalty = (table.text("state") == "marked").fill_null(False) & (scores >= -maxima - rounding())
    penalty = penalty | (maxima == 0) | (scores == table.numbers("platform_score")).fill_null(False)
    below = (scores < 0) & ~penalty
    if below.any():
        index = below.arg_true()[0]
        raise table.error(
            Notice(
                "score_below_zero",
                "The score {score:g} is below 0. Leave the cell empty if it is unmarked.",
                score=scores[index],
            ),
            index,
            "score",
        )
    if bonus := int((scores > maxima + rounding()).sum()):
        table.notes.append(
            Notice(
                "bonus_marks",
                "Scores above the maximum in {number:,} of the rows count as bonus marks.",
                number=bonus,
            )
        )
    if negative := int((scores < 0).sum()):
        table.warnings.append(
            Notice(
                "penalties", "Negative scores in {number:,} of the rows count as penalties.", number=negative
            )
        )


def without_template(answers: pl.Series, templates: pl.Series) -> pl.Series:
    """The answers less the text that the box held before the student typed; null where nothing else was written."""
    rows = (answers.is_not_null() & templates.is_not_null()).arg_true()
    if rows.is_empty():
        return answers
    own = [_own_words(answers[row], templates[row]) for row in rows]
    return answers.clone().scatter(rows, pl.Series(own, dtype=pl.String))


def _own_words(answer: str, template: str) -> str | None:
    # Moodle's downloads turn bold text to capitals and wrap long lines.
    if text_key(_TAG.sub("", answer)) == text_key(template):
        return None
    for line in filter(str.strip, template.splitlines()):
        words = r"\s+".join(map(re.escape, line.split()))
        answer = re.sub(rf"(?<!\w){words}(?!(?<=\w)\w)", "", answer, count=1, flags=re.IGNORECASE)
    return answer.strip() if _TAG.sub("", answer).strip() else None
