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
