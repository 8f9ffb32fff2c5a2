from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from markbook.difficulty import storage
from markbook.difficulty.fitting import Fitter
from markbook.difficulty.loading import read_bank
from markbook.difficulty.prior import SHIPPED
from markbook.metrics import rmse, spearman

pytestmark = pytest.mark.usefixtures("word_pieces_only")


def test_it_ranks_a_new_course_with_honest_intervals(make_bank):
    bank = make_bank({"biology": 0.45, "history": 0.55, "law": 0.5, "botany": 0.48}, size=120, noise=0.1)
    hidden, fitter = np.arange(360, 480), Fitter(bank)
    model = fitter.fit(hidden)
    forecast, truth = model.forecast(bank.items[360:]), bank.labels[hidden]
    assert spearman(truth, forecast.predicted) > 0.55
    assert 0.72 <= np.mean((forecast.low <= truth) & (truth <= forecast.high)) <= 0.92
    assert [(skill["left_out"], skill["has_skill"]) for skill in model.skill] == [
        ("courses", True),
        ("questions", True),
    ]
    assert max(forecast.drivers, key=lambda name: forecast.drivers[name].std()) == "amount to read"
    assert np.ptp(forecast.predicted - sum(forecast.drivers.values())) < 1e-9
    assert fitter.forecast(model, hidden).predicted == pytest.approx(forecast.predicted)


def test_hidden_labels_are_never_read(make_bank):
    bank, hidden = make_bank({"biology": 0.4, "law": 0.5}, size=40), np.arange(40, 80)
    first = Fitter(bank).fit(hidden).forecast(bank.items)
    bank.labels[hidden] = np.linspace(5, 9, 40)
    np.testing.assert_array_equal(Fitter(bank).fit(hidden).forecast(bank.items).high, first.high)


def test_random_labels_show_no_skill_and_move_predictions_little(make_bank):
    bank = make_bank({"biology": 0.5, "law": 0.5, "history": 0.5}, slope=0, noise=0.15)
    model = Fitter(bank).fit(np.arange(120, 180))
    assert not any(skill["has_skill"] for skill in model.skill)
    assert model.forecast(bank.items[120:]).predicted.std() < 0.04


def test_a_few_labels_set_the_level_of_their_course(make_bank):
    bank = make_bank({"biology": 0.3, "law": 0.3, "history": 0.7}, size=40)
    forecast = Fitter(bank).fit(np.arange(86, 120)).forecast(bank.items[86:])
    assert forecast.predicted.mean() == pytest.approx(bank.labels[86:].mean(), abs=0.05)


def test_the_shipped_prior_is_tied_to_no_course_and_credits_its_data():
    prior = storage.load(SHIPPED)
    assert prior.scorer.own_courses == prior.levels.courses == prior.intervals.courses == []
    assert all(name in (SHIPPED / "README.md").read_text("utf-8") for name in ("NAEP", "TAL"))


def test_it_beats_the_constant_on_real_questions_of_a_new_subject(shared):
    frame = pl.read_csv(shared / "data/questions/cjeval_zh.csv", infer_schema=False).filter(
        pl.col("type") == "choice", pl.col("course").is_in(["history", "physics", "chemistry"])
    )
    bank = read_bank(frame.gather_every(4)).bank
    hidden = np.flatnonzero(bank.courses == bank.course_names.index("chemistry"))
    fitter, truth = Fitter(bank), bank.labels[hidden]
    predicted = fitter.forecast(fitter.fit(hidden), hidden).predicted
    assert spearman(truth, predicted) > 0.3
    assert rmse(truth, predicted) < rmse(truth, np.delete(bank.labels, hidden).mean())


def test_a_bank_of_nearly_one_question_leaves_a_fold_one_row_to_learn_from():
    frame = pl.DataFrame({"question": ["Which organ?", *["Same"] * 31], "difficulty": np.arange(32) / 32})
    bank = read_bank(frame).bank
    assert np.isfinite(Fitter(bank).fit().forecast(bank.items).high).all()


def test_scores_are_centred_in_a_small_new_course_and_in_one_that_was_not_there(make_bank):
    bank = make_bank({"biology": 0.5, "law": 0.5, "botany": 0.5}, size=100).take(np.arange(210))
    bank.labels[:100] += [0.1 * item.stem.count("leaf") for item in bank.items[:100]]
    scorer = Fitter(bank).fit(np.arange(200, 210)).scorer
    unseen = scorer.score([replace(item, course="unseen") for item in bank.items])
    assert unseen.values.mean() == pytest.approx(0, abs=0.005)
    assert scorer.score(bank.items[200:]).values.mean() == pytest.approx(0, abs=1e-6)
