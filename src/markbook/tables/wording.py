"""Counts and lists for the sentences that say what was read."""

from collections.abc import Iterable

from markbook.tables.cells import shorten


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def listing(items: Iterable[object], most: int = 8) -> str:
    texts = [shorten(str(item)) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
