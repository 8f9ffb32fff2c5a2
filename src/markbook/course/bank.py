"""The question bank: every question that the course's tests have set, measured over all its uses.

Its difficulty is the share of its marks that all the students would lose, so far as shared students or questions
let their classes be compared. Only tests that have finished marking a question count towards it.
"""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from markbook.course.term import Term
from markbook.course.tests import Test
from markbook.difficulty.pilot import measured_range, measured_shares
from markbook.errors import InputError
from markbook.measurement.aggregate import aggregate
from markbook.measurement.analysis import Measurements, measure
from markbook.measurement.attempts import Attempt
from markbook.measurement.classical import reliability
from markbook.measurement.log import LoadedLog
from markbook.measurement.pooling import PooledLog, SatTest
from markbook.notices import Notice, Plural, sentences
from markbook.tables.wording import listing


class Use(NamedTuple):
    test: Test
    number: int  # The question's, in the test's book.
    n: int
    difficulty: float | None  # As counted in this test. None until all its answers are marked.


@dataclass(frozen=True)
class Bank:
    """`measured` is an analysis with a row a question, and `uses` has an entry for each.

    `notices` says what the difficulties leave out or cannot allow for. They are among its warnings too.
    """

    measured: Measurements
    uses: list[list[Use]]
    log: PooledLog
    notices: list[str]


def bank_of(
    term: Term,
    *,
    attempt: Attempt = "first",
    irt: str | None = None,
    min_responses: int = 10,
    include_review: bool = False,
    by: str | None = None,
    needs_marks: bool = True,
) -> Bank:
    """The options are `analyze`'s. Without `needs_marks`, questions that have none yet are still listed."""
    tests = scored_tests(term)
    if not tests:
        raise InputError(
            sentences([Notice("no_marks_in_books", "These mark books have no marks yet."), *term.notices])
        )
    log = PooledLog([_sat(term, test, by) for test in tests], include_review)
    uses: list[list[Use]] = [[] for _ in log.latest]
    topics: list[str | None] = [None] * len(uses)
    marks: list[pl.DataFrame] = []
    reliabilities: list[dict[str, Any]] = []
    for test, sat, numbers, waiting in zip(tests, log.tests, log.numbers, log.unfinished, strict=True):
        found, asked = aggregate(sat.log, attempt, include_review), {one[1].id: one for one in test.questions}
        reliabilities += reliability(found.stats, pl.Series([str(test.name)] * len(numbers)))
        n, earned = found.stats.overall("n"), found.stats.overall("x")
        for at, number in enumerate(numbers):
            own = asked[sat.questions[at].id]
            lost = None if at in waiting or not n[at] else float(1 - earned[at] / n[at])
            uses[number].append(Use(test, own.number, int(n[at]), lost))
            topics[number] = own.topic or topics[number]
        if found.marks is not None:
            counted = found.marks.filter(~pl.col("question").is_in(waiting))
            classes = dict(test.students.select("student", pl.col("class").fill_null("")).iter_rows())
            marks.append(
                counted.select(
                    "share",
                    pl.col("student_id").replace_strict(sat.students, default=None, return_dtype=pl.String),
                    question=pl.Series(numbers, dtype=pl.UInt32).gather(counted["question"]),
                    group=f"{len(marks)} " + pl.col("student_id").replace(classes),
                )
            )

    options: dict[str, Any] = {"attempt": attempt, "min_responses": min_responses, "irt": irt, "by": by}
    measured = measure(log, include_review=include_review, needs_marks=needs_marks, **options)
    shares = measured_shares(pl.concat(marks), len(uses))
    low, high = measured_range(shares)
    is_linked, unlinked = _links(log)
    figures = measured.figures.with_columns(
        difficulty=shares["difficulty"],
        difficulty_low=low,
        difficulty_high=high,
        topic=pl.Series(topics, dtype=pl.String),
        tests=pl.Series(["; ".join(dict.fromkeys(use.test.name for use in own)) for own in uses]),
        linked=pl.Series(is_linked),
    )
    notices = [*term.notices, *unlinked, *_unfinished(log)]
    only = reliabilities[0] if len(reliabilities) == 1 else {}
    summary: dict[str, Any] = measured.summary | {
        name: only.get(name) for name in ("alpha", "standard_error")
    }
    summary |= {"assessments": reliabilities, "warnings": [*notices, *summary["warnings"]]}
    abilities = measured.abilities
    if abilities is not None:
        names = dict(zip(term.students["student"], term.table()["student_id"], strict=True))
        abilities = abilities.with_columns(pl.col("student_id").replace(names))
    return Bank(replace(measured, figures=figures, abilities=abilities, summary=summary), uses, log, notices)


def scored_tests(term: Term) -> list[Test]:
    """A survey, in which nothing is worth a mark, has nothing to measure."""
    return [test for test in term.tests if any(one.question.max_score for one in test.questions)]


def _sat(term: Term, test: Test, by: str | None) -> SatTest:
    table = replace(test.responses.table, notes=[], warnings=[])
    students = {key: term.student_of(test, key) for key in test.responses.rows["student_id"].drop_nulls()}
    return SatTest(str(test.name), LoadedLog(table, None, name_students=True, by=by), students)


def _links(log: PooledLog) -> tuple[list[bool], list[Notice]]:
    """Whether each question is linked to the greater part of the course, and which tests are not."""
    links, sizes = log.links(), Counter[int]()
    counting = [at for at, numbers in enumerate(log.numbers) if len(log.unfinished[at]) < len(numbers)]
    for at in counting:
        sizes[links[at]] += log.tests[at].marks.height
    main = max(sizes, key=sizes.__getitem__, default=links[0])
    linked = {number for at in np.flatnonzero(links == main) for number in log.numbers[at]}
    apart = list(dict.fromkeys(log.tests[at].name for at in counting if links[at] != main))
    template = (
        "No student or question links these tests to the rest, so their difficulties do not allow for how able"
        " their class was: {tests}."
    )
    notices = [Notice("tests_unlinked", template, tests=listing(apart))] if apart else []
    return [number in linked for number in range(len(log.latest))], notices


def _unfinished(log: PooledLog) -> list[Notice]:
    names = [test.name for test, waiting in zip(log.tests, log.unfinished, strict=True) if waiting]
    template = Plural(
        "{number:,} question is still being marked in {tests}. Its marks there count towards its difficulty once"
        " all are given.",
        "{number:,} questions are still being marked in {tests}. Their marks there count towards their"
        " difficulties once all are given.",
    )
    number = sum(map(len, log.unfinished))
    return [Notice("uses_unfinished", template, number=number, tests=listing(names))] if number else []
