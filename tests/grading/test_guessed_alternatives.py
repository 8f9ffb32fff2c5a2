"""A scheme's alternatives are guesses, so they settle no mark, high or low, until the scheme is confirmed."""

import pytest

import markbook
from markbook.schemes.alternatives import phrases_of


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("few jobs / unemployment", ("few jobs", "unemployment")),
        ("few jobs / schools", ("few jobs", "few schools")),
    ],
)
def test_a_word_that_counts_is_shared_only_with_a_plural(text, phrases):
    assert phrases_of(text) == phrases


def test_a_zero_under_a_guessed_alternative_waits_for_her():
    asked = {"question": "Why do people leave?", "scheme": "poor village housing / war (1)", "max_score": 1}
    right = [f"poor village housing {end}" for end in ("there", "now", "at home", "everywhere", "mostly")]
    wrong = ["sunshine", "good food", "they like trains", "music", "pets", "the sea", "a hobby", "football"]
    rows = [{"answer": one, "score": int(one in right)} for one in (*right, *wrong)]
    rows += [{"answer": one, "score": None} for one in ("they hate the noise of war", "they like cats")]
    table = markbook.grade([asked | row for row in rows], trust="estimate", max_error=1).table
    assert table.select("mark", "status").rows()[-2:] == [(0, "review"), (0, "auto")]
    assert "That is a guess." in table["reason"][-2]
