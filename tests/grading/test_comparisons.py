"""Statements turned round, hedges and giving up, in English and Chinese."""

import polars as pl
import pytest

import markbook
from markbook.grading.guards.checks import Guards
from markbook.grading.question import prepare
from markbook.tables.questions import Question

IRON = Question(text="为什么铁块会沉入水底？", references=("铁的密度比水大",))
CORK = Question(text="Why does cork float?", references=("Cork is less dense than water.",))
GAS = Question(text="Which gas do we breathe out more of?", references=("carbon dioxide",))
TENSE = Question(text="Put into the past tense: She cooks rice.", references=("She cooked rice.",))


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        (IRON, "铁密度比水高", None),
        (IRON, "水的密度比铁小", None),
        (IRON, "铁的密度大于水", None),
        (IRON, "水的密度不如铁", None),
        (IRON, "水的密度比铁大", ("reversed", 0)),
        (IRON, "水的密度大于铁", ("reversed", 0)),
        (IRON, "铁的密度比水低", ("reversed", 0)),
        (IRON, "铁的密度不如水", ("reversed", 0)),
        (IRON, "铁的体积比水大", ("near_miss", 1)),
        (IRON, "我不清楚。", ("no_answer", 0)),
        (CORK, "Water is more dense than cork", None),
        (CORK, "Cork is denser than water", ("reversed", 0)),
        (CORK, "Water is less dense than cork", ("reversed", 0)),
        (CORK, "No idea, sorry", ("no_answer", 0)),
        (GAS, "carbon dioxide or nitrogen", ("hedge", 0)),
        (GAS, "nitrogen/carbon dioxide", ("hedge", 0)),
        (TENSE, "She cooking rice", ("copied_question", 1)),
    ],
)
def test_what_is_held_up_and_the_most_that_is_suggested(question, answer, expected):
    prepared = prepare(question)
    found = Guards(question).check(prepared.key(answer), prepared.references[0], [])
    assert (found and (found.code, found.at_most)) == expected


def test_the_shared_suggestions_that_have_a_reference(shared):
    cases = pl.read_csv(shared / "cases" / "guesses" / "suggestions.csv", infer_schema=False)
    table = markbook.grade(cases.drop_nulls("reference").drop("expect", "scheme")).table
    marks = dict(table.select("question_id", "mark").rows())
    assert marks == {"division": 0, "diamond": 0, "heat": 1, "file": 1}


@pytest.mark.parametrize(("key", "is_hedge"), [("meiosis", True), ("meiosis and mitosis", False)])
def test_a_list_that_ends_in_or_is_no_hedge(key, is_hedge):
    row = {"question": "Name the division.", "reference": key, "answer": "meiosis, mitosis or fission"}
    assert ("hedge" in markbook.grade([row]).summary["reasons"]) == is_hedge
