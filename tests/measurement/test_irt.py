import numpy as np
import polars as pl
import pytest
from scipy.optimize import approx_fprime

from markbook import InputError, analyze
from markbook.measurement import aggregate
from markbook.measurement.irt import covariance, fit
from markbook.measurement.irt.likelihood import Likelihood


def simulate(slopes, steps, students, *, seen=1.0, seed=0):
    """Responses under the partial credit model, and the true abilities. `steps` has a list a question."""
    random = np.random.default_rng(seed)
    ability, parts = random.normal(size=students), []
    for question, (slope, own) in enumerate(zip(slopes, steps, strict=True)):
        logits = np.pad((slope * np.subtract.outer(ability, own)).cumsum(axis=1), ((0, 0), (1, 0)))
        level = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
        rows = {
            "student_id": np.arange(students),
            "question_id": question,
            "score": level,
            "max_score": len(own),
        }
        parts.append(pl.DataFrame(rows).filter(random.random(students) < seen))
    return pl.concat(parts), ability


def binary(students, **options):
    return simulate([2, 1, 1.5, 0.8, 1.2], [[0.5], [-1], [0], [1], [-0.5]], students, **options)[0]


def test_rasch_matches_mirt(shared):
    result = analyze(shared / "data/logs/lsat6.csv", irt="rasch")
    expected = pl.read_csv(shared / "data/logs/expected.csv").filter(set="lsat6")
    np.testing.assert_allclose(-result.table["irt_b"], expected["rasch_intercept"], atol=0.01)
    assert set(result.table["irt_a"]) == {1}
    assert result.summary["irt"]["ability_variance"] == pytest.approx(0.572, abs=0.01)
    assert result.summary["irt"]["log_likelihood"] == pytest.approx(-2466.938, abs=0.01)


@pytest.mark.parametrize("model", ["2pl", "gpcm"])
def test_2pl_matches_mirt(shared, model):
    result = analyze(shared / "data/logs/lsat7.csv", irt=model)
    expected = pl.read_csv(shared / "data/logs/expected.csv").filter(set="lsat7")
    np.testing.assert_allclose(result.table["irt_a"], expected["twopl_slope"], atol=0.01)
    np.testing.assert_allclose(
        result.table["irt_b"], -expected["twopl_intercept"] / expected["twopl_slope"], atol=0.01
    )
    assert result.summary["irt"]["log_likelihood"] == pytest.approx(-2658.805, abs=0.01)
    assert result.summary["irt"]["converged"] and not result.summary["warnings"]


def test_slope_2_and_intercept_minus_1_is_b_plus_a_half_in_any_row_order():
    rows = binary(8000)
    result = analyze(rows, irt="2pl")
    assert result.table.select("irt_a", "irt_b").row(0) == (
        pytest.approx(2, abs=0.2),
        pytest.approx(0.5, abs=0.05),
    )
    assert "higher irt_b = harder" in result.summary["irt"]["scale"]
    again = analyze(rows.sample(fraction=1, shuffle=True, seed=1), irt="2pl").table.sort("question_id")
    np.testing.assert_allclose(again["irt_b"], result.table["irt_b"], atol=1e-3)


@pytest.mark.parametrize("seen", [1, 0.25])
def test_partial_credit_model_recovers_parameters_and_abilities(seen):
    random = np.random.default_rng(3)
    slopes = random.uniform(0.7, 1.8, 24)
    steps = [np.sort(random.normal(size=1 + question % 4)) for question in range(24)]
    rows, ability = simulate(slopes, steps, int(1500 / seen), seen=seen)
    result = analyze(rows, irt="gpcm")
    table = result.table
    errors = pl.concat(
        [
            (table["irt_a"] - slopes) / table["irt_a_se"],
            (table["irt_b"] - pl.Series([*map(np.mean, steps)])) / table["irt_b_se"],
        ]
    )
    assert errors.abs().max() < 3.5 and 0.6 < errors.std() < 1.4
    found = table.select("^irt_step_.*$").to_numpy().ravel()
    assert np.abs(found[~np.isnan(found)] - np.concatenate(steps)).mean() < 0.1
    students = result.abilities
    miss = (students["ability"] - ability[students["student_id"].cast(int)]) / students["ability_se"]
    assert miss.std() == pytest.approx(1, abs=0.07)


def test_partial_credit_model_agrees_with_girth_on_math2015(shared):
    girth = pytest.importorskip("girth")
    rows = pl.read_csv(shared / "data/logs/math2015.csv")
    rows = rows.filter(pl.col("score").n_unique().over("question_id") == 2)  # where it is the 2PL
    right = (rows["score"] > 0).to_numpy().reshape(4209, -1).T.astype(int)
    theirs, ours = girth.twopl_mml(right), analyze(rows, irt="gpcm").table
    free = theirs["Discrimination"] > 0.21  # girth searches no lower than 0.2
    assert free.sum() == 14
    np.testing.assert_allclose(ours["irt_a"].filter(free), theirs["Discrimination"][free], atol=0.01)
    np.testing.assert_allclose(ours["irt_b"].filter(free), theirs["Difficulty"][free], atol=0.01, rtol=0.01)


@pytest.mark.parametrize("seen", [1, 0.3])
def test_gradient_and_standard_errors_match_numerical_derivatives(seen):
    rows, _ = simulate([1, 1.5, 0.8, 1.2] * 2, [[0], [-1, 1], [-1, 0, 1], [0.5]] * 2, 1500, seen=seen)
    student = (rows["student_id"].rank("dense") - 1).to_numpy()
    likelihood = Likelihood(student, rows["question_id"].to_numpy(), rows["score"].to_numpy())
    best, free = fit.fit(likelihood).parameters, likelihood.free

    def at(values):
        parameters = best.copy()
        parameters[free] = values
        return likelihood.evaluate(parameters)

    away = best[free] + 0.1
    np.testing.assert_allclose(at(away)[1][free], approx_fprime(away, lambda x: at(x)[0], 1e-6), atol=0.01)
    numerical = np.sqrt(np.diag(np.linalg.inv(-approx_fprime(best[free], lambda x: at(x)[1][free], 1e-6))))
    for joint, tolerance in ((True, 0.01), (False, 0.2)):
        found = covariance.covariances(likelihood, best, one_slope=False, joint=joint)
        np.testing.assert_allclose(np.sqrt(np.einsum("jaa->ja", found))[free], numerical, rtol=tolerance)


def test_one_reversed_question_does_not_flip_the_scale():
    rows, ability = simulate([1.5, -2.5, 1.5, 1, 1], [[0]] * 5, 1000)
    result = analyze(rows, irt="2pl")
    assert (result.table["irt_a"] > 0).to_list() == [True, False, True, True, True]
    assert np.corrcoef(result.abilities["ability"], ability)[0, 1] > 0.7
    assert any("flat or negative" in warning for warning in result.summary["warnings"])


@pytest.mark.parametrize("model", ["rasch", "2pl", "gpcm"])
def test_a_small_class_gets_finite_figures_and_a_warning(model):
    rows = binary(15).with_columns(score=pl.when(question_id=4).then(1).otherwise("score"))
    result = analyze(rows, irt=model)
    assert result.table["irt_b"].is_finite().to_list() == [True] * 4 + [None]
    warnings = " ".join(result.summary["warnings"])
    assert "thin" in warnings and "did equally well" in warnings


def test_too_little_to_fit():
    result = analyze(binary(4), irt="2pl")
    assert result.table["irt_b"].null_count() == 5 and result.abilities.is_empty()
    assert any("No model was fitted" in warning for warning in result.summary["warnings"])


def test_a_fit_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(fit, "MOST_ITERATIONS", 2)
    summary = analyze(binary(500), irt="2pl").summary
    assert not summary["irt"]["converged"]
    assert any("did not converge" in warning for warning in summary["warnings"])


def test_part_marks_under_a_right_or_wrong_model_are_pointed_out():
    rows, _ = simulate([1] * 4, [[-1, 0]] * 4, 300)
    assert any("--irt gpcm" in warning for warning in analyze(rows, irt="rasch").summary["warnings"])


def test_refusals(monkeypatch):
    with pytest.raises(InputError, match="student_id"):
        analyze(binary(50).drop("student_id"), irt="rasch")
    monkeypatch.setattr(aggregate, "MOST_IRT_MARKS", 100)
    with pytest.raises(InputError, match="at most 100 rows"):
        analyze(binary(50), irt="rasch")
