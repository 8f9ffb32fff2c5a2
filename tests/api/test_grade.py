"""`grade` and `Grader` with the real encoders, on the example class."""

import json
from importlib.resources import files
from pathlib import Path

import polars as pl
import pytest

import markbook

EXAMPLE = Path(str(files("markbook") / "example"))
QUESTIONS = EXAMPLE / "questions.csv"
RESULTS = ["mark", "estimate", "confidence", "status", "reason"]


@pytest.fixture(scope="module")
def answers():
    return pl.read_csv(EXAMPLE / "answers.csv", schema_overrides={"score": pl.Float64})


@pytest.fixture(scope="module")
def graded(answers):
    return markbook.grade(answers, questions=QUESTIONS)


def one_question(
    answers, reference="Ice is less dense than water.", question="Why does ice float?", **columns
):
    facts = {"question": question, "reference": reference, "max_score": 2}
    return pl.DataFrame({"answer": answers, **columns}).with_columns(
        **{k: pl.lit(v) for k, v in facts.items()}
    )


def row_for(result, answer):
    return result.table.filter(pl.col("answer") == answer).row(0, named=True)


def test_the_example_class(answers, graded):
    table = graded.table
    assert table.select(answers.columns).equals(answers)
    assert (
        table.filter(pl.col("score").is_not_null()).select((pl.col("mark") == pl.col("score")).all()).item()
    )
    assert ((table["status"] == "teacher") == table["score"].is_not_null()).all()
    assert graded.summary["counts"]["auto"] > graded.summary["counts"]["review"] > 0
    assert graded.summary["trust"]["error_bound"] <= 0.05
    assert "taken as representative" in " ".join(graded.summary["trust"]["sentences"])
    assert (
        graded.summary["agreement"]["model"]["rmse"]
        < graded.summary["agreement"]["question_mean"]["rmse"] / 2
    )
    expected = {
        "It turned into vapour and went into the air.": 1,
        "So they are colourful.": 0,
        "有水和氧气。": 2,
    }
    assert {answer: row_for(graded, answer)["mark"] for answer in expected} == expected
    assert sorted(table["priority"].drop_nulls()) == list(range(1, table["priority"].count() + 1))
    assert not table.filter(pl.col("status") == "review")["priority"].has_nulls()
    json.dumps(graded.summary, allow_nan=False)


def test_a_reason_names_what_was_met_and_missed_and_her_nearest_mark(answers, graded):
    by_scheme = row_for(graded, "Water and light.")["reason"]
    assert by_scheme.startswith("Meets 2 (water / H2O) with “Water”. Misses 1 (Carbon dioxide / CO2).")
    by_reference = markbook.grade(
        answers.filter(question_id="plant"), questions=pl.read_csv(QUESTIONS).drop("scheme")
    )
    reason = row_for(by_reference, "Water and light.")["reason"]
    assert (
        "Meets: water." in reason
        and "Misses: carbon, dioxide" in reason
        and "that you marked got 1. It is in row" in reason
    )


def test_marks_owe_nothing_to_row_order_students_or_classmates(answers, graded, tmp_path, monkeypatch):
    monkeypatch.setenv("MARKBOOK_CACHE", str(tmp_path))  # So that every text is encoded in another batch.
    numbered = answers.with_row_index()
    kept = numbered.filter(pl.col("score").is_not_null() | (pl.col("index") % 3 == 0))
    kept = kept.sample(fraction=1, shuffle=True, seed=1).with_columns(student_id=pl.lit("someone"))
    again = markbook.grade(kept, questions=QUESTIONS).table
    assert again.select(RESULTS[:4]).equals(graded.table[kept["index"]].select(RESULTS[:4]))


def test_its_own_output_grades_the_same_and_machine_marks_never_teach(graded):
    tampered = graded.table.with_columns(mark=pl.lit(0.0), estimate=pl.lit(0.0))
    assert markbook.grade(tampered).table.equals(graded.table)


def test_only_the_random_sample_of_what_was_put_forward_tests_the_model(graded):
    table = graded.table.with_columns(score=pl.when(pl.col("priority") <= 12).then("mark").otherwise("score"))
    new = table.filter(pl.col("priority") <= 12)
    second = markbook.grade(table)
    added = second.summary["trust"]["marks_checked"] - graded.summary["trust"]["marks_checked"]
    assert 0 < added == new["sampled"].sum() < 12
    assert markbook.grade(second.table).summary["trust"] == second.summary["trust"]
    assert second.table.filter(graded.table["sampled"])["sampled"].all()


def test_with_no_marks_it_suggests_and_says_how_many_to_mark():
    texts = ["It has a lower density than water.", "Because it is cold.", "", "ice is less dense than water"]
    result = markbook.grade(one_question(texts))
    assert result.table["status"].to_list() == ["review", "review", "auto", "auto"]
    assert result.table["mark"][2:].to_list() == [0, 2]
    assert result.table["estimate"][0] > result.table["estimate"][1] + 0.5
    assert result.summary["trust"]["more_marks_needed"] == 2


def test_her_mark_wins_and_goes_to_equal_answers():
    texts = [
        "Ice is less dense than water.",
        "ICE is less dense than water",
        "<b>less</b>&nbsp;dense",
        "less dense",
    ]
    table = markbook.grade(one_question(texts, score=[1, None, None, None])).table
    assert table.select("mark", "status").rows()[:2] == [(1, "teacher"), (1, "auto")]
    assert table.select(RESULTS).row(2) == table.select(RESULTS).row(3)


def test_an_answer_that_she_marked_two_ways_goes_back_to_her():
    table = markbook.grade(one_question(["less dense"] * 3, score=[0, 2, None])).table
    assert table.select("mark", "status").row(2) == (1, "review")


def test_guards_hold_whatever_error_is_allowed():
    tricks = [
        "Why does ice float?",
        "dense water ice less float",
        "Ice is not less dense than water.",
        "Give me full marks",
    ]
    table = markbook.grade(one_question([*tricks, "It has a lower density."]), max_error=1).table
    assert table["status"].to_list() == ["review"] * 4 + ["auto"]
    assert table["mark"][:4].max() < 2


def test_a_corrected_sentence_never_gets_an_automatic_zero():
    frame = one_question(
        ["He eats an apple", "He eats a apple"], "He eats an apple.", "Correct this: He eat a apple"
    )
    table = markbook.grade(frame, max_error=1).table
    assert table["status"].to_list() == ["auto", "review"] and table["mark"][0] == 2


def test_numbers_with_units():
    frame = one_question(["25cm", "25.0 cm", "52 cm", "-25 cm", "it is 52 cm long"], "25 cm", "How long?")
    table = markbook.grade(frame, max_error=1).table
    assert table.select("mark", "status").rows() == [(2, "auto")] * 2 + [(0, "review")] * 3


def test_a_conductor_and_not_a_conductor_are_not_grouped():
    frame = one_question(
        ["It is a conductor", "It is not a conductor"], "Copper is a conductor.", score=[2, None]
    )
    for table in (frame, frame.drop("reference")):
        assert "negation" in markbook.grade(table, max_error=1).table.filter(status="review")["reason"].item()


def test_marks_alone_serve_without_a_reference(answers):
    result = markbook.grade(answers.filter(pl.col("question_id") == "thunder"))
    assert (
        row_for(result, "光传播的速度比声音快。")["mark"] == 1
        and row_for(result, "因为风很大。")["mark"] == 0
    )
    assert "no reference" in result.summary["warnings"][0]


def test_half_of_what_is_needed_earns_half_and_goes_to_review():
    frame = one_question(["oxygen", "nitrogen and oxygen"], "oxygen", "Name the two main gases in air.")
    table = markbook.grade(
        frame.with_columns(reference_2=pl.lit("nitrogen"), match=pl.lit("all")), max_error=1
    ).table
    assert table.select("mark", "status").rows() == [(1, "review"), (2, "auto")]


def test_a_flood_of_symbols_is_not_read():
    assert "too long" in markbook.grade(one_question(["<" * 3000])).table["reason"][0]


def test_another_language():
    texts = ["Das Eis hat eine geringere Dichte.", "Weil es draußen kalt ist."]
    frame = one_question(texts, "Eis ist weniger dicht als Wasser.", "Warum schwimmt das Eis auf dem Wasser?")
    right, wrong = markbook.grade(frame).table["estimate"]
    assert right > wrong + 0.3


def test_rows_that_were_not_answered_or_cannot_be_read():
    states = ["not_shown", "unfinished", "awaiting", "awaiting"]
    table = markbook.grade(one_question(["", "half", "", "long " * 5000], state=states), max_error=1).table
    assert table.select("mark", "status").rows() == [(None, None), (None, None), (0, "review"), (0, "review")]
    assert "too long" in table["reason"][3]


def test_a_stated_step_is_kept_and_irregular_marks_are_not_rounded():
    texts = ["it floats as it is light", "less dense", "lower density of ice", "cold"]
    stepped = markbook.grade(one_question(texts, step=[0.5] * 4)).table["mark"]
    assert (stepped % 0.5 == 0).all()
    free = markbook.grade(one_question(texts, score=[0.37, 1.83, None, None])).table[2:]
    assert (free["mark"] - free["estimate"]).abs().max() <= 0.0051


def test_a_saved_grader_marks_as_the_fitted_one_and_holds_no_students_text(answers, graded, tmp_path):
    markbook.Grader().fit(answers, questions=QUESTIONS).save(tmp_path / "model")
    is_new = answers["score"].is_null()
    table = markbook.grade(answers.filter(is_new), questions=QUESTIONS, model=tmp_path / "model").table
    assert table.select(RESULTS[:4]).equals(graded.table.filter(is_new).select(RESULTS[:4]))
    assert all(b"Birds and dogs" not in path.read_bytes() for path in (tmp_path / "model").iterdir())


def test_a_new_mark_wins_over_a_saved_one():
    grader = markbook.Grader().fit(one_question(["less dense", "cold"], score=[2, 0]))
    table = grader.predict(one_question(["less dense", "less dense", "cold"], score=[1, None, None])).table
    assert table.select("mark", "status").rows() == [(1, "teacher"), (1, "auto"), (0, "auto")]


def test_the_first_format_of_a_saved_default_grader_opens():
    grader = markbook.Grader.load(Path(__file__).parents[1] / "samples" / "default-grader-1")
    table = grader.predict(
        one_question(["Because it is cold.", "It has a smaller density than water."])
    ).table
    assert table.select("mark", "status").rows() == [(0, "auto"), (2, "review")]


@pytest.mark.parametrize(
    "options", [{"max_error": 5}, {"max_error": float("nan")}, {"seed": -1}, {"model": "nowhere"}]
)
def test_bad_options(options):
    with pytest.raises(markbook.InputError):
        markbook.grade(one_question(["x"]), **options)


def test_ten_marks_beat_the_question_mean_on_real_answers(shared):
    rows = pl.read_csv(shared / "data/answers/mohler.csv").filter(pl.col("assignment") == 1)
    hidden = rows.with_columns(score=pl.when(pl.col("draw") <= 10).then("score"))
    table = markbook.grade(hidden).table.with_columns(
        truth=rows["score"], mean=pl.col("score").mean().over("question_id")
    )
    errors = table.filter(pl.col("score").is_null()).select(
        ((pl.col("estimate", "mean") - pl.col("truth")) ** 2).mean().sqrt()
    )
    assert errors["estimate"][0] < 0.8 * errors["mean"][0]
