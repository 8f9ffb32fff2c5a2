import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from markbook import InputError, analyze
from markbook.reports import render
from markbook.reports.analysis import model_curve


def log(**questions):
    """Each question as (maximum, a score for each student)."""
    return pl.concat(
        pl.DataFrame(
            {"student_id": range(len(scores)), "question_id": name, "max_score": float(top)}
        ).with_columns(score=pl.Series(scores, dtype=pl.Float64))
        for name, (top, scores) in questions.items()
    )


def test_the_headline_weighs_questions_by_their_marks():
    result = analyze(log(quick=(1, [1, 1, 1, 1]), essay=(9, [0, 1, 2, 3])))
    assert result.summary["share_earned"] == 10 / 40 and "<b>25%</b>of the marks" in render(result)


def test_discrimination_is_called_negative_only_when_chance_cannot_explain_it():
    ability = np.arange(24) / 4
    found = analyze(
        log(
            a=(6, ability),
            b=(6, ability),
            unrelated=(1, [1, 0] * 12),
            inverse=(6, 6 - ability),
            c=(6, ability),
        )
    )
    rows = {row["question_id"]: row for row in found.table.to_dicts()}
    assert rows["unrelated"]["discrimination"] < 0 and rows["unrelated"]["flags"] == "low_discrimination"
    assert rows["inverse"]["flags"] == "negative_discrimination"


def test_steps_are_named_by_the_score_that_they_lead_to():
    random = np.random.default_rng(0)
    ability = random.normal(size=300)

    def marks(top):
        return random.binomial(top, expit(1.5 * ability))

    questions = {"whole": (3, marks(3)), "top": (3, 2 + marks(1)), "halves": (1, marks(2) / 2)}
    questions |= {"gap": (3, np.array([0, 2, 3])[marks(2)]), "all_or_none": (3, 3 * marks(1))}
    result = analyze(log(**questions), irt="gpcm")
    steps = result.table.select("^irt_step_.*$").to_dicts()
    named = [
        [name.removeprefix("irt_step_") for name, step in row.items() if step is not None] for row in steps
    ]
    assert named == [["1", "2", "3"], ["3"], ["0.5", "1"], ["2", "3"], ["3"]]
    assert any(
        "cannot be compared" in text and text.endswith(": top, gap.") for text in result.summary["warnings"]
    )
    assert min(share for _, share in model_curve(result.table.row(1, named=True))) > 2 / 3


@pytest.mark.parametrize("in_bank", [False, True])
def test_a_question_worth_nothing_is_left_out(in_bank):
    rows, bank = log(warm_up=(0, [0, 0]), real=(2, [2, 1])), None
    if in_bank:
        rows, bank = rows.drop("max_score"), rows.select("question_id", "max_score").unique()
    result = analyze(rows, questions=bank)
    assert result.table.select("question_id", "facility").rows() == [("real", 0.75)]
    assert "Left out, as their maximum is 0: warm_up." in result.summary["notes"]


def test_errors_keep_their_row_when_a_question_is_left_out():
    with pytest.raises(InputError, match="row 4"):
        analyze(log(warm_up=(0, [0, 0]), real=(2, [2, -1])))


def test_unpiloted_questions_come_last_and_change_nothing_else():
    rows = log(Q2=(1, [1, 0, 1]), Q3=(1, [0, 0, 1]))
    bank = pl.DataFrame(
        {"question_id": [1, 2, 3], "question": ["Why?", "How?", "When?"], "unit": list("abc")}
    )
    whole, piloted = analyze(rows, questions=bank), analyze(rows, questions=bank.tail(2))
    assert whole.table.head(2).equals(piloted.table)
    last = whole.table.select("question_id", "question", "unit", "n", "difficulty", "flags").row(2)
    assert last == ("1", "Why?", "a", 0, None, "too_few_responses")
    for key in ("questions", "flags", "alpha", "warnings"):
        assert whole.summary[key] == piloted.summary[key]
    assert whole.summary["unpiloted"] == 1 and render(whole).count('<section class="question"') == 2
    assert analyze(rows, questions=whole.table).table.equals(whole.table)


def test_an_unpiloted_question_never_takes_an_answered_ones_id():
    rows = log(Q1=(1, [1, 0])).with_columns(question=pl.lit("What is rust?"))
    bank = pl.DataFrame({"question_id": ["Q1", "Q7"], "question": ["What is soot?", "What is rust?"]})
    assert analyze(rows, questions=bank).table.select("question_id", "n").rows() == [("Q1", 2), ("Q1-2", 0)]


def test_the_advice_and_the_report_name_a_wrong_idea_that_students_share(shared):
    cases = shared / "cases/marking"
    result = analyze(cases / "science.answers.csv", questions=cases / "science.schemes.csv")
    (advice,) = (text for text in result.table["advice"] if "enzyme is killed or dies" in text)
    assert "6 students shared a wrong idea" in advice and "Nothing to change" not in advice
    assert "What the class got wrong" in render(result)
