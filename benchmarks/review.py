"""`markbook review` on a large set under the bound: the work that it saves, and how soon it answers and relearns.

python benchmarks/review.py teacher [scientsbank|mohler]...
python benchmarks/review.py relearning
python benchmarks/review.py keys
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import polars as pl
from harness import classes_of, data_set, remembered
from one_class import app
from simulated_teacher import described, visible

from markbook.book.imports import add_responses
from markbook.book.store import Book
from markbook.formats.responses import read_responses
from markbook.review.groups import AnswerGroup
from markbook.review.learner import Learner
from markbook.review.marking import give_mark
from markbook.review.session import ReviewSession

MARKS_BETWEEN_REFITS = 48
SPLITS = {"scientsbank": "unseen_domains", "mohler": None}


def in_file_order(session: ReviewSession) -> Iterator[tuple[list[AnswerGroup], None]]:
    """From the top of each question in turn. Equal answers are still marked at once."""
    layout = session.book.layout
    place = {number: at for numbers in layout.answers_to.values() for at, number in enumerate(numbers)}
    for number in sorted(layout.ids, key=place.__getitem__):
        group = session.groups_of(session.book.answers[number].question).group_of(number)
        if group and group.status != "teacher" and group.written.key:
            yield [group], None


def teacher(name: str) -> None:
    rows = data_set(f"answers/{name}")
    rows = rows.filter(split=SPLITS[name]) if SPLITS[name] else rows
    run = remembered(f"review/{name}-app", partial(app, rows, every=MARKS_BETWEEN_REFITS, trust="bound"))
    as_many = partial(app, rows, way=in_file_order, every=rows.height, most=run["screens"], trust="bound")
    for order, found in (
        ("the app's order", run),
        ("as many from the top", remembered(f"review/{name}-top", as_many)),
    ):
        print(
            f"{name}, {order}: {described([found])}; {found['left_wrong'] / found['answers']:.1%} of all wrong"
        )


def seconds_to_relearn(copies: int) -> float:
    """CPU seconds from one mark to new suggestions, and for a whole refit. Each question has 100 answers, 10 marked."""
    rows = classes_of(data_set("answers/scientsbank").filter(split="unseen_domains"), 46, 100)[0]
    rows = rows.filter(pl.len().over("question_id") == 100)
    rows = rows.filter(pl.col("question_id").is_in(sorted(rows["question_id"].unique())[:20]))
    scores = pl.when(pl.col("draw").cast(int).rank().over("question_id") <= 10).then("score")
    one = visible(rows).hstack(rows.select(score=scores))
    table = pl.concat(one.with_columns(assessment=pl.lit(f"quiz {at}")) for at in range(copies))
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Book(Path(folder, "a.markbook"), create=True)) as book,
    ):
        add_responses(book, read_responses(table))
        session, learner, seconds = ReviewSession(book), Learner(book), []
        for _ in range(2):
            started = time.process_time()
            session.adopt(learner.suggest())
            whole = time.process_time() - started
        for group in session.groups_of(1).having("review")[:7]:
            give_mark(book, {answer.id: answer.version for answer in group.answers}, 1, session.suggestions)
            started = time.process_time()
            session.adopt(learner.suggest_quickly() or learner.suggest())
            seconds.append(time.process_time() - started)
    print(
        f"{table.height:,} answers: {statistics.median(seconds):.3f} after a mark, {whole:.2f} for a whole refit"
    )
    return statistics.median(seconds)


def relearning() -> dict[str, float]:
    small, large = seconds_to_relearn(1), seconds_to_relearn(10)
    return {"2,000": small, "20,000": large, "ratio": large / small}


if __name__ == "__main__":
    if sys.argv[1:] == ["keys"]:
        from review_keys import key_presses

        key_presses()
    elif sys.argv[1:] == ["relearning"]:
        print(relearning())
    else:
        for chosen in sys.argv[2:] or SPLITS:
            teacher(chosen)
