"""What `grade` is sure of: copies of the teacher's marks, saved marks, and the shared cases."""

from importlib.resources import files

import polars as pl
import pytest

import markbook
from markbook.grading.acceptance.bound import BoundPolicy
from markbook.grading.adaptation.training_set import Label, TrainingSet, digest
from markbook.grading.decisions import without_model
from markbook.grading.pipeline import GradingPipeline
from markbook.grading.question import prepare
from markbook.grading.scorers.default import scorer as default
from markbook.tables.questions import Question
from markbook.tables.responses import prepare_responses
from markbook.tables.table import Table

METAL = {"question_id": "q", "question": "Which is a metal?", "reference": "Iron", "distractor_1": "Wood"}


def graded(answers, scores, **question):
    scores = [*scores, *[None] * (len(answers) - len(scores))]
    table = pl.DataFrame({"answer": answers, "score": scores}, schema_overrides={"score": pl.Float64})
    table = table.with_columns(max_score=1, **{name: pl.lit(value) for name, value in question.items()})
    return markbook.grade(table).table


@pytest.mark.parametrize(
    ("scores", "copies", "status"),
    [([0], 5, "review"), ([0, 0], 5, "auto"), ([0], 2, "auto"), ([1], 5, "auto")],
)
def test_one_mark_against_the_key_waits_for_a_second_before_it_goes_to_many(scores, copies, status):
    table = graded(["Iron"] * (len(scores) + copies), scores, **METAL)
    assert table.select("mark", "status").rows()[len(scores) :] == [(scores[0], status)] * copies


def test_one_mark_against_the_models_firm_view_waits_too():
    example = files("markbook.example")
    answers = pl.read_csv(example / "answers.csv", infer_schema=False).filter(question_id="ice")
    slip = {"question_id": "ice", "answer": "Ice is less dense than the liquid water it is in."}
    added = pl.DataFrame([slip | {"student_id": f"new{at}", "score": None if at else "0"} for at in range(5)])
    table = markbook.grade(
        pl.concat([answers, added], how="diagonal"), questions=str(example / "questions.csv")
    ).table
    assert table["status"][-4:].to_list() == ["review"] * 4 and "would give 1" in table["reason"][-1]


def test_a_mark_on_an_answer_that_a_spreadsheet_lost_is_not_copied():
    table = graded(["#NAME?"] * 2, [1], **METAL)
    assert table["status"].to_list() == ["teacher", "review"] and "spreadsheet" in table["reason"][1]


@pytest.mark.parametrize(
    ("reference", "hashed", "share", "answer", "expected"),
    [
        ("bb", "bb", 0, "bb", (1, False)),  # The 0 may have been Bb's.
        ("bb", "bb", 0, "Bb", (0, False)),
        ("bb", "bb", 1, "Bb", (1, False)),
        ("bb", "bb", 1, "bb", (1, True)),
        ("bb", "no idea", 0, "No idea", (0, True)),
        ("CO", "Carbon", 0, "Carbon", (0, True)),
        ("It is a gas", "it gives off co2 as it burns", 1, "It gives off CO2 as it burns.", (1, True)),
    ],
)
def test_marks_saved_under_the_first_releases_hashes(reference, hashed, share, answer, expected):
    question = Question(text="What is it?", references=(reference,))
    saved = TrainingSet("", 1, True, (), {digest(hashed): Label(share, True, False, is_coarse=True)})
    decision = without_model(question, saved, prepare(question).key(answer))
    assert (decision.mark, decision.is_automatic) == expected


def test_the_shared_rules(shared):
    cases = pl.read_csv(shared / "cases" / "marking" / "rules.csv", infer_schema=False)
    table = markbook.grade(cases.drop("expect"), max_error=1).table.with_columns(cases["expect"])
    automatic = table.filter(status="auto")
    assert table.filter(expect="full")["mark"].min() == 1
    assert (automatic.filter(expect="no_automatic_credit")["mark"] == 0).all()
    assert automatic.filter(expect="no_automatic_zero", mark=0).is_empty()


def test_the_shared_near_misses(shared):
    example = files("markbook.example")
    paths = example / "answers.csv", shared / "cases" / "marking" / "near_misses.csv"
    answers, misses = (pl.read_csv(path, infer_schema=False) for path in paths)
    both = pl.concat([answers, misses], how="diagonal")
    table = markbook.grade(both, questions=str(example / "questions.csv"), max_error=0.99).table
    assert table["status"][answers.height :].to_list() == ["review"] * misses.height


def test_a_mark_on_a_row_set_apart_is_that_rows_alone():
    frame = pl.DataFrame({"answer": ["Iron"] * 4, "score": [0, None, None, None]})
    frame = frame.with_columns(max_score=1, **{name: pl.lit(value) for name, value in METAL.items()})
    pipeline, apart = GradingPipeline(default.create(None, None)), pl.Series([True, False, False, False])
    outcome = pipeline.mark(
        prepare_responses(Table(frame.cast(pl.String))), BoundPolicy(0.05), 0, apart=apart
    )
    assert outcome.all_columns().select("mark", "status").rows() == [(0, "teacher"), *[(1, "auto")] * 3]
