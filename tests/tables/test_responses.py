import io

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from markbook.errors import InputError
from markbook.formats import load
from markbook.formats.responses import missing_references
from markbook.tables.questions import Question, prepare_questions, questions_frame
from markbook.tables.responses import prepare_responses


def table(text, kind="responses"):
    return load(pl.read_csv(io.StringIO(text), infer_schema=False), kind=kind)


def prepared(text, questions=None):
    return prepare_responses(table(text), questions and table(questions, "questions"))


def test_states_without_a_state_column():
    rows = prepared("question_id,answer,score\nq,a,1\nq,,0\nq, ,\nq,a,").rows
    assert rows["state"].to_list() == ["marked", "marked", "blank", "awaiting"]
    assert prepared("question_id,score\nq,1\nq,").rows["state"].to_list() == ["marked", "awaiting"]


@pytest.mark.parametrize(
    ("row", "state", "score"),
    [
        ("a,1,awaiting", "marked", 1),
        (",1,blank", "marked", 1),
        (",0,blank", "blank", 0),
        ("a,,marked", "awaiting", None),
        ("a,,blank", "awaiting", None),
        ("a,0,unfinished", "unfinished", None),
        (",,Not shown", "not_shown", None),
    ],
)
def test_a_state_cell_follows_the_teachers_edits(row, state, score):
    responses = prepared(f"question_id,answer,score,state\nq,{row}")
    assert responses.rows.select("state", "score").row(0) == (state, score)
    assert responses.table.frame["state"].item() == state


def test_an_empty_answer_that_awaits_a_mark_may_be_an_attachment():
    rows = prepared("question_id,answer,state\nq,,awaiting\nq,,blank\nq,a,awaiting").rows
    assert rows["attachment"].to_list() == [True, False, False]


def test_her_own_state_column_passes_through():
    responses = prepared("question_id,answer,state\nq,a,Texas")
    assert responses.table.frame["your_state"].item() == "Texas"
    assert responses.rows["state"].item() == "awaiting"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "question_id,answer,Mark,max_score\nq,a,1,2\nq,b,3,2",
            r'row 2, column "Mark".*above the maximum, 2',
        ),
        ("question_id,answer,score\nq,a,-1", "below 0"),
        ("question_id,answer,score,max_score\nq,a,0,-1", "must be 0 or above"),
        ("question_id,answer,step\nq,a,0", "must be above 0"),
        ("question_id,answer,score,max_score\nq,a,1/2,5", "not out of the maximum"),
        ("student_id,answer\ns,a", "no 'question_id' or 'question' column"),
        ("question_id,Essay\nq,a", "no 'score' or 'answer' column.*Essay.*--column score"),
        ("question_id,question,answer\nq,Why?,a\nq,How?,b", "row 2.*'How.' here but 'Why.'"),
        ("question_id,answer\nq1,a\nq2,b\nq1,c\n,d", "row 4.*which question"),
        ("question_id,answer,state\nq,a,marked\nq,b,late", "'late' is not one of"),
    ],
)
def test_bad_tables_are_refused_with_their_place(text, message):
    with pytest.raises(InputError, match=message):
        prepared(text)


def test_question_columns_given_once():
    text = "assessment,question_id,question,reference,max_score,answer\nT1,q,Why?,Because,2,a\n,q,,,,b"
    responses = prepared(text)
    expected = Question("q", "T1", type="open", text="Why?", references=("Because",), max_score=2)
    assert responses.questions == [expected]
    assert responses.rows["max_score"].to_list() == [2, 2]


def test_merged_cells_take_the_question_above():
    responses = prepared("question,answer\nWhy?,a\n,b\nHow?,c\n,d")
    assert responses.rows["question"].to_list() == [0, 0, 1, 1]


def test_an_assessment_scopes_ids():
    responses = prepared("assessment,question_id,question,answer\nA,Q1,Why?,a\nB,Q1,How?,b")
    assert [question.text for question in responses.questions] == ["Why?", "How?"]


@settings(max_examples=10)
@given(st.permutations(["Why?,x", "How?,x", "Why?,x", "Explain,one", "Explain,two"]))
def test_derived_ids_do_not_depend_on_row_order(lines):
    def ids(lines):
        frame = prepared("question,reference,answer\n" + ",a\n".join(lines) + ",a").table.frame
        return set(frame.select("question_id", "question", "reference").rows())

    assert ids(lines) == ids(sorted(lines))
    assert len({question_id for question_id, *_ in ids(lines)}) == 4


def test_a_guessed_maximum_is_announced_and_not_written_out():
    responses = prepared("question_id,answer,score\nq,a,2.5\nr,b,")
    assert [question.max_score for question in responses.questions] == [3, 1]
    assert "q: 3, r: 1" in responses.table.warnings[0]
    assert "max_score" not in responses.table.frame.columns


def test_a_score_out_of_a_maximum():
    rows = prepared("question_id,answer,score\nq,a,3/5\nq,b,").rows
    assert rows.select("score", "max_score").rows() == [(3, 5), (None, 5)]


def test_questions_match_by_text_before_id_and_the_rest_are_listed():
    responses = prepared(
        "question_id,question,answer\nQ1,Why  does ice float?,a\nQ2,,b\nQ9,Lost?,c",
        "question_id,question,reference\nQ1,Other,no\nb,why does ice float?,less dense\n2,Two,yes",
    )
    assert [question.references for question in responses.questions] == [("less dense",), ("yes",), ()]
    assert "Q9 (Lost?)" in responses.table.warnings[0]
    assert any("No response matched" in note and "Q1 (Other)" in note for note in responses.table.notes)


def test_the_questions_table_corrects_references_but_not_the_scale():
    responses = prepared(
        "question_id,reference,reference_2,answer,score,max_score\nq,old,older,a,5,6.67",
        "question_id,reference,max_score\nq,new,1",
    )
    assert (responses.questions[0].references, responses.questions[0].max_score) == (("new",), 6.67)
    assert prepare_responses(load(responses.table.frame)).questions == responses.questions


def test_an_id_does_not_match_across_assessments():
    responses = prepared("assessment,question_id,answer\nA,Q1,a", "assessment,question_id,reference\nB,Q1,x")
    assert responses.questions[0].references == ()


def test_a_response_template_earns_nothing():
    responses = prepared(
        "question_id,answer\nq,Ice floats because:\nq,ICE FLOATS BECAUSE: it is light",
        "question_id,response_template\nq,Ice floats because:",
    )
    assert responses.rows.select("answer", "state").rows() == [("", "blank"), ("it is light", "awaiting")]


def test_ids_and_types_of_a_questions_table_are_derived_and_written():
    text = "question,reference,distractor_1\nPick,a,b\nPick,c,d\n2+2,4,\nIce is ____,cold,\nWhy?,So,"
    questions = prepare_questions(table(text, "questions"))
    assert questions.table.frame["type"].to_list() == ["choice", "choice", "numeric", "blank", "open"]
    assert questions.table.frame["question_id"].n_unique() == 5
    assert questions.table.notes[0].code == "ids_derived"


def test_lettered_options_become_a_reference_and_distractors():
    text = "Question,A,B,C,Answer\nGas?,iron,neon,air,B\nGases?,iron,neon,air,BC"
    one, two = prepare_questions(table(text, "questions")).items
    assert (one.references, one.distractors) == (("neon",), ("iron", "air"))
    assert (two.references, two.match) == (("neon", "air"), "all")


@pytest.mark.parametrize("header", ["scheme", "Mark scheme", "Rubric", "评分标准"])
def test_a_scheme_inline_or_from_a_table_stands_for_a_reference(header):
    inline = prepared(f"question_id,{header},answer,criteria_given\nq,Light (1),a,\nq,,b,")
    joined = prepared("question_id,answer\nq,a", f"question_id,{header}\nq,Light (1)")
    for responses in (inline, joined, prepare_responses(load(joined.table.frame))):
        assert (responses.questions[0].scheme, responses.questions[0].references) == ("Light (1)", ())
        assert missing_references(responses).is_empty()


@pytest.mark.parametrize("cell", ["any 2", "Any two of", "ANY2", "任意两点"])
def test_any_number_of_the_references(cell):
    text = f"question_id,reference,reference_2,reference_3,match,answer\nq,a,b,c,{cell},a"
    assert prepared(text).questions[0].match == "any 2"


@pytest.mark.parametrize(
    ("cell", "message"), [("any few", "'any 2', not 'any few'"), ("any 3", "of 2 references")]
)
def test_a_match_that_cannot_be_honoured_is_refused(cell, message):
    with pytest.raises(InputError, match=message):
        prepared(f"question_id,reference,reference_2,match,answer\nq,a,b,{cell},a")


def test_a_questions_settings_survive_being_written_out():
    settings = {
        "case_sensitive": True,
        "wildcards": True,
        "weights": (("a: b", -0.5), ("c", 0.25)),
        "caveat": "No.",
    }
    question = Question("q", type="blank", references=("x", "y"), match="any 2", scheme="a\nb", **settings)
    assert prepare_questions(load(questions_frame([question]), kind="questions")).items == [question]


@pytest.mark.parametrize(
    ("reference", "read"), [("2", "2 ± 0.1"), ("2 m/s", "2 ± 0.1 m/s"), ("2 or 3", "2 or 3")]
)
def test_a_tolerance_applies_to_any_number(reference, read):
    assert prepared(f"question_id,reference,tolerance,answer\nq,{reference},0.1,a").questions[
        0
    ].references == (read,)
