import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModelForSequenceClassification

from markbook.errors import InputError
from markbook.grading import storage
from markbook.grading.fitting.training import train
from markbook.grading.pipeline import GradingPipeline
from markbook.grading.scorers import transformer
from markbook.grading.scorers.trained.base import TrainingJob
from markbook.grading.scorers.trained.cross_encoder import add_shortcuts
from markbook.grading.scorers.trained.examples import hold_out, take
from markbook.grading.scorers.trained.options import TrainingOptions
from markbook.grading.scorers.transformer import starting_point
from markbook.tables.questions import Question


@pytest.fixture(scope="module")
def negated(judged):
    """Right answers and their negations: a task that a tiny untrained network learns quickly."""
    return take(judged, np.flatnonzero(np.array(judged.labels) != "incorrect"))


@pytest.fixture(scope="module")
def trained(negated, tiny_encoder, tmp_path_factory):
    encoder, folder = tiny_encoder(layers=1), tmp_path_factory.mktemp("saved") / "model"
    labels = ["" if row % 10 == 0 else label for row, label in enumerate(negated.labels)]
    options = TrainingOptions(compare=False, encoder=encoder, epochs=16, learning_rate=0.01)
    scorer = train(replace(negated, labels=labels), "transformer", options)
    storage.save(GradingPipeline(scorer), folder)
    shutil.rmtree(encoder)
    return scorer, folder


def test_it_learns_marks_and_verdicts_though_some_verdicts_are_missing(trained, negated):
    scorer, _ = trained
    scores = scorer.score(negated.questions, negated.answers)
    assert np.mean(np.array(scores.labels) == negated.labels) > 0.9
    assert np.mean((scores.shares - negated.shares) ** 2) < 0.05
    assert scorer.figures["seen"]["accuracy"] > scorer.figures["seen"]["commonest_accuracy"]


def test_the_folder_is_enough_without_the_encoder(trained, judged):
    scorer, folder = trained
    before, after = (
        s.score(judged.questions[:20], judged.answers[:20]) for s in (scorer, storage.load(folder).scorer)
    )
    assert np.array_equal(before.shares, after.shares) and before.labels == after.labels
    assert str(folder.parents[1]) not in (folder / "manifest.json").read_text()


def test_settings_that_name_code_are_dropped_on_loading(trained, tmp_path):
    folder = shutil.copytree(trained[1], tmp_path / "model")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    manifest = json.loads((folder / "manifest.json").read_bytes())
    manifest["config"]["architecture"] |= {
        "auto_map": {"AutoModelForSequenceClassification": "own.Model"},
        "_name_or_path": str(folder),
        "attn_implementation": "no such attention",
    }
    (folder / "manifest.json").write_text(json.dumps(manifest))
    assert not hasattr(storage.load(folder).scorer.network.config, "auto_map")
    assert not (tmp_path / "ran").exists()


def test_an_answer_is_scored_by_its_best_reference_whatever_is_in_the_batch(trained):
    scorer, references = trained[0], ("ice floats", "salt stays")
    alone = [scorer.score([Question(references=(text,))], ["salt stays"]).shares[0] for text in references]
    questions = [Question(), Question(references=references), Question(references=references * 9)]
    together = scorer.score(questions, ["", "salt stays", "not " * 50_000]).shares
    assert together[1] == pytest.approx(max(alone), abs=1e-5)
    assert np.isfinite(together).all()


def test_pairs_keep_typed_markers_as_text_and_only_the_nearest_references(trained):
    reader = trained[0].reader
    question = Question(references=("ice floats", "wire glows", "light bends", "roots drink", "salt stays"))
    (pairs,) = reader.read([question], ["salt [SEP] stays"])
    assert len(pairs) == 3 and pairs[0].ids.count(3) == 2
    assert reader.tokenizer.decode(pairs[0].ids[-3:-1]) == "salt stays"
    assert len(reader.read([replace(question, match="all")], ["salt"])[0]) == 1


@pytest.mark.parametrize("kind", ["bert", "roberta", "deberta-v2"])
@pytest.mark.parametrize("width", [7, 50])
def test_shortcuts_change_neither_outputs_nor_gradients(tiny_encoder, kind, width):
    folder, results = tiny_encoder(kind, inference=True), []
    ids = torch.randint(4, 12, (3, width), generator=torch.Generator().manual_seed(0))
    ids[0, 4:] = 0
    for quick in (False, True):
        network = AutoModelForSequenceClassification.from_pretrained(folder)
        if quick:
            add_shortcuts(network)
        logits = network(input_ids=ids, attention_mask=(ids > 0).long()).logits
        logits.square().sum().backward()
        results.append([logits, *(weights.grad for weights in network.parameters())])
    torch.testing.assert_close(*results)


def test_verdicts_start_from_the_inference_head_and_only_top_layers_learn(judged, tiny_encoder):
    folder = tiny_encoder("bert", inference=True, layers=8)
    neutral, contradiction, entailment = AutoModelForSequenceClassification.from_pretrained(
        folder
    ).classifier.weight
    model = starting_point(judged, TrainingOptions(encoder=folder))
    assert model.verdicts == ["correct", "contradictory", "incorrect"]
    expected = torch.stack([entailment, contradiction, neutral]) / 2
    torch.testing.assert_close(model.network.classifier.weight[1:], expected)
    learning = [layer.output.dense.weight.requires_grad for layer in model.network.bert.encoder.layer]
    assert learning == [False] * 2 + [True] * 6


@pytest.mark.parametrize("kind", ["deberta-v2", "distilbert"])
def test_a_plain_encoder_trains_saves_and_loads(examples, tiny_encoder, tmp_path, kind):
    scorer = train(
        examples,
        "transformer",
        TrainingOptions(compare=False, encoder=tiny_encoder(kind), epochs=1, with_question=True),
    )
    storage.save(GradingPipeline(scorer), tmp_path / "model")
    before, after = (
        s.score(examples.questions[:5], examples.answers[:5])
        for s in (scorer, storage.load(tmp_path / "model").scorer)
    )
    assert after.labels is None and np.array_equal(before.shares, after.shares)


def test_a_sentence_encoder_starts_from_a_useful_head_and_reloads(negated, tiny_encoder, tmp_path):
    encoder = tiny_encoder()
    (encoder / "modules.json").write_text("[]")
    # Too gentle to learn anything: the head's start must do the work.
    options = TrainingOptions(compare=False, encoder=encoder, epochs=1, learning_rate=1e-8)
    scorer = train(negated, "transformer", options)
    seen = scorer.figures["seen"]
    assert seen["mse"] < 0.5 * seen["constant_mse"] and seen["accuracy"] > 0.9
    storage.save(GradingPipeline(scorer), tmp_path / "model")
    questions, answers = negated.questions[:40], [*negated.answers[:38], "", "not " * 5000]
    together = scorer.score(questions, answers).shares
    loaded = storage.load(tmp_path / "model").scorer
    alone = [
        loaded.score([question], [answer]).shares[0]
        for question, answer in zip(questions, answers, strict=True)
    ]
    np.testing.assert_allclose(alone, together, atol=1e-4)


def test_a_damaged_encoder_is_explained(examples, tiny_encoder):
    folder = tiny_encoder()
    (folder / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="cannot be fine-tuned"):
        train(examples, "transformer", TrainingOptions(encoder=folder))


def test_a_batch_run_in_pieces_gives_the_same_gradients(judged, tiny_encoder, monkeypatch):
    options, gradients = TrainingOptions(encoder=tiny_encoder("deberta-v2")), []
    model = starting_point(judged, options)
    tuning = transformer.FineTuning(model, TrainingJob("transformer", judged, hold_out(judged, 0), options))
    learning = [weights for weights in model.network.parameters() if weights.requires_grad]
    for tokens in (4096, 50):
        monkeypatch.setattr(transformer, "TOKENS_IN_MEMORY", tokens)
        gradients.append(torch.autograd.grad(tuning.loss(np.arange(12)), learning))
    torch.testing.assert_close(*gradients)
