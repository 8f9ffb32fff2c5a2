"""Numbers, units, formulas, choices and a question bank's settings."""

import subprocess
import sys
from fractions import Fraction

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from markbook.grading.adaptation.training_set import TrainingSet
from markbook.grading.decisions import without_model
from markbook.grading.question import prepare
from markbook.grading.rules.settling import as_read
from markbook.tables.questions import Question
from markbook.text.algebra import are_equal, read_formula

RIGHT, SUGGESTED, WRONG, DOUBTFUL = (1, True), (1, False), (0, False), (0.5, False)
COUNTS = st.integers(1, 10**15)
PREFIXES = {"m": -3, "": 0, "k": 3, "M": 6}


def ruling(reference, answer, text="What is it?", **fields):
    references = (reference,) if isinstance(reference, str) else reference
    question = Question(text=text, references=references, **fields)
    found = as_read(question, prepare(question), prepare(question).key(answer))
    return found and found[:2]


@pytest.mark.parametrize(
    ("reference", "answer", "expected"),
    [
        ("12,000", "12 000", RIGHT),
        ("12,000", "12", WRONG),
        ("2 1/4", "9/4", RIGHT),
        ("2 1/4", "2¼", RIGHT),
        ("3/4", "9/12", SUGGESTED),
        ("0.5", "50%", SUGGESTED),
        ("50", "50%", WRONG),
        ("1.20", "1.2", SUGGESTED),
        ("0110", "110", SUGGESTED),
        ("2.72", "2.71828", SUGGESTED),
        ("40 ± 10%", "44", RIGHT),
        ("40 ± 10%", "44.1", WRONG),
        ("2 m ± 5 cm", "2.05 m", RIGHT),
        ("(2.0 ± 0.1) m", "2.2 m", WRONG),
        ("6.6e-34 ± 1e-35", "6.8e-34", WRONG),
        ("10 m/s", "36 km/h", RIGHT),
        ("10 m/s", "10 m s⁻¹", RIGHT),
        ("10 m/s", "10 m/s²", WRONG),
        ("20 N", "20 kg m/s^2", SUGGESTED),
        ("20 N", "F = ma = 20 N", SUGGESTED),
        ("20 N", "F = 4 x 6 = 24 N", WRONG),
        ("3 mW", "3 mw", SUGGESTED),
        ("0 °C", "273.15 K", SUGGESTED),
        ("8 Mb", "8 MB", WRONG),
        ("90°", "90%", WRONG),
        ("$4", "£4", WRONG),
        ("25", "二十五", RIGHT),
        (("2", "2 m", "200 cm"), "2 cm", WRONG),
        ("x = 4", "4", SUGGESTED),
        ("y = 3x + 2", "y - 2 = 3x", SUGGESTED),
        ("x < 4", "4 > x", SUGGESTED),
        ("x < 4", "x ≤ 4", WRONG),
        ("2 sin(x) cos(x)", "sin 2x", SUGGESTED),
        ("sqrt(x^2)", "x+0", WRONG),
        ("1/√2", r"\frac{\sqrt{2}}{2}", SUGGESTED),
    ],
)
def test_values(reference, answer, expected):
    assert ruling(reference, answer) == expected


@pytest.mark.parametrize(
    ("text", "reference", "answer", "expected"),
    [
        ("How many grams are there in 3 kg?", "3000 g", "3 kg", WRONG),
        ("How many grams does it weigh?", "3000 g", "3 kg", SUGGESTED),
        ("Convert 3 kg.", "3000 g", "3,000 grams", RIGHT),
        ("Write the share as a decimal.", "0.25", "1/4", DOUBTFUL),
        ("Give your answer to one decimal place.", "6.0", "6", DOUBTFUL),
        ("What is 9 divided by 2?", "4.5", "9/2", SUGGESTED),
        ("Factorise x^2 - 9.", "(x-3)(x+3)", "x^2 - 9", WRONG),
        ("Factorise x^2 - 9.", "(x-3)(x+3)", "(x+3)(x-3)", SUGGESTED),
        ("把0.4化成最简分数。", "2/5", "4/10", DOUBTFUL),
        ("这条路有多长？", "1500米", "1.5千米", RIGHT),
        ("2小时等于多少分钟？", "120分钟", "2小时", WRONG),
        ("Wie schwer ist es?", "1,500", "1500", SUGGESTED),
    ],
)
def test_a_form_that_may_be_asked_for(text, reference, answer, expected):
    assert ruling(reference, answer, text) == expected


@given(COUNTS, st.integers(-1, 1))
def test_whole_numbers_are_compared_exactly_with_or_without_separators(count, error):
    assert ruling(f"{count:,}", str(count + error)) == (WRONG if error else RIGHT)


@given(st.integers(1, 999), st.integers(1, 30), st.integers(-40, 40), st.integers(-25, 25))
def test_a_percentage_tolerance_at_any_size(value, allowed, error, power):
    found = ruling(f"{value * 100}e{power} ± {allowed}%", f"{value * (100 + error)}e{power}")
    assert found == (RIGHT if abs(error) <= allowed else WRONG)


@given(
    st.sampled_from(["W", "J", "V", "Hz", "Pa"]), *[st.sampled_from(list(PREFIXES))] * 2, st.integers(1, 99)
)
def test_a_prefix_counts_with_its_case(unit, wanted, written, value):
    converted = f"{value}e{PREFIXES[wanted] - PREFIXES[written]} {written}{unit}"
    assert ruling(f"{value} {wanted}{unit}", converted) == RIGHT
    assert ruling(f"{value} {wanted}{unit}", f"{value} {written}{unit}") == (
        RIGHT if wanted == written else WRONG
    )


@given(st.fractions(Fraction(1, 20), 5, max_denominator=20), st.integers(2, 9))
def test_a_fraction_that_is_not_in_its_lowest_terms_is_never_sure(value, factor):
    answer = f"{value.numerator * factor}/{value.denominator * factor}"
    assert ruling(str(value), answer) == SUGGESTED
    assert ruling(str(value), answer, f"What is {answer}, cancelled down?") == WRONG


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 1))
def test_an_expansion_is_suggested_only_if_it_is_equal(a, b, error):
    answer = f"{a * b + error} + x² + {a + b}x"
    assert ruling(f"(x + {a})(x + {b})", answer) == (WRONG if error else SUGGESTED)


@pytest.mark.parametrize(
    "text", ["9^9^9^9", "9**9**9", "2^99999", "(" * 50 + "x" + ")" * 50, "x+" * 200 + "x", "H2O"]
)
def test_what_is_too_large_or_is_no_formula_is_not_read(text):
    assert read_formula(text) is None


@pytest.mark.parametrize("text", ["9^(9^(9^9))", "exp(exp(exp(exp(9))))", "((9^99)^99)^99", "1/0", "ln(0)"])
def test_what_cannot_be_worked_out_is_not_compared(text):
    assert are_equal(read_formula("x+1"), read_formula(text)) is None


def test_an_answer_is_never_run(tmp_path):
    target = tmp_path / "ran"
    for reference in ("2x + 1", "5 m"):
        assert ruling(reference, f"5 *__import__('pathlib').Path('{target}').touch()") is None
    assert not target.exists()


@given(
    st.lists(
        st.sampled_from([*"0129x ().,^/*-+=±%e", "sin", "√", " m", "/s", "°C", "十", "分之"]), max_size=12
    )
)
def test_no_text_breaks_the_rules_and_only_the_reference_is_sure(pieces):
    text = "".join(pieces)
    assume(text.strip(". "))
    assert ruling(text, text) == RIGHT
    assert not any((ruling(reference, text) or WRONG)[1] for reference in ("77 km", "7y + 7"))


def test_pint_and_sympy_wait_until_they_are_needed():
    script = """
import sys
from markbook.grading.guards.checks import Guards
from markbook.grading.question import prepare
from markbook.grading.rules.settling import rule_on
from markbook.tables.questions import Question
for reference, answer in [("25 cm", "26 cm"), ("12", "twelve"), ("It has 2 ends", "it has 3 sides")]:
    question = Question(text="What is it?", references=(reference,))
    rule_on(question, prepare(question), answer) or Guards(question).check(answer, reference.lower(), [])
assert not {"pint", "sympy", "rjieba"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("text", "reference", "answer", "expected"),
    [
        ("Which are metals?", "AD", "d and a", RIGHT),
        ("Rank them by mass.", "AD", "DA", WRONG),
        ("", "ABC", "CBA", WRONG),
        ("", "CAB", "C, A, B", RIGHT),
        ("", "CAB", "ABC", WRONG),
        ("", "B", "idea", WRONG),
        ("", "False", "✗", SUGGESTED),
        ("", "False", "True", (0, True)),
        ("判断正误。", "正确", "是", SUGGESTED),
        ("", "0.25", "1/4", SUGGESTED),
    ],
)
def test_choices(text, reference, answer, expected):
    assert ruling(reference, answer, text, type="choice") == expected


@given(st.text(st.characters(categories=["L", "N", "S"]), min_size=1, max_size=8), st.booleans())
def test_an_unknown_reply_to_a_choice_is_never_a_sure_zero(reply, has_options):
    assume(reply.lower() != "tin")
    assert ruling("Iron", reply, type="choice", distractors=("Tin",) * has_options) != (0, True)


@given(st.permutations("ABCDE"), st.permutations("ABCDE"))
def test_an_order_is_right_only_in_that_order(key, answer):
    found = ruling("".join(key), " ".join(answer), type="choice")
    assert found == (RIGHT if key == answer else WRONG)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("wind", DOUBTFUL), ("wind, wind", DOUBTFUL), ("Tides and wind", RIGHT), ("coal", None)],
)
def test_any_two_of_the_references(answer, expected):
    assert ruling(("wind", "sunlight", "tides"), answer, match="any 2") == expected


def test_a_banks_settings():
    patterns = {"reference": (r"2\*y", "*twice*"), "wildcards": True}
    assert [ruling(answer=text, **patterns) for text in ("2*y", "It is TWICE y", "not twice")] == [
        RIGHT,
        RIGHT,
        SUGGESTED,
    ]
    assert ruling("Null", "null", case_sensitive=True) == WRONG
    assert ruling("argon", "lead", type="choice", distractors=("lead",), weights=(("lead", -0.25),)) == (
        -0.25,
        True,
    )
    question = Question(references=("argon",), caveat="The bank has a penalty for hints.")
    decision = without_model(question, TrainingSet("", 1, True, ()), "argon")
    assert (decision.mark, decision.is_automatic) == (1, False) and decision.reason.startswith(
        question.caveat
    )
