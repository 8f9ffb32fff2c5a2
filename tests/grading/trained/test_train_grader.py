"""`markbook train grader`, as a user runs it."""

import json

import polars as pl
import pytest

from markbook import formats
from markbook.api.grade import attention_weights
from markbook.encoders.embedder import ENGLISH, MULTILINGUAL
from markbook.encoders.entailment import NLI
from markbook.grading import storage
from markbook.grading.pipeline import GradingPipeline
from markbook.grading.scorers.trained.card import losses_to_default
from markbook.grading.scorers.trained.examples import marked_examples
from markbook.tables.responses import prepare_responses


@pytest.fixture
def run(cli, tmp_path):
    def train(frame, *arguments, compare="off"):
        frame.write_csv(tmp_path / "marks.csv")
        method = () if "--method" in arguments else ("--method", "attention")
        arguments = ("--set", f"compare={compare}", *arguments)
        return cli("train", "grader", tmp_path / "marks.csv", "-o", tmp_path / "model", *method, *arguments)

    return train


def test_it_saves_a_model_and_reports_both_errors_beside_the_constant(run, marks, tmp_path):
    done = run(marks, "--set", "epochs=1", "--json")
    summary = json.loads(done.out)
    assert (done.code, summary["method"], summary["answers"]) == (0, "attention", 300)
    assert {"mse", "constant_mse", "qwk"} <= set(summary["validation"]["unseen"])
    assert storage.load(tmp_path / "model").scorer.figures["seen"] == summary["validation"]["seen"]
    assert {path.name for path in tmp_path.iterdir()} == {"marks.csv", "model"}
    assert "estimates, not" in (tmp_path / "model" / "README.md").read_text()


def test_a_model_that_does_not_beat_the_default_says_so(run, cli, marks, tmp_path):
    # A cosine cannot tell "salt stays" from "not salt stays", which the default grader can.
    few = marks.filter(pl.col("question_id") < "q4").with_columns(
        pl.col("answer").str.replace_all("(i think so|we saw it|zebrafish maybe)", "no idea")
    )
    done = run(few, "--method", "lsa", "--json", compare="on")
    seen = json.loads(done.out)["validation"]["seen"]
    assert (seen["compared_answers"], seen["compared_mse"]) == (seen["answers"], pytest.approx(seen["mse"]))
    assert seen["default_mse"] < 0.5 * seen["mse"]
    said = "On seen questions this model did not beat the default grader"
    assert said in done.err and said in (tmp_path / "model" / "README.md").read_text()
    assert said in cli("grade", tmp_path / "marks.csv", "--model", tmp_path / "model").err
    assert not losses_to_default({"seen": seen | {"compared_mse": seen["default_mse"] - 0.01}})


def test_training_needs_none_of_the_default_graders_models(run, marks, tmp_path, monkeypatch):
    for name in (ENGLISH, MULTILINGUAL, NLI):
        (tmp_path / "shelf" / name).mkdir(parents=True)
    monkeypatch.setenv("MARKBOOK_MODELS", str(tmp_path / "shelf"))
    done = run(marks, "--method", "lsa", compare="on")
    assert done.code == 0 and "not compared with the default grader" in done.err


def test_one_question_has_no_estimate_for_unseen_questions(run, marks, tmp_path):
    done = run(marks.filter(question_id="q0"), "--method", "lsa", "--set", "cell=gru")
    assert done.code == 0 and "unseen questions could be held out (0)" in done.err
    assert "does not use" in done.err and "cell." in done.err
    assert storage.load(tmp_path / "model").scorer.validation.unseen is None


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        (lambda marks: marks.head(20), [], "plain `markbook grade`"),
        (lambda marks: marks.drop("score"), [], "plain `markbook grade`"),
        (lambda marks: marks.drop("answer"), [], "no 'answer' column"),
        (lambda marks: marks.with_columns(score=2), [], "nothing to learn"),
        (None, ["--label", "judged"], "--method transformer"),
        (None, ["--method", "transformer", "--label", "typo"], "no 'typo' column"),
        (None, ["--method", "transformer", "--label", "answer"], "teacher's word"),
        (None, ["--method", "transformer", "--label", "max_score"], "2 to 20"),
        (None, ["--method", "transformer", "--encoder", "./no/such/folder"], "no such model folder"),
        (None, ["--set", "word_vectors=missing.vec"], "missing.vec"),
        (None, ["--set", "epochs=0"], "epochs"),
        (None, ["--set", "learning-rate=nan"], "learning_rate"),
        (None, ["--set", "epoch=2"], "Try: epochs"),
        (None, ["--set", "seed=2"], "--seed"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(run, marks, tmp_path, change, arguments, message):
    done = run(change(marks) if change else marks, *arguments)
    assert done.code == 2 and message in done.err
    assert [path.name for path in tmp_path.iterdir()] == ["marks.csv"]


def test_only_the_teachers_marks_on_written_answers_teach():
    frame = pl.DataFrame(
        {
            "question_id": ["a", "a", "a", "a", "b"],
            "type": ["open"] * 4 + ["choice"],
            "answer": ["x", "y", "", "z", "B"],
            "score": [1, None, 0, 3, 1],
            "max_score": [4, 4, 4, 4, 1],
            "judged": ["Wrong", "odd", "odd", "right", "odd"],
        }
    )
    examples = marked_examples(prepare_responses(formats.load(frame)), "judged")
    assert (examples.answers, examples.shares.tolist()) == (["x", "z"], [0.25, 0.75])
    assert examples.labels == ["Wrong", "right"]


def test_attention_weights_come_as_a_table(attention, marks):
    weights = attention_weights(attention, prepare_responses(formats.load(marks.head(3))))
    totals = weights.group_by("row", "student_id").agg(pl.col("weight").sum()).sort("row")
    assert totals["student_id"].to_list() == ["s0", "s1", "s2"]
    assert totals["weight"].to_list() == pytest.approx([1, 1, 1])


def test_grade_uses_the_model_on_new_answers_and_the_teachers_mark_stands(attention, cli, marks, tmp_path):
    storage.save(GradingPipeline(attention), tmp_path / "model")
    answers = ["We saw it. So salt stays.", "We saw it. So not salt stays.", "Not salt stays at all."]
    new = (
        marks.filter(question_id="q0")
        .head(3)
        .with_columns(answer=pl.Series(answers), score=pl.Series([None, None, 2]))
    )
    new.write_csv(tmp_path / "new.csv")
    done = cli("grade", tmp_path / "new.csv", "--model", tmp_path / "model", "-o", tmp_path / "out.csv")
    graded = pl.read_csv(tmp_path / "out.csv")
    assert done.code == 0 and graded["estimate"][0] > graded["estimate"][1]
    assert graded.select("mark", "status").row(2) == (2, "teacher")
