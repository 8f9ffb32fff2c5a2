import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from markbook import InputError, analyze
from markbook.measurement import histogram


def long(scores, maxima=1.0):
    """A matrix with a row a student as a responses table; NaN is no row at all."""
    student, question = np.indices(scores.shape).reshape(2, -1)
    maxima = np.broadcast_to(maxima, scores.shape).ravel()
    rows = {"student_id": student, "question_id": question, "score": scores.ravel(), "max_score": maxima}
    return pl.DataFrame(rows).drop_nans()


@pytest.mark.parametrize(("name", "alpha"), [("lsat6", 0.295), ("lsat7", 0.453), ("sat12", 0.798)])
def test_figures_match_mirt(shared, name, alpha):
    result = analyze(shared / f"data/logs/{name}.csv")
    expected = pl.read_csv(shared / "data/logs/expected.csv").filter(set=name)
    assert result.table["question_id"].equals(expected["question_id"])
    for ours, theirs in {"facility": "p_correct", "sd": "sd", "discrimination": "r_rest"}.items():
        np.testing.assert_allclose(result.table[ours], expected[theirs], atol=0.001)
    assert result.summary["alpha"] == pytest.approx(alpha, abs=0.001)


def test_figures_match_moodle(shared):
    folder = shared / "formats/moodle_statistics"
    scores = pl.read_csv(folder / "results00.csv", infer_schema=False).select("^slots.*$").cast(pl.Float64)
    expected = pl.read_csv(folder / "qstats00.csv").filter(
        pl.col("subqname").is_null(), pl.col("variant").is_null()
    )
    result = analyze(long(scores.to_numpy()))
    np.testing.assert_allclose(result.table["facility"], expected["facility"], atol=1e-6)
    np.testing.assert_allclose(result.table["sd"], expected["sd"], atol=1e-6)
    np.testing.assert_allclose(
        result.table["discrimination"], expected["discriminationindex"] / 100, atol=1e-6
    )
    np.testing.assert_allclose(
        result.table["efficiency"], expected["discriminativeefficiency"] / 100, atol=1e-6
    )
    assert result.summary["alpha"] == pytest.approx(-0.872230935542, abs=1e-6)
    assert result.summary["standard_error"] == pytest.approx(1.1106813066, abs=1e-6)


@pytest.mark.parametrize(
    "extra", [{}, {"answer": ["a", "a", "b", "", ""]}, {"state": ["marked"] * 3 + ["not_shown"] * 2}]
)
def test_absent_students_are_not_zero(extra):
    rows = {"student_id": list("vwxyz"), "question_id": "q", "score": [1, 1, 0, None, None], **extra}
    row = analyze(pl.DataFrame(rows)).table.row(0, named=True)
    assert (row["n"], round(row["facility"], 3), round(row["difficulty"], 3)) == (3, 0.667, 0.333)
    assert row["flags"] == "too_few_responses"


def test_a_blank_is_zero_for_a_student_who_was_there():
    rows = [("a", "1", "x", 1), ("a", "2", "y", 1), ("b", "1", "x", 1), ("b", "2", "", None)]
    rows += [("away", "1", "", None), ("away", "2", "", None), ("c", "2", "not marked yet", None)]
    result = analyze(pl.DataFrame(rows, ["student_id", "question_id", "answer", "score"], orient="row"))
    assert result.table.select("n", "facility").rows() == [(2, 1.0), (2, 0.5)]
    assert result.summary["left_out"] == {"unmarked": 1, "in_review": 0, "absent": 2, "other_attempts": 0}
    assert any("may look harder" in warning for warning in result.summary["warnings"])


def test_blanks_alone_do_not_make_an_unmarked_sheet_look_marked():
    with pytest.raises(InputError, match="no marks"):
        analyze(pl.DataFrame({"student_id": "a", "question_id": ["1", "2"], "answer": ["written", ""]}))


def test_a_question_that_everyone_got_right():
    scores = np.array([[1, 1, 1], [1, 1, 0], [1, 0, 0], [1, 1, 1]] * 3, float)
    easy, *others = analyze(long(scores)).table.to_dicts()
    assert (easy["facility"], easy["discrimination"], easy["efficiency"]) == (1, None, None)
    assert "same mark" in easy["discrimination_reason"]
    assert easy["flags"] == "too_easy"
    assert all(row["discrimination"] > 0.5 and row["discrimination_reason"] is None for row in others)


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.integers(2, 25), st.integers(2, 5), st.sampled_from([0, 0.3]))
def test_figures_equal_their_definitions_with_gaps_and_part_marks(seed, students, questions, gaps):
    random = np.random.default_rng(seed)
    maxima = random.integers(1, 6, questions).astype(float)
    scores = random.integers(0, 4, (students, questions)) / 3 * maxima
    scores[1:][random.random((students - 1, questions)) < gaps] = np.nan
    seen = ~np.isnan(scores)
    for j, row in enumerate(analyze(long(scores, maxima)).table.to_dicts()):
        assert row["facility"] == pytest.approx(np.nanmean(scores[:, j]) / maxima[j])
        assert row["facility_low"] <= row["facility"] <= row["facility_high"]
        others = seen & (np.arange(questions) != j)
        paired = seen[:, j] & others.any(axis=1)
        x, rest = (
            scores[paired, j],
            np.where(others, scores, 0)[paired].sum(axis=1) / (others[paired] @ maxima),
        )
        if min(np.ptp(x), np.ptp(rest)) < 1e-9:
            assert row["discrimination"] is None and row["discrimination_reason"]
        else:
            best = np.cov(np.sort(x), np.sort(rest))[0, 1]
            assert row["discrimination"] == pytest.approx(np.corrcoef(x, rest)[0, 1], abs=1e-8)
            assert row["efficiency"] == pytest.approx(np.cov(x, rest)[0, 1] / best, abs=1e-6)


def test_intervals_cover_the_truth_about_95_times_in_100():
    random = np.random.default_rng(0)
    classes, size = 400, 30
    chance = 1 / (1 + np.exp(np.linspace(-1, 1, 6) - 1.3 * random.normal(size=(classes * size, 1))))
    scores = random.binomial([1, 1, 1, 4, 4, 4], chance).astype(float)
    rows = long(scores, [1.0, 1, 1, 4, 4, 4])
    truth = analyze(rows)
    each = analyze(rows.with_columns(assessment=pl.col("student_id") // size))
    tests = pl.DataFrame(each.summary["assessments"])
    for name in ("facility", "discrimination", "efficiency", "alpha", "standard_error"):
        table = each.table if name in each.table.columns else tests
        true = np.tile(truth.table[name], classes) if table is each.table else truth.summary[name]
        covered = table.select(pl.lit(true).is_between(f"{name}_low", f"{name}_high").mean()).item()
        # The intervals for the whole test assume equal weights, and are on the safe side without them.
        assert 0.92 < covered < (0.99 if table is each.table else 1), name


def test_assessments_never_merge():
    first = long(np.array([[1, 1], [0, 0], [1, 0.0]])).with_columns(assessment=pl.lit("A"))
    second = long(np.array([[0, 1], [1, 0], [0, 1.0]])).with_columns(assessment=pl.lit("B"))
    together = analyze([first, second])
    assert together.table.equals(pl.concat([analyze(first).table, analyze(second).table]))
    assert [test["assessment"] for test in together.summary["assessments"]] == ["A", "B"]


def test_efficiency_hardly_moves_when_the_histogram_must_round(monkeypatch):
    random = np.random.default_rng(0)
    rows = long((random.random((3000, 1)) + random.random((3000, 4))) / 2)
    exact = analyze(rows).table["efficiency"]
    monkeypatch.setattr(histogram, "MOST_CELLS", 500)
    rounded = analyze(rows).table["efficiency"]
    assert 0 < (exact - rounded).abs().max() < 1e-3
