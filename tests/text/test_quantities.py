import pytest
from hypothesis import given
from hypothesis import strategies as st

from markbook.text.quantities import lone_quantity, quantities


@pytest.mark.parametrize(
    ("one", "other", "agree"),
    [
        ("25 cm", "0.25 m", True),
        ("25 cm", "25 厘米", True),
        ("2,5 kg", "2500 g", True),
        ("1/4", "0.25", True),
        ("3 x 10^8 m/s", "3e5 km/s", True),
        ("36 km/h", "10 m/s", True),
        ("1 m^2", "10000 cm2", True),
        ("25 cm", "25 m", False),
        ("25 cm", "25 kg", False),
        ("25 cm", "-25 cm", False),
        ("5 mW", "5 MW", False),
        ("1500", "1.500", False),
    ],
)
def test_agreement(one, other, agree):
    assert lone_quantity(one).agrees(lone_quantity(other)) == agree


def test_list_numbers_and_subscripts_are_no_quantities():
    assert [number.text for number in quantities("1. add h2o 2. wait 5 min")] == ["5 min"]


def test_an_unknown_unit_is_not_dropped():
    assert lone_quantity("25 apples") is None


@given(st.text(alphabet="0123456789.,-/eE^x cm%°负", max_size=25))
def test_any_quantity_agrees_with_itself(text):
    assert all(number.agrees(number) for number in quantities(text))
