"""Cutting a scheme into pieces that each say one thing: at lines, bullets, sentences, semicolons and values."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from markbook.schemes import conventions as words
from markbook.text.tokens import FORMULA

Joint = Literal["line", "item", "sentence", "semicolon", "value", "comma"]

QUOTED = re.compile(r"“[^“”\n]*”|\"[^\"\n]*\"|「[^「」\n]*」|(?<!\w)['‘][^'‘’\n]{1,200}['’](?!\w)")
BRACKETED = re.compile(r"[(（\[](?:[^()（）\[\]\n]|\([^()\n]*\))*[)）\]]")
_HIDDEN = "\ue000"
_STOP = re.compile(r"[.!?](?=\s)|[。！？]|(?P<semicolon>[;；])")
_ABBREVIATION = re.compile(r"(?:\b(?:e\.g|i\.e|eg|ie|vs|approx|max|fig|mrs?|dr|st)|(?-i:\b[A-Z]))\.$", re.I)
_EDGE = " \t,;，；。、"


@dataclass(frozen=True)
class Piece:
    start: int
    end: int
    joint: Joint  # What parts it from the piece before.
    line: int
    indent: int
    is_in_list: bool


def masked(text: str, *, brackets: bool = True) -> str:
    """As long as `text`, with what is inside quotation marks, formulas and brackets hidden."""

    def hide(match: re.Match[str]) -> str:
        return match[0][0] + _HIDDEN * (len(match[0]) - 2) + match[0][-1]

    text = FORMULA.sub(hide, QUOTED.sub(hide, text))
    return BRACKETED.sub(hide, text) if brackets else text


def split(text: str, separator: re.Pattern[str]) -> list[str]:
    """Like `separator.split`, but never within quotation marks, formulas or brackets."""
    found, start = [], 0
    for match in separator.finditer(masked(text)):
        found.append(text[start : match.start()])
        start = match.end()
    return [part.strip() for part in [*found, text[start:]] if part.strip()]


def pieces_of(scheme: str) -> Iterator[Piece]:
    numbering = _numbering(scheme)
    for number, line in enumerate(re.finditer(r"[^\n\r]+", scheme)):
        text, offset = line[0], line.start()
        start = len(text) - len(text.lstrip())
        indent = len(text[:start].expandtabs(4))
        items = {at - offset: end - offset for at, end in numbering.items() if offset <= at < line.end()}
        bullet = words.BULLET.match(text, start)
        if start in items:
            start, is_in_list = items.pop(start), True
        elif bullet and not words.BRACKETED_VALUE.match(text, start):
            start, is_in_list = bullet.end(), True
        else:
            is_in_list = False
        joint: Joint = "line"
        for end, after, following in [*sorted(_cuts(text, start, items)), (len(text), len(text), joint)]:
            if (body := text[start:end].strip(_EDGE)).strip(". "):
                at = offset + text.index(body, start)
                yield Piece(at, at + len(body), joint, number, indent, is_in_list)
                joint = following
            elif joint != "line" and following in ("item", "sentence", "semicolon"):
                joint = following
            is_in_list |= following == "item"
            start = max(start, after)


def _numbering(scheme: str) -> dict[int, int]:
    """Where 1, 2, 3... number a list. `(1)` is a value after its words, and a number before them."""
    found: dict[int, int] = {}
    for match in words.LIST_NUMBER.finditer(masked(scheme, brackets=False)):
        before = scheme[max(0, match.start() - 20) : match.start()].rstrip(" \t")
        is_next = int(match[1] or match[2]) == len(found) + 1
        if (
            is_next
            and (found or not before or before[-1] in ":：\n】")
            and scheme[match.end() : match.end() + 1].strip(_EDGE + ".\n")
        ):
            found[match.start()] = match.end()
    return found if len(found) > 1 else {}


def _cuts(text: str, start: int, items: dict[int, int]) -> Iterator[tuple[int, int, Joint]]:
    """Where a piece ends, where the next may start, and what parts them."""
    hidden, with_brackets = masked(text), masked(text, brackets=False)
    yield from ((at, end, "item") for at, end in items.items())
    yield from ((*match.span(), "item") for match in words.INLINE_BULLET.finditer(hidden, start))
    values = [
        match for match in words.BRACKETED_VALUE.finditer(with_brackets, start) if match.start() not in items
    ]
    values = [match for match in values if hidden[match.start()] != _HIDDEN]
    if values and values[0].start() == start:  # Values lead their words.
        yield from ((match.start(), match.start(), "value") for match in values[1:])
    else:
        for match in values:
            if not words.ANY.fullmatch(text[start : match.start()]) and text[match.end() :][:1] not in (
                ":",
                "：",
            ):
                yield match.end(), match.end(), "value"
    closing = {match.start() for match in values if values[0].start() != start}
    for stop in _STOP.finditer(hidden, start):
        is_number = any(at <= stop.start() < end for at, end in items.items())
        if is_number or {stop.end(), stop.end() + 1} & closing:
            continue
        if stop["semicolon"]:
            yield stop.start(), stop.end(), "semicolon"
        elif not _ABBREVIATION.search(hidden[max(0, stop.end() - 8) : stop.end()]) or words.DIRECTIVE.match(
            text, stop.end() + 1
        ):
            yield stop.end(), stop.end(), "sentence"
    yield from ((*match.span(), "comma") for match in words.INLINE_DIRECTIVE.finditer(hidden, start))
    if len(words.BAND.findall(hidden)) < 2:
        yield from ((*match.span(), "value") for match in words.NEXT_VALUE.finditer(hidden, start))
        if not words.ANY_LATER.search(hidden):
            yield from ((*match.span(), "value") for match in re.finditer(r"(?<=[0-9一二两]分)[,，]", hidden))
