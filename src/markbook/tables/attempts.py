"""Which of a student's attempts came first."""

import polars as pl

from markbook.tables.table import Table
from markbook.tables.times import time_order


def attempt_order(table: Table) -> pl.Series:
    """A Float64 for each row that is lower for an earlier attempt; null where the table does not say."""
    attempts, times = table.numbers("attempt"), table.text("time")
    if attempts.null_count() < len(attempts) or times.null_count() == len(times):
        return attempts
    order = time_order(times, table.warnings)
    if order is None:
        raise table.error(
            "The times cannot all be read as dates, so attempts cannot be put in order."
            " Write them as 2026-03-31 14:05, or add an 'attempt' column.",
            column="time",
        )
    return order.alias("attempt")
