"""A teacher who starts with no marks, and gives a public data set's score to whatever Markbook puts forward."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import markbook
from markbook.book.imports import add_responses
from markbook.book.store import Book
from markbook.formats.responses import read_responses
from markbook.metrics import is_wrong
from markbook.review.groups import AnswerGroup
from markbook.review.learner import Learner
from markbook.review.marking import give_mark
from markbook.review.session import ReviewSession
from markbook.schemes.parser import confirmed

ROWS_A_ROUND = 10  # marked from the top of a file, between one run of `grade` and the next

# What is on the screen at each turn, and whether it was drawn at random.
Way = Callable[[ReviewSession], Iterator[tuple[list[AnswerGroup], bool | None]]]


@dataclass
class Tally:
    answers: int = 0
    marked: int = 0  # by the teacher. In the app, one key marks equal answers too.
    automatic: int = 0
    wrong: int = 0  # of those
    stated_wrong: float = 0.0  # Markbook's own estimate of that
    screens: int = 0
    corrections: int = 0  # of suggestions that were wrong
    exact_corrections: int = 0  # of suggestions that differed at all
    visits: int = 0  # to questions
    guarded: int = 0  # Screens that a rule or a guard put forward, and not the model's doubt.
    left_wrong: int = 0  # Wrong marks among all the answers, were the suggestions in review taken too.


def visible(rows: pl.DataFrame) -> pl.DataFrame:
    """What the grader may see: no score, and no column that is for evaluation. Schemes are confirmed as drafted."""
    rows = rows.select(pl.col("^(question.*|reference.*|scheme|answer|max_score|second)$"))
    if "scheme" not in rows.columns:
        return rows
    readings = {one.id: confirmed(one) for one in read_responses(rows).questions if one.scheme}
    return rows.with_columns(scheme_reading=pl.col("question_id").replace_strict(readings, default=None))


def one_at_a_time(session: ReviewSession) -> Iterator[tuple[list[AnswerGroup], bool | None]]:
    """The teacher stays on a question until the app goes on."""
    question = None
    while (question := session.queue().next_question(question)) is not None:
        while (queue := session.queue()).stage(session.groups_of(question)) == "marking":
            turn = next(queue.turns(session.groups_of(question)))
            yield [turn.group], turn.is_sampled


def by_groups(session: ReviewSession) -> Iterator[tuple[list[AnswerGroup], bool | None]]:
    while (question := session.queue().next_question()) is not None:
        yield session.queue().batch(session.groups_of(question)), False


def in_the_app(
    rows: pl.DataFrame,
    path: Path,
    way: Way = one_at_a_time,
    *,
    every: int = 3,
    most: int = 0,
    **settings: Any,
) -> dict[str, Any]:
    """Until the app says stop, or for `most` screens. The model learns after `every` screens, and at the end."""
    with closing(Book(path, create=True)) as book:
        book.database.execute("PRAGMA synchronous = OFF")
        add_responses(book, read_responses(visible(rows)))
        book.configure(**settings)
        truth = dict(zip(book.layout.ids, rows["score"].cast(float), strict=True))
        session, learner, tally, question = ReviewSession(book), Learner(book), Tally(), None
        session.adopt(learner.suggest())
        while session.queue().next_question() is not None and not 0 < most <= tally.screens:
            for groups, sampled in way(session):
                for group in groups:
                    score, maximum = truth[group.first.id], group.written.maximum
                    suggested = (group.suggestion and group.suggestion.mark) or 0.0
                    tally.corrections += bool(
                        is_wrong(np.array(suggested / maximum), np.array(score / maximum))
                    )
                    tally.exact_corrections += abs(suggested - score) > 1e-6
                    seen = {answer.id: answer.version for answer in group.answers}
                    give_mark(book, seen, score, session.suggestions, sampled=sampled)
                tally.screens += 1
                tally.guarded += not groups[0].can_be_sampled
                tally.visits += groups[0].first.question != question
                question = groups[0].first.question
                if tally.screens == most:
                    break
                if tally.screens % every == 0:
                    session.adopt(learner.suggest())
            session.adopt(learner.suggest())
        found = [
            (
                group.status,
                group.suggestion.mark if group.suggestion else answer.score,
                truth[answer.id],
                group.written.maximum,
            )
            for grouped in session.all_groups()
            for group in grouped.groups
            for answer in group.answers
        ]
        return _counted(tally, *map(np.array, zip(*found, strict=True)), session.trust)


def by_priority(rows: pl.DataFrame, **options: Any) -> dict[str, Any]:
    """The teacher marks the top of the list and grades that file again, until nothing is in review."""
    truth, tally = rows["score"].cast(float), Tally()
    result = markbook.grade(visible(rows), **options)
    while result.summary["counts"]["review"]:
        is_next = pl.col("priority") <= ROWS_A_ROUND
        table = result.table.with_columns(score=pl.when(is_next).then(truth).otherwise("score"))
        result, tally.screens = markbook.grade(table, **options), tally.screens + 1
    columns = (result.table["status"], result.table["mark"], truth, result.table["max_score"])
    return _counted(tally, *(column.to_numpy() for column in columns), result.summary["trust"])


def _counted(
    tally: Tally,
    status: np.ndarray,
    marks: np.ndarray,
    truth: np.ndarray,
    maxima: np.ndarray,
    trust: dict[str, Any],
) -> dict[str, Any]:
    wrong, is_automatic = is_wrong(marks / maxima, truth / maxima), status == "auto"
    tally.answers, tally.marked = len(status), int((status == "teacher").sum())
    tally.automatic, tally.wrong = int(is_automatic.sum()), int(wrong[is_automatic].sum())
    tally.stated_wrong, tally.left_wrong = (
        (trust["error_estimate"] or 0.0) * tally.automatic,
        int(wrong.sum()),
    )
    return asdict(tally)


def described(runs: list[dict[str, Any]]) -> str:
    """The mean share marked in a class, and the share wrong of all the classes' automatic marks together."""
    total = {name: sum(run[name] for run in runs) for name in runs[0]}
    automatic = max(1, total["automatic"])
    return (
        f"marks {np.mean([run['marked'] / run['answers'] for run in runs]):.1%}; of {total['automatic']} automatic, "
        f"{total['wrong'] / automatic:.1%} wrong, {total['stated_wrong'] / automatic:.1%} stated; "
        f"{total['guarded'] / total['answers']:.1%} held up by rules and guards"
    )
