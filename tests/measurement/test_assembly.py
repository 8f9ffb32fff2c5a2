import json
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from markbook import InputError, analyze, assemble

WORDS = "salt magnet orbit fossil lever enzyme glacier prism acid torque pollen quartz".split()


def bank(seed=0, size=11):
    """The first three are near-duplicates."""
    random = np.random.default_rng(seed)
    stem = "Explain why a puddle dries faster on a windy day than on a still one"
    texts = [f"{stem}.", f"{stem}, please.", f"{stem}, please, today.", *(f"Define {w}." for w in WORDS)]
    return pl.DataFrame(
        {
            "question_id": range(size),
            "question": texts[:size],
            "Topic": [("Heat", "Light", "Life")[row % 3] for row in range(size)],
            "max_score": random.integers(1, 5, size),
            "difficulty": random.uniform(0.1, 0.9, size),
            "irt_a": random.uniform(0.5, 2, size),
            "irt_b": random.normal(size=size),
        }
    )


def allowed(rows):
    """Every test of four questions with 7 to 11 marks, each topic, and at most one on Heat."""
    marks = rows["max_score"].to_numpy()
    for test in map(list, combinations(range(rows.height), 4)):
        topics = [row % 3 for row in test]
        is_spread = len(set(topics)) == 3 and topics.count(0) == 1
        if is_spread and 7 <= marks[test].sum() <= 11 and sum(row < 3 for row in test) <= 1:
            yield test


LIMITS = {"count": 4, "marks": (7, 11), "topics": {"*": "1-", "heat": 1}}


def ids(result):
    return result.table["question_id"].cast(int).to_list()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("target", [0.05, 0.4, 0.5, 0.7])
def test_a_target_difficulty_matches_exhaustive_search(seed, target):
    rows = bank(seed)
    d, marks = rows["difficulty"].to_numpy(), rows["max_score"].to_numpy()

    def cost(test):
        gap = abs(np.average(d[test], weights=marks[test]) - target)
        return max(gap, 0.005), ((d[test] - target) ** 2).sum()

    result = assemble(rows, difficulty=target, **LIMITS)
    assert ids(result) == min(allowed(rows), key=cost)
    said = result.summary["notes"] + result.summary["warnings"]
    assert any("cannot be met" in text for text in said) == (cost(ids(result))[0] > 0.005)


@pytest.mark.parametrize("seed", range(5))
def test_information_at_a_pass_mark_matches_exhaustive_search(seed):
    rows = bank(seed)
    result = assemble(rows, pass_mark=0.6, **LIMITS)
    cut, a, marks = result.summary["pass_mark"], rows["irt_a"].to_numpy(), rows["max_score"].to_numpy()
    right = expit(a * (cut["ability"] - rows["irt_b"].to_numpy()))
    assert np.average(right, weights=marks) == pytest.approx(0.6, abs=0.001)
    best = max(allowed(rows), key=lambda test: (a**2 * right * (1 - right))[test].sum())
    assert ids(result) == best and cut["score"] == pytest.approx(marks[best] @ right[best])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 12}, "count of 12 cannot be met: only 11"),
        ({"count": 10}, "limit of no near-duplicates"),
        ({"count": 3, "marks": 30, "topics": {"Heat": "1-"}}, r"limit of 30 marks\. .* can have 6 marks"),
        ({"count": 5, "topics": {"Life": 4}}, "limit of 4 on topic 'Life'. .* 0 to 3 on"),
        (
            {"count": 3, "topics": {"Heat": 2, "Life": "2-"}},
            "at least 2 on topic 'Life' together with 2 on topic 'Heat'",
        ),
        ({"count": 3, "topics": {"Sound": 1}}, "'Sound' cannot be met.*Heat, Light, Life"),
        ({"count": 3, "marks": "9-4"}, "number or a range"),
        ({"count": 0}, "whole number"),
        ({"count": 3, "pass_mark": 60}, "from 0 to 1"),
        ({"count": 3, "pass_mark": 0.6, "difficulty": 0.4}, "not both"),
    ],
)
def test_it_says_which_limit_cannot_be_met(options, message):
    with pytest.raises(InputError, match=message):
        assemble(bank().with_columns(max_score=2), **options)


def test_an_odd_total_of_even_marks_is_refused_without_a_long_search():
    rows = pl.DataFrame({"question_id": range(2000), "max_score": [2, 4] * 1000, "difficulty": 0.5})
    with pytest.raises(InputError, match="80 to 160 marks, in steps of 2"):
        assemble(rows, count=40, marks=101)


def test_one_stem_with_other_options_is_another_question_and_labels_are_not_wording():
    options = {"reference": ["Whales are mammals", "Iron rusts in water", None, None]}
    options["distractor_1"] = ["Bats lay eggs", "Gold is magnetic", None, None]
    texts = ["Which is true?", "Which is true?", "Question 111", "Question 1111"]
    assert (
        assemble(pl.DataFrame({"question": texts, "difficulty": 0.5, **options}), count=4).table.height == 4
    )


def test_the_best_known_difficulty_is_used_and_its_interval_carries_through():
    rows = [
        {"question_id": "a", "estimate": 0.4, "estimate_low": 0.3, "estimate_high": 0.5, "difficulty": 0.0},
        {"question_id": "b", "predicted": 0.7, "low": 0.6, "high": 0.8},
        {"question_id": "c"},
        {"question_id": "d", "difficulty": 0.5, "flags": "probably_miskeyed"},
    ]
    summary = assemble([row | {"max_score": 2} for row in rows], count=2).summary
    half = np.sqrt(0.2**2 + 0.2**2 + 2 * 0.2 * 0.2**2)
    found = [summary[f"expected_score{end}"] for end in ("_low", "", "_high")]
    assert found == pytest.approx([1.8 - half, 1.8, 1.8 + half])
    assert sum("Left out 1 question" in note for note in summary["notes"]) == 2


def test_difficulty_in_levels_is_refused_by_its_cell():
    with pytest.raises(InputError, match=r"row 2.*difficulty.*from 0 to 1"):
        assemble(pl.DataFrame({"question_id": ["a", "b"], "difficulty": [1, 4]}), count=1)


def test_the_command_takes_an_analysis(cli, shared, tmp_path):
    analyze(shared / "data/logs/math2015.csv", irt="gpcm").table.write_csv(path := tmp_path / "bank.csv")
    run = cli(
        "assemble", path, "--count", 5, "--pass-mark", 0.5, "--marks", "20-30", "-o", tmp_path / "t.csv"
    )
    assert run.code == 0 and "80% interval" in run.out and "this test's pass mark" in run.out
    test = pl.read_csv(tmp_path / "t.csv")
    assert test.height == 5 and 20 <= test["max_score"].sum() <= 30
    np.testing.assert_allclose(test["expected_score"], test["facility"] * test["max_score"])
    assert json.loads(cli("assemble", path, "--count", 5, "--json").out)["difficulty"] == pytest.approx(
        0.5, abs=0.005
    )
