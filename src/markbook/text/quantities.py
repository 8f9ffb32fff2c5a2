"""Numbers with their units, so that 25cm, 25.0 cm and 0.25 m are one quantity and -25 cm is another."""

import re
from fractions import Fraction
from typing import NamedTuple

from markbook.text.memos import memoised
from markbook.text.units import Unit, conversion, could_be, leading_unit

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_COUNTS = (
    {word: at for at, word in enumerate(_SMALL)}
    | {word: 20 + 10 * at for at, word in enumerate(_TENS)}
    | {word: at for at, word in enumerate("零一二三四五六七八九")}
    | {"两": 2, "〇": 0}
)
_SCALES = {"十": 10, "hundred": 100, "百": 100, "千": 1000}
_GROUPS = {"thousand": 10**3, "万": 10**4, "million": 10**6, "亿": 10**8, "billion": 10**9}
_WORD = "|".join(sorted([*_SMALL, *_TENS], key=len, reverse=True))
_SCALE_WORD = "hundred|thousand|million|billion"
_HAN_NUMBER = r"[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]{0,15}"

_DIGITS = (
    r"[1-9]\d{0,2}(?:[ ']\d{3}){1,8}(?:[.,]\d{1,30})?(?![\d/])|\d{1,40}(?:[.,]\d{1,40}){0,12}|\.\d{1,40}"
)
_NUMBER = re.compile(
    r"(?P<sign>(?<![0-9A-Za-z)])-|\b(?:minus|negative) |负|零下)?(?P<currency>[$£€¥] ?)?"
    r"(?:(?<![\d.A-Za-z_^])(?:(?P<whole>\d{1,9})[ 又](?=\d{1,9}/[1-9]))?"
    rf"(?P<digits>{_DIGITS})"
    r"(?: ?/ ?(?P<under>[1-9]\d{0,8})(?![.,]?\d)"
    r"|(?:[eE]| ?[xX×*·] ?10 ?(?:\^|\*\*) ?[({]?)(?P<power>[-+]?\d{1,3})(?!\d)(?:(?<=[\d])[)}](?<![eE]\d\)))?"
    rf"| ?(?P<scale>[万亿]|(?:{_SCALE_WORD})\b))?"
    rf"|\b(?P<words>(?i:(?:{_WORD})(?:[ -](?:{_SCALE_WORD})(?:(?: and)? (?:{_WORD}))?"
    rf"|(?<=ty)[ -](?:{_WORD})){{0,8}}))\b)"
)
# In prose these characters are mostly parts of words, so they are a number only when they stand alone.
_IN_HAN = re.compile(
    rf"(?P<sign>负|零下)?(?:(?P<under>百|{_HAN_NUMBER})分之)?(?P<whole>{_HAN_NUMBER})(?:点(?P<decimals>[零〇一二三四五六七八九]{{1,9}}))?"
)
_LIST_NUMBER = re.compile(r"(?:^|(?<=[\s;:.,]))\(?\d[.)、](?!\d)(?= ?\w)|\(\d\)(?= ?[^\W\d])")
_PERCENT = Unit((("percent", 1),))
_AFTER_CONVERSION = Fraction(1, 10**12)  # Pint's factors are floats.


class Quantity(NamedTuple):
    # Exact. Two where the writing is ambiguous, the English reading first: 1,500 is 1500 or 1.5.
    values: tuple[Fraction, ...]
    unit: Unit
    text: str
    notation: str  # "decimal", "fraction", "mixed", "scientific" or "words"
    digits: str = ""  # As written: the numerator and denominator of a fraction, the mantissa of a power.
    unit_length: int = 0  # The characters at the end of `text` that are the unit, with any space before it.

    @property
    def in_words(self) -> bool:
        return self.notation == "words"

    def agrees(self, other: "Quantity", margin: Fraction = Fraction(0)) -> bool:
        """Equal, or within `margin`, after converting units. A bare number is compared with the number as written."""
        factor, offset, slack = Fraction(1), Fraction(0), Fraction(0)
        if self.unit and other.unit and self.unit != other.unit and not could_be(self.unit, other.unit):
            found = conversion(other.unit, self.unit)
            if found is None:
                return False
            factor, offset = Fraction(found.factor), Fraction(found.offset)
            slack = _AFTER_CONVERSION * (factor != 1 or offset != 0)
        return any(
            abs(x - y * factor - offset) <= margin + slack * (abs(x) + abs(offset))
            for x in self.values
            for y in other.values
        )

    def read_in_english(self) -> "Quantity":
        return self._replace(values=self.values[:1])


@memoised(65536)
def quantities(text: str) -> tuple[Quantity, ...]:
    """The quantities in a text that `plain` or `fold` has tidied. The numbers of a list are not among them."""
    return tuple(found for _, found in placed(_LIST_NUMBER.sub(" ", text) if len(text) > 12 else text))


def placed(text: str) -> list[tuple[int, Quantity]]:
    """Each quantity, after the place where it starts."""
    found, at = [], 0
    while match := _NUMBER.search(text, at):
        gap = text.startswith(" ", match.end())
        unit, length = leading_unit(text[match.end() + gap : match.end() + 80])
        if not gap and text[match.end() : match.end() + length] in ("n", "k", "j", "t"):
            unit = Unit()  # 2n is algebra.
        at = match.end() + (gap + length if unit else 0)
        if match["currency"] and not unit:
            unit = Unit(((match["currency"][0], 1),))
        if quantity := _quantity(match, unit, text[match.start() : at]):
            found.append((match.start(), quantity._replace(unit_length=at - match.end())))
    return found


def lone_quantity(text: str) -> Quantity | None:
    """The quantity, if the text is nothing else."""
    if len(text) > 120:
        return None
    if match := _IN_HAN.match(text):
        unit, length = leading_unit(text[match.end() :])
        if match.end() + length == len(text):
            return _han_quantity(match, unit, text)
    found = placed(text)
    return found[0][1] if len(found) == 1 and found[0][1].text == text.removeprefix("+") else None


def _quantity(match: re.Match[str], unit: Unit, text: str) -> Quantity | None:
    sign = -1 if match["sign"] else 1
    if match["words"]:
        return Quantity(
            (Fraction(sign * _spelt(re.findall(r"\w+", match["words"].lower()))),), unit, text, "words"
        )
    digits, under, power, scale = match["digits"], match["under"], match["power"], match["scale"]
    if match["whole"] and not under:
        return None
    factor = Fraction(10) ** int(power or 0) / int(under or 1) * ((_SCALES | _GROUPS)[scale] if scale else 1)
    values = tuple(sign * (int(match["whole"] or 0) + value * factor) for value in _readings(digits))
    notation = (
        "mixed" if match["whole"] else "fraction" if under else "scientific" if power or scale else "decimal"
    )
    return (
        Quantity(values, unit, text, notation, f"{digits}/{under}" if under else digits) if values else None
    )


def _han_quantity(match: re.Match[str], unit: Unit, text: str) -> Quantity | None:
    value = Fraction(_spelt(list(match["whole"])))
    for place, digit in enumerate(match["decimals"] or "", start=1):
        value += Fraction(_COUNTS[digit], 10**place)
    if match["under"] == "百":
        unit = _PERCENT
    elif match["under"]:
        under = _spelt(list(match["under"]))
        if not under:
            return None
        value /= under
    return Quantity((-value if match["sign"] else value,), unit, text, "words", "", len(text) - match.end())


def _spelt(words: list[str]) -> int:
    if all(word in _COUNTS and word > "\u3000" for word in words):  # A year: 一九四九.
        return int("".join(str(_COUNTS[word]) for word in words))
    sizes = _SCALES | _GROUPS
    if len(words) > 2 and words[-1] in _COUNTS and words[-2] in "百千万亿":  # 二百五 is 250.
        return _spelt(words[:-1]) + _COUNTS[words[-1]] * sizes[words[-2]] // 10
    total = group = count = 0
    for word in words:
        if word in _GROUPS:
            total, group, count = total + (group + count) * _GROUPS[word], 0, 0
        elif word in _SCALES:
            group, count = group + (count or 1) * _SCALES[word], 0
        else:
            count += _COUNTS.get(word, 0)
    return total + group + count


def _readings(digits: str) -> list[Fraction]:
    if " " in digits or "'" in digits:
        return [Fraction(re.sub("[ ']", "", digits).replace(",", "."))]
    readings = []
    for thousands, point in ((",", "."), (".", ",")):
        grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}(?!,)"  # The second is India's.
        if re.fullmatch(rf"(?:\d*|{grouped})(?:[{point}]\d+)?", digits) and digits.count(point) <= 1:
            readings.append(Fraction(digits.replace(thousands, "").replace(point, ".")))
    # 1.500 is read as a decimal only; nobody should earn 1500's marks with it.
    return readings[:1] if "," not in digits else list(dict.fromkeys(readings))
