"""Lists and names for the sentences that say what was read."""

from collections.abc import Iterable
from functools import reduce

from markbook.notices import Notice, Phrase, series
from markbook.tables.cells import shorten

# In English each is the column's own name. Another language gives the teacher's word for it.
_COLUMNS: dict[str, str] = {
    one: one
    for one in (
        Phrase("assessment"),
        Phrase("question_id"),
        Phrase("question"),
        Phrase("reference"),
        Phrase("scheme"),
        Phrase("max_score"),
        Phrase("type"),
        Phrase("course"),
        Phrase("difficulty"),
        Phrase("student_id"),
        Phrase("student_name"),
        Phrase("first_name"),
        Phrase("last_name"),
        Phrase("email"),
        Phrase("platform_id"),
        Phrase("attempt"),
        Phrase("time"),
        Phrase("answer"),
        Phrase("score"),
        Phrase("comment"),
    )
}


def column_words(name: str) -> str:
    stem, _, number = name.rpartition("_")
    if stem in ("reference", "distractor") and number.isdecimal():
        return Phrase("reference_{number}" if stem == "reference" else "distractor_{number}", number=number)
    return _COLUMNS.get(name, name)


def listing(items: Iterable[object], most: int = 8) -> str:
    texts = [item if isinstance(item, Phrase) else shorten(str(item)) for item in items]
    if len(texts) <= most:
        return series(texts)
    return Phrase("{items} and {others:,} more", items=series(texts[:most]), others=len(texts) - most)


def tallied(figures: Iterable[Phrase]) -> str:
    """Those whose `number` is not 0."""
    return series(one for one in figures if one.parameters["number"])


def with_maximum(question: str, maximum: float) -> Phrase:
    return Phrase("{question}: {maximum:g}", question=shorten(question), maximum=maximum)


def quoted(text: str) -> Phrase:
    return Phrase("'{text}'", text=text)


def either(items: Iterable[str]) -> str:
    return reduce(lambda one, other: Phrase("{one} or {other}", one=one, other=other), items)


def together(items: Iterable[str]) -> str:
    return reduce(lambda one, other: Phrase("{one} and {other}", one=one, other=other), items)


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
