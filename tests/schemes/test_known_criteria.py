"""A student is told only what is known of the criteria behind a mark."""

import polars as pl
import pytest

import markbook

SPEED = "v = 300 / 20 (1)\n15 m/s (1)"
UNEQUAL = "Names copper (1)\nSays that it conducts (2)"


def told(scheme, maximum, *rows, **options):
    """What each row's sheet says below the mark."""
    usual = {"question": "Why?", "scheme": scheme, "max_score": maximum, "answer": "So"}
    table = pl.DataFrame([usual | {"student_id": f"s{at}"} | row for at, row in enumerate(rows)])
    return [sheet.splitlines()[5:] for sheet in markbook.feedback(table, **options).table["student_feedback"]]


def test_the_graders_guess_reaches_neither_the_sheet_nor_the_mail_merge():
    answers = pl.DataFrame(
        {
            "student_id": "s1",
            "question": "How fast?",
            "scheme": SPEED,
            "answer": "300 / 20 = 6 m/s",
            "score": 1,
        }
    )
    marked = markbook.grade(answers).table
    assert marked["criteria_met"][0] and marked["student_feedback"][0] == "1 out of 2."
    assert markbook.feedback(marked).table["student_feedback"][0].endswith("1 out of 2.")


@pytest.mark.parametrize(
    ("scheme", "maximum", "score", "lines"),
    [
        (SPEED, 2, 1, []),
        (SPEED, 2, 1.5, []),
        (SPEED, 2, 0, ["Missed: v = 300 / 20; 15 m/s."]),
        (UNEQUAL, 3, 2, ["Met: Says that it conducts.", "Missed: Names copper."]),
        ("Names copper (1)\nNames tin (1)\nSays why (3)", 5, 4, ["Met: Says why."]),
        ("Any two from:\n- heat\n- light\n- sound", 2, 2, []),
    ],
)
def test_a_plain_total_tells_what_it_leaves_in_no_doubt(scheme, maximum, score, lines):
    assert told(scheme, maximum, {"score": score}) == [lines]


def test_ticks_are_told_and_go_with_the_mark_to_equal_answers():
    ticked, equal, other = told(
        SPEED, 2, {"score": 1, "criteria_given": "1"}, {"score": 1}, {"score": 1, "answer": "Thus"}
    )
    assert ticked == equal == ["Met: v = 300 / 20.", "Missed: 15 m/s."] and other == []


def test_a_sheet_never_contradicts_ticks_that_the_score_overrules():
    assert told(SPEED, 2, {"score": 2, "criteria_given": "1"}) == [[]]


def test_feedback_written_before_the_ticks_is_not_uploaded():
    row = {"student_id": "s1", "question": "Why?", "scheme": SPEED, "answer": "So", "score": 1}
    row |= {"criteria_given": "1", "mark": 1, "status": "teacher", "student_feedback": "Met: 15 m/s."}
    uploaded = markbook.export(pl.DataFrame([row]), to="moodle", feedback=True).table["Feedback"][0]
    assert uploaded.endswith("Met: v = 300 / 20.\nMissed: 15 m/s.")


def test_a_mark_inside_a_band_shows_its_level():
    scheme = "Level 2 (4-6 marks): A linked account\nLevel 1 (1-3 marks): Separate facts"
    assert told(scheme, 6, {"score": 5}, {"score": 1}) == [
        ["Reached: Level 2: A linked account."],
        ["Reached: Level 1: Separate facts."],
    ]


def test_the_judges_sentence_stands_only_beside_its_own_mark():
    judged = {"opinion": 2, "judge_feedback": "All correct."}
    assert told(None, 2, judged | {"score": 2}, judged | {"score": 0}, judge_feedback=True) == [
        ["All correct."],
        [],
    ]


def test_without_the_quizs_rule_a_sheet_has_each_attempts_total():
    table = pl.DataFrame({"attempt": [1, 2], "score": [2, 1]}).with_columns(
        student_id=pl.lit("s1"), question=pl.lit("Why?"), answer=pl.lit("So"), max_score=2
    )
    first_lines = [
        markbook.feedback(table, attempt=rule).table[0, -1].splitlines()[0] for rule in (None, "last")
    ]
    assert first_lines == ["Attempt 1: 2 out of 2; Attempt 2: 1 out of 2", "Total: 1 out of 2 (last attempt)"]
