"""A term's figures against sums that share no code with them."""

from collections import defaultdict
from statistics import mean

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import markbook
from markbook.api.results import term_of
from markbook.course.folder import Course
from markbook.course.grid import grid, near_boundaries, summary
from markbook.course.reteach import teach_again, too_few
from markbook.course.tests import Boundary, with_boundaries

STUDENTS = {"s1": ("Ann Lee", "7A"), "s2": ("Ann Lee", "7B"), "s3": ("王芳", "7A"), "s4": ("Bo Chen", "7B")}


@st.composite
def terms(draw):
    """{test: (questions, {student: attempts})}. An attempt is marks, of which None waits, or else a state."""
    tests = {}
    for number in range(draw(st.integers(1, 3))):
        asked = st.tuples(st.integers(1, 6), st.sampled_from(["cells", "forces", None]))
        questions = draw(st.lists(asked, min_size=1, max_size=3))
        marks = [st.sampled_from([*range(top + 1), 0.5, top, None]) for top, _ in questions]
        attempt = st.one_of(*[st.tuples(*marks)] * 2, st.sampled_from(["not_shown", "unfinished"]))
        sat = st.dictionaries(
            st.sampled_from([*STUDENTS]), st.lists(attempt, min_size=1, max_size=3), min_size=1
        )
        tests[f"Test {number}"] = questions, draw(sat)
    return tests


def rows_of(test, questions, sat):
    rows = [
        {
            "assessment": test,
            "student_id": student,
            "student_name": STUDENTS[student][0],
            "class": STUDENTS[student][1],
            "attempt": number,
            "question_id": f"q{at}",
            "question": f"Question {at} of {test}?",
            "topic": topic,
            "max_score": top,
            "answer": None if attempt == "not_shown" else f"Words of {student}, {number}",
            "score": None if isinstance(attempt, str) else attempt[at],
            "state": attempt if isinstance(attempt, str) else None,
        }
        for student, attempts in sat.items()
        for number, attempt in enumerate(attempts, start=1)
        for at, (top, topic) in enumerate(questions)
    ]
    return pl.DataFrame(rows, infer_schema_length=None, schema_overrides={"score": pl.Float64})


def counted(attempts, rule):
    """The attempts that count, and whether that is settled."""
    done = [one for one in attempts if not isinstance(one, str)]
    done = {"first": done[:1], "last": done[-1:]}.get(rule, done)
    is_settled = bool(done) and not any(None in one for one in done)
    if rule == "best" and done:
        done = [max(done, key=lambda one: sum(mark or 0 for mark in one))]
    return done, is_settled


def check(term, tests, rule):
    totals, percents, on_topic = {}, defaultdict(list), defaultdict(lambda: [0, 0])
    for test, (questions, sat) in tests.items():
        for student, attempts in sat.items():
            done, is_settled = counted(attempts, rule)
            if is_settled:
                totals[student, test] = mean(map(sum, done))
                percent = 100 * totals[student, test] / sum(top for top, _ in questions)
                percents[STUDENTS[student][1], test].append(percent)
            for topic in {topic for _, topic in questions if topic and done}:
                places = [at for at, one in enumerate(questions) if one[1] == topic]
                if all(one[at] is not None for one in done for at in places):
                    on_topic[student, topic][0] += mean(sum(one[at] for at in places) for one in done)
                    on_topic[student, topic][1] += sum(questions[at][0] for at in places)
    table = term.table()
    assert sorted(table["student_id"]) == sorted({student for _, sat in tests.values() for student in sat})
    found = table.unpivot(index="student_id").drop_nulls().rows()
    assert {(student, test): total for student, test, total in found} == pytest.approx(totals, abs=1e-4)
    by_topic, by_class = defaultdict(list), defaultdict(list)
    for (student, topic), (marks, out_of) in on_topic.items():
        by_topic[topic,].append(100 * marks / out_of)
        by_class[STUDENTS[student][1], topic].append(100 * marks / out_of)
    for frame, keys, expected in (
        (term.class_tests, ["class", "test"], percents),
        (term.topic_means, ["topic"], by_topic),
        (term.class_topics, ["class", "topic"], by_class),
    ):
        means = {tuple(key): percent for *key, percent in frame.select(*keys, "percent").rows()}
        assert means == pytest.approx({key: mean(some) for key, some in expected.items()}, abs=0.01)
    for test in term.tests:
        sums = dict(grid(test).group_by("student").agg(pl.col("mark").sum()).rows())
        for student, total in test.students.drop_nulls("total")["student", "total"].rows():
            assert sums[student] == pytest.approx(total, abs=1e-4)


RULES = st.sampled_from(["best", "first", "last", "average"])


@settings(max_examples=15)
@given(terms(), RULES)
def test_totals_and_means_of_files_equal_independent_sums(tests, rule):
    check(term_of([rows_of(name, *test) for name, test in tests.items()], rule), tests, rule)


@settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(terms(), RULES)
def test_totals_and_means_of_books_equal_independent_sums(make_book, tests, rule):
    paths = []
    try:
        for name, test in tests.items():
            paths.append(make_book(name, **rows_of(name, *test).to_dict()))
        check(Course(paths[0].parent, attempt=rule).term(), tests, rule)
    finally:
        for path in paths:
            path.unlink()


def graded(marks, confidence, status="auto"):
    """As `grade` gives it, with a row for each student and question. Each is out of 5."""
    rows = [
        {"student_id": student, "question_id": f"q{at}", "answer": "Words", "score": None, "max_score": 5}
        | {"mark": mark, "estimate": mark, "confidence": confidence, "status": status, "reason": "."}
        | {"priority": None, "sampled": False}
        for student, own in marks.items()
        for at, mark in enumerate(own)
    ]
    return pl.DataFrame(rows)


def test_a_suggestion_reaches_no_total():
    result = markbook.results(graded({"s1": [4, 5]}, 0.6, "review"))
    assert result.table.rows() == [("s1", None)]
    assert [one.code for one in result.summary["warnings"]] == ["totals_waiting"]


def test_only_students_whose_automatic_marks_could_change_the_grade_are_listed():
    def near(marks, confidence):
        [test] = term_of(graded(marks, confidence)).tests
        test = with_boundaries(test, [Boundary("Pass", 50), Boundary("Fail", 0)])
        assert summary(test).grades == {"Pass": 2, "Fail": 1}
        return {one.student: (one.could_be, one.answers) for one in near_boundaries(test)}

    marks = {"on": [5, 5, 0, 0], "under": [5, 4, 0, 0], "far": [5, 5, 5, 5]}
    # A mark of 0 cannot fall, and one of 5 cannot rise.
    assert near(marks, 0.97) == {"on": (["Fail"], [0, 1]), "under": (["Pass"], [5, 6, 7])}
    assert near(marks, 1.0) == {}


def test_a_weak_topic_is_named_with_its_wrong_idea_only_with_enough_answers():
    def term(students):
        rows = [
            {"student_id": f"s{at}", "question_id": topic, "question": "Why is it warm in summer?"}
            | {"reference": "The axis is tilted", "topic": topic, "max_score": 1, "score": int(is_right)}
            | {"answer": "The axis is tilted" if is_right else "A smaller orbit"}
            for at in range(students)
            for topic, is_right in (("seasons", at % 4 == 0), ("easy", at > 0))
        ]
        return term_of(rows)

    [weak] = teach_again(term(20))
    assert (weak.topic, weak.percent, weak.answers) == ("seasons", 25, 20)
    assert [(idea.idea, idea.count) for idea in weak.ideas] == [("A smaller orbit", 15)]
    assert (teach_again(few := term(19)), too_few(few)) == ([], ["seasons", "easy"])
