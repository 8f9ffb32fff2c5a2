"""The question bank, through mark books in a folder: python benchmarks/bank.py term|development|classes|totals."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from harness import classes_of, data_set

import markbook
from markbook.api.bank import predictions, totals_expected
from markbook.book.details import describe_test
from markbook.book.imports import add_responses
from markbook.book.store import Book
from markbook.course.bank_entries import course_bank
from markbook.course.folder import Course
from markbook.formats.responses import read_responses
from markbook.metrics import rmse

LOST = 1 - pl.col("score").cast(float) / pl.col("max_score").cast(float)
ASKED = ("question_id", "question", "reference", "max_score")


@contextmanager
def empty_folder() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(folder)


def add_book(folder: Path, name: str, rows: pl.DataFrame) -> None:
    with closing(Book(folder / f"{name}.markbook", create=True)) as book:
        add_responses(
            book, read_responses(rows.select(pl.col(f"^({'|'.join(ASKED)}|student_id|answer|score)$")))
        )
        describe_test(book, name=name)


def through_a_term(name: str, tests: list[pl.DataFrame]) -> None:
    """Each test but the first is predicted from the books before it, and then becomes a book itself."""
    found, earlier = [], []
    with empty_folder() as folder:
        for at, rows in enumerate(tests):
            asked = rows.group_by("question_id", maintain_order=True).agg(
                pl.col(ASKED[1:]).first(), lost=LOST.mean()
            )
            if at:
                result = markbook.predict([asked.select(ASKED), folder]).table.head(asked.height)
                # A question that was set before is not predicted, and has its measured figure.
                figures = {"predicted": "estimate", "low": "estimate_low", "high": "estimate_high"}
                result = result.select(
                    *(pl.coalesce(pair) for pair in figures.items()), is_placed=pl.col("rank").is_not_null()
                )
                found.append(result.with_columns(lost=asked["lost"], mean=np.mean(earlier)))
            add_book(folder, f"test {at + 1:02}", rows.drop("student_id", strict=False))
            earlier += asked["lost"].to_list()
    every = pl.concat(found)
    for part, rows in (
        ("all", every),
        ("predicted", every.filter("is_placed")),
        ("cannot tell", every.filter(is_placed=False)),
    ):
        if rows.height:
            ours, mean = (
                rmse(rows["lost"].to_numpy(), rows[column].to_numpy()) for column in ("predicted", "mean")
            )
            inside = rows["lost"].is_between(rows["low"], rows["high"]).mean()
            print(
                f"{name}, {part}: {rows.height} questions, RMSE {ours:.4f} against the running mean's {mean:.4f}"
                f" ({ours / mean - 1:+.1%}), {inside:.0%} inside"
            )


def term() -> None:
    mohler = data_set("answers/mohler")
    through_a_term(
        "Mohler",
        [
            rows
            for _, rows in mohler.sort(pl.col("assignment").cast(int), maintain_order=True).group_by(
                "assignment", maintain_order=True
            )
        ],
    )


def development() -> None:
    """The sets on which the method was chosen, seven questions a test."""
    science, beetle = (
        classes_of(data_set(f"answers/{name}").filter(split="train"), 7) for name in ("scientsbank", "beetle")
    )
    through_a_term("SciEntsBank, first half", science[:10])
    through_a_term("SciEntsBank, second half", science[10:])
    through_a_term("Beetle", beetle)


def maths() -> pl.DataFrame:
    """The log has no wording, so each question is given one by which it can be known again."""
    rows = data_set("logs/math2015").with_columns(
        question="The paper's question " + pl.col("question_id"), answer=pl.lit("-")
    )
    return rows.with_columns(total=pl.col("score").cast(float).sum().over("student_id"))


def classes(draws: int = 10, size: int = 30) -> None:
    """A class from each half by total. The questions that they do not share are dealt between them."""
    rows = maths()
    whole = rows.group_by("question").agg(whole=LOST.mean())
    students = rows.unique("student_id").sort("total", "student_id")["student_id"].to_numpy()
    questions = whole["question"].sort().to_numpy()
    for shared in (4, 0):
        found = []
        for draw in range(draws):
            random = np.random.default_rng(draw)
            order = random.permutation(questions)
            with empty_folder() as folder:
                for at, (name, half) in enumerate(
                    zip(("weak", "strong"), np.array_split(students, 2), strict=True)
                ):
                    sat, asked = (
                        random.choice(half, size, replace=False),
                        [*order[:shared], *order[shared + at :: 2]],
                    )
                    add_book(
                        folder,
                        name,
                        rows.filter(
                            pl.col("student_id").is_in(sat.tolist()), pl.col("question").is_in(asked)
                        ),
                    )
                found.append(markbook.analyze(folder).table.join(whole, "question").with_columns(draw=draw))
        errors = {
            "bank": pl.col("difficulty") - pl.col("whole"),
            "raw": 1 - pl.col("facility") - pl.col("whole"),
        }
        errors = {name: error.pow(2).mean().sqrt() for name, error in errors.items()}
        every = pl.concat(found, how="diagonal_relaxed")
        bank, raw = every.select(**errors).row(0)
        nearer = every.group_by("draw").agg(**errors).filter(pl.col("bank") < pl.col("raw") - 1e-9).height
        inside = every["whole"].is_between(every["difficulty_low"], every["difficulty_high"]).mean()
        print(
            f"{shared} shared: RMSE {bank:.3f} against the raw shares' {raw:.3f}, nearer in {nearer} of {draws},"
            f" {inside:.0%} inside, {every['linked'].mean():.0%} linked"
        )


def totals(draws: int = 10, size: int = 30) -> None:
    """One class sits all twenty. Ten of them then make a test, whose expected totals meet all the other students'."""
    rows, inside = maths(), []
    for draw in range(draws):
        random = np.random.default_rng(draw)
        sat = pl.col("student_id").is_in(
            random.choice(rows["student_id"].unique().sort(), size, replace=False).tolist()
        )
        with empty_folder() as folder:
            add_book(folder, "first", rows.filter(sat))
            bank = course_bank(Course(folder))
        test = [bank.distinct[at] for at in random.permutation(20)[:10]]
        expected = totals_expected(bank, test, predictions(bank))
        others = rows.filter(~sat, pl.col("question").is_in([one.question.text for one in test]))
        found = others.group_by("student_id").agg(pl.col("score").cast(float).sum())["score"]
        inside.append(found.is_between(expected.low, expected.high).mean())
    print(
        f"Inside the range for four students in five: {np.mean(inside):.0%} ({min(inside):.0%} to {max(inside):.0%})"
    )


if __name__ == "__main__":
    {"term": term, "development": development, "classes": classes, "totals": totals}[sys.argv[1]]()
