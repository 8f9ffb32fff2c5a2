"""Counts and lists for the sentences that say what was read."""

import re
from collections import Counter
from collections.abc import Iterable

from markbook.tables.cells import shorten

_COUNTED = re.compile(r"\b(\d[\d,]*) (row|answer)s?\b")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def listing(items: Iterable[object], most: int = 8) -> str:
    texts = [shorten(str(item)) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def added_up(sentences: Iterable[str]) -> list[str]:
    """What was said of each batch of a file, as one sentence of each kind that counts all their rows."""
    totals: Counter[tuple[str, str, str]] = Counter()
    for text in sentences:
        if found := _COUNTED.search(text):
            totals[text[: found.start()], found[2], text[found.end() :]] += int(found[1].replace(",", ""))
        else:
            totals[text, "", ""] = 0
    return [
        f"{start}{count(total, noun)}{end}" if noun else start for (start, noun, end), total in totals.items()
    ]


def without_flags(message: str) -> str:
    """For the browser: the message less its sentences that name a flag or a command."""
    sentences = re.split(r"(?<=[.?!])\s+(?=[A-Z])", message)
    return (
        " ".join(one for one in sentences if not re.search(r"(?<!\S)--[a-z]{2}|`markbook ", one)) or message
    )
