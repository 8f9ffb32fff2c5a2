"""A reading of a key or a scheme earns trust, and reasons are values."""

import polars as pl
import pytest

import markbook
from markbook.grading.adaptation.training_set import TrainingSet
from markbook.grading.decisions import without_model
from markbook.grading.question import prepare
from markbook.grading.reasons import decoded, encoded, for_page, nearest_notice
from markbook.grading.rules.readings import Readings, readings_of
from markbook.notices import Notice
from markbook.tables.questions import Question

UNMARKED = TrainingSet("", 1, True, ())


def decide(question, answer, marks=()):
    key = prepare(question).key
    readings = Readings.after(question, {key(text): share for text, share in dict(marks).items()})
    decision = without_model(question, UNMARKED, key(answer), readings)
    return decision.mark, decision.is_automatic


def asked(reference, text="What is it?", **fields):
    return Question(text=text, references=(reference,), **fields)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (asked("7 ± 4"), "8"),
        (asked("7 +/- 4 m"), "8 m"),
        (asked("4,6"), "4.6"),
        (asked("100,200"), "100200"),
        (asked("100 200"), "100200"),
        (asked("1/5"), "0.2"),
        (asked("3g"), "3000 mg"),
        (asked("4mg"), "0.004 g"),
        (asked("6 s", "Add 2 s and 4 s."), "6 seconds"),
        (asked("nine"), "9"),
        (asked("9"), "nine"),
        (asked("4.6"), "4,6"),
        (asked("408", "一共有多少本书？"), "四百零八"),
        (asked("BD", type="choice"), "D, B"),
        (asked("B, D", type="choice"), "BD"),
        (asked("3 mg", "A box has mass m. What do three weigh?"), "0.003 g"),
        (asked("90 Calories"), "90 cal"),
    ],
)
def test_a_mark_that_rests_on_an_interpretation_waits_until_she_confirms_it(question, answer):
    assert decide(question, answer) == (1, False)
    [reading] = readings_of(question, [(answer, None)])
    assert (reading.state, reading.answers) == ("guessed", 1)
    confirmed, rejected = (
        Question(**vars(question) | {"key_reading": text}) for text in (reading.to_store, reading.to_reject)
    )
    assert decide(confirmed, answer) == (1, True)
    assert decide(rejected, answer) == (0, False)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (asked("7 ± 4"), "7 ± 4"),
        (asked("3g"), "3 g"),
        (asked("40 cm"), "0.4 m"),
        (asked("6 s"), "6 seconds"),
        (asked("2400"), "2,400"),
        (asked("0.2"), "1/5"),
        (asked("B, D", type="choice"), "b,d"),
        (asked("-9"), "\u20109"),
        (asked("390 J/kg°C"), "0.39 kJ/kg°C"),
        (asked("7 ± 4", has_tolerance=True), "8"),
        (Question(scheme="chloroplast (1)", max_score=1), "Chloroplast"),
    ],
)
def test_a_key_with_one_reading_settles_an_answer_unaided(question, answer):
    assert decide(question, answer) == (1, True)


def test_her_marks_bear_a_reading_out_and_one_against_withdraws_it():
    question = asked("7 ± 4")
    assert decide(question, "8", {"6": 1}) == (1, False)
    assert decide(question, "8", {"6": 1, "20": 0}) == (1, False)
    assert decide(question, "8", {"6": 1, "9": 1}) == (1, True)
    assert decide(question, "8", {"6": 1, "9": 1, "5": 0}) == (0, False)
    assert decide(question, "8", {"6": 1, "9": 1, "20": 1}) == (1, False)
    assert decide(asked("7 ± 4", key_reading="value: 7 ± 4 = 3 to 11"), "8", {"5": 0}) == (0, False)


def test_a_confirmation_lapses_when_the_key_is_edited():
    [reading] = readings_of(asked("7 ± 4"), [])
    assert decide(asked("7 ± 3", key_reading=reading.to_store), "8") == (1, False)


def test_each_alternative_of_an_unconfirmed_scheme_earns_its_own_trust():
    question = Question(scheme="atrium / ventricle (1)", max_score=1)
    assert decide(question, "ventricle") == (1, False)
    marks = {"the atrium": 1, "it is the atrium": 1, "atrium or ventricle": 1, "a ventricle and an atrium": 1}
    assert (decide(question, "ventricle", marks), decide(question, "atrium", marks)) == (
        (1, False),
        (1, True),
    )
    assert Readings.after(question, marks).doubt_in("in a ventricle")
    assert not Readings.after(question, marks).doubt_in("in the atrium")


@pytest.mark.parametrize(
    ("question", "answer", "share"),
    [
        (asked("450", "一共有多少本书？"), "四百五", 1),
        (asked("405", "一共有多少本书？"), "四百五", 0),
        (asked("26000", "一共有多少本书？"), "两万六", 1),
        (asked("6.0 ± 0.2 × 10^23"), "6.1e23", 1),
        (asked("6.0 ± 0.2 × 10^23"), "700", 0),
        (asked("90 Cal"), "90 cal", 0),
        (asked("6 dB"), "25%", 0),
        (asked("4 KB"), "4096 bytes", 1),
    ],
)
def test_what_is_suggested(question, answer, share):
    assert decide(question, answer) == (share, False)


def test_a_doubt_about_the_scheme_blocks_every_automatic_mark_and_is_named():
    rows = pl.DataFrame(
        {"question": "Where is DNA kept?", "scheme": "nucleus (1) allow ecf", "max_score": 1}
        | {"answer": ["nucleus", "inside the nucleus of a cell"]}
    )
    table = markbook.grade(rows, max_error=1).table
    assert table["status"].to_list() == ["review"] * 2 and table["reason"].str.contains("allow ecf").all()


def test_a_program_gets_a_reading_back_and_sends_it_confirmed():
    rows = pl.DataFrame(
        {"question_id": "q", "question": "How far?", "reference": "7 ± 4", "answer": ["8", "9"]}
    )
    first = markbook.grade(rows)
    [reading] = first.summary["readings"]
    assert (reading["question_id"], reading["state"], reading["answers"]) == ("q", "guessed", 2)
    assert first.table["status"].to_list() == ["review"] * 2 and "notices" not in first.table.columns
    second = markbook.grade(rows.with_columns(key_reading=pl.lit(reading["reading"])))
    assert second.table["status"].to_list() == ["auto"] * 2


@pytest.mark.parametrize(
    ("answers", "marks"),
    [
        ("{#=%0%21:0 =20:2}", [("21.0", 0, "auto"), ("19", 1, "auto")]),
        ("{#=20:2 =%50%21:0}", [("21", 1, "auto")]),
        ("{#=%0%21:0.5 =20:2}", [("21", 1, "review")]),
        ("{#=5 =20:2}", [("21", 1, "auto"), ("5", 1, "auto")]),
        ("{=oxy* =%50%oxygen}", [("oxygen", 1, "auto")]),
    ],
)
def test_a_banks_first_answer_that_fits_decides(tmp_path, answers, marks):
    (tmp_path / "bank.gift").write_text(f"::q:: What is it? {answers}")
    rows = pl.DataFrame({"question_id": "q", "max_score": 1, "answer": [answer for answer, *_ in marks]})
    table = markbook.grade(rows, questions=tmp_path / "bank.gift").table
    assert table.select("answer", "mark", "status").rows() == marks


def test_no_wrong_automatic_mark_in_the_shared_guesses(shared):
    table = markbook.grade(shared / "cases" / "guesses" / "keys.csv", max_error=1).table
    assert table.filter(status="auto")["mark"].sum() == 0


def test_notices_survive_as_values_and_the_app_names_no_row():
    notices = (
        Notice("outer", "See “{inner}”\n", inner=Notice("inner", "{text}", text="{a}\u2028\n")),
        nearest_notice(3, 2),
    )
    found = decoded(encoded(notices))
    assert found == notices and found[0].parameters["inner"].code == "inner"
    assert found[1] == "The nearest answer that you marked got 2. It is in row 5."
    assert for_page(encoded(notices[1:])) == "The nearest answer that you marked got 2."


def test_a_reason_cites_a_classmates_row_and_none_of_her_words():
    answers = ["It is a puzzle", "Granny says ice is lighter", "ice is lighter than the water"]
    rows = pl.DataFrame(
        {"question": "Why does ice float?", "reference": "It is less dense.", "max_score": 1}
        | {"answer": answers, "score": [0, 1, None]}
    )
    reason = markbook.grade(rows).table["reason"][2]
    assert reason.endswith("got 1. It is in row 3.") and "Granny" not in reason
