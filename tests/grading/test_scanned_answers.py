"""The text of a scanned answer is a guess."""

import polars as pl
import pytest

import markbook

FIELDS = ("question_id", "answer", "score", "scan", "scan_doubt")


def graded(rows, **options):
    table = pl.DataFrame(rows, dict.fromkeys(FIELDS, pl.String), orient="row")
    table = table.with_columns(
        question="Question " + pl.col("question_id"), reference=pl.lit("7"), max_score=1
    )
    return markbook.grade(table, **options)


def scanned(answer, score=None, doubt=None, question="1"):
    return question, answer, score, "picture.webp", doubt


def test_no_rule_or_copy_is_certain_before_her_marks_show_it():
    rows = [scanned("7"), scanned("1"), scanned("3", "0"), scanned("3"), ("2", "7", None, None, None)]
    table = graded(rows).table
    assert table["status"].to_list() == ["review", "review", "teacher", "review", "auto"]
    assert table["mark"].to_list() == [1, 0, 0, 0, 1]


def test_credit_becomes_automatic_and_its_misreadings_are_counted_but_a_zero_never_does():
    rows = [*[scanned("7", "1")] * 15, *[scanned("1", "0")] * 30, scanned("7", question="2"), scanned("1")]
    result = graded(rows, trust="estimate")
    assert result.table["status"].to_list()[-2:] == ["auto", "review"]
    assert result.summary["trust"]["error_estimate"] == pytest.approx(1 / 20)
    assert graded([scanned("7", "0"), *rows], trust="estimate").table["status"][-2] == "review"
    assert graded(rows, trust="bound").table["status"][-2] == "review"


def test_a_doubt_sends_its_own_row_to_her():
    doubtful = [
        scanned("7", doubt="crossed_out"),
        scanned(None, doubt="drawing"),
        ("1", None, None, None, "not_found"),
    ]
    table = graded(
        [*[scanned("7", "1")] * 20, scanned("7"), scanned(None), *doubtful], trust="estimate"
    ).table[20:]
    assert table["status"].to_list() == ["auto", "auto", "review", "review", "review"]
    assert table["mark"].to_list()[:3] == [1, 0, 1]
    assert "crossed out" in table["reason"][2] and sorted(table["priority"][2:]) == [1, 2, 3]


def test_her_mark_on_a_misread_picture_goes_to_no_other_answer():
    rows = [
        *[scanned("7", "1")] * 40,
        scanned("1", "1"),
        scanned("1"),
        scanned("4", "1", "crossed_out"),
        scanned("4"),
    ]
    table = graded([*rows, ("1", "1", None, None, None)], trust="estimate").table[40:]
    assert table["status"].to_list() == ["teacher", "review", "teacher", "review", "review"]
    assert table["mark"][3] == 0
