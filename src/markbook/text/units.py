"""Units as students write them. Pint knows their sizes, and is imported only when two units differ.

Pint is given one name at a time, to look up. It never parses a student's text.
"""

import re
import threading
from collections import Counter
from functools import cache
from typing import Any, NamedTuple

from markbook.text.memos import memoised

_PREFIXED = "m g s L l N J W V A Pa Hz mol Ω eV Wh F C cal B M T S H Wb bar"
_SYMBOLS = frozenset(
    [prefix + base for base in _PREFIXED.split() for prefix in ("", "G", "M", "k", "m", "μ", "n")]
    + "cm dm cL cl dL dl pm pF hPa TB K h min ft yd mi lb oz mph kph rpm atm ha t rad Bq Sv Gy dB psi mmHg".split()
)
_SPELT = {
    "meter": "metre 米",
    "gram": "gramme gm 克",
    "second": "sec 秒",
    "liter": "litre 升",
    "newton": "牛顿 牛",
    "joule": "焦耳 焦",
    "watt": "瓦特 瓦",
    "volt": "伏特 伏",
    "ampere": "amp 安培 安",
    "ohm": "欧姆 欧",
    "pascal": "帕斯卡 帕",
    "hertz": "赫兹 赫",
    "mole": "摩尔",
    "calorie": "",
    "coulomb": "库仑",
    "byte": "字节",
    "bit": "",
}
_PREFIXES = {"": "", "kilo": "千", "centi": "厘", "milli": "毫", "micro": "微", "nano": "纳", "mega": "兆"}
_UNPREFIXED = {
    "minute": "minute mins 分钟",
    "hour": "hour hr hrs 小时 时",
    "day": "day 天",
    "week": "week",
    "year": "year",
    "inch": "inch inches",
    "foot": "foot feet",
    "yard": "yard",
    "mile": "mile",
    "pound": "lbs",
    "tonne": "tonne 吨",
    "hectare": "hectare 公顷",
    "kilometer": "公里",
    "kilogram": "公斤",
    "decimeter": "分米",
    "kelvin": "kelvin",
    "radian": "radian",
    "degree": "° deg degree 度",
    "degC": "°c celsius centigrade 摄氏度",
    "degF": "°f fahrenheit 华氏度",
    "percent": "% percent",
    "cc": "cc",
    "$": "$ dollar",
    "£": "£",
    "€": "€ euro",
    "¥": "¥ yuan 元",
}
# Each spelling, in lower case, and Pint's name for it.
_NAMES = {
    (han if word > "\u3400" else prefix) + word: prefix + name
    for name, words in _SPELT.items()
    for word in (name, *words.split())
    for prefix, han in _PREFIXES.items()
} | {word: name for name, words in _UNPREFIXED.items() for word in words.split()}
_NAMES |= {f"{word}s": name for word, name in _NAMES.items() if word.isascii() and len(word) > 2}
# Pint reads these otherwise: Nm as a count of yarn, and Mb as megabarns.
_AS_MEANT = {"Nm": "N m", "Ns": "N s", "kgm": "kg m", "kgms": "kg m s", "Js": "J s", "As": "A s"}
_AS_MEANT |= {"Cal": "kcal", "KB": "kB", "kb": "kilobit", "Mb": "megabit", "Gb": "gigabit"}

_LETTERS = dict(
    pair.split(":")
    for pair in "m:metre g:gram s:second h:hour t:tonne L:litre l:litre N:newton J:joule W:watt V:volt A:ampere"
    " F:farad C:coulomb B:byte M:molar T:tesla S:siemens H:henry K:kelvin".split()
)

_HAN = "|".join(sorted((word for word in _NAMES if word > "\u3400"), key=len, reverse=True))
_TERM = rf"(?:平方|立方|square |cubic |sq )?(?:{_HAN}|[%$£€¥]|° ?[CFcf]\b|°|[A-Za-zμΩω]{{1,16}})"
_POWER = r"(?:\^\(?-?\d\)?|-?[1-4](?![\d.,]\d|\d)| squared| cubed)?"
_JOIN = r"(?: ?[/·⋅*] ?| per |每|[ .])"
_PART = re.compile(rf"({_JOIN}?)\(?({_TERM})({_POWER})\)?")
_MOST_TERMS = 5
_lock = threading.Lock()


class Unit(NamedTuple):
    terms: tuple[tuple[str, int], ...] = ()  # Each name or symbol, with its power.

    def __bool__(self) -> bool:
        return bool(self.terms)

    @property
    def name(self) -> str:
        """A letter alone is spelt out, as it may have been meant as a variable."""
        names = [(_LETTERS.get(name, name.lstrip("?")), power) for name, power in self.terms]
        return " ".join(name if power == 1 else f"{name}^{power}" for name, power in names)


class Conversion(NamedTuple):
    factor: float
    offset: float
    is_plain: bool  # Only sizes change, as from cm to m, and not from J/s to W, or from °C to K.


def leading_unit(text: str) -> tuple[Unit, int]:
    """The everyday unit that a text begins with, if any, and its length in characters."""
    terms: list[tuple[str, int]] = []
    at, sign = 0, 1
    if text == "in":  # Anywhere else it is a preposition.
        return Unit((("inch", 1),)), 2
    degrees = re.match(r"(?i)deg(?:rees?)? (?:(c)(?:elsius|entigrade)?|f(?:ahrenheit)?)\b|per cent\b", text)
    if degrees:
        name = "percent" if degrees[0][0] in "pP" else "degC" if degrees[1] else "degF"
        return Unit(((name, 1),)), degrees.end()
    while len(terms) < _MOST_TERMS and (part := _PART.match(text, at)):
        join, written, power = part.groups()
        shape = re.match("平方|square |sq |(立方|cubic )", written)
        names = _names(written[shape.end() :] if shape else written)
        names = ["m", "s"] if written == "ms" and "-" in power else names
        is_cut = text[part.end(3) :][:1].isascii() and text[part.end(3) :][:1].isalpha()
        if (
            not names
            or (not terms and join)
            or (terms and not join and written.isascii())
            or (is_cut and not power)
        ):
            break
        if terms and join in (" ", ".") and (written.lower() in ("a", "as") or len(written) > 3):
            break  # "5 m a second", "5 m years ago"
        sign = -1 if join.strip() in ("/", "per", "每") else sign
        exponent = {"": 1, " squared": 2, " cubed": 3}.get(power) or int(power.strip("^()"))
        exponent *= (3 if shape[1] else 2) if shape else 1
        terms += [*((name, sign) for name in names[:-1]), (names[-1], sign * exponent)]
        at = part.end() if "(" in text[: part.end(2)] else part.end(3) - (power.count(")") > power.count("("))
    return Unit(tuple(terms)), at


def _names(written: str) -> list[str]:
    if written in _AS_MEANT:
        return _AS_MEANT[written].split()
    if written in _SYMBOLS:
        return [written]
    lower = written.lower().replace(" ", "")
    if lower in _NAMES:
        return [_NAMES[lower]]
    if lower.startswith("u") and f"μ{written[1:]}" in _SYMBOLS:
        return [f"μ{written[1:]}"]
    # "KG" can only be kg, while "mw" could be mW or MW.
    meant = [symbol for symbol in _SYMBOLS if symbol.lower() == lower]
    if lower in ("am", "as", "a", "b", "c", "f") or not meant:
        return []
    usual = [symbol for symbol in meant if symbol[-1] not in "MLTSH" or len(meant) == 1]
    is_clear = len(usual) == 1 and (len(written) == 1 or written[0] == usual[0][0] or lower[0] in "kcdh")
    return usual if is_clear else [f"?{lower}"]


def could_be(unit: Unit, other: Unit) -> bool:
    """Whether two units are written alike but for capitals that leave one in doubt, or a missing degree sign."""

    def loosely(terms: tuple[tuple[str, int], ...]) -> list[tuple[str, int]]:
        return [(name.lstrip("?").lower(), power) for name, power in terms]

    names = {name for name, _ in (*unit.terms, *other.terms)}
    if names in ({"C", "degC"}, {"F", "degF"}, {"degree", "degC"}, {"degree", "degF"}):
        return True
    return any(name[0] == "?" for name in names) and loosely(unit.terms) == loosely(other.terms)


def has_two_meanings(written: str) -> bool:
    """A calorie may be a food's, 度 a kilowatt-hour, and 时 the time of day."""
    return re.fullmatch(r"(?i) ?(?:cal(?:orie)?s?|度|时)", written) is not None


def in_binary(unit: Unit) -> int:
    """How many bytes it is if a kilo is 1024, or 0 if it is no such unit."""
    name = unit.terms[0][0] if len(unit.terms) == 1 else ""
    found = re.fullmatch(r"\??(?:(k|kilo)|(M|mega)|(G)|(T))?(?:B|byte)", name)
    return 1024 ** (found.lastindex or 0) if found else 0


@memoised(4096)
def conversion(source: Unit, target: Unit) -> Conversion | None:
    """How to turn a number of `source` into one of `target`, if they measure the same thing."""
    if source == target:
        return Conversion(1.0, 0.0, True)
    if any(name == "dB" for name, _ in (*source.terms, *target.terms)):
        return None  # A level is a ratio of powers or of amplitudes, and nothing says which.
    with _lock:  # A registry fills its caches as it goes.
        import pint

        registry = _registry()
        try:
            (first, one), (second, other) = (_in_pint(registry, unit) for unit in (source, target))
            zero, unity = (registry.convert(value, first, second) for value in (0.0, 1.0))
        except pint.PintError:
            return None
    # Pint gives angles, percentages and bytes no dimension, and so would turn any into another.
    kinds = [{name for name in shape if isinstance(name, str)} for shape in (one, other)]
    if kinds[0] != kinds[1]:
        return None
    factor = unity - zero
    return Conversion(factor, zero, one == other and not zero and (not kinds[0] or factor == 1))


def _in_pint(registry: Any, unit: Unit) -> tuple[Any, Counter[Any]]:
    """The unit, and what kinds of unit it is made of."""
    powers: Counter[str] = Counter()
    shape: Counter[Any] = Counter()
    for written, power in unit.terms:
        is_step = written in ("degC", "degF") and unit.terms != ((written, 1),)  # As in J/kg°C.
        name = registry.get_name(f"delta_{written}" if is_step else written)
        powers[name] += power
        alone = registry.UnitsContainer({name: 1})
        dimensions = registry.get_dimensionality(alone)
        root = registry.parse_unit_name(name)[0][1]
        is_frequency = dict(dimensions) == {"[time]": -1}  # Hertz are not becquerels.
        shape[(dimensions, power, is_frequency and root)] += 1
        if not dimensions:
            shape[str(registry.get_root_units(alone)[1])] += 1
    return registry.UnitsContainer({name: power for name, power in powers.items() if power}), shape


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
