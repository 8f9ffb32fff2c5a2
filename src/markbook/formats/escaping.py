"""Keeping a spreadsheet from running a student's text as a formula."""

import polars as pl

_START = r"(?:\s*[=+@＝＋＠－-]|[\t\r])"
_ESCAPED = rf"^'+{_START}"
_NUMBER = r"^[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?$"


def escape(cell: pl.Expr) -> pl.Expr:
    """Put an apostrophe before text that would be run. Numbers stay as they are."""
    risky = cell.str.contains(rf"^'*{_START}") & ~cell.str.contains(_NUMBER)
    return pl.when(risky).then("'" + cell).otherwise(cell)


def protect(cell: pl.Expr) -> pl.Expr:
    """For cells typed as text, which never run: escape only what `restore` would change."""
    return pl.when(cell.str.contains(_ESCAPED)).then("'" + cell).otherwise(cell)


def restore(cell: pl.Expr) -> pl.Expr:
    return pl.when(cell.str.contains(_ESCAPED)).then(cell.str.slice(1)).otherwise(cell)


def restore_all(frame: pl.DataFrame) -> pl.DataFrame:
    quoted = [column.name for column in frame if column.str.starts_with("'").any()]
    return frame.with_columns(restore(pl.col(name)).alias(name) for name in quoted)
