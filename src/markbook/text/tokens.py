"""Words of a text, in languages with spaces and in Chinese."""

import re

import regex
import rjieba

_HAN = re.compile(r"[\u3400-\u9fff]+")
# `regex` counts combining marks as word characters, which Hindi and Arabic need.
_TOKEN = regex.compile(r"[\u3400-\u9fff]+|\d+(?:[.,]\d+)+|[^\W\u3400-\u9fff]+(?:['’][a-z]+)?")


def tokens(text: str) -> list[str]:
    """Lower-case words and numbers, without punctuation."""
    found: list[str] = []
    for token in _TOKEN.findall(text.lower()):
        found.extend(rjieba.cut(token) if _HAN.match(token) else [token])
    return found


def is_chinese(text: str) -> bool:
    """Whether Chinese characters carry the text, counting one as three letters."""
    han = sum(len(run) for run in _HAN.findall(text))
    return han > 0 and 3 * han >= sum(character.isalpha() for character in text) - han
