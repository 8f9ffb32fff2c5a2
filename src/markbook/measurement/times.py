"""A `time` column as numbers that sort as the moments do."""

import polars as pl

_TIMES_OF_DAY = (" %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p")
_CLOCKS = (*(time + zone for zone in ("%#z", "") for time in _TIMES_OF_DAY), "")
_CERTAIN_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y年%m月%d日", "%d %B %Y", "%B %d %Y", "%A %d %B %Y", "%d-%b-%Y")
_NUMERIC_DATE = r"^(\d{1,2})[/.-](\d{1,2})[/.-](\d{2}|\d{4})\b"
_QUICK_FORMATS = ("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")
_MOST_FORMATS = 8


def moments(cells: pl.Series, *, whole: bool) -> pl.Series:
    """Null where a cell is empty, unreadable, or has a day and month that could be each other.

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

    text = cells.str.strip_chars()
    read = _read(text, None)
    text = (
        text.str.replace(r"(\d)T(\d)", "$1 $2")
        .str.replace_all(r"[\s,]+", " ")
        .str.replace(r"^(\d\d?:)", "1970-01-01 $1")
        .str.replace(r" ?(UTC|GMT|Z)$", "")
        .str.replace(r" (?:UTC|GMT)([+-])(\d)$", "${1}0$2")
        .str.replace(r" (?:UTC|GMT)?([+-]\d\d)", "$1")
    )
    numeric_date = text.str.contains(_NUMERIC_DATE).fill_null(False)
    read = read.fill_null(_read_any(text.set(numeric_date | read.is_not_null(), None), _CERTAIN_DATES))
    if numeric_date.any():
        read = read.fill_null(_numeric_dates(text.set(~numeric_date, None), whole))
    return read


def _numeric_dates(text: pl.Series, whole: bool) -> pl.Series:
    dotted = text.str.contains(r"^\d+\.").all()  # nobody writes month.day.year
    text = text.str.replace(_NUMERIC_DATE, "$1/$2/$3").str.replace(r"^(\d+/\d+)/(\d\d)\b", "$1/20$2")
    day_first, month_first = _read_any(text, ("%d/%m/%Y",)), _read_any(text, ("%m/%d/%Y",))
    if dotted or day_first.count() != month_first.count():
        return day_first if dotted or day_first.count() > month_first.count() else month_first
    same_order = whole and day_first.rank("dense").equals(month_first.rank("dense"))
    return day_first if same_order else day_first.clear(len(day_first))


def _read_any(text: pl.Series, dates: tuple[str, ...]) -> pl.Series:
    """Take the format of the first cell still unread, and read all that it fits."""
    layouts = [date + clock for date in dates for clock in _CLOCKS]
    read = pl.repeat(None, len(text), dtype=pl.Float64, eager=True)
    for _ in range(_MOST_FORMATS):
        unread = text.filter(read.is_null() & (text != "")).head(50)
        layout = next((one for one in layouts if len(unread) and _read(unread, one).count()), None)
        if layout is None:
            break
        read = read.fill_null(_read(text, layout))
    return read


def _read(text: pl.Series, layout: str | None) -> pl.Series:
    if layout is None:
        return text.cast(pl.Float64, strict=False).fill_nan(None)
    return text.str.to_datetime(layout, strict=False, time_unit="us").dt.epoch("us").cast(pl.Float64)
