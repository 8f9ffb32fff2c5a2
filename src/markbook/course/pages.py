"""The results as markup, for the app and for the report alike. The sums are in `grid` and `term`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl
from babel.dates import format_date

from markbook.course.grid import grid, near_boundaries, summary
from markbook.course.reteach import WEAK, teach_again, too_few
from markbook.course.term import Term
from markbook.course.tests import Test
from markbook.notices import Phrase, series
from markbook.reports.page import render_page
from markbook.tables.cells import shorten
from markbook.tables.identifiers import name_to_show
from markbook.text.collation import name_key
from markbook.translation import current_language

Row = dict[str, Any]

_LONGEST_LABEL = 8  # characters, above a column of marks
_FEWEST_COMPARED = 5  # students. The mean of fewer would tell a parent how the others did.
_LEAST_SAT = (
    2 / 3
)  # Of a class, for the rest to be absent. One who moved in does not make it the class's test.
_RESITS = {
    "best": Phrase("After a resit, the best attempt counts."),
    "first": Phrase("After a resit, the first attempt counts."),
    "last": Phrase("After a resit, the last attempt counts."),
    "average": Phrase("After a resit, the average of the attempts counts."),
}


@dataclass(frozen=True)
class Score:
    """A percentage, or None. It is never rounded up to a boundary that it has missed."""

    value: float | None = None
    boundaries: Collection[float] = ()

    def __str__(self) -> str:
        if (value := self.value) is None:
            return "–"
        digits = next(
            (
                at
                for at in (0, 1)
                if not any(value + 1e-9 < one <= round(value, at) for one in self.boundaries)
            ),
            2,
        )
        return f"{value + 1e-9:.{digits}f}%"

    @property
    def extent(self) -> float:
        return round(min(max(self.value or 0, 0), 100), 1)

    @property
    def band(self) -> int:
        return sum(self.extent + 0.5 >= least for least in (40, 60, 80))


def results_report(term: Term) -> str:
    own = (about(test, notice) for test in term.tests for notice in test.notices)
    tests = [_test(test, absent) for test, absent in _absent(term).items()]
    return _render("results.html", term=_term(term), tests=tests, notices=[*term.notices, *own])


def about(test: Test, notice: str) -> Phrase:
    return Phrase("{test}: {notice}", test=test.name, notice=notice)


def test_markup(term: Term, test: Test, equals: Mapping[int, int]) -> str:
    """`equals` gives one answer for all that take one mark, which is then checked once."""
    found = _test(test, _absent(term)[test])
    found["to_check"] = list({equals.get(answer, answer): answer for answer in found["to_check"]}.values())
    return _render("results_in_app.html", test=found)


def term_markup(term: Term, group: str | None = None) -> str:
    return _render("results_in_app.html", term=_term(term, group))


def students_markup(term: Term, course: str, group: str | None = None, student: str | None = None) -> str:
    """A page for one student, or for each of a class or of the course."""
    rows = [row for row in _students(term, group) if student in (None, row["student"])]
    return _render("results_in_app.html", students=rows, course=course)


def classes_of(term: Term) -> list[str]:
    return sorted(term.students["class"].drop_nulls().unique(), key=name_key)


def question_labels(test: Test) -> list[str]:
    """Their own ids if those are short, and else their places."""
    ids = [name_to_show(one.question.id, one.question.text) for one in test.questions]
    return ids if max(map(len, ids), default=0) <= _LONGEST_LABEL else [str(at + 1) for at in range(len(ids))]


def told_apart(rows: list[Row], key: str) -> list[Row]:
    """Namesakes have their ids after their names."""
    names = Counter(row["name"] for row in rows)
    return [
        row | {"name": row[key] if row["name"] in row[key] else f"{row['name']} ({row[key]})"}
        if names[row["name"]] > 1
        else row
        for row in rows
    ]


def _render(template: str, **context: Any) -> str:
    return render_page(template, points=_points, dated=_dated, series=series, **context)


def _points(value: float | None) -> str:
    return "–" if value is None else f"{round(value, 2):zg}"


def _dated(day: str) -> str:
    return format_date(date.fromisoformat(day), locale=current_language().partition("_")[0])


def _test(test: Test, absent: list[Row]) -> Row:
    sums, near, least = summary(test), near_boundaries(test), [one.percent for one in test.boundaries]
    cells = {
        (cell["student"], cell["question"]): cell
        | {"band": Score(100 * (cell["mark"] or 0) / (cell["max_score"] or 1)).band}
        | {"is_drawn": cell["answer"] in test.drawn}
        for cell in grid(test).iter_rows(named=True)
    }
    doubts = {one.student: one for one in near}
    rows = [
        row
        | {
            "score": Score(row["percent"], least),
            "near": doubts.get(row["student"]),
            "cells": [cells.get((row["student"], one.number)) for one in test.questions],
        }
        for row in told_apart(test.students.to_dicts(), "student")
    ]
    questions = [
        {
            "label": label,
            "text": shorten(question.text or ("" if label == question.id else question.id), 200),
            "topic": topic,
            "maximum": question.max_score,
            "mean": Score(sums.questions[number]),
        }
        for label, (number, question, topic) in zip(question_labels(test), test.questions, strict=True)
    ]
    wanted = {answer for one in near for answer in one.answers}
    return {
        "name": test.name,
        "date": test.date,
        "boundaries": test.boundaries,
        "resits": test.has_resits and _RESITS[test.attempt or "best"],
        "questions": questions,
        "rows": rows,
        "missing": list(dict.fromkeys([*(row["name"] for row in absent), *test.no_script])),
        "mean": Score(sums.mean),
        "mean_total": sums.mean_total,
        "grades": list(sums.grades.items()) if sums.mean is not None else [],
        "classes": [
            (name, Score(sums.classes.get(name, (0, None))[1]))
            for name in sorted(test.students["class"].drop_nulls().unique(), key=name_key)
        ],
        "states": Counter(test.students["state"]),
        "statuses": Counter(cell["status"] for cell in cells.values()),
        "near": len(near),
        # A question's together, so that she reads each question once.
        "to_check": [one for one in test.answers.sort("question")["answer"] if one in wanted],
    }


def _term(term: Term, group: str | None = None) -> Row:
    rows, classes = _students(term, group), classes_of(term)
    sizes = Counter(row["class"] for row in rows)
    topics = _topics(term)
    by_test, by_topic = _by_class(term.class_tests, "test"), _by_class(term.class_topics, "topic")
    sides: list[Row] = [
        {
            "name": name or (Phrase("No class") if classes else Phrase("Everyone")),
            "size": sizes[name],
            "tests": {test: by_test.get((name, test), Score()) for test in term.names},
            "topics": {topic: by_topic.get((name, topic), Score()) for topic in topics},
        }
        for name in [*classes, None]
        if sizes[name]
    ]
    if group:
        mean = dict(term.class_means["class", "percent"].rows()).get(group)
        test_means, topic_means = sides[0]["tests"], sides[0]["topics"]
    else:
        mean = term.students["percent"].mean()
        test_means = {name: Score(value) for name, value in term.test_means["test", "percent"].rows()}
        topic_means = {name: Score(value) for name, value in term.topic_means["topic", "percent"].rows()}
    tests: list[dict[str, Any]] = []
    for name in term.names:
        own = [test for test in term.tests if test.name == name]
        shown = next((test for test in own if group in test.students["class"].to_list()), own[0])
        tests.append(
            {"name": name, "date": shown.date, "book": shown.book, "mean": test_means.get(name, Score())}
        )
    return {
        "group": group,
        "classes": classes,
        "rows": rows,
        "mean": Score(mean),
        "tests": tests,
        "latest": next((one for one in tests[:0:-1] if one["mean"].value is not None), None),
        "waiting": sum(one["state"] == "waiting" for row in rows for one in row["results"]),
        "topics": [{"name": topic, "mean": topic_means.get(topic, Score())} for topic in topics],
        "has_topics": any(one.topic for test in term.tests for one in test.questions),
        "sides": sides,
        "weak": [(one, Score(one.percent, [WEAK])) for one in teach_again(term, group)],
        "weak_below": WEAK,
        "too_few": too_few(term, group),
    }


def _topics(term: Term) -> list[str]:
    return term.topic_means["topic"].to_list()


def _by_class(means: pl.DataFrame, of: str, fewest: int = 1) -> dict[tuple[str | None, str], Score]:
    rows = means["class", of, "students", "percent"].rows()
    return {(group, name): Score(percent) for group, name, students, percent in rows if students >= fewest}


def _absent(term: Term) -> dict[Test, list[Row]]:
    """Those who are not in a test that their class sat, unless they may be there as someone yet to be confirmed.

    One who changed class is absent only if each of their classes sat it.
    """
    everyone, found = told_apart(term.students.to_dicts(), "student_id"), {}
    likely = [set(one.students) for one in term.likely_same()]
    members = defaultdict[str | None, set[str]](set)
    for row in everyone:
        members[row["class"]].add(row["student"])
    for test in term.tests:
        sat = set(term.totals.filter(test=test.name)["student"])
        sat = sat.union(*(group for group in likely if group & sat))
        classes = {name for name, own in members.items() if len(own & sat) >= _LEAST_SAT * len(own)}
        classes_here = classes & set(test.students["class"])
        found[test] = [
            row
            for row in everyone
            if row["student"] not in sat
            and row["class"] in classes_here
            and {one.group for one in term.people(row["student"])} & members.keys() <= classes | {None}
        ]
    return found


def _students(term: Term, group: str | None) -> list[Row]:
    """A test that was not set to a student has no state."""
    totals = {(row["student"], row["test"]): row for row in term.totals.iter_rows(named=True)}
    topics = {(row["student"], row["topic"]): row for row in term.topics.iter_rows(named=True)}
    by_test = _by_class(term.class_tests, "test", _FEWEST_COMPARED)
    by_topic = _by_class(term.class_topics, "topic", _FEWEST_COMPARED)
    missed = {(row["student"], test.name): test for test, rows in _absent(term).items() for row in rows}

    def result(student: Row, name: str) -> Row:
        own = totals.get((student["student"], name), {})
        test = term.tests[own["place"]] if own else missed.get((student["student"], name))
        return {
            "name": name,
            "date": test and test.date,
            "state": "absent" if test else None,
            "grade": None,
            **own,
            "score": Score(own.get("percent"), [one.percent for one in test.boundaries] if test else ()),
            "class_mean": by_test.get(((own or student)["class"], name), Score()),
        }

    def topic(student: Row, name: str) -> Row:
        own = topics.get((student["student"], name), {"out_of": None})
        class_mean = by_topic.get((student["class"], name), Score())
        return own | {"name": name, "score": Score(own.get("percent")), "class_mean": class_mean}

    names = _topics(term)
    return [
        row
        | {
            "score": Score(row["percent"]),
            "results": [result(row, name) for name in term.names],
            "topics": [topic(row, name) for name in names],
        }
        for row in told_apart(term.students.to_dicts(), "student_id")
        if group in (None, row["class"])
    ]
