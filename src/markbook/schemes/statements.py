"""What one piece of a scheme states, whatever stands round it: a value, a verdict, or a way of adding up."""

import re
from typing import NamedTuple

from markbook.schemes import conventions as words
from markbook.schemes.pieces import masked
from markbook.schemes.values import StatedPool

LONGEST_RULE = 200  # characters

_FOR_EACH = ("each", "per", "apiece")


class Verdict(NamedTuple):
    kind: str  # allow, ignore, reject, or example: a whole answer.
    text: str
    number: int | None  # The criterion, if one is named.


class StatedValue(NamedTuple):
    marks: float  # Negative for a share of the maximum, as "partial credit" is.
    start: int
    end: int
    is_level: bool
    is_for_each: bool


def verdict_in(body: str) -> Verdict | None:
    """For "allow X" and "X is not accepted"."""
    number = None
    if named := words.FOR_CRITERION.search(masked(body, brackets=False)):
        number = int(words.number_of(named["number"] or named["nth"]))
        body = (body[: named.start()] + body[named.end() :]).lstrip(" ,:，：")
    if found := words.DIRECTIVE.match(body):
        text = re.sub(r"^\s*(?:[:：]|[-–—]\s)?\s*", "", body[found.end() :])
    elif found := words.CLOSING_DIRECTIVE.search(masked(body)[-LONGEST_RULE:]):
        text = body[: len(body) - len(found[0])]
    else:
        return None
    assert found.lastgroup is not None
    return Verdict(found.lastgroup, text, number)


def value_in(body: str, *, may_be_short: bool = False) -> StatedValue | None:
    """After "1 mark for this", `may_be_short` reads "1 for that" likewise."""
    hidden = masked(body, brackets=False)
    found = (
        words.CODE.match(hidden)
        or words.LEADING_VALUE.match(hidden)
        or (words.SHORT_VALUE.match(hidden) if may_be_short else None)
        or words.BRACKETED_VALUE.search(hidden)
        or words.TRAILING_VALUE.search(hidden, max(0, len(hidden) - LONGEST_RULE))
    )
    if not found:
        return None
    groups = {name: text for name, text in found.groupdict().items() if text}
    numbers = (groups.get(name) for name in ("value", "bare", "code", "level", "top", "upper"))
    value = words.number_of(next(filter(None, numbers), "1"))
    if "credit" in groups:
        value = -1.0 if groups["credit"].lower() == "full" else -0.5
    is_level = not groups.keys().isdisjoint({"level", "top", "upper", "credit"})
    return StatedValue(value, *found.span(), is_level, not groups.keys().isdisjoint(_FOR_EACH))


def pool_in(text: str) -> StatedPool | None:
    """What a text says of adding up, if it says nothing else."""
    if len(text) > LONGEST_RULE:
        return None
    pool, rest = StatedPool(), text

    def take(*patterns: re.Pattern[str]) -> dict[str, str] | None:
        nonlocal rest
        found = next(filter(None, (pattern.search(rest) for pattern in patterns)), None)
        if found:
            rest = f"{rest[: found.start()]} {rest[found.end() :]}"
        return found and {name: part for name, part in found.groupdict().items() if part}

    def number(*patterns: re.Pattern[str]) -> float | None:
        groups = take(*patterns) or {}
        stated = [text for name, text in groups.items() if name not in (*_FOR_EACH, "tick", "credit")]
        return words.number_of(stated[0]) if stated else None

    if len(words.BAND.findall(text)) > 1:
        while band := take(words.BAND):
            count = (band.get("count") or band["met"]).lower()
            earns = words.number_of(band.get("value") or band["earns"])
            pool.bands[0 if count == "all" else int(words.number_of(count))] = earns
    pool.each, pool.total = number(words.EACH), number(words.TOTAL)
    pool.needs_all = take(words.ALL_NEEDED) is not None
    if words.ANY.search(rest) or words.ANY_LATER.search(rest):
        worth = number(words.BRACKETED_VALUE, words.FOR_MARKS, words.LEADING_VALUE)
        pool.count, pool.total = int(number(words.ANY, words.ANY_LATER) or 0) or None, pool.total or worth
    return pool if pool != StatedPool() and not words.RULE_FILLER.sub("", rest) else None
