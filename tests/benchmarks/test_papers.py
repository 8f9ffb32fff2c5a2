"""What the verdicts of benchmarks/papers/results.md rest on: no leak across a split, and an honest tie rule."""

from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from markbook.metrics import mae


@pytest.fixture
def part(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return lambda name: import_module(f"papers.{name}")


def questions():
    """Forty stems, each in two spellings in both courses."""
    rows = [
        {"course": course, "number": number, "question": text, "reference": "key", "difficulty": number / 40}
        for course in ("math", "physics")
        for number in range(40)
        for text in (f"What is {number}?", f"what  is {number}?")
    ]
    return pl.DataFrame(rows)


def answers():
    """Six questions with twenty answers, each in two spellings."""
    rows = [
        {"question": f"Why {asked}?", "number": number, "answer": text, "score": 1.0, "rater_1": 1.0}
        for asked in range(6)
        for number in range(20)
        for text in (f"Because {number}.", f"because {number}")
    ]
    return pl.DataFrame(rows)


def test_a_quarter_is_held_out_with_its_repeats_in_either_course(part):
    split = part("splits").transfer_split(questions(), "math")
    held_out = split.filter(pl.col("part").is_in(["test", "validation"]))
    assert held_out["number"].n_unique() == 10
    assert held_out.height == 40
    assert set(split.filter(course="physics")["part"]) == {"test", "unlabelled"}


def test_a_group_stays_together_though_its_stems_differ(part):
    grouped = questions().with_columns(group=pl.col("number") // 4)
    split = part("splits").transfer_split(grouped, "math")
    assert split.unique(["course", "group", "part"]).height == 20


def test_a_predictor_sees_no_target_label_and_no_held_out_question(part):
    split = part("splits").transfer_split(questions(), "math")
    shown = part("splits").teaching_questions(split)
    assert shown.filter(course="physics")["difficulty"].to_list() == [None] * 60
    assert shown.filter(course="math")["difficulty"].count() == 60
    assert not set(shown["question"]) & set(split.filter(part="test")["question"])
    assert set(shown.columns) == {"course", "question", "reference", "difficulty"}


def test_unseen_answers_and_questions_are_unseen(part):
    unseen = []
    for number in range(3):
        split = part("splits").answer_split(answers(), number)
        assert split.unique(["question", "number", "part"]).height == 120
        asked = {name: set(rows["question"]) for (name,), rows in split.group_by("part")}
        assert asked["unseen answers"] <= asked["train"]
        assert not asked["unseen questions"] & asked["train"]
        unseen += asked["unseen questions"]
        shown = part("splits").teaching_answers(split)
        assert shown["score"].is_not_null().equals(split["part"] == "train")
        assert "rater_1" not in shown.columns
    assert sorted(unseen) == sorted(set(answers()["question"]))


def test_a_small_steady_gain_wins_and_a_larger_unsteady_one_ties(part):
    resampling, errors = part("resampling"), np.linspace(1, 3, 60)
    sample = resampling.Sample("test", np.zeros(60), range(60))
    base, steady, unsteady = (
        sample.figure(mae, [found]) for found in (errors, errors - 0.01, errors[::-1] - 0.05)
    )
    assert steady.interval[1] > base.value  # Only the pairing can tell these two apart.
    assert resampling.verdict(base - steady) == "better"
    assert resampling.verdict(steady - base) == "worse"
    assert resampling.verdict(base - unsteady) == "tie"
    assert resampling.verdict(base - base) == "tie"


def test_a_gain_on_one_question_or_from_one_seed_is_a_tie(part):
    resampling, ones = part("resampling"), np.ones(60)
    sample = resampling.Sample("test", np.zeros(60), np.arange(60) // 20)
    base = sample.figure(mae, [ones])
    assert resampling.verdict(base - sample.figure(mae, [np.arange(60) >= 20])) == "tie"
    assert resampling.verdict(base - sample.figure(mae, [ones / 2, ones, ones])) == "tie"


def test_new_tables_replace_the_old_and_leave_the_prose(part):
    page = "Intro\n<!-- a -->\n| old |\n|---|\n\nVerdict\n\n| kept |\n"
    assert (
        part("page").with_tables(page, {"a": "| new |"})
        == "Intro\n<!-- a -->\n| new |\n\nVerdict\n\n| kept |\n"
    )
