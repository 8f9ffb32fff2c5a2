"""Reading a text cell as a number, a yes or no, or nothing."""

import polars as pl

from markbook.notices import Notice

_NO_NUMBER = ["", "-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"]
_YES = ["true", "1", "1.0", "yes", "y", "wahr", "vrai", "verdadero", "vero", "waar", "是", "истина"]
SPREADSHEET_ERRORS = ["#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NULL!", "#N/A", "#SPILL!", "#CALC!"]
_THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"


def filled(cell: pl.Expr) -> pl.Expr:
    """The cell without surrounding space, or null if that leaves nothing."""
    stripped = cell.str.strip_chars()
    return pl.when(stripped != "").then(stripped)


def is_yes(cell: pl.Expr) -> pl.Expr:
    """Excel writes TRUE in the language of its menus."""
    return cell.str.strip_chars().str.to_lowercase().is_in(_YES)


def says_yes(cell: str | None) -> bool:
    return (cell or "").strip().lower() in _YES


def parse_numbers(cells: pl.Series, *, percent: bool = False) -> tuple[pl.Series, pl.Series]:
    """The cells as numbers, and a mask of those that hold something else. `3分` is 3 marks."""
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count() and numbers.is_finite().all():
        return numbers, pl.repeat(False, len(cells), eager=True)
    text = (
        cells.str.normalize("NFKC")
        .str.strip_chars()
        .str.strip_prefix("'")
        .str.replace("−", "-", literal=True)
        .str.to_lowercase()
    )
    empty = text.is_null() | text.is_in(_NO_NUMBER)
    digits = text.str.strip_suffix("%" if percent else "分").str.strip_chars()
    numbers = digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if percent:
        numbers = numbers / (1 + 99 * text.str.ends_with("%").cast(pl.Float64))
    # `1,250` is 1.25 only if another cell shows that commas are decimal here.
    doubtful = text.str.contains(_THOUSANDS).fill_null(False)
    if (text.str.contains(r"^[+-]?\d*,\d+$") & ~doubtful).any():
        doubtful = pl.repeat(False, len(cells), eager=True)
    good = numbers.is_finite().fill_null(False) & ~doubtful
    return numbers.set(~good, None), ~good & ~empty


def why_not_a_number(cell: str) -> str:
    if pl.Series([cell.strip()]).str.contains(_THOUSANDS).item():
        plain, decimal = cell.replace(",", ""), cell.replace(",", ".")
        template = "'{cell}' could mean {plain} or {decimal}. Write it in one of those ways."
        return Notice("number_unclear", template, cell=cell, plain=plain, decimal=decimal)
    template = "'{cell}' is not a number. Write a number, or leave the cell empty."
    return Notice("not_a_number", template, cell=shorten(cell))


def number_text(number: pl.Expr) -> pl.Expr:
    """A float as a person writes it: 2, not 2.0."""
    return number.fill_nan(None).cast(pl.String).str.strip_suffix(".0")


def as_text(column: pl.Series) -> pl.Series:
    """A typed column as its cells would be written."""
    if column.dtype.is_float():
        return pl.select(number_text(pl.lit(column))).to_series().alias(column.name)
    return column.cast(pl.String)


def full_name(first: pl.Series, last: pl.Series) -> pl.Series:
    return (first.fill_null("") + " " + last.fill_null("")).str.strip_chars().replace("", None)


def shorten(text: str, length: int = 60) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1] + "…"
