"""A `time` column as times, or as numbers that sort as the moments do."""

import polars as pl

from markbook.tables.dates import take_apart

_ORDERS = ("day_first", "month_first")
_QUICK_FORMATS = ("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")


def readings(cells: pl.Series, *, in_utc: bool = False) -> list[pl.Series]:
    """The ways to read a whole column as times: one, two for dates like 02/03/2026, or none.

    Of two, the likelier comes first: the one that keeps the times closer together.
    """
    cells = cells.str.strip_chars().replace(["", "-"], None)
    parts = take_apart(cells)
    found: list[pl.Series] = []
    for order in _ORDERS:
        times = (parts[order] - parts["zone"] * in_utc).cast(pl.Int64).cast(pl.Datetime("us"))
        if 0 < times.count() == cells.count() and not any(map(times.equals, found)):
            found.append(times.alias(cells.name))
    return sorted(found, key=lambda times: times.max() - times.min())  # type: ignore[operator]


def time_order(cells: pl.Series, warnings: list[str]) -> pl.Series | None:
    """For a download, which she cannot be asked to edit: ambiguous dates get the likelier order, and a warning.

    None if the cells cannot all be read as times.
    """
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    found = readings(cells, in_utc=True)
    if len(found) == 2 and not found[0].rank().equals(found[1].rank()):
        index = (found[0] != found[1]).arg_true()[0]
        warnings.append(
            f"The dates could be day-first or month-first; '{cells[index]}' was read as"
            f" {found[0][index]:%d %B %Y}. If that is wrong, write them as 2026-03-31."
        )
    return found[0].dt.epoch("ms").cast(pl.Float64) if found else None


def moments(cells: pl.Series, *, whole: bool) -> pl.Series:
    """For a log: null where a cell is empty, unreadable, or has a day and month that could be each other.

    `whole` says that these are all the cells, and not one batch of them.
    """
    if cells.dtype.is_temporal():
        moment = cells if cells.dtype in (pl.Time, pl.Duration) else cells.dt.epoch("us")
        return moment.to_physical().cast(pl.Float64)
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64).fill_nan(None)
    cells = cells.cast(pl.String)
    first = cells.drop_nulls().head(1)
    for layout in (None, *_QUICK_FORMATS):
        if not _read(first, layout).has_nulls() and (read := _read(cells, layout)).count() == cells.count():
            return read

    numbers, parts = _read(cells.str.strip_chars(), None), take_apart(cells)
    day_first, month_first = (parts[order].fill_null(parts["clock"]) - parts["zone"] for order in _ORDERS)
    if day_first.count() != month_first.count():
        times = max(day_first, month_first, key=pl.Series.count)
    elif whole and day_first.rank("dense").equals(month_first.rank("dense")):
        times = day_first
    else:
        times = day_first.set(day_first.ne_missing(month_first), None)
    # Among dates, a number may be a spreadsheet's count of days. With none, it stays what it is in other batches.
    return times.fill_null(numbers) if times.filter(numbers.is_null()).count() else numbers


def _read(text: pl.Series, layout: str | None) -> pl.Series:
    if layout is None:
        return text.cast(pl.Float64, strict=False).fill_nan(None)
    return text.str.to_datetime(layout, strict=False, time_unit="us").dt.epoch("us").cast(pl.Float64)
