"""Counts and lists for the sentences that say what was read."""

from collections.abc import Iterable

from markbook.notices import Notice, Phrase, series
from markbook.tables.cells import shorten


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def listing(items: Iterable[object], most: int = 8) -> str:
    texts = [item if isinstance(item, Phrase) else shorten(str(item)) for item in items]
    if len(texts) <= most:
        return series(texts)
    return Phrase("{items} and {others:,} more", items=series(texts[:most]), others=len(texts) - most)


def summed(notices: Iterable[str]) -> list[str]:
    """What was said of each batch of a file, once. Where a notice has a `number` of rows, it counts them all."""
    totals: dict[str, str] = {}
    for notice in notices:
        if not (isinstance(notice, Notice) and "number" in notice.parameters):
            totals[notice] = notice
            continue
        earlier = totals.get(notice.code)
        number = notice.parameters["number"] + (
            earlier.parameters["number"] if isinstance(earlier, Notice) else 0
        )
        totals[notice.code] = Notice(
            notice.code, notice.template, notice.remedy, **{**notice.parameters, "number": number}
        )
    return list(totals.values())
