from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from markbook.schemes.chances import given_marks, likeliest, mark_chances
from markbook.schemes.parser import parse_scheme
from markbook.schemes.phrases import HELD, PhraseFinder, span_of
from markbook.text.cleaning import fold


def holds(scheme, answer):
    finder = PhraseFinder(parse_scheme(scheme, 1))
    return bool(finder.cover(finder.spelt(fold(answer))).whole[0].max() >= HELD)


@pytest.mark.parametrize(
    ("scheme", "right", "wrong"),
    [
        (
            "chlorophyll",
            ["Chlorophyll.", "it has clorophyl", "chloro phyll"],
            ["chloroplast", "no chlorophyll"],
        ),
        ("chlorophyll. Correct spelling only", ["chlorophyll"], ["clorophyl"]),
        ("copper sulfate", ["copper sulphate"], ["copper sulfite", "copper"]),
        ("no cell wall", ["it doesnt have a cell wall", "lacks cell walls"], ["it has a cell wall"]),
        (
            "pressure increases",
            ["higher pressure", "the pressure goes up"],
            ["pressure falls", "volume rises and pressure falls"],
        ),
        ("ice floats", ["ice floats"], ["It is false that it is cold and ice floats", "ice does not float"]),
        ("how much salt", ["they did not say how much salt"], ["not salt"]),
        ("2.5", ["2.50 kg", "5/2 = 2.5"], ["12.5", "2.55", "-2.5", "2.5x"]),
        ("25 cm", ["0.25 m", "it is 25cm long"], ["25", "25 m"]),
        ("km/h", ["30km/h", "30 kilometres per hour"], ["30 km", "30 km/h2", "30 mph"]),
        ("6 x 7", ["7*6=42", "6 times 7"], ["6 + 7", "16 x 7", "6 x 75"]),
        ("y = 3", ["so y=3", "3", "12/4 = 3"], ["y = 30", "x = 3", "y = 3x"]),
        ("隔绝氧气", ["把氧气隔绝了"], ["没有隔绝氧气", "降低温度"]),
    ],
)
def test_what_holds_a_phrase(scheme, right, wrong):
    assert [answer for answer in right + wrong if holds(scheme, answer)] == right


@pytest.mark.parametrize(
    ("answer", "words", "found"),
    [
        ("It RISES, then cools", "it rises", "It RISES"),
        ("so  warm\nair rises", "warm air", "warm\nair"),
        ("ＣＯ２ 和 水", "co2和水", "ＣＯ２ 和 水"),
    ],
)
def test_words_are_found_in_the_answer_as_written(answer, words, found):
    assert answer[slice(*span_of(answer, words))] == found


SCHEMES = [
    ("a1 (1); b1 (2); c1 (0.5); d1 (1)", None),
    ("a1 (2); b1 (2); c1 (1); d1 (1)", 3),
    ("Any two from:\n- a1 (1)\n- b1 (2)\n- c1 (1)\nd1 (1)", None),
    ("1 mark for one or two of these, 3 for three: a1; b1; c1; d1", 3),
]


@given(st.sampled_from(SCHEMES), st.lists(st.floats(0.05, 0.95), min_size=4, max_size=4))
def test_chances_agree_with_counting_every_case(scheme, chances):
    rubric, chances = parse_scheme(*scheme), np.array([chances])
    cases = np.array(list(product([0, 1], repeat=4)))
    weights = np.where(cases, chances, 1 - chances).prod(1)
    points = np.array([rubric.points(set(np.flatnonzero(case) + 1)) for case in cases])
    marks, spread = mark_chances(rubric, chances)
    assert marks.tolist() == sorted(set(points))
    assert spread[0] == pytest.approx([weights[points == mark].sum() for mark in marks])
    each = np.repeat(chances, len(marks), axis=0)
    expected = [np.average(cases[points == mark], 0, weights[points == mark]) for mark in marks]
    assert given_marks(rubric, each, marks) == pytest.approx(np.array(expected), abs=2e-3)
    assert [rubric.points(met) for met in likeliest(rubric, each, marks)] == marks.tolist()


def test_the_criteria_behind_a_mark():
    rubric = parse_scheme("Any two from: a1; b1; c1", 2)
    chances = np.array([[0.7, 0.99, 0.9]] * 4)
    assert likeliest(rubric, chances, np.array([0, 1, 2, 1.5])) == [(), (2,), (2, 3), None]
