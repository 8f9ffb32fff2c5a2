"""Splitting text into formulas, sentences, clauses and words, in languages with spaces and in Chinese."""

import re

import regex

# The lengths are bounded so that an unclosed delimiter costs little. A single dollar follows the rule of
# Markdown editors: no space just inside either dollar and no digit after the second, so prices stay prices.
FORMULA = re.compile(
    r"\$\$.{1,1000}?\$\$"
    r"|\\\(.{1,1000}?\\\)"
    r"|\\\[.{1,1000}?\\\]"
    r"|(?<!\\)\$(?![\s$])[^$\n]{1,300}(?<![\s\\])\$(?!\d)",
    re.DOTALL,
)

_END = re.compile(r"""\n|[。！？；]++[”’」』）]*|[.!?;]++["')\]]*+(?=\s|[\u3400-\u9fff])""")
_ABBREVIATION = re.compile(r"(?:\b(?:e\.g|i\.e|vs|approx|fig|mrs?|dr|z\.b|bzw|ca)|^\s*\w{1,2})\.$", re.I)
_CLAUSE = re.compile(r"，|,\s|:\s|：")

_HAN = re.compile(r"[\u3400-\u9fff]+")
# `regex` counts combining marks as word characters, which Hindi and Arabic need.
_TOKEN = regex.compile(r"[\u3400-\u9fff]+|\d+(?:[.,]\d+)+|[^\W\u3400-\u9fff]+(?:['’][a-z]+)?")


def replace_formulas(text: str, placeholder: str) -> str:
    return FORMULA.sub(lambda _: placeholder, text)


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


def tokens(text: str) -> list[str]:
    """Lower-case words and numbers, without punctuation."""
    found: list[str] = []
    for token in _TOKEN.findall(text.lower()):
        found.extend(_cut(token) if _HAN.match(token) else [token])
    return found


def _cut(han: str) -> list[str]:
    import rjieba  # It loads its dictionary, which most runs never need.

    return list(rjieba.cut(han))


def is_chinese(text: str) -> bool:
    """Whether Chinese characters carry the text, counting one as three letters."""
    han = sum(len(run) for run in _HAN.findall(text))
    return han > 0 and 3 * han >= sum(character.isalpha() for character in text) - han
