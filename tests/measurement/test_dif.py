import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from statsmodels.stats.contingency_tables import StratifiedTable

from markbook import InputError, analyze
from markbook.reports import render


def sitting(shifts=(), *, sizes=(600, 500), questions=12, top=1, seed=0):
    """Group B is a logit weaker, and finds the first questions harder still by `shifts`."""
    random = np.random.default_rng(seed)
    group = np.repeat(np.arange(len(sizes)), sizes)
    ability = random.normal(size=len(group)) - (group == 1)
    extra = np.outer(group == 1, np.pad(shifts, (0, questions - len(shifts))))
    scores = random.binomial(top, expit(ability[:, None] - np.linspace(-1, 1, questions) - extra))
    student, question = np.indices(scores.shape).reshape(2, -1)
    names = np.array(list("ABCD"))[group[student]]
    rows = {"student_id": student, "question_id": question, "score": scores.ravel(), "Language": names}
    return pl.DataFrame(rows).with_columns(max_score=top)


def flagged(result):
    return result.table.filter(pl.col("flags").str.contains("differs_by_group"))["question_id"].to_list()


def test_mantel_haenszel_agrees_with_statsmodels():
    rows = sitting().with_columns(total=pl.col("score").sum().over("student_id"))
    result = analyze(rows.drop("total"), by="Language")
    assert not flagged(result) and result.summary["groups"]["students"] == {"A": 600, "B": 500}
    for ours in result.summary["groups"]["comparisons"]:
        strata = rows.filter(question_id=int(ours["question_id"])).partition_by("total")
        tables = [[[one.filter(Language=g, score=s).height for s in (1, 0)] for g in "AB"] for one in strata]
        theirs = StratifiedTable([table for table in tables if np.sum(table) > 1])
        assert ours["delta"] == pytest.approx(-2.35 * theirs.logodds_pooled)
        assert ours["delta_se"] == pytest.approx(2.35 * theirs.logodds_pooled_se)
        # Where the gap is under a half, the correction takes ours to 0 and theirs just past it.
        assert ours["chi_square"] == pytest.approx(theirs.test_null_odds(correction=True).statistic, abs=0.01)


def test_part_marks_get_mantels_test_and_the_standardised_difference():
    marks = {"A": [(2, 0), (2, 0), (1, 1), (0, 2)], "B": [(0, 2), (1, 1)]}  # Every total is 2.
    rows = [
        {"student_id": f"{g}{n}", "question_id": f"q{q}", "score": score, "max_score": 2, "g": g}
        for g, students in marks.items()
        for n, scores in enumerate(students)
        for q, score in enumerate(scores)
    ]
    found = analyze(rows, by="g").summary["groups"]["comparisons"][0]
    # B earned 1 where 2 was expected, with a variance of 4 * 2 * (6 * 10 - 36) / (36 * 5).
    assert found["chi_square"] == pytest.approx(1 / (192 / 180)) and found["delta"] is None
    assert found["smd"] == pytest.approx((0.5 - 1.25) / np.sqrt((2.75 + 0.5) / 4))


@pytest.mark.parametrize("top", [1, 3])
def test_shifted_questions_are_flagged_and_do_not_drag_fair_ones_along(top):
    result = analyze(sitting([1.2, 1.2, 1.2, -1.2], top=top), by="language")
    assert flagged(result) == ["0", "1", "2", "3"] and result.summary["flags"]["differs_by_group"] == 4
    assert result.table["harder_for"].to_list() == ["B", "B", "B", "A", *[None] * 8]
    assert result.table["dif_class"].to_list() == ["C"] * 4 + ["A"] * 8
    assert "harder for group “B”" in result.table["advice"][0]
    json.dumps(result.summary, allow_nan=False)


def test_a_small_group_gets_a_warning_and_no_flag():
    result = analyze(sitting([3], sizes=(300, 60, 200)), by="Language")
    assert not flagged(result) and set(result.table["dif_group"]) == {"C"}
    assert any("too small" in warning and "B (60)" in warning for warning in result.summary["warnings"])


def test_a_group_may_stand_on_one_row_in_any_case_and_row_order_is_nothing():
    rows, group = sitting([1.2]), pl.col("Language")
    respelt = pl.when(pl.col("student_id") % 9 == 8).then(group.str.to_lowercase() + " ").otherwise(group)
    untidy = rows.with_columns(Language=pl.when(question_id=3).then(respelt)).sort(
        "question_id", "student_id"
    )
    one, other = (analyze(table, by="Language").table for table in (rows, untidy))
    np.testing.assert_allclose(one["dif_delta"], other["dif_delta"])


@pytest.mark.parametrize(
    ("by", "message"),
    [("School", "no 'School' column"), ("score", "row .*describes the student"), ("max_score", "has 1\\.")],
)
def test_a_column_that_names_no_groups(by, message):
    with pytest.raises(InputError, match=message):
        analyze(sitting(sizes=(20, 20)), by=by)


@pytest.mark.parametrize("header", ["Gender", "Bus route"])
def test_a_class_sheet_gets_curves_and_no_verdict(cli, tmp_path, header):
    rows = [f"Pupil {n},{'<b>x' if n % 2 else 'y'},salt,{n % 3},ice,{n % 5 // 2}" for n in range(30)]
    (tmp_path / "c.csv").write_text("\n".join([f"Name,{header},Q1,Q1 mark /2,Q2,Q2 mark /2", *rows]))
    run = cli("analyze", tmp_path / "c.csv", "--by", header, "--report", tmp_path / "r.html")
    assert run.code == 0 and "2 questions" in run.out and "too small" in run.err
    page = (tmp_path / "r.html").read_text()
    assert "too few students to tell" in page and page.count("total, by group<") == 2 and "<b>x" not in page


def test_the_report_names_the_group():
    page = render(analyze(sitting([1.5]), by="Language"))
    assert "harder for B" in page and "Difference between groups: large" in page
