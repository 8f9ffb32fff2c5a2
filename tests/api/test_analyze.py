import json

import numpy as np
import polars as pl
import pytest

from markbook import InputError, analyze


@pytest.fixture
def graded():
    """As `grade` writes it: four marks of the teacher's, four automatic, two in review."""
    status = ["teacher"] * 4 + ["auto"] * 4 + ["review"] * 2
    return pl.DataFrame(
        {
            "student_id": range(10),
            "question_id": "q",
            "max_score": 2,
            "score": [2, 2, 1, 1] + [None] * 6,
            "mark": [2, 2, 1, 1, 2, 2, 2, 2, 0, 0],
            "estimate": 1.0,
            "status": status,
            "sampled": False,
        }
    )


def test_marks_in_review_are_left_out_with_a_warning(graded):
    result = analyze(graded, min_responses=5)
    figures = result.table.select("n", "facility", "machine_share", "n_review", "flags").row(0)
    assert figures == (8, 0.875, 0.5, 2, "review_pending")
    assert any("bias" in warning and "0.18" in warning for warning in result.summary["warnings"])


def test_marks_in_review_can_be_included(graded):
    result = analyze(graded, include_review=True)
    assert result.table.select("n", "facility", "machine_share").row(0) == (10, 0.7, 0.6)
    assert any("nobody has reviewed" in warning for warning in result.summary["warnings"])


def test_a_score_filled_in_after_grading_wins(graded):
    graded[4, "score"], graded[9, "score"] = 0, 2
    assert analyze(graded).table.select("n", "facility", "machine_share").row(0) == (9, 14 / 18, 3 / 9)


def test_everything_in_review_is_a_result_not_an_error(graded):
    result = analyze(graded.with_columns(score=None, status=pl.lit("review")), irt="rasch")
    assert result.table.select("n", "difficulty").row(0) == (0, None)
    json.dumps(result.summary, allow_nan=False)


def test_a_teachers_own_mark_column_is_her_score(graded):
    table = analyze(graded.select("student_id", "question_id", "max_score", Mark="mark")).table
    assert table.select("n", "machine_share").row(0) == (10, 0)


def test_question_columns_come_along_and_hers_are_never_overwritten(graded):
    bank = pl.DataFrame(
        {"question_id": ["q"], "question": "Why?", "difficulty": 3, "topic": "cells", "n": "x"}
    )
    table = analyze(graded, questions=bank).table
    assert table.select("question", "topic", "your_difficulty", "your_n").row(0) == ("Why?", "cells", 3, "x")
    assert table["difficulty"][0] == 0.125
    assert analyze(graded, questions=table).table.columns.count("difficulty") == 1
    assert not any(
        name.startswith("your_facility") for name in analyze(graded, questions=table).table.columns
    )


def test_ids_stay_text_in_order_of_first_appearance():
    rows = pl.DataFrame(
        {"student_id": ["00123", "123", "123"], "question_id": ["11.10", "11.10", "11.1"], "score": 1}
    )
    assert analyze(rows).table.select("question_id", "n").rows() == [("11.10", 2), ("11.1", 1)]


def test_without_students_there_is_still_a_difficulty():
    result = analyze(pl.DataFrame({"question": ["Why?", "Why?", "How?"], "score": [1, 0, 1]}).to_pandas())
    assert result.table.select("difficulty", "discrimination").rows() == [(0.5, None), (0, None)]


@pytest.mark.parametrize(
    ("attempt", "n", "facility"),
    [
        ("all", 421, [0.68, 0.85, 0.40, 0.72, 0.62, 0.57, 0.79, 0.60, 0.67]),
        ("first", 272, [0.654, 0.875, 0.346, 0.724, 0.596, 0.529, 0.835, 0.581, 0.643]),
    ],
)
def test_a_real_moodle_download(shared, attempt, n, facility):
    result = analyze(next((shared / "formats/moodle_grades").glob("*.csv")), attempt=attempt)
    assert set(result.table["n"]) == {n} and result.summary["assessments"][0]["complete_students"] == n
    np.testing.assert_allclose(result.table["facility"], facility, atol=0.005 if attempt == "all" else 0.0005)


@pytest.mark.parametrize(
    "options", [{"attempt": "mean"}, {"irt": "3pl"}, {"min_responses": -1}, {"include_review": "no"}]
)
def test_bad_options(graded, options):
    with pytest.raises(InputError, match=next(iter(options))):
        analyze(graded, **options)
