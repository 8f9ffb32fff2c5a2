"""Dates and times as platforms and spreadsheets write them."""

import re
import unicodedata
from datetime import datetime, timedelta

import polars as pl

# How each month's name begins in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = (
    "jan|jän|ene|gen",
    "feb|fév|fev",
    "mar|mär|mrz|maa|mrt",
    "apr|avr|abr",
    "may|mai|mag|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|aoû|aou|ago",
    "sep|set",
    "oct|okt|ott|out",
    "nov",
    "dec|dez|déc|dic",
)
_MONTH = re.compile(r"(?<![^\W\d])(?:" + "|".join(f"({names})" for names in _MONTHS) + ")")
_CLOCK = re.compile(r"(\d{1,2}):(\d{2})(?::(\d{2})(?:[.,]\d+)?)?\s*(?:([ap])\.?\s?m\b)?")
_ZONE = re.compile(r"(?:gmt|utc)?\s?[+-]\d{1,2}(?::?\d{2})?$")
_EXCEL_EPOCH = datetime(1899, 12, 30)


def readings(cells: pl.Series) -> list[pl.Series]:
    """The ways to read a column as times: one, two for dates like 02/03/2026, or none.

    Of two, the likelier comes first: the one that keeps the times closer together.
    """
    cells = cells.str.strip_chars().replace(["", "-"], None)
    distinct = cells.drop_nulls().unique()
    if distinct.is_empty():
        return []
    iso = distinct.str.replace("T", " ").str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False, time_unit="us")
    if not iso.has_nulls():
        return [cells.replace_strict(distinct, iso, default=None)]
    found: list[list[datetime]] = []
    for day_first in (True, False):
        times = [time for text in distinct if (time := _parse(text, day_first))]
        if len(times) == len(distinct) and times not in found:
            found.append(times)
    found.sort(key=lambda times: max(times) - min(times))
    return [cells.replace_strict(distinct, pl.Series(times), default=None) for times in found]


def _parse(text: str, day_first: bool) -> datetime | None:
    text = unicodedata.normalize("NFKC", text[:100]).lower()
    if re.fullmatch(r"[3-6]\d{4}(?:[.,]\d+)?", text):  # a spreadsheet's count of days
        return _EXCEL_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    hour = minute = second = 0
    if clock := _CLOCK.search(text):
        hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
        half = clock[4] or ("p" if "下午" in text else "a" if "上午" in text else "")
        hour = hour % 12 + 12 * (half == "p") if half else hour
        text = text[: clock.start()] + " " + _ZONE.sub("", text[clock.end() :])
    numbers = re.findall(r"\d+", text)
    months = [match.lastindex for match in _MONTH.finditer(text) if match.lastindex]
    if len(numbers) == 2 and months:
        # The last one, as a weekday (mardi, martes) may come before it.
        day, month, year = int(numbers[0]), months[-1], int(numbers[1])
        day, year = (year, day) if day > 31 else (day, year)
    elif len(numbers) != 3:
        return None
    elif len(numbers[0]) == 4:
        year, month, day = map(int, numbers)
    else:
        day, month, year = map(int, numbers)
        if not day_first and not re.search(r"\d\.\d+\.\d", text):
            day, month = month, day
    try:
        return datetime(year + 2000 * (year < 100), month, day, hour, minute, second)
    except (ValueError, OverflowError):
        return None


def time_order(cells: pl.Series, warnings: list[str]) -> pl.Series | None:
    """Numbers that sort as the times do, or None if the cells cannot be read as times."""
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    found = readings(cells)
    if len(found) == 2 and not found[0].rank().equals(found[1].rank()):
        index = (found[0] != found[1]).arg_true()[0]
        warnings.append(
            f"The dates could be day-first or month-first; '{cells[index]}' was read as"
            f" {found[0][index]:%d %B %Y}. If that is wrong, write them as 2026-03-31."
        )
    return found[0].dt.epoch("ms").cast(pl.Float64) if found else None
