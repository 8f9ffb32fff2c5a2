from datetime import datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from markbook.errors import InputError
from markbook.tables.identifiers import name_to_show
from markbook.tables.table import Table
from markbook.tables.times import readings, time_order


def numbers(*cells, column="score"):
    return Table(pl.DataFrame({column: pl.Series(cells, dtype=pl.String)})).numbers(column).to_list()


def test_numbers_as_people_write_them():
    assert numbers("1,5", " 2 ", "３．５", "−1", "'4", "NA", "-", None) == [
        1.5,
        2,
        3.5,
        -1,
        4,
        None,
        None,
        None,
    ]
    assert numbers("25%", "0,5", column="difficulty") == [0.25, 0.5]


@pytest.mark.parametrize("cell", ["inf", "two", "1.5.2", "80%", "#DIV/0!", "1e999"])
def test_what_is_no_number_is_refused_by_row(cell):
    with pytest.raises(InputError, match=r'row 2, column "score".*not a number'):
        numbers("1", cell)


def test_a_comma_before_three_digits_needs_evidence():
    with pytest.raises(InputError, match=r"could mean 1250 or 1\.250"):
        numbers("1,250", "3")
    assert numbers("1,250", "0,5") == [1.25, 0.5]


@given(st.lists(st.integers(0, 99_999), min_size=1))
def test_either_decimal_sign_gives_the_same_numbers(hundredths):
    cells = [f"{number / 100:.2f}" for number in hundredths]
    assert numbers(*cells) == numbers(*(cell.replace(".", ",") for cell in cells)) == [*map(float, cells)]


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-14 13:05:00 UTC",
        "2026-03-14T13:05:00",
        "14 March 2026  1:05 PM",
        "March 14, 2026 1:05pm",
        "14. März 2026 13:05",
        "martes, 14 de marzo de 2026, 13:05",
        "2026年3月14日 下午1:05",
        "2026/03/14 1:05:00 PM GMT+1",
        "14/03/2026 13:05",
        "3/14/26 13:05",
        "46095.545138889",
    ],
)
def test_times_as_platforms_write_them(cell):
    assert [found.to_list() for found in readings(pl.Series([cell]))] == [[datetime(2026, 3, 14, 13, 5)]]


@given(
    st.lists(st.datetimes(datetime(2000, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(["%d/%m/%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p", "%a, %d %b %Y %H:%M:%S", "%d.%m.%y %X"]),
)
def test_one_reading_is_always_the_time_that_was_written(times, layout):
    found = readings(pl.Series([time.strftime(layout) for time in times]))
    assert [time.replace(microsecond=0) for time in times] in [one.to_list() for one in found]


@pytest.mark.parametrize(
    "cell", ["soon", "31/02/2026", "14 March", "2026-03-14 25:00", "1/2/99999999999", ""]
)
def test_what_is_no_time_has_no_reading(cell):
    assert readings(pl.Series([cell])) == []


def test_an_ambiguous_date_is_mentioned_only_where_the_order_depends_on_it():
    warnings = []
    time_order(pl.Series(["02/03/2026 9:00", "03/03/2026 9:00"]), warnings)
    assert not warnings
    time_order(pl.Series(["02/03/2026 9:00", "03/02/2026 9:00"]), warnings)
    assert "day-first or month-first" in warnings[0]


def test_a_hashed_id_is_not_shown():
    for name in ("q0123456789-abcdef0123", "g" + "0a" * 16):
        assert name_to_show(name, "Why salt?") == "Why salt?"
