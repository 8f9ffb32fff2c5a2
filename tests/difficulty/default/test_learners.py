import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.ensemble import GradientBoostingRegressor

from markbook.difficulty.bank import Item
from markbook.difficulty.default.experts import BlendConfig
from markbook.difficulty.default.features import DesignMatrix
from markbook.difficulty.default.fitting import within_course
from markbook.difficulty.default.learners import BoostedTrees, ridge
from markbook.difficulty.default.surface import FEATURES, surface_features
from markbook.tables.questions import Question


def test_the_arrays_predict_what_scikit_learn_does(monkeypatch):
    boosters, fit = [], GradientBoostingRegressor.fit
    monkeypatch.setattr(
        GradientBoostingRegressor, "fit", lambda b, *a, **k: boosters.append(b) or fit(b, *a, **k)
    )
    features = np.random.default_rng(0).normal(size=(300, 8)).astype(np.float32)
    added = BoostedTrees.fit(features, np.abs(features[:, 2]), np.ones(300), seed=0, depth=4).contributions(
        features
    )
    assert np.ptp(boosters[0].predict(features) - added.sum(axis=1)) < 1e-9
    assert added.std(axis=0).argmax() == 2


def test_ridge_matches_the_closed_form_with_a_level_for_each_cell():
    random = np.random.default_rng(0)
    table, cells = random.normal(size=(40, 9)).astype(np.float32), np.repeat([0, 3], 20)
    labels = table[:, 0] + 5 * cells + random.normal(size=40)
    design = DesignMatrix(table[:, :3], table[:, 3:6], sparse.csr_array(table[:, 6:]), cells == 0)
    inputs = np.column_stack(
        [table[:, :3] * (cells == cell)[:, None] for cell in (0, 3)] + [table[:, 3:], cells == 0, cells == 3]
    )
    expected = np.linalg.solve(inputs.T @ inputs + np.diag([4.0] * 12 + [0, 0]), inputs.T @ labels)
    assert ridge(design, labels, cells, penalty=4, emphasis=(1, 1, 1)) == pytest.approx(
        expected[:12], abs=5e-3
    )


def test_evidence_moves_the_weights_but_never_below_zero():
    random = np.random.default_rng(0)
    outputs = random.normal(size=(2000, len(BlendConfig.usual)))
    labels = outputs[:, 3] - outputs[:, 1] + random.normal(size=2000)
    found = within_course(outputs, labels, np.zeros(2000, int), np.ones(2000), np.array(BlendConfig.usual))
    assert found[3] == pytest.approx(1, abs=0.1) and found[1] == 0


def test_surface_features_of_a_worked_example():
    item = Item("", "choice", "Which is NOT prime, 7 or ___?", ("ab",), ("abc", "xy"))
    found = dict(zip(FEATURES, surface_features(item), strict=True))
    assert found["load"] == pytest.approx(np.log(1 + 29 + 2 + 5))
    assert found["nearest_distractor"] == pytest.approx(3 / 5)  # {a, b, ab} among {a, b, c, ab, bc}
    assert (found["negation"], found["blanks"]) == (1, pytest.approx(np.log(2)))


@given(st.text(max_size=60), st.lists(st.text(max_size=10), max_size=5), st.randoms())
def test_any_text_has_features_whatever_the_order_of_its_distractors(stem, options, random):
    def features(distractors):
        question = Question(text=stem, references=tuple(options[:1]), distractors=tuple(distractors))
        return np.array(surface_features(Item.of(question)))

    found = features(options[1:])
    assert not np.isinf(found).any()
    np.testing.assert_array_equal(found, features(random.sample(options[1:], len(options[1:]))))
