"""`markbook review`: the work that it saves a simulated teacher, and how soon it answers a key.

python benchmarks/review.py teacher [scientsbank|mohler|beetle]...
python benchmarks/review.py keys
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import data_set, remembered

from markbook.book.imports import add_responses
from markbook.book.store import Book
from markbook.formats.responses import read_responses
from markbook.grading.probabilities import is_wrong
from markbook.grading.scorer import CachedScorer
from markbook.review.groups import AnswerGroup
from markbook.review.learner import Learner
from markbook.review.marking import give_mark
from markbook.review.session import ReviewSession

SEEDS = range(5)
MARKS_BETWEEN_REFITS = 48
SPLITS = {"scientsbank": "unseen_domains", "mohler": None, "beetle": "train"}  # Beetle is for development.

Way = Callable[[ReviewSession], Iterator[tuple[AnswerGroup, bool | None]]]


def answers(name: str) -> pl.DataFrame:
    frame = data_set(f"answers/{name}")
    frame = frame.filter(pl.col("split") == SPLITS[name]) if SPLITS[name] else frame
    return frame.select(pl.col("^(question_id|question|reference.*|answer|score|max_score)$"))


def in_the_apps_order(session: ReviewSession) -> Iterator[tuple[AnswerGroup, bool | None]]:
    """She stays on a question until the app sends her on."""
    question = None
    while (question := session.queue().next_question(question)) is not None:
        while (queue := session.queue()).stage(session.groups_of(question)) == "marking":
            turn = next(queue.turns(session.groups_of(question)))
            yield turn.group, turn.is_sampled


def in_file_order(session: ReviewSession, evenly: bool = False) -> Iterator[tuple[AnswerGroup, bool | None]]:
    """From the top of the file or, `evenly`, of each question in turn. Equal answers are still marked at once."""
    layout = session.book.layout
    place = {number: at for numbers in layout.answers_to.values() for at, number in enumerate(numbers)}
    for number in sorted(layout.ids, key=place.__getitem__) if evenly else layout.ids:
        group = session.groups_of(session.book.answers[number].question).group_of(number)
        if group and group.status != "teacher" and group.written.key:
            yield group, None


def simulate(frame: pl.DataFrame, way: Way, seed: int, scorers: list[CachedScorer], most: int = 0) -> dict:
    """Mark with the data set's scores until the app says stop or, with `most`, for that many key presses."""
    with tempfile.TemporaryDirectory() as folder:
        book = Book(Path(folder, "class.markbook"), create=True)
        book.database.execute("PRAGMA synchronous = OFF")
        add_responses(book, read_responses(frame.drop("score")))
        book.configure(seed=seed)
        truth = dict(zip(book.layout.ids, frame["score"].cast(float), strict=True))
        session, learner, presses = ReviewSession(book), Learner(book), 0
        scorers[:] = scorers or [learner.scorer]
        learner.scorer = scorers[0]
        session.suggestions = learner.suggest()
        while session.queue().next_question() is not None and not 0 < most <= presses:
            for group, sampled in way(session):
                seen = {answer.id: answer.version for answer in group.answers}
                give_mark(book, seen, truth[group.first.id], session.suggestions, sampled=sampled)
                presses += 1
                if presses == most:
                    break
                if not most and presses % MARKS_BETWEEN_REFITS == 0:
                    session.suggestions = learner.suggest()
            session.suggestions = learner.suggest()
        figures = _outcome(session, truth) | {"presses": presses}
        book.close()
    return figures


def _outcome(session: ReviewSession, truth: dict[int, float]) -> dict:
    statuses, wrong = [], []
    for group in (group for grouped in session.all_groups() for group in grouped.groups):
        mark = group.suggestion.mark if group.suggestion else group.first.score
        for answer in group.answers:
            statuses.append(group.status)
            wrong.append(is_wrong(mark / group.written.maximum, truth[answer.id] / group.written.maximum))
    status, wrong = np.array(statuses), np.array(wrong)
    return {
        "answers": len(status),
        **{name: float(np.mean(status == name)) for name in ("teacher", "auto", "review")},
        "automatic_wrong": float(wrong[status == "auto"].mean()) if "auto" in statuses else 0.0,
        "all_wrong": float(wrong.mean()),
    }


def teacher(name: str) -> None:
    run = partial(simulate, answers(name), scorers=[])
    runs = {}
    for seed in SEEDS:
        runs[f"app, seed {seed}"] = remembered(f"review-{name}-{seed}", partial(run, in_the_apps_order, seed))
        print(name, seed, runs[f"app, seed {seed}"], file=sys.stderr, flush=True)
    mean = pl.DataFrame(list(runs.values())).mean().row(0, named=True)
    runs["app, mean"] = mean
    for label, evenly in (("file", False), ("evenly", True)):
        as_many = partial(run, partial(in_file_order, evenly=evenly), 0, most=round(mean["presses"]))
        runs[f"as many marks, {label}"] = remembered(f"review-{name}-{label}", as_many)
    with pl.Config(tbl_cols=-1, tbl_width_chars=160, float_precision=3):
        print(name, pl.DataFrame([{"order": queue, **figures} for queue, figures in runs.items()]))


if __name__ == "__main__":
    if sys.argv[1:] == ["keys"]:
        from review_keys import key_presses

        key_presses()
    else:
        for chosen in sys.argv[2:] or ["scientsbank", "mohler"]:
            teacher(chosen)
