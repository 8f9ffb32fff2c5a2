import pytest

from markbook import InputError
from markbook.difficulty.settings import NetworkSettings


def test_text_from_a_command_line_is_converted():
    settings = NetworkSettings.of(
        "stan", {"steps": "2000", "sampler": "Off", "half-life": "0.5", "task": False}
    )
    assert (settings.steps, settings.sampler, settings.half_life, settings.task) == (2000, False, 0.5, False)


@pytest.mark.parametrize(
    ("method", "given", "words"),
    [
        ("stann", {}, "Choose from"),
        ("default", {"steps": 5}, "no settings"),
        ("stan", {"step": 5}, "Try: steps"),
        ("stan", {"steps": "1.5"}, "whole number"),
        ("stan", {"dropout": "nan"}, "is a number"),
        ("stan", {"dropout": "2"}, "from 0 to 0.9"),
        ("stan", {"sampler": "maybe"}, "on or off"),
        ("stan", {"width": 33}, "even"),
        ("stan", {"task": "off", "stimulus": "off"}, "nothing is read"),
    ],
)
def test_bad_settings_are_refused(method, given, words):
    with pytest.raises(InputError, match=words):
        NetworkSettings.of(method, given)
