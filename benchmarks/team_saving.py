"""The share marked by hand when four classes of 30 have a book each, and when all 120 students are in one.

    python benchmarks/team_saving.py

Results are kept in benchmarks/runs, so an interrupted run goes on where it stopped.
"""

from functools import partial

import polars as pl
from harness import classes_of, data_set
from one_class import app, each
from simulated_teacher import described

SETS = ("cesa_zh", "beetle", "saf_de", "asap")  # No other has 120 answers to a question.
STUDENTS, CLASS = 120, 30


def year_group(name: str) -> pl.DataFrame:
    """The first answers to the questions that have enough, and that the prior has not seen."""
    rows = data_set(f"answers/{name}")
    if "split" in rows.columns:
        rows = rows.filter(split="unseen_questions")
    return classes_of(rows.filter(pl.len().over("question_id") >= STUDENTS), students=STUDENTS)[0]


if __name__ == "__main__":
    run = partial(app, every=10, trust="estimate")
    for name in SETS:
        rows = year_group(name)
        turn = (pl.col("draw").cast(int).rank("ordinal").over("question_id") - 1) // CLASS
        classes = {at: rows.filter(turn == at) for at in range(STUDENTS // CLASS)}
        print(f"{name}, {rows['question_id'].n_unique()} questions")
        for size, books in ((CLASS, classes), (STUDENTS, {0: rows})):
            runs = each(f"books-of-{size}-{name}", books, run)
            by_hand = sum(one["screens"] for one in runs) / rows.height  # One mark serves equal answers.
            print(f"    {size}: {by_hand:.1%} by hand; with equal answers, {described(runs)}", flush=True)
