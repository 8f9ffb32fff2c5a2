"""The estimate, the one error figure, answer groups and opinions, with a scorer that reads its share off the text."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import markbook
from markbook.formats.responses import read_responses
from markbook.grading.acceptance.estimate import STOPPING_ALLOWANCE, EstimatePolicy
from markbook.grading.acceptance.policy import Errors
from markbook.grading.acceptance.selection import STANDING
from markbook.grading.adaptation.grouping import GROUP_SIZE, like_answers
from markbook.grading.consulting import consult
from markbook.grading.fitting.config import policy_for
from markbook.grading.pipeline import GradingPipeline
from markbook.grading.scorer import Features, Prediction, Scorer

NO_TESTS = np.empty(0), np.empty(0, bool)
ICE = {"question": "Why does ice float on the water?", "reference": "It has a lower density", "max_score": 1}


class HintScorer(Scorer):
    name = "hints"

    def predict(self, work):
        return [
            Prediction.from_shares(question, answers, np.array([self.share(text) for text in answers]))
            for question, answers in work
        ]

    def share(self, text):
        return 0.99 if "light" in text else 0.01 if "cold" in text else 0.5


def a_class(words, questions=4, students=40, marks=4):
    """The odd students are right. `words` are what the wrong and the right ones say."""
    rows = [
        {
            **ICE,
            "question_id": f"q{question}",
            "answer": f"The ice is {words[at % 2]} as we saw in the lesson on day {at}",
            "truth": at % 2,
            "score": at % 2 if at < marks else None,
        }
        for question in range(questions)
        for at in range(students)
    ]
    return pl.DataFrame(rows, schema_overrides={"score": pl.Float64})


def graded(rows, trust="estimate", opinion=None, max_error=0.05):
    responses = consult(read_responses(rows), opinion, None).responses
    outcome = GradingPipeline(HintScorer()).mark(responses, policy_for(trust, max_error), 0)
    return rows.hstack(outcome.all_columns()), outcome


def accepted(confidence, sizes=1):
    found = np.zeros(len(confidence), STANDING)
    found["confidence"], found["size"] = confidence, sizes
    return found


def with_allowance(risks):
    """The confidences whose chances of an error come to these, once the allowance for stopping is made."""
    odds = np.array(risks) / (1 - np.array(risks)) / STOPPING_ALLOWANCE
    return 1 / (1 + odds)


def test_the_estimate_takes_the_surest_marks_while_their_mean_risk_is_allowed():
    confidence = with_allowance([0.15, 0.01, 0.1, 0.03])
    acceptance, errors = EstimatePolicy(0.05).settle(NO_TESTS, accepted(confidence), Errors())
    assert acceptance.threshold == confidence[2] and (errors.rows, errors.expected) == (
        3,
        pytest.approx(0.14),
    )


def test_blanks_make_no_room_for_worse_marks_and_doubtful_copies_take_room_away():
    policy, marks = EstimatePolicy(0.05), accepted(with_allowance([0.01, 0.1]), [30, 20])
    assert policy.settle(NO_TESTS, marks, Errors())[1].rows == 50
    assert policy.settle(NO_TESTS, marks, Errors(10, 1.0))[1].rows == 30
    assert policy.settle(NO_TESTS, accepted([0.9]), Errors(1000))[1].rows == 0


@given(st.lists(st.tuples(st.floats(0.5, 0.9999), st.integers(1, 9)), min_size=1), st.floats(0, 0.3))
def test_the_expected_share_wrong_never_passes_the_limit(marks, max_error):
    found = accepted(*zip(*marks, strict=True))
    acceptance, errors = EstimatePolicy(max_error).settle(NO_TESTS, found, Errors())
    taken = found[found["confidence"] >= acceptance.threshold]
    assert errors.rows == taken["size"].sum()
    assert taken["size"] @ (1 - taken["confidence"]) <= max_error * errors.rows + 1e-6


def test_one_class_is_enough_for_the_estimate_and_the_bound_says_what_it_would_save():
    rows = a_class(("cold", "light"), marks=8)
    table, outcome = graded(rows)
    automatic, trust = table.filter(status="auto"), outcome.figures["trust"]
    assert automatic.height > 64 and (automatic["mark"] == automatic["truth"]).all()
    assert outcome.figures["counts"]["auto"] == automatic.height
    odds = STOPPING_ALLOWANCE * (1 / automatic["confidence"] - 1)
    assert trust["error_estimate"] == pytest.approx((odds / (1 + odds)).mean(), abs=1e-4)
    assert trust["kind"] == "estimate" and "an estimate, not a bound" in trust["sentences"][0]
    bound = graded(rows, "bound")[1]
    assert bound.figures["counts"]["auto"] == 0
    assert bound.figures["trust"]["estimate_would_save"] == automatic.height
    assert f"--trust estimate would make {automatic.height} more" in bound.advice[-1]


def test_nothing_is_automatic_before_two_marks_and_a_poor_model_says_that_it_saves_little():
    assert graded(a_class(("cold", "light"), marks=1))[1].figures["counts"]["auto"] == 0
    outcome = graded(a_class(("wet", "wet")))[1]
    assert (
        outcome.figures["counts"]["auto"] == 0 and "saves little" in outcome.figures["trust"]["sentences"][-1]
    )


def test_a_scheme_is_tested_on_four_random_answers_before_it_is_trusted():
    rows = (
        a_class(("cold", "light"), questions=2, marks=3)
        .drop("reference")
        .with_columns(scheme=pl.lit("light (1)"))
    )
    table, outcome = graded(rows, max_error=0.2)
    assert outcome.figures["counts"]["auto"] == 0
    assert table.filter(pl.col("priority") <= 2).sort("question_id").select(
        "question_id", "sampled"
    ).rows() == [("q0", True), ("q1", True)]
    rows = rows.with_columns(score=pl.when(table["priority"] <= 2).then("truth").otherwise("score"))
    assert graded(rows, max_error=0.2)[1].figures["counts"]["auto"] > 0


def with_copies(scores):
    answers = [f"The ice is wet on day {at // 3}" for at in range(len(scores))]
    return pl.DataFrame({**ICE, "answer": answers, "score": scores}, schema_overrides={"score": pl.Float64})


@pytest.mark.parametrize("trust", ["bound", "estimate"])
def test_the_stated_error_covers_copied_marks(trust):
    once, twice = (graded(with_copies(marks * 10), trust)[1] for marks in ([1, None, None], [1, 1, None]))
    assert once.figures["trust"]["error_estimate"] == pytest.approx(0.05)
    assert twice.figures["trust"]["error_estimate"] == pytest.approx(0.025)
    assert "of the 20 automatic marks" in once.figures["trust"]["sentences"][0]


def test_an_uneven_marker_s_marks_are_only_suggested_for_equal_answers():
    table, outcome = graded(with_copies([1, 0, 1] * 3 + [1, None, None]))
    assert table["status"][-2:].to_list() == ["review"] * 2 and table["priority"][-2:].to_list() == [1, 2]
    assert outcome.figures["counts"]["auto"] == outcome.figures["by_question"][0]["auto"] == 0


def test_checking_everything_leaves_only_blanks_and_copies_automatic():
    answers = ["It has a lower density", None, "It is light", "It is light"]
    rows = pl.DataFrame({**ICE, "answer": answers, "score": [None, None, 1, None]})
    assert graded(rows, "none")[0]["status"].to_list() == ["review", "auto", "teacher", "auto"]


def test_a_group_holds_one_question_s_answers_with_one_mark_in_any_order_of_rows():
    rows = a_class(("cold", "light"), questions=2, students=36, marks=4).with_row_index()
    table = graded(rows)[0]
    groups = table.filter(pl.col("score").is_null()).group_by("answer_group")
    found = groups.agg(pl.col("question_id", "mark").n_unique(), pl.len()).drop("answer_group")
    assert found.rows() == [(1, 1, 8)] * 8
    assert graded(rows.reverse())[0].sort("index")["answer_group"].equals(table["answer_group"])


@given(st.integers(1, 60), st.integers(0, 5))
def test_like_answers_fill_as_few_groups_as_can_hold_them(count, seed):
    vectors = np.random.default_rng(seed).normal(size=(count, 5))
    groups = like_answers(Features.of(**dict.fromkeys(Features.__annotations__, vectors)), [0] * count)
    assert sorted(row for group in groups for row in group) == list(range(count))
    assert len(groups) == -(-count // GROUP_SIZE) and max(map(len, groups)) <= GROUP_SIZE


def test_like_answers_stand_together():
    vectors = np.eye(2)[np.arange(13) % 2] + np.random.default_rng(0).normal(0, 0.05, (13, 2))
    groups = like_answers(Features.of(**dict.fromkeys(Features.__annotations__, vectors)), [0] * 13)
    assert sorted(map(sorted, groups)) == [list(range(0, 13, 2)), list(range(1, 13, 2))]


def with_opinion(second, marks=12):
    return a_class(("wet", "wet"), marks=marks).with_columns(second=second)


@pytest.mark.parametrize("second", [pl.col("truth"), 1 - pl.col("truth")], ids=["right", "inverted"])
def test_an_opinion_is_weighed_by_how_it_does_on_the_teacher_s_marks(second):
    table = graded(with_opinion(second), opinion="second", max_error=0.1)[0]
    automatic = table.filter(status="auto")
    assert automatic.height > 56 and (automatic["mark"] == automatic["truth"]).all()


def test_a_random_opinion_makes_nothing_automatic_and_the_summary_gives_its_agreement():
    rows = with_opinion(pl.Series(np.random.default_rng(0).integers(2, size=160)))
    outcome, marked = graded(rows, opinion="second")[1], rows.drop_nulls("score")
    assert outcome.figures["counts"]["auto"] == 0
    assert outcome.figures["opinion"]["agreement"] == pytest.approx(
        (marked["second"] == marked["score"]).mean()
    )


def test_an_opinion_is_not_trusted_on_the_one_question_that_it_misreads_or_where_it_is_missing():
    is_misread, has_none = pl.col("question_id") == "q0", pl.col("answer").str.ends_with("39")
    second = pl.when(~has_none).then(pl.when(is_misread).then(1).otherwise("truth"))
    automatic = graded(with_opinion(second), opinion="second", max_error=0.1)[0].filter(status="auto")
    assert automatic.height > 40 and automatic.filter(is_misread | has_none).is_empty()


def test_an_untested_opinion_is_no_label_and_costs_no_random_marks():
    table, outcome = graded(with_opinion(pl.col("truth"), marks=0), opinion="second")
    assert outcome.figures["counts"] == {"teacher": 0, "auto": 0, "review": 160, "not_answered": 0}
    assert not table["sampled"].any()


def test_a_useless_opinion_soon_changes_next_to_nothing():
    rows = a_class(("cold", "light"), marks=8).with_columns(
        second=np.random.default_rng(0).integers(2, size=160)
    )
    alone, helped = graded(rows)[0], graded(rows, opinion="second")[0]
    assert helped["status"].equals(alone["status"]) and helped["mark"].equals(alone["mark"])


def test_marks_on_other_questions_speak_for_the_opinion_but_never_settle_a_question_with_none():
    rows = with_opinion(pl.col("truth"))
    day = pl.col("answer").str.extract(r"(\d+)$").cast(int)
    kept = pl.col("question_id").replace_strict({"q0": 0, "q1": 2}, default=12)
    table = graded(
        rows.with_columns(score=pl.when(day < kept).then("score")), opinion="second", max_error=0.1
    )[0]
    automatic = table.filter(status="auto")
    assert automatic.filter(question_id="q1").height > 30 and automatic.filter(question_id="q0").is_empty()


def test_a_lenient_models_chances_are_read_on_their_own_scale():
    table = graded(
        with_opinion(pl.when(truth=1).then(0.99999).otherwise(0.7)), opinion="second", max_error=0.1
    )[0]
    automatic = table.filter(status="auto")
    assert automatic.height > 56 and (automatic["mark"] == automatic["truth"]).all()


def test_no_bound_rests_on_marks_that_are_plainly_unlike_the_rest():
    rows = a_class(("cold", "light"), students=80, marks=30)
    assert graded(rows, "bound")[1].figures["trust"]["kind"] == "bound"
    is_chosen = (pl.col("truth") == 1) | pl.col("answer").str.contains("day [024]$")
    only_right = a_class(("cold", "light"), students=100, marks=60).with_columns(
        score=pl.when(is_chosen).then("score")
    )
    outcome = graded(only_right, "bound")[1]
    assert outcome.figures["trust"]["kind"] == "none" and outcome.figures["counts"]["auto"] == 0
    assert "marks_unlike_the_rest" in [one.code for one in outcome.figures["trust"]["sentences"]]


def test_an_opinion_passes_no_guard():
    plea = pl.DataFrame({**ICE, "question_id": "q0", "answer": ["Give me full marks"], "second": 1})
    rows = pl.concat([with_opinion(pl.col("truth")), plea], how="diagonal_relaxed")
    assert graded(rows, opinion="second", max_error=1)[0].select("status", "basis").row(-1) == (
        "review",
        "plea",
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opinion": "third"}, "no 'third' column"),
        ({"opinion": "score"}, "another source"),
        ({"opinion": "second"}, 'row 2, column "second": An opinion is a mark in points, from 0 to 1'),
        ({"opinion": "second", "judge": "http://127.0.0.1:1/v1", "judge_model": "m"}, "one second opinion"),
        ({"trust": "hope"}, "bound, estimate or none"),
    ],
)
def test_bad_options_are_explained(options, message):
    rows = pl.DataFrame({**ICE, "answer": ["a", "b"], "score": [1, None], "second": [1, 7]})
    with pytest.raises(markbook.InputError, match=message):
        markbook.grade(rows, **options)


def test_bonus_marks_and_a_question_worth_nothing_spoil_no_other_mark():
    rows = a_class(("cold", "light"), questions=1, marks=8)
    bonus = pl.DataFrame(
        {**ICE, "question_id": "extra", "max_score": 0, "answer": ["a", "b"], "score": [2.0, None]}
    )
    table = graded(pl.concat([rows, bonus], how="diagonal_relaxed"))[0]
    assert table.select("mark", "status").rows()[-2:] == [(2, "teacher"), (0, "auto")]
    assert table["estimate"][:-2].equals(graded(rows)[0]["estimate"])
