"""A question's options as a question paper prints them."""

import re
from collections.abc import Iterable
from zlib import crc32

from markbook.tables.questions import Question

LETTERS = "ABCDEFGHIJ"
_LOOKS_LETTERED = re.compile(r"\(?[a-j](?:[.):、]|$)", re.IGNORECASE)


def key_options(question: Question) -> list[str]:
    return [part for reference in question.references for part in reference.split(" ; ")]


def printed_options(question: Question) -> list[str]:
    return shuffled([*key_options(question), *question.distractors], question) if question.distractors else []


def shuffled(options: Iterable[str], question: Question) -> list[str]:
    """In an order that is the same at each printing, and does not give the key away."""
    distinct = sorted(set(options))
    if all(len(option) == 1 or _LOOKS_LETTERED.match(option) for option in distinct):
        return distinct
    return sorted(distinct, key=lambda option: crc32(f"{option}\n{question.text}".encode(errors="replace")))


def can_be_lettered(options: list[str]) -> bool:
    """Not if a letter might be an option itself, as with vitamins or blood groups."""
    return 0 < len(options) <= len(LETTERS) and not any(map(_LOOKS_LETTERED.match, options))
