import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from torch.optim.optimizer import register_optimizer_step_pre_hook

from markbook.encoders.word_vectors import WordVectors
from markbook.errors import InputError
from markbook.grading import storage
from markbook.grading.fitting.training import train
from markbook.grading.pipeline import GradingPipeline
from markbook.grading.question import answer_key, question_key
from markbook.grading.scorers.trained.cosine import CosineScorer
from markbook.grading.scorers.trained.examples import Examples, hold_out, take
from markbook.grading.scorers.trained.options import TrainingOptions
from markbook.tables.questions import Question
from markbook.training import loop

SAMPLES = Path(__file__).parent / "format_1"
SALT = Question(text="What about salt?", references=("salt stays",))


@pytest.fixture(scope="module", params=["attention", "lsa", "word-cosine"])
def scorer(request, examples):
    return (
        request.getfixturevalue("attention")
        if request.param == "attention"
        else train(examples, request.param, TrainingOptions(compare=False))
    )


def test_a_saved_model_gives_the_same_scores_and_record(scorer, examples, tmp_path):
    storage.save(GradingPipeline(scorer), tmp_path / "model")
    loaded = storage.load(tmp_path / "model").scorer
    before, after = (s.score(examples.questions, examples.answers) for s in (scorer, loaded))
    assert np.array_equal(before.shares, after.shares) and np.array_equal(before.vectors, after.vectors)
    assert loaded.figures == scorer.figures and question_key(SALT) in loaded.validation.question_keys
    assert loaded.validation.answer_keys == set(map(answer_key, examples.questions, examples.answers))
    for name in ("seen", "unseen"):
        held_out = getattr(loaded.validation, name)
        assert np.mean((held_out.predicted - held_out.truth) ** 2) == pytest.approx(
            scorer.figures[name]["mse"]
        )
    assert not any(b"zebrafish" in path.read_bytes() for path in (tmp_path / "model").iterdir())


def test_right_answers_score_higher(scorer, examples):
    shares = scorer.score(examples.questions, examples.answers).shares
    assert shares[examples.shares == 1].mean() > shares[examples.shares == 0].mean()


@given(st.text(max_size=40) | st.sampled_from(["", "?!", "盐留下了。", "salt. " * 300]))
def test_any_answer_gets_a_share_that_its_batch_does_not_change(scorer, answer):
    alone = scorer.score([SALT], [answer]).shares[0]
    together = scorer.score([Question(), SALT], ["no idea. we saw it. ice floats so well", answer]).shares[1]
    assert 0 <= alone <= 1 and together == pytest.approx(alone, abs=1e-5)


def test_no_answers_give_no_scores(scorer):
    assert scorer.score([], []).shares.shape == (0,)


def test_the_cosine_baseline_on_a_worked_example():
    model = CosineScorer(WordVectors.of(["a", "b"], np.array([[3, 0], [0, 4]])), slope=0.5, intercept=0.1)
    assert model.score([Question(references=("a", "b"))], ["a b c"]).shares[0] == pytest.approx(
        0.5 * 0.8 + 0.1
    )


@pytest.mark.parametrize("method", ["attention", "transformer"])
@pytest.mark.parametrize("stage", [0, 1])
def test_an_interrupted_run_resumes_to_the_same_model(
    examples, tiny_encoder, tmp_path, monkeypatch, method, stage
):
    few = take(examples, np.arange(60))
    options = TrainingOptions(
        compare=False, epochs=2, encoder=tiny_encoder() if method == "transformer" else None
    )
    unbroken = train(few, method, options)
    optimizers = []

    def stop_at_second_step(optimizer, *_):
        optimizers.append(optimizer)
        if len(set(optimizers)) > stage and optimizers.count(optimizer) == 2:
            raise KeyboardInterrupt

    interruption = register_optimizer_step_pre_hook(stop_at_second_step)
    with interruption, monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
        train(few, method, options, checkpoint=tmp_path)
    resumed = train(few, method, options, checkpoint=tmp_path)
    assert any("Resumed" in note for note in resumed.notes) and resumed.figures == unbroken.figures
    assert np.array_equal(*(s.score(few.questions, few.answers).shares for s in (unbroken, resumed)))


@given(st.lists(st.integers(0, 12), min_size=50, max_size=300), st.integers(0, 5))
def test_the_split_keeps_unseen_questions_out_of_training(numbers, seed):
    # The same question under two ids is one question.
    questions = [Question(id=str(row % 2), text=f"q{number}") for row, number in enumerate(numbers)]
    split = hold_out(Examples(questions, [""] * len(numbers), np.zeros(len(numbers))), seed)
    trained, seen, unseen = (
        {numbers[row] for row in rows} for rows in (split.train, split.seen, split.unseen)
    )
    assert sorted([*split.train, *split.held_out]) == list(range(len(numbers)))
    assert seen <= trained and not unseen & trained
    assert len(split.train) > len(numbers) / 2 and len(split.stopping("new-questions"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"method": "telepathy"}, "no trained method"),
        ({"config": {}}, "damaged"),
        ({"method": "lsa"}, "damaged"),
    ],
)
def test_a_manifest_that_does_not_fit_is_explained(attention, tmp_path, change, message):
    storage.save(GradingPipeline(attention), tmp_path / "model")
    path = tmp_path / "model" / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    with pytest.raises(InputError, match=message):
        storage.load(tmp_path / "model")


@pytest.mark.parametrize("method", ["attention", "transformer", "lsa"])
def test_folders_in_format_1_still_give_their_scores(method):
    expected = json.loads((SAMPLES / "expected.json").read_bytes())
    shares = (
        storage.load(SAMPLES / method)
        .scorer.score([SALT] * len(expected["answers"]), expected["answers"])
        .shares
    )
    np.testing.assert_allclose(shares, expected[method], atol=1e-4)
