"""A scheme's reading: how it is drafted, when it is in doubt, and what confirming and editing it mean."""

import csv
import json
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import markbook
from markbook.errors import InputError
from markbook.schemes.chances import likeliest
from markbook.schemes.parser import confirmed, parse_scheme, released_numbers, rubric_of
from markbook.tables.questions import Question

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "scheme_readings.py"))
SMALL_MODEL = Path(__file__).parents[1] / "grading" / "trained" / "format_1" / "lsa"
SEA = Question(scheme="salt (1); water (1); sand (1)", max_score=3)


def edited(question, rows=None, **changes):
    reading = json.loads(confirmed(question)) | changes
    return replace(question, scheme_reading=json.dumps(reading | ({"rows": rows} if rows else {})))


def criterion(number, text, value=1):
    return {"kind": "criterion", "number": number, "text": text, "value": value}


def codes(rubric):
    return [doubt.code for doubt in rubric.doubts]


def test_no_scheme_in_a_boards_style_is_silently_wrong():
    schemes = BENCHMARK["schemes_in"](BENCHMARK["DEVELOPMENT"])
    outcomes = {one["id"]: BENCHMARK["outcome_of"](one)[0] for one in schemes}
    assert [name for name, outcome in outcomes.items() if outcome == "silently wrong"] == []
    assert list(outcomes.values()).count("right") >= 125


def test_ordinary_schemes_come_to_their_totals_with_no_maximum_given(shared):
    with (shared / "cases" / "guesses" / "schemes.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    rubrics = {row["question_id"]: parse_scheme(row["scheme"], None, row["question"]) for row in rows}
    assert [one.total for one in rubrics.values()] == [float(row["total"]) for row in rows]
    assert [len(one.criteria) for one in rubrics.values()] == [3, 3, 3, 3, 2, 2, 2, 6, 3, 3, 3, 2]
    assert [name for name, one in rubrics.items() if one.doubts] == ["any_two_zh"]


@pytest.mark.parametrize(
    ("text", "maximum", "code"),
    [
        ("salt (1); water (1)", 3, "scheme_total"),
        ("salt (1); water (1); sand (1)", 2, "scheme_total"),
        ("盐（1分）；水（1分）。（共3分）", 2, "scheme_stated_total"),
        ("salt\nwater", 4, "scheme_value_assumed"),
        ("x = 4 (1)\n2x = 8 (1)\nallow ecf", 2, "scheme_unclear"),
        ("Level 2 (5-6 marks): Linked\nLevel 1 (1-2 marks): Listed", 6, "scheme_bands_apart"),
    ],
)
def test_what_does_not_add_up_is_a_doubt(text, maximum, code):
    assert code in codes(parse_scheme(text, maximum))


def test_a_mark_inside_a_band_has_its_level():
    rubric = parse_scheme(
        "Level 2 (3-4 marks): Linked\nLevel 1 (1-2 marks): Listed\nIndicative content\n- tides", 4
    )
    assert [rubric.level_of(mark).text for mark in (1, 3)] == ["Level 1: Listed", "Level 2: Linked"]
    assert (rubric.level_of(0), rubric.points((1, 2)), rubric.references) == (None, 4, ("tides",))


def test_a_criterion_counts_only_with_the_one_that_it_needs():
    rubric = parse_scheme("MP1 no (1)\nMP2 it curves (1)\nMP2 is dependent on MP1", 2)
    assert [rubric.points(met) for met in ((1,), (2,), (1, 2))] == [1, 0, 2]
    assert likeliest(rubric, np.array([[0.2, 0.9]]), np.array([1.0])) == [(1,)]


def test_a_confirmed_reading_is_marked_by_and_not_its_text():
    question = edited(SEA, [criterion(1, "salt; allow (9)", 2), criterion(7, "brine")])
    rubric = rubric_of(question)
    assert (rubric.is_confirmed, rubric.doubts, rubric.numbers) == (True, (), (1, 7))
    assert (rubric.criterion(1).phrases, rubric.points((7,))) == (("salt; allow (9)",), 1)
    assert likeliest(rubric, np.array([[0.1, 0.9]]), np.array([1.0])) == [(7,)]
    assert rubric_of(replace(question, scheme=f"{SEA.scheme}\r\n")).is_confirmed
    assert rubric_of(replace(question, max_score=6)).value(1) == 4


def test_a_lowered_value_scales_nothing():
    rubric = rubric_of(edited(SEA, [criterion(1, "salt"), criterion(2, "water")]))
    assert (rubric.value(1), rubric.maximum, codes(rubric)) == (1, 3, ["scheme_total"])


def test_a_piece_not_understood_is_in_doubt_until_it_is_given_a_kind():
    question = Question(scheme="salt (1). Allow ecf.", max_score=1)
    assert codes(rubric_of(edited(question))) == ["scheme_unclear"]
    assert codes(rubric_of(edited(question, [criterion(1, "salt"), {"kind": "note", "text": "ecf"}]))) == []


def test_a_reading_of_another_text_is_not_confirmed_but_lends_its_numbers():
    rubric = rubric_of(replace(edited(SEA), scheme="kelp (1); sand (1); salt (1)"))
    assert (rubric.is_confirmed, codes(rubric), rubric.numbers) == (
        False,
        ["scheme_reading_stale"],
        (4, 3, 1),
    )


def test_ticks_keep_their_meaning_through_splits_joins_and_deletions():
    old = rubric_of(SEA)
    halves = [criterion(4, "sodium", 0.5), criterion(5, "chloride", 0.5), criterion(2, "reworded")]
    split = rubric_of(edited(SEA, halves, replaced=[{"old": [1], "new": [4, 5]}, {"old": [3]}]))
    assert [split.carried(old, ticks) for ticks in ((1,), (2, 3))] == [(4, 5), (2,)]
    rows = [criterion(4, "brine", 2), criterion(3, "sand")]
    joined = rubric_of(edited(SEA, rows, replaced=[{"old": [1, 2], "new": [4]}]))
    assert [joined.carried(old, ticks) for ticks in ((1, 2, 3), (1, 3))] == [(3, 4), None]
    redrafted = rubric_of(replace(SEA, scheme="sand (1); salt (1); kelp (1)"))
    assert [redrafted.carried(old, ticks) for ticks in ((1, 3), (2,))] == [(1, 2), None]


@pytest.mark.parametrize(
    ("scheme", "numbers"),
    [
        ("salt (1); water (1). Do not accept sand.", {1: 1, 2: 2}),
        ("salt ;\nA brine\nwater ;", {1: 1, 3: 2}),
        ("Level 2 (2 marks): Linked\nLevel 1 (1 mark): Listed", {1: 1, 2: 2}),
    ],
)
def test_the_numbers_in_older_books_are_told_in_todays(scheme, numbers):
    assert released_numbers(Question(scheme=scheme, max_score=2)) == numbers


def graded(reading=None, given=None):
    table = {"question": "What is in the sea?", "scheme": SEA.scheme, "answer": ["salt", "fish"]}
    table |= {"scheme_reading": reading, "criteria_given": [given, None]}
    return markbook.grade(pl.DataFrame(table), model=SMALL_MODEL)


def test_a_program_gets_the_draft_and_sends_it_confirmed():
    [draft] = graded().summary["schemes"]
    assert (draft["confirmed"], draft["total"], draft["doubts"]) == (False, 3, [])
    reading = json.loads(draft["reading"])
    reading["rows"][:1] = [criterion(4, "sodium", 0.5), criterion(5, "chloride", 0.5)]
    result = graded(json.dumps(reading | {"replaced": [{"old": [1], "new": [4, 5]}]}), "1;3")
    assert result.summary["schemes"][0]["confirmed"]
    assert result.table.select("mark", "criteria_met").row(0) == (2, "3;4;5")


@pytest.mark.parametrize(
    ("reading", "said"),
    [
        ("yes", "not a mark scheme's reading"),
        (edited(SEA, version=2).scheme_reading, "version"),
        (edited(SEA, [criterion(1, "salt") | {"valu": 2}]).scheme_reading, "valu"),
        (edited(SEA, [criterion(1, "salt"), criterion(1, "sand")]).scheme_reading, "number of its own"),
        (edited(SEA, [criterion(1, "salt", -1)]).scheme_reading, "above 0"),
        (
            edited(SEA, [criterion(1, "salt"), {"kind": "reject", "criteria": [2]}]).scheme_reading,
            "criterion 2",
        ),
    ],
)
def test_a_broken_reading_is_refused_with_its_place(reading, said):
    with pytest.raises(InputError, match=said) as raised:
        graded(reading)
    assert raised.value.column == "scheme_reading"
