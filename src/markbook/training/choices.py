"""The device and the precision that the environment asks for. Unlike hardware.py, this needs no torch."""

import os

from markbook.errors import InputError
from markbook.notices import Notice, series


def chosen_device() -> str:
    """A GPU is used only when it is asked for: an old or full card would end a run that the CPU can finish."""
    return _chosen("MARKBOOK_DEVICE", "cpu", "cuda", "mps") or "cpu"


def chosen_precision() -> str:
    """Empty unless one is asked for."""
    return _chosen("MARKBOOK_PRECISION", "float32", "bfloat16")


def _chosen(variable: str, *values: str) -> str:
    if (value := os.environ.get(variable, "")) not in ("", *values):
        template = '{variable} cannot be "{value}". Its values are: {values}.'
        raise InputError(
            Notice("bad_variable", template, variable=variable, value=value, values=series(values))
        )
    return value
