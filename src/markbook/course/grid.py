"""One test's marks by student and question, their means, and the grades that hang on automatic marks."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from markbook.course.tests import Test, percentage
from markbook.metrics import is_wrong

LEAST_CHANCE = 0.01  # Of another grade, for a student to be listed.
_MOST_STEPS = 20


@dataclass(frozen=True)
class Summary:
    """Of the students who have a total. Means are percentages, but for `mean_total`."""

    questions: dict[int, float | None]
    mean: float | None
    mean_total: float | None
    grades: dict[str | None, int]
    classes: dict[str | None, tuple[int, float | None]]  # How many students, and their mean.


@dataclass(frozen=True)
class Near:
    student: str
    grade: str | None
    could_be: list[str | None]
    chance: float  # Rough: it takes the marks to err independently, and any wrong mark to be as likely.
    answers: list[int]  # To check, the most doubtful first.


def grid(test: Test) -> pl.DataFrame:
    """A row for each `student` and `question` of the attempt that counts: `answer`, `mark`, `max_score`, `status`.

    Under the average rule the mark is the attempts' mean, and the answer is the last.
    """
    status = pl.col("status")
    return (
        test.answers.filter(pl.col("weight") > 0)
        .sort("attempt", maintain_order=True)
        .group_by("student", "question", maintain_order=True)
        .agg(
            pl.col("answer").last(),
            mark=pl.when(~pl.col("mark").has_nulls()).then((pl.col("mark") * pl.col("weight")).sum()),
            max_score=(pl.col("max_score") * pl.col("weight")).sum(),
            status=pl.coalesce(
                *(pl.when((status == one).any()).then(pl.lit(one)) for one in ("review", "auto", "teacher"))
            ),
        )
    )


def summary(test: Test) -> Summary:
    """A question has a mean once all its answers are settled: those settled first are no fair sample."""
    done = test.students.filter(state="done")
    mean = percentage(pl.col("mark").sum(), pl.col("max_score").sum())
    means = dict(grid(test).group_by("question").agg(pl.when(~pl.col("mark").has_nulls()).then(mean)).rows())
    classes = done.group_by("class").agg(pl.len(), pl.col("percent").mean()).sort("class", nulls_last=True)
    given = Counter(done["grade"]) if test.boundaries else Counter()
    grades = [grade for grade, _ in test.boundaries] + [None] * (None in given)
    percent, total = done.select(pl.col("percent", "total").mean()).row(0)
    return Summary(
        {asked.number: means.get(asked.number) for asked in test.questions},
        percent,
        total,
        {grade: given[grade] for grade in grades},
        {name: (students, percent) for name, students, percent in classes.rows()},
    )


def near_boundaries(test: Test) -> list[Near]:
    """The students whose grade could change if their automatic marks were checked, the likeliest first.

    That is so if wrong marks would do it with a chance of `LEAST_CHANCE`, or if one step on one mark would, which is
    too little to count as wrong.
    """
    if not test.boundaries:
        return []
    doubtful = test.answers.filter(pl.col("weight") > 0, pl.col("doubt") > 0, pl.col("max_score") > 0)
    by_student = doubtful.sort("doubt", descending=True).rows_by_key("student", named=True)
    steps = {asked.number: asked.question.step for asked in test.questions}
    for (number,), marks in test.answers.drop_nulls("mark").group_by("question"):
        steps[number] = steps[number] or (1.0 if (marks["mark"] % 1 == 0).all() else 0.5)
    found = (
        _near(test, student, by_student[student["student"]], steps)
        for student in test.students.drop_nulls("percent").iter_rows(named=True)
        if student["student"] in by_student
    )
    return sorted(filter(None, found), key=lambda one: -one.chance)


def _near(
    test: Test, student: dict[str, Any], answers: list[dict[str, Any]], steps: dict[int, Any]
) -> Near | None:
    def grade_after(change: float) -> str | None:
        percent = 100 * (student["total"] + change) / student["out_of"]
        return next((grade for grade, least in test.boundaries if percent >= least - 1e-9), None)

    spread, small, moves = {0.0: 1.0}, set(), {}
    for answer in answers:
        mark, maximum, doubt = answer["mark"], answer["max_score"], answer["doubt"]
        marks = np.linspace(
            0, maximum, 1 + int(np.clip(round(maximum / steps[answer["question"]]), 1, _MOST_STEPS))
        )
        changes, is_far = (marks - mark) * answer["weight"], is_wrong(marks / maximum, mark / maximum)
        moves[answer["answer"]] = changes
        small |= set(changes[~is_far & (np.abs(marks - mark) <= marks[1] + 1e-9)])
        after = defaultdict[float, float](float)
        for before, chance in spread.items():
            after[before] += chance * (1 - doubt)
            for change in changes[is_far]:
                after[round(before + change, 3)] += chance * doubt / is_far.sum()
        spread = {change: chance for change, chance in after.items() if chance > 1e-7}
    chances = defaultdict[str | None, float](float)
    for change, chance in spread.items():
        chances[grade_after(change)] += chance
    chances.pop(student["grade"], None)
    others = set(map(grade_after, small)) - {student["grade"]}
    if sum(chances.values()) >= LEAST_CHANCE:
        others |= {grade for grade, chance in chances.items() if chance >= LEAST_CHANCE / len(chances)}
    if not others:
        return None
    order = [grade for grade, _ in test.boundaries] + [None]
    ways = {np.sign(order.index(student["grade"]) - order.index(grade)) for grade in others}
    checked = [answer for answer, changes in moves.items() if ways & set(np.sign(changes))]
    could_be = [grade for grade in order if grade in others]
    return Near(student["student"], student["grade"], could_be, float(sum(chances.values())), checked)
