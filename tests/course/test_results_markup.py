"""What the results' pages say, without a browser."""

import polars as pl
import pytest

from markbook.api.results import term_of
from markbook.course.pages import Score, results_report, students_markup


def marked(students, **columns):
    rows = {"student_id": students, "question_id": "q", "max_score": 4, "answer": "words", "score": 3}
    return term_of(pl.DataFrame(rows | columns))


@pytest.mark.parametrize(
    ("value", "shown"), [(69.4, "69%"), (69.6, "69.6%"), (69.96, "69.96%"), (70.4, "70%")]
)
def test_a_percentage_is_not_rounded_up_to_a_boundary(value, shown):
    assert str(Score(value, [70])) == shown


@pytest.mark.parametrize(("size", "is_compared"), [(4, False), (5, True)])
def test_a_parent_sees_no_mean_of_a_few_classmates(size, is_compared):
    term = marked([f"pupil{at}" for at in range(size)])
    page = students_markup(term, "Biology", student=term.students["student"][0])
    assert ("Class mean" in page) == is_compared
    assert "pupil0" in page and "pupil1" not in page


def test_what_users_wrote_stays_text():
    words = "<img src=x>"
    columns = dict.fromkeys(("assessment", "question", "topic", "class", "student_name"), words)
    term = marked(["s1", "s2"], **columns)
    for page in (results_report(term), students_markup(term, words)):
        assert "&lt;img src=x&gt;" in page and words not in page


def test_resits_and_a_question_out_of_nothing():
    columns = {"attempt": [1, 2, 1, 2], "question_id": list("aabb"), "max_score": [4, 4, 0, 0]}
    report = results_report(marked(["s1"] * 4, score=[1, 3, 0, 0], **columns))
    assert "the best attempt counts" in report and "75%" in report and "25%" not in report
