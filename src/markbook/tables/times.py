"""Dates and times as platforms and spreadsheets write them, as times or as numbers that sort as the moments do."""

import polars as pl

from markbook.notices import Notice

_ORDERS = ("day_first", "month_first")
_QUICK_FORMATS = ("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")
# How each month's name begins in English, German, French, Spanish, Italian, Portuguese and Dutch.
_NAMES = (
    "jan jän ene gen",
    "feb fév fev",
    "mar mär mrz maa mrt",
    "apr avr abr",
    "may mai mag mei",
    "jun juin giu",
    "jul juil lug",
    "aug aoû aou ago",
    "sep set",
    "oct okt ott out",
    "nov",
    "dec dez déc dic",
)
_MONTHS = {name: month for month, names in enumerate(_NAMES, 1) for name in names.split()}
# The last name, as a weekday (mardi, martes) may come before it.
_MONTH = rf"^(?s:.*[\W\d])?({'|'.join(_MONTHS)})"
_CLOCK = (
    r"(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2}(?:[.,][0-9]+)?))?"
    r"\s*(?:(?<half>[ap])\.?\s?m\b\.?)?"
    r"(?:\s*(?:gmt|utc)?\s?(?<sign>[+-])(?<hours>[0-9]{1,2}):?(?<minutes>[0-9]{2})?(?:\s|$))?"
)
_DAY_COUNT = r"^[3-6][0-9]{4}(?:[.,][0-9]+)?$"
_DAYS_BEFORE_1970 = 25_569  # in a spreadsheet's count
_DAY, _MICROSECONDS = 86_400, 1_000_000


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
    """For a download, which nobody should have to edit: ambiguous dates get the likelier order, and a warning.

    None if the cells cannot all be read as times.
    """
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    found = readings(cells, in_utc=True)
    if len(found) == 2 and not found[0].rank().equals(found[1].rank()):
        index = (found[0] != found[1]).arg_true()[0]
        template = (
            "The dates could be day-first or month-first; '{cell}' was read as {date:%d %B %Y}. If that is wrong, "
            "write them as 2026-03-31."
        )
        warnings.append(Notice("date_order_guessed", template, cell=cells[index], date=found[0][index]))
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


def take_apart(cells: pl.Series) -> pl.DataFrame:
    """A row a cell, in microseconds from 1970 on the writer's own clock; null where it cannot be read so.

    `day_first` and `month_first` differ only for dates like 02/03/2026. `clock` is for a time of day with no
    date. `zone` is how far that clock is ahead of UTC, or 0.
    """
    text = cells.str.slice(0, 100).str.normalize("NFKC").str.to_lowercase().str.strip_chars()
    frame = text.str.extract_groups(_CLOCK).struct.unnest()
    frame = frame.with_columns(text=text, date=text.str.replace(_CLOCK, " ").str.strip_chars())
    # A log has many times but few days.
    frame = frame.join(_days(frame["date"].unique()), on="date", how="left", maintain_order="left")

    hour, minute, second = _number("hour"), _number("minute"), _number("second")
    is_late = pl.col("half").eq_missing("p") | pl.col("date").str.contains("下午", literal=True)
    has_half = is_late | pl.col("half").is_not_null() | pl.col("date").str.contains("上午", literal=True)
    hour = pl.when(has_half).then(hour % 12 + 12 * is_late).otherwise(hour)
    clock = pl.when(hour < 24, minute < 60, second < 61).then(hour * 3600 + minute * 60 + second)
    zone = (_number("hours") * 3600 + _number("minutes") * 60) * pl.when(sign="-").then(-1).otherwise(1)
    counted = pl.when(pl.col("text").str.contains(_DAY_COUNT)).then(
        ((_number("text") - _DAYS_BEFORE_1970) * _DAY).round()
    )
    seconds = frame.select(
        *((pl.col(name) * _DAY + clock).fill_null(counted) for name in ("day_first", "month_first")),
        clock=pl.when(pl.col("hour").is_not_null(), ~pl.col("date").str.contains("[0-9]")).then(clock),
        zone=zone,
    )
    return seconds.select((pl.all() * _MICROSECONDS).round())


def _number(name: str) -> pl.Expr:
    return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).fill_null(0)


def _days(dates: pl.Series) -> pl.DataFrame:
    """Each `date` as days from 1970, read in both orders."""
    date = pl.col("date")
    numbers = date.str.extract_all("[0-9]+")
    first, second, third = (
        numbers.list.get(at, null_on_oob=True).cast(pl.Int32, strict=False) for at in range(3)
    )
    month = date.str.extract(_MONTH).replace_strict(_MONTHS, default=None, return_dtype=pl.Int32)
    is_named, is_numeric = numbers.list.len() == 2, numbers.list.len() == 3
    certain = (
        pl.when(is_named & (first > 31))
        .then(_day(first, month, second))
        .when(is_named)
        .then(_day(second, month, first))
        .when(is_numeric & (first > 999))
        .then(_day(first, second, third))
        .when(is_numeric & date.str.contains(r"[0-9]\.[0-9]+\.[0-9]"))  # nobody writes month.day.year
        .then(_day(third, second, first))
    )
    is_open = is_numeric & ~date.str.contains(r"[0-9]\.[0-9]+\.[0-9]")
    return dates.to_frame("date").with_columns(
        day_first=certain.fill_null(pl.when(is_open).then(_day(third, second, first))),
        month_first=certain.fill_null(pl.when(is_open).then(_day(third, first, second))),
    )


def _day(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    year = pl.when(year < 100).then(year + 2000).when(year <= 9999).then(year)
    written = pl.format("{}-{}-{}", year, month, day)
    return written.str.to_date("%Y-%m-%d", strict=False).to_physical().cast(pl.Float64)
