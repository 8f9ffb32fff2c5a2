"""The settings of a method, from `--set NAME=VALUE` or from Python, as the types that it declares."""

import math
from collections.abc import Collection, Mapping
from dataclasses import fields
from difflib import get_close_matches
from numbers import Integral
from typing import Any, get_args

from markbook.errors import InputError
from markbook.notices import Notice, Remedy, series

_SWITCH = dict.fromkeys(("on", "true", "yes", "1"), True) | dict.fromkeys(("off", "false", "no", "0"), False)


def check_seed(seed: object) -> int:
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**32:
        template = "The seed is a whole number from 0 to {most}, not {value}."
        raise InputError(Notice("bad_seed", template, most=2**32 - 1, value=repr(seed)))
    return int(seed)


def parse_settings(
    declared: type, given: Mapping[str, object] | None, *, apart: Collection[str] = ()
) -> dict[str, Any]:
    """`given` as keywords for the dataclass `declared`, whose fields `apart` have options of their own.

    Ranges are for the dataclass to check. None leaves a setting at its default.
    """
    if not isinstance(given, Mapping | None):
        template = 'settings maps names to values, as in {{"batch_size": 16}}, and is not {value}.'
        raise InputError(Notice("settings_not_mapping", template, value=repr(given)))
    kinds = {field.name: get_args(field.type) or (field.type,) for field in fields(declared)}
    names = [name for name in kinds if name not in apart]
    values = {}
    for written, value in (given or {}).items():
        name = str(written).strip().replace("-", "_")
        if name in apart:
            template = "{name} is not a setting, but an option of its own."
            remedy = Remedy("Use --{name}.")
            raise InputError(Notice("setting_is_option", template, remedy, name=name))
        if name not in names:
            choices = get_close_matches(name, names) or names
            template = "There is no setting '{name}'. Try: {choices}."
            raise InputError(Notice("unknown_setting", template, name=name, choices=series(choices)))
        if value is not None:
            values[name] = _typed(name, str(value), kinds[name][0])
    return values


def _typed(name: str, text: str, kind: object) -> object:
    if kind is str:
        return text
    if kind is bool:
        if (word := text.strip().lower()) not in _SWITCH:
            template = "The setting {name} is on or off, not '{value}'."
            raise InputError(Notice("setting_not_switch", template, name=name, value=text))
        return _SWITCH[word]
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or (kind is int and not number.is_integer()):
        if kind is int:
            template = "The setting {name} is a whole number, not '{value}'."
            raise InputError(Notice("setting_not_whole", template, name=name, value=text))
        template = "The setting {name} is a number, not '{value}'."
        raise InputError(Notice("setting_not_number", template, name=name, value=text))
    return int(number) if kind is int else number
