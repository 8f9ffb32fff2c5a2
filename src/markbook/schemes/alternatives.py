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
    r"|(?:(?<=[\u3400-\u9fff])[/／]|[/／](?=[\u3400-\u9fff]))(?!(?<=[米克焦牛尔摩元升里瓦吨人次转度帕耳顿a-zA-Z].)\(?"
    r"(?:秒|小?时|分|毫?升|[立平]方|千?克|摩|[厘千]?米|天|年))|[,，]?或者?是?"
)
_BETWEEN_ITEMS = re.compile(r",\s(?:and\s|or\s)?|[，、]")
_AND = re.compile(r",\s(?:and\s)?|\sand\s|[，、和]")
_SLASHED = re.compile(r"[^\W\d][\w'-]+(?:/[^\W\d][\w'-]+)+")
_UNIT = re.compile(
    r"(?:[kcmd]?(?:m|g|l|j|n|w|mol)|miles?|met(?:re|er)s?)[23]?/\w{1,6}|\w+/(?:sec|second|min|hr|hour)|d\w/d\w",
    re.I,
)
_ASIDE = re.compile(r"[^=+*^]*(?:[^\W\d]{2}|[\u3400-\u9fff])[^=+*^]*")
_ROOTS = re.compile(r"([a-zθ])\s?=\s?([^=]+?),?\s(?:or|OR)\s(?:\1\s?=.+|[-−].+)|([a-z])\d?=[^=]+或\3\d?=.+")
_OPTIONAL_UNIT = re.compile(r"(.*[0-9])\s\(((?:[^\W\d]|[°%£$])[^()+=]{0,11})\)")
_GROUPED = re.compile(r"(?<![0-9.] )(?<![0-9.])[1-9][0-9]{0,2}(?:[ \u2009\u202f\xa0][0-9]{3})+(?![0-9])")
_LINK = re.compile(r".*\b(?:to|and|of|in|by|from|with|into|is|are|the|an?|for|on|at|than|through)\s", re.I)
_MODIFIER = re.compile(
    r"\w{2,}(?:ing|ed|er|ary|al|ic|ous|ive)|more|less|high|low|large|small|lit|thin|thick", re.I
)
_COUNTS = re.compile(r"(?:few|fewer|many|several)\s\w+s$", re.I)  # These take only a plural.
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
    text = _GROUPED.sub(lambda number: "".join(number[0].split()), text)
    if _ROOTS.fullmatch(text):  # An answer needs both.
        return (text,)
    if unit := _OPTIONAL_UNIT.fullmatch(text):
        numbers = phrases_of(unit[1])
        if all(re.search(r"[0-9]$", number) for number in numbers) and " " not in unit[2]:
            return (*numbers, *(f"{number} {unit[2]}" for number in numbers))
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
    parts = split(rest, _BETWEEN_ITEMS)
    is_list = all(size_of(part) <= _SHORT or part.split()[0] == parts[0].split()[0] for part in parts)
    return head, [phrase for part in (parts if is_list else [rest]) for phrase in _alternatives(part)]


def quotations(text: str) -> list[str]:
    return [inside for match in QUOTED.finditer(text) if (inside := match[0][1:-1].strip(" .,;"))]


def items_of(text: str, *, with_and: bool = False) -> list[str]:
    """The items, if the text is a list of short ones, or else the text alone."""
    parts = split(text, _AND if with_and else _BETWEEN_ITEMS)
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
    if " / " in text:
        parts = _with_shared_words(parts)
    return [variant for part in parts for variant in _variants(part.strip(" .,:。，："))]


def _with_shared_words(parts: list[str]) -> list[str]:
    """One word beside several often stands for one of them: `pulmonary artery / vein`, `lit / burning splint`.

    In doubt the words are shared, since half an answer must not earn the mark.
    """
    is_word = [bool(re.fullmatch(r"[A-Za-z]?[a-z'-]{2,}", part)) for part in parts]
    first = next((at for at, part in enumerate(parts) if " " in part), None)
    if first is None:
        return parts
    word, _, after = parts[first].partition(" ")
    shared, longer = [], ""
    for at, part in enumerate(parts):
        longer = part if " " in part else longer
        if is_word[at] and at < first:
            is_alike = (
                bool(_MODIFIER.fullmatch(part) and _MODIFIER.fullmatch(word)) or part[-1] == word[-1] == "s"
            )
            part = f"{part} {after}" if is_alike or re.match(r"(?:the|an?)\s", after) else part
        elif is_word[at] and re.fullmatch("[a-z'-]+", last := longer.rpartition(" ")[2]):
            link = _LINK.match(longer)
            fits = part.endswith("s") or not _COUNTS.match(longer)
            if link or (fits and part.endswith(("ed", "ing")) <= last.endswith(("ed", "ing"))):
                part = (link[0] if link else longer.removesuffix(last)) + part
        shared.append(part)
    return shared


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
