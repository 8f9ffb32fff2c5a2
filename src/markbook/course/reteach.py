"""Which topics to teach again, and the wrong ideas behind them."""

from dataclasses import dataclass

import polars as pl

from markbook.course.term import Term
from markbook.measurement.misconceptions import class_summary

WEAK = 60  # percent: a topic whose mean is below it is listed
# With fewer, the mean's standard error can be above ten points.
FEWEST_ANSWERS, FEWEST_STUDENTS = 20, 8
_MOST_IDEAS = 5


@dataclass(frozen=True)
class Idea:
    test: str
    question: str
    idea: str
    count: int
    quotation: str


@dataclass(frozen=True)
class Weak:
    topic: str
    percent: float
    students: int
    answers: int
    ideas: list[Idea]


def teach_again(term: Term, group: str | None = None) -> list[Weak]:
    """For one class or for all, the weakest topic first."""
    weak = _means(term, group).filter("is_enough", pl.col("percent") < WEAK).sort("percent", "topic")
    return [
        Weak(topic, percent, students, answers, _ideas(term, group, topic))
        for topic, percent, students, answers in weak.drop("is_enough").iter_rows()
    ]


def too_few(term: Term, group: str | None = None) -> list[str]:
    """The topics of which nothing can be said yet."""
    return _means(term, group).filter(~pl.col("is_enough"))["topic"].to_list()


def _of_class(term: Term, rows: pl.DataFrame, group: str | None) -> pl.DataFrame:
    members = term.students.filter(pl.col("class") == group) if group else term.students
    return rows.join(members, "student", "semi", maintain_order="left")


def _means(term: Term, group: str | None) -> pl.DataFrame:
    means = (
        _of_class(term, term.topics, group)
        .group_by("topic", maintain_order=True)
        .agg(pl.col("percent").mean(), students=pl.len(), answers=pl.col("answers").sum())
    )
    is_enough = (pl.col("answers") >= FEWEST_ANSWERS) & (pl.col("students") >= FEWEST_STUDENTS)
    return means.with_columns(is_enough=is_enough)


def _ideas(term: Term, group: str | None, topic: str) -> list[Idea]:
    found = []
    marks = _of_class(term, term.topic_marks.filter(topic=topic), group)
    for (place, number), counted in marks.group_by("place", "question", maintain_order=True):
        test, students = term.tests[place], set(counted["student"])
        question = next(asked.question for asked in test.questions if asked.number == number)
        keys = [key for key in test.students["student"] if term.student_of(test, key) in students]
        answers = test.answers.filter(pl.col("weight") > 0, pl.col("student").is_in(keys), question=number)
        columns = answers.unique("student", keep="last", maintain_order=True).select(
            pl.col("text").fill_null(""),
            pl.col("mark") / pl.col("max_score"),
            "criteria",
            pl.col("status") == "teacher",
        )
        ideas = class_summary(question, *(column.to_list() for column in columns))["wrong_ideas"]
        found += [Idea(test.name, question.opening, **idea) for idea in ideas]
    return sorted(found, key=lambda idea: -idea.count)[:_MOST_IDEAS]
