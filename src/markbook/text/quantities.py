"""Numbers with their units, so that 25cm, 25.0 cm and 0.25 m are one quantity and -25 cm is another."""

import math
import re
from typing import NamedTuple

from markbook.text.memos import memoised

_PREFIXES = {"G": 1e9, "M": 1e6, "k": 1e3, "": 1.0, "d": 0.1, "c": 0.01, "m": 1e-3, "μ": 1e-6, "n": 1e-9}
_UNITS = {
    prefix + base: (base, size)
    for base in ("m", "g", "s", "L", "N", "J", "W", "V", "A", "Pa", "Hz", "mol", "Ω")
    for prefix, size in _PREFIXES.items()
}
_SPELLINGS = {
    "m": "meter metre 米",
    "cm": "centimeter centimetre 厘米",
    "mm": "millimeter millimetre 毫米",
    "km": "kilometer kilometre 千米 公里",
    "g": "gram 克",
    "kg": "kilogram 千克 公斤",
    "mg": "milligram 毫克",
    "s": "second sec 秒",
    "L": "liter litre l 升",
    "mL": "milliliter millilitre ml 毫升",
    "N": "newton 牛顿 牛",
    "J": "joule 焦耳 焦",
    "W": "watt 瓦特 瓦",
    "V": "volt 伏特 伏",
    "A": "amp ampere 安培 安",
    "Ω": "ohm 欧姆 欧",
}
_UNITS |= {word: _UNITS[symbol] for symbol, words in _SPELLINGS.items() for word in words.split()}
_UNITS |= dict.fromkeys(("min", "minute", "分钟"), ("s", 60.0))
_UNITS |= dict.fromkeys(("h", "hr", "hour", "小时"), ("s", 3600.0))
_UNITS |= dict.fromkeys(("%", "percent"), ("%", 1.0))
_UNITS |= dict.fromkeys(("°c", "摄氏度"), ("°C", 1.0))
_UNITS |= {name: (name, 1.0) for name in ("°f", "°", "K", "inch", "ft", "feet", "mile", "lb", "mph")}
_ANY_CASE = {name.lower(): unit for name, unit in _UNITS.items() if name[0] != "M"}
_HAN_UNITS = "|".join(sorted((name for name in _UNITS if name > "\u3400"), key=len, reverse=True))
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_QUANTITY = re.compile(
    r"(?P<sign>(?<![0-9A-Za-z)])-|\b(?:minus|negative) |负)?"
    rf"(?:(?<![\d.A-Za-z_^])(?P<digits>\d{{1,30}}(?:[.,]\d{{1,30}}){{0,8}}|\.\d{{1,30}})"
    rf"|\b(?P<word>(?i:{'|'.join(_NUMBER_WORDS)}))\b)"
    r"(?:/(?P<under>[1-9]\d{0,8})|(?:[eE]| ?[x×*] ?10\^)(?P<power>[-+]?\d{1,2}))?"
    rf" ?(?P<unit>{_HAN_UNITS}|%|°? ?[A-Za-zμΩω]{{1,12}}(?:\^?[23]\b)?(?:/[A-Za-z]{{1,4}}(?:\^?[23])?)?|°)?"
)
_LIST_NUMBER = re.compile(r"(?:^|(?<=[\s;:.,]))\(?\d[.)、](?!\d)(?= ?\w)|\(\d\)(?= ?[^\W\d])")


class Quantity(NamedTuple):
    values: tuple[float, ...]  # Two where the writing is ambiguous: 1,500 is 1500 or 1.5.
    unit: str  # "" for a bare number
    size: float  # of the written unit, in `unit`
    text: str
    in_words: bool

    def agrees(self, other: "Quantity", margin: float = 0.0) -> bool:
        """Equal, or within `margin`, after converting units. A bare number is compared with the number as written."""
        both = bool(self.unit and other.unit)
        if both and self.unit != other.unit:
            return False
        ratio = other.size / self.size if both else 1.0
        slack = margin * (1 + 1e-9)
        return any(
            math.isclose(x, y * ratio, rel_tol=1e-9, abs_tol=slack) for x in self.values for y in other.values
        )


@memoised(65536)
def quantities(text: str) -> tuple[Quantity, ...]:
    """The quantities in a text that `plain` or `fold` has tidied. The numbers of a list are not among them."""
    found = []
    for match in _QUANTITY.finditer(_LIST_NUMBER.sub(" ", text) if len(text) > 12 else text):
        values = (
            _readings(match["digits"]) if match["digits"] else [_NUMBER_WORDS.index(match["word"].lower())]
        )
        factor = (-1 if match["sign"] else 1) * 10.0 ** int(match["power"] or 0) / int(match["under"] or 1)
        unit, size = _unit(match["unit"] or "")
        written = match[0] if unit else match[0].removesuffix(match["unit"] or "")
        if values:
            scaled = tuple(value * factor for value in values)
            found.append(Quantity(scaled, unit, size, written.strip(), not match["digits"]))
    return tuple(found)


def lone_quantity(text: str) -> Quantity | None:
    """The quantity, if the text is nothing else."""
    found = quantities(text)
    return found[0] if len(found) == 1 and found[0].text == text.removeprefix("+") else None


def _readings(digits: str) -> list[float]:
    readings = []
    for thousands, point in ((",", "."), (".", ",")):
        if re.fullmatch(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+)(?:[{point}]\d+)?", digits):
            readings.append(float(digits.replace(thousands, "").replace(point, ".")))
    # 1.500 is read as a decimal only; nobody should earn 1500's marks with it.
    return readings[:1] if "," not in digits else list(dict.fromkeys(readings))


def _unit(written: str) -> tuple[str, float]:
    written = written.replace("^", "").replace(" ", "")
    top, slash, bottom = written.partition("/")
    if slash:
        (upper, upper_size), (lower, lower_size) = _unit(top), _unit(bottom)
        return (f"{upper}/{lower}", upper_size / lower_size) if upper and lower else (written.lower(), 1.0)
    if written[-1:] in ("2", "3"):
        unit, size = _unit(written[:-1])
        return (unit + written[-1], size ** int(written[-1])) if unit else ("", 1.0)
    lower = written.lower()
    singular = lower.removesuffix("s") if len(lower) > 3 else lower
    return _UNITS.get(written) or _ANY_CASE.get(lower) or _ANY_CASE.get(singular) or ("", 1.0)
