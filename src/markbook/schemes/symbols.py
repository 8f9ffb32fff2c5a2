"""Finding a number, a unit or a formula in an answer. Near enough is wrong here, so no likeness is used."""

import math
import re

from markbook.text.memos import memoised
from markbook.text.quantities import lone_quantity, placed
from markbook.text.units import Unit, conversion, could_be, leading_unit

Span = tuple[int, int]

_OPERATORS = {
    "*": r"(?:[*×·x]|times|multiplied by|乘以?)",
    "/": r"(?:[/÷]|divided by|over|除以)",
    "+": r"(?:\+|plus|加上?)",
    "-": r"(?:-|minus|减去?)",
    "=": r"(?:=|equals|is|等于)",
    "^": r"(?:\^|\*\*)?",
}
_PIECE = re.compile(r"\d+(?:\.\d+)?|\S")
_NAMED = re.compile(r"[a-z] ?= ?(.+)")


@memoised(4096)
def is_symbolic(phrase: str) -> bool:
    if lone_quantity(phrase) and re.search(r"\d", phrase):
        return True
    has_word = re.search(r"[a-z]{4}|[\u3400-\u9fff]|\b(?:the|is|of|to|and|by|in|no|not)\b", phrase)
    return not has_word and bool(re.search(r"[\d=+*/^<>%°]|^.$", phrase) or _unit_of(phrase))


def find_symbols(phrase: str, answer: str) -> Span | None:
    """Both are folded."""
    if (wanted := lone_quantity(phrase)) and wanted.notation != "fraction":
        for start, given in placed(answer):
            end = start + len(given.text)
            is_in_formula = not given.unit and re.match(r"[a-z](?![a-z])|\^", answer[end:])
            is_working = given.notation == "fraction"  # 5/2 is not yet 2.5.
            if wanted.agrees(given) and (given.unit or not wanted.unit) and not (is_in_formula or is_working):
                return start, end
        return None
    if unit := _unit_of(phrase):
        for start, given in placed(answer):
            if given.unit and _is_same(given.unit, unit):
                return start, start + len(given.text)
    if found := _pattern_of(phrase).search(answer):
        return found.span()
    # "x = 4" is met by a last value of 4 that is given no other name.
    if (named := _NAMED.fullmatch(phrase)) and (last := re.search(r"(?:^|[\d)] ?= ?)([^=]+)$", answer)):
        value, given_value = lone_quantity(named[1]), lone_quantity(last[1])
        if value and given_value and value.agrees(given_value):
            return last.span(1)
    return None


def _is_same(given: Unit, wanted: Unit) -> bool:
    if given == wanted or could_be(given, wanted):
        return True
    found = conversion(given, wanted)
    return found is not None and found.is_plain and math.isclose(found.factor, 1)


def _unit_of(phrase: str) -> Unit | None:
    unit, length = leading_unit(phrase)
    return unit if unit and length == len(phrase) else None


@memoised(4096)
def _pattern_of(phrase: str) -> re.Pattern[str]:
    """With any spacing and any way of writing an operator, and a product or sum either way round."""
    pieces = _PIECE.findall(re.sub(r"(?<=\d) ?x ?(?=\d)|[×·]", "*", phrase).replace("÷", "/"))
    forms = [pieces, pieces[::-1]] if len(pieces) == 3 and pieces[1] in "*+" else [pieces]
    written = [" ?".join(_OPERATORS.get(piece, re.escape(piece)) for piece in form) for form in forms]
    if _unit_of(phrase):
        if per := re.fullmatch(r"([a-z]+)/([a-z]+)\^?(\d?)", phrase):
            written.append(rf"{per[1]} ?{per[2]}\^?-{per[3] or 1}")
        return re.compile(rf"(?<![a-z/])(?:{'|'.join(written)})(?![a-z0-9^/])")
    # Part of a longer formula is not the formula: 2x + 1 is not in 2x + 15, nor in 2x + 1 + y.
    start = r"(?<![a-z0-9^*/+-])(?<![0-9]\.)(?<![*/+] )(?<![a-z0-9)] - )"
    return re.compile(rf"{start}(?:{'|'.join(written)})(?![0-9^]|[a-z](?![a-z/])|\.[0-9]| ?[*/+] ?\w| - ?\w)")
