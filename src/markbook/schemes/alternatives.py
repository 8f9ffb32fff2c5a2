"""The phrases that one piece of a scheme stands for: `lit/burning splint or flame` is three."""

import re
from itertools import islice, product

from markbook.schemes import conventions as words
from markbook.schemes.pieces import BRACKETED, QUOTED, masked, split
from markbook.text.tokens import is_chinese

WHOLE_ANSWER = 8  # words; an answer this long is read as it stands

_MOST_VARIANTS = 8
_SHORT = 4  # words in an item of a list

# A slash between numbers or single letters divides, and in m/s it is part of a unit.
_OR = re.compile(
    r"(?<![0-9)])(?<!\b[a-zA-Z])\s/{1,2}\s|\s/{1,2}\s(?![0-9(]|[a-zA-Z]\b)|\s\|\s|,?\s(?:OR|and/or)\s|,?\sor\s(?!more\b|less\b|not\b|equal\b)"
    r"|(?<=[\u3400-\u9fff])[/／]|[/／](?=[\u3400-\u9fff])(?![秒时升])|[,，]?或者?是?"
)
_COMMA = re.compile(r",\s(?:and\s|or\s)?|[，、]")
_AND = re.compile(r",\s(?:and\s)?|\sand\s|[，、和]")
_SLASHED = re.compile(r"[^\W\d][\w'-]+(?:/[^\W\d][\w'-]+)+")
_UNIT = re.compile(
    r"(?:[kcmd]?(?:m|g|l|j|n|w|mol)|miles?|met(?:re|er)s?)[23]?/\w{1,6}|\w+/(?:sec|second|min|hr|hour)|d\w/d\w",
    re.I,
)
_ASIDE = re.compile(r"[^=+*^]*(?:[^\W\d]{2}|[\u3400-\u9fff])[^=+*^]*")
_ETC = re.compile(r",?\s?\betc\b\.?|等$|\.{3}|…")


def size_of(text: str) -> float:
    """In words, or their like in Chinese."""
    return len(text) / 2 if is_chinese(text) else len(text.split())


def phrases_of(text: str, *, is_list: bool = False) -> tuple[str, ...]:
    """With `is_list`, commas part alternatives too."""
    if not QUOTED.fullmatch(text):
        text = _ETC.sub("", words.OTHER_WORDS.sub("", text)).strip(" .。")
    if QUOTED.fullmatch(text):
        return (text[1:-1].strip(),) if text[1:-1].strip() else ()
    head, examples = split_examples(text)
    head, others = _without_asides(head)
    parts = items_of(head) if is_list or re.search(r",\s\S+(?:\s\S+)?,?\sor\s", head) else [head]
    found = [phrase for part in parts for phrase in _alternatives(part)]
    return tuple(dict.fromkeys(filter(_says_something, [*found, *others, *examples])))


def split_examples(text: str) -> tuple[str, list[str]]:
    """The text before "e.g.", and the examples after it."""
    found = words.EXAMPLES.search(masked(text, brackets=False))
    if not found:
        return text, []
    head, rest = text[: found.start()], text[found.end() :]
    if found[0][0] in "(（" and (closed := BRACKETED.match(text, found.start())):
        head, rest = head + text[closed.end() :], text[found.end() : closed.end() - 1]
    rest = _ETC.sub("", rest).strip(" .。")
    if quoted := quotations(rest):
        return head, quoted
    parts = split(rest, _COMMA)
    is_list = all(size_of(part) <= _SHORT or part.split()[0] == parts[0].split()[0] for part in parts)
    return head, [phrase for part in (parts if is_list else [rest]) for phrase in _alternatives(part)]


def quotations(text: str) -> list[str]:
    return [inside for match in QUOTED.finditer(text) if (inside := match[0][1:-1].strip(" .,;"))]


def items_of(text: str, *, with_and: bool = False) -> list[str]:
    """The items, if the text is a list of short ones, or else the text alone."""
    parts = split(text, _AND if with_and else _COMMA)
    return parts if parts and all(size_of(part) <= _SHORT for part in parts) else [text]


def either_of(text: str) -> list[str]:
    return split(text, _OR)


def _without_asides(text: str) -> tuple[str, list[str]]:
    """Words in brackets need not be said. Those after "or" are another way of saying it."""
    others: list[str] = []

    def drop(match: re.Match[str]) -> str:
        inside, before = match[0][1:-1].strip(), text[match.start() - 1 : match.start()]
        if other := re.match(r"(?:or\s|或者?)(.+)", inside, re.I):
            others.extend(_alternatives(other[1]))
            return ""
        is_attached = before.isascii() and before.isalnum() and match[0][0] != "（"
        return "" if inside in ("s", "es") or (_ASIDE.fullmatch(inside) and not is_attached) else match[0]

    shorter = " ".join(BRACKETED.sub(drop, text).split())
    return shorter if _says_something(shorter) else text, others


def _alternatives(text: str) -> list[str]:
    parts = [re.sub(r"^either\s", "", part, flags=re.I) for part in either_of(text)]
    for at in range(len(parts) - 2, -1, -1):
        # In "raises / increases the rate", the first word alone says nothing.
        if " " not in parts[at] and (rest := re.fullmatch(r"\S+(\s(?:the|an?)\s.+)", parts[at + 1])):
            parts[at] += rest[1]
    return [variant for part in parts for variant in _variants(part.strip(" .,:。，："))]


def _variants(text: str) -> list[str]:
    if QUOTED.fullmatch(text):
        return [text[1:-1].strip()]
    options = [
        word.split("/") if _SLASHED.fullmatch(word) and not _UNIT.fullmatch(word) else [word]
        for word in text.split()
    ]
    symbols = [word for some in options if len(some) > 1 for word in some if re.search(r".[A-Z0-9]", word)]
    return [*(" ".join(chosen) for chosen in islice(product(*options), _MOST_VARIANTS)), *symbols]


def _says_something(text: str) -> bool:
    return any(character.isalnum() or character in "<>=≤≥%+√×" for character in text)
