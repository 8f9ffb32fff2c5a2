"""Splitting English and Chinese text into sentences and clauses."""

import re

from markbook.text.formulas import FORMULA

_END = re.compile(r"""\n|[。！？；]++[”’」』）]*|[.!?;]++["')\]]*+(?=\s|[\u3400-\u9fff])""")
_ABBREVIATION = re.compile(r"(?:\b(?:e\.g|i\.e|vs|approx|fig|mrs?|dr|z\.b|bzw|ca)|^\s*\w{1,2})\.$", re.I)
_CLAUSE = re.compile(r"，|,\s|:\s|：")


def sentences(text: str) -> list[str]:
    """The sentences of `text`. Decimals, abbreviations, list numbers and formulas are never split."""
    masked = FORMULA.sub(lambda match: "x" * len(match[0]), text)
    found, start = [], 0
    for end in _END.finditer(masked):
        if not _ABBREVIATION.search(masked[max(start, end.end() - 12) : end.end()]):
            found.append(text[start : end.end()].strip())
            start = end.end()
    found.append(text[start:].strip())
    return [sentence for sentence in found if sentence]


def clauses(text: str, shortest: int) -> list[str]:
    """Sentences cut again at commas and colons, where both sides have at least `shortest` characters."""
    found = []
    for sentence in sentences(text):
        start = 0
        for cut in _CLAUSE.finditer(sentence):
            if cut.start() - start >= shortest and len(sentence) - cut.end() >= shortest:
                found.append(sentence[start : cut.start()])
                start = cut.end()
        found.append(sentence[start:])
    return found
