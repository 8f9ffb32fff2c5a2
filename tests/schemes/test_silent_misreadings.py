"""Drafts that add up, and could still be wrong."""

import runpy
from pathlib import Path

import pytest

from markbook.schemes.parser import parse_scheme

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.mark.parametrize(("name", "least"), [("readings_unseen.toml", 24), ("readings_second.toml", 16)])
def test_no_further_scheme_is_silently_wrong(name, least):
    benchmark = runpy.run_path(str(BENCHMARKS / "scheme_readings.py"))
    schemes = benchmark["schemes_in"](BENCHMARKS / "classes" / name)
    outcomes = [benchmark["outcome_of"](one)[0] for one in schemes]
    assert "silently wrong" not in outcomes
    assert outcomes.count("right") >= least


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("salt = 1\nwater = 1 (accept brine)", ["scheme_number_assumed"]),
        ("1 - salt\n1 - water", ["scheme_number_assumed"]),
        ("salt [1m]\nwater [1m]", ["scheme_number_assumed"]),
        ("Salz (1 Punkt)\nWasser (1 Punkt)", ["scheme_number_assumed"]),
        ("x = 1\ny = 1", []),
        ("protons = 3\nneutrons = 4", []),
        ("protons = 1 (1)\nelectrons = 1 (1)", []),
    ],
)
def test_numbers_that_could_be_values_are_a_doubt(text, codes):
    assert [doubt.code for doubt in parse_scheme(text, 2).doubts] == codes


@pytest.mark.parametrize(("rejected", "number"), [("thin cell walls", 1), ("sticky", 2)])
def test_closing_guidance_goes_by_its_words_before_its_place(rejected, number):
    text = f"• thin walls\nallow one cell thick\n• moist lining\ndo not accept {rejected}"
    [row] = parse_scheme(text, 2).reading.rows_of("reject")
    assert row.criteria == (number,)


@pytest.mark.parametrize(
    ("line", "looked_for"),
    [
        ("Do not accept better schools - that's a pull factor", ("better schools",)),
        ("Do not accept better schools—too general", ("better schools",)),
        ("Reject better schools or shops as these are pull factors", ("better schools", "shops")),
        ("Ignore poverty, as it is given in the question", ("poverty",)),
        ("Ignore poverty, this is given in the question", ("poverty",)),
        ("Allow drought damage – it means the same", ("drought damage",)),
        ("Do not accept they leave because it is hot", ("they leave because it is hot",)),
        ("Do not accept births - deaths", ("births - deaths",)),
        ("Do not accept better schools - a pull factor", None),
        ("Do not accept poverty - not unless explained", None),
    ],
)
def test_a_reason_after_an_answer_is_not_looked_for_and_what_may_be_one_is_a_doubt(line, looked_for):
    rubric = parse_scheme(f"few jobs (1)\ndrought (1)\n{line}", 2)
    assert [one.phrases for one in rubric.guidance] == ([looked_for] if looked_for else [])
    assert bool(rubric.doubts) == (looked_for is None)
