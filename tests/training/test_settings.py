from dataclasses import dataclass

import pytest

from markbook.errors import InputError
from markbook.training.settings import parse_settings


@dataclass
class Declared:
    seed: int = 0
    epochs: int | None = None
    learning_rate: float = 0.1
    all_layers: bool = False
    cell: str = "lstm"


def test_text_and_python_values_give_the_same_settings():
    typed = {"epochs": 3, "learning_rate": 0.001, "all_layers": True, "cell": "gru"}
    written = {"epochs": "3", "learning-rate": "1e-3", "all_layers": "On", "cell": "gru"}
    assert parse_settings(Declared, written) == parse_settings(Declared, typed) == typed
    assert parse_settings(Declared, {"epochs": None}) == parse_settings(Declared, None) == {}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"epochs": 2.5}, "whole number"),
        ({"learning_rate": "inf"}, "a number"),
        ({"all_layers": "maybe"}, "on or off"),
        ({"epoch": 1}, "Try: epochs"),
        ({"seed": 1}, "--seed"),
        ("epochs=3", "maps names to values"),
    ],
)
def test_a_bad_setting_is_named(given, message):
    with pytest.raises(InputError, match=message):
        parse_settings(Declared, given, apart=["seed"])
