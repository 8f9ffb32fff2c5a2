import numpy as np
import polars as pl
import pytest

from markbook import analyze


def test_sat12_item_32_alone_is_miskeyed(shared):
    result = analyze(shared / "data/logs/sat12.csv")
    flagged = result.table.filter(pl.col("flags").str.contains("probably_miskeyed"))
    assert flagged["question_id"].to_list() == ["q32"]
    assert "“3”" in flagged["advice"][0]
    options = pl.DataFrame(result.summary["options"]).filter(question_id="q32")
    assert options.filter("key")["option"].to_list() == ["5"]
    assert options["n"].sum() == 600


@pytest.fixture(scope="module")
def quiz():
    """80 students and 12 questions whose right answer is "red", except that question 0 is keyed "blue"."""
    random = np.random.default_rng(1)
    right = random.random((80, 12)) < 1 / (1 + np.exp(-2 * random.normal(size=(80, 1))))
    answers = np.where(right, "red", random.choice(["blue", "green"], right.shape))
    student, question = np.indices(right.shape).reshape(2, -1)
    keys = np.where(question == 0, "blue", "red")
    rows = {"student_id": student, "question_id": question, "answer": answers.ravel()}
    return pl.DataFrame({**rows, "score": (answers.ravel() == keys).astype(int)})


def test_a_wrong_key_is_found_and_the_right_one_named(quiz):
    table = analyze(quiz).table
    assert table["flags"][0].startswith("probably_miskeyed;negative_discrimination")
    assert "“red”" in table["advice"][0]
    assert set(table["flags"][1:]) == {""}


def test_option_figures_equal_their_definitions(quiz):
    options = pl.DataFrame(analyze(quiz).summary["options"])
    green = options.row(
        by_predicate=(pl.col("question_id") == "1") & (pl.col("option") == "green"), named=True
    )
    scores = quiz["score"].to_numpy().reshape(80, 12)
    rest = (scores.sum(axis=1) - scores[:, 1]) / 11
    chose = (quiz.filter(question_id=1)["answer"] == "green").to_numpy()
    assert (green["n"], green["key"]) == (chose.sum(), False)
    assert green["mean_rest"] == pytest.approx(rest[chose].mean())
    assert green["discrimination"] == pytest.approx(np.corrcoef(chose, rest)[0, 1])


def test_an_option_that_nobody_chose_is_listed(quiz):
    bank = {"question_id": "1", "reference": "red", "distractor_1": "blue", "distractor_2": "plaid"}
    options = pl.DataFrame(analyze(quiz, questions=pl.DataFrame([bank])).summary["options"])
    assert options.filter(option="plaid").select("question_id", "n", "key").rows() == [("1", 0, False)]


def test_free_text_has_no_options_but_still_shows_negative_discrimination(quiz):
    result = analyze(quiz.with_columns(pl.concat_str("answer", "student_id")))
    assert result.summary["options"] == []
    assert result.table["flags"][0].startswith("negative_discrimination")


def test_too_few_responses_hides_the_other_flags(quiz):
    assert set(analyze(quiz, min_responses=81).table["flags"]) == {"too_few_responses"}
    assert "too_few_responses" not in set(analyze(quiz, min_responses=80).table["flags"])
