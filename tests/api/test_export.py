import io

import polars as pl
import pytest

import markbook
from markbook.errors import InputError

HEADER = "student_id,email,attempt,question_id,answer,score,max_score,state,mark,status"


def graded(*rows, header=HEADER):
    return pl.read_csv(io.StringIO("\n".join([header, *rows])), infer_schema=False)


def totals(frame, **options):
    table = markbook.export(frame, to="moodle", **options).table
    return dict(table.select(pl.first(), pl.last()).rows())


ATTEMPTS = graded(
    "s1,a@example.org,3,q,x,1,4,marked,1,teacher",
    "s1,a@example.org,1,q,x,,4,unfinished,,",
    "s1,a@example.org,10,q,x,,4,awaiting,2,auto",
    "s1,a@example.org,4,q,x,3,4,marked,3,teacher",
)


@pytest.mark.parametrize(("rule", "total"), [("first", 1), ("last", 2), ("best", 3), ("average", 2)])
def test_attempt_rules_count_finished_attempts_in_order(rule, total):
    assert totals(ATTEMPTS, attempt=rule) == {"a@example.org": total}


def test_students_in_review_or_unfinished_are_left_out_and_listed():
    frame = graded(
        "s1,a@example.org,1,q,x,2,4,marked,2,teacher",
        "s1,a@example.org,2,q,x,,4,awaiting,4,review",
        "s2,b@example.org,1,q,,,4,unfinished,,",
        "s3,,1,q,x,1,4,marked,1,teacher",
        "s4,d@example.org,1,q,,,4,blank,0,auto",
    )
    result = markbook.export(frame, to="moodle", attempt="best")
    assert result.table["Email address"].to_list() == ["d@example.org"]
    reasons = [(one["student_id"], one["reason"]) for one in result.summary["left_out"]]
    assert reasons == [("s1", "review"), ("s2", "unfinished"), ("s3", "unidentified")]
    assert totals(frame, attempt="first") == {"a@example.org": 2, "d@example.org": 0}


def test_a_score_typed_after_grading_wins():
    frame = graded(
        "s1,a@example.org,1,q,x,1,4,awaiting,4,review", "s1,a@example.org,1,r,x,0,4,awaiting,4,auto"
    )
    assert totals(frame) == {"a@example.org": 1}
    table = markbook.export(frame, to="table").table
    assert table.columns == frame.columns
    assert table.select("mark", "status").rows() == [(1, "teacher"), (0, "teacher")]


def test_a_table_keeps_suggestions_but_not_a_cleared_score():
    frame = graded("s1,,1,q,x,,4,awaiting,3,review", "s2,,1,q,x,,4,marked,2,teacher")
    table = markbook.export(frame, to="table").table
    assert table.select("score", "mark", "status").rows() == [(None, 3, "review"), (None, None, "review")]


def test_rounded_maxima_still_add_up_to_full_marks():
    rows = [f"s1,{question},3.33,3.33,10" for question in "abc"]
    assert totals(graded(*rows, header="student_id,question_id,score,max_score,quiz_max")) == {"s1": 10}


def test_times_order_attempts_where_there_are_no_numbers():
    frame = graded(
        "s1,q,1,10 March 2026 9:00", "s1,q,0,9 March 2026 9:00", header="student_id,question_id,score,time"
    )
    assert totals(frame, attempt="last") == {"s1": 1}


def test_one_quiz_of_several_is_chosen():
    frame = graded("A,s1,q,1", "B,s1,q,0", header="assessment,student_id,question_id,score")
    with pytest.raises(InputError, match="several quizzes: A, B"):
        totals(frame)
    assert totals(frame, assessment="B") == {"s1": 0}


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (graded("Student A,q,1", header="name,question_id,score"), "e-mail address, username or ID number"),
        (graded("s1,q,1", "s1,q,0", header="student_id,question_id,score"), "already answered"),
        (graded("s1,a@example.org,1,q,x,,4,awaiting,5,auto"), "not between 0 and the maximum"),
        (
            graded("s1,a@example.org,1,q,x,1,4,,1,teacher", "s1,b@example.org,1,r,x,1,4,,1,teacher"),
            "more than one",
        ),
    ],
)
def test_marks_that_could_reach_the_wrong_student_are_refused(frame, message):
    with pytest.raises(InputError, match=message):
        totals(frame)


def commented(**changes):
    """Two attempts by one student and one by another, as `grade` left them."""
    rows = [
        ("a", 1, "Why?", 0, "First go"),
        ("b", 1, "Why?", 1, None),
        ("a", 2, "Why?", 2, "Use x < y & <b>"),
    ]
    frame = pl.DataFrame(rows, ["student_id", "attempt", "question", "score", "comment"], orient="row")
    scheme = "It is lighter (1)\nIt has gaps (1)"
    frame = frame.with_columns(answer=pl.lit("x"), max_score=2, scheme=pl.lit(scheme))
    return frame.with_columns(
        mark="score", status=pl.lit("teacher"), student_feedback=pl.lit("As written")
    ).with_columns(**changes)


def test_moodle_can_carry_the_feedback_of_the_attempt_that_counts():
    result = markbook.export(commented(), to="moodle", attempt="best", feedback=True)
    first, second = result.table["Feedback"]
    assert first.startswith("Why?\n2 out of 2.") and "It is lighter" in first and "First go" not in first
    assert first.endswith("Use x &lt; y &amp; &lt;b&gt;") and second == "Why?\nAs written"
    assert not result.summary["warnings"]
    assert (
        "lighter"
        not in markbook.export(
            commented(), to="moodle", attempt="best", feedback=True, withhold_scheme=True
        ).table[0, -1]
    )


def test_feedback_follows_a_score_typed_after_grading():
    table = markbook.export(commented(score=0, criteria_met=pl.lit("1")), to="table").table
    assert table["student_feedback"][1].startswith("0 out of 2.") and table["criteria_met"][1] is None


@pytest.mark.parametrize(("to", "advice"), [("moodle", "--feedback"), ("canvas", "takes no feedback")])
def test_comments_that_are_left_out_are_mentioned(to, advice):
    warning = markbook.export(commented(), to=to, attempt="last").summary["warnings"][-1]
    assert "Comments left out: 2" in warning and advice in warning


def test_the_quizs_rule_is_asked_for_only_where_it_changes_a_total():
    with pytest.raises(InputError, match=r"s1.*--attempt") as raised:
        totals(ATTEMPTS)
    assert "--attempt" not in raised.value.on_page()
    assert totals(ATTEMPTS.filter(pl.col("attempt").is_in(["1", "4"]))) == {"a@example.org": 3}
    assert totals(ATTEMPTS.with_columns(score=pl.lit("2"))) == {"a@example.org": 2}


def test_an_average_is_not_compared_with_the_platforms_for_only_some_attempts():
    header = "student_id,attempt,question_id,score,max_score,platform_total"
    result = markbook.export(
        graded("s1,1,q,4,4,4", "s1,2,q,2,4,", header=header), to="moodle", attempt="average"
    )
    assert result.table[0, -1] == 3 and not result.summary["differences"]


@pytest.mark.parametrize(
    ("title", "header"),
    [
        ("Mock Final Score (47)", "Mock Final-Score (47)"),
        ("Root Account", "Root Account total"),
        ("Final", "Final"),
    ],
)
def test_the_totals_never_have_a_title_that_canvas_ignores(title, header):
    frame = graded("7,q,1", header="platform_id,question_id,score")
    assert markbook.export(frame, to="canvas", title=title).table.columns[-1] == header


def test_an_absence_is_no_zero_and_gets_no_sheet():
    frame = graded("s1,q,x,1,", "s2,q,,,not_shown", header="student_id,question_id,answer,score,state")
    result = markbook.export(frame, to="moodle")
    assert (
        result.table["ID number"].to_list() == ["s1"] and result.summary["left_out"][0]["reason"] == "absent"
    )
    assert markbook.feedback(frame).table["student_id"].to_list() == ["s1"]


def test_a_name_alone_never_joins_two_papers():
    header = "assessment,student_name,question_id,answer,score,time"
    first = "A,Jo,q,x,1,2026-03-02 09:00"
    with pytest.raises(InputError, match="two students"):
        markbook.feedback(graded(first, "A,Jo,q,y,0,2026-03-02 09:05", header=header))
    assert markbook.feedback(graded(first, "B,Jo,q,y,0,2026-03-02 09:05", header=header)).table.height == 2
