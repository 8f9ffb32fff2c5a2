"""Split a log by student into parts that each fit in memory, on disk if the whole does not."""

import polars as pl

from markbook.tables.buckets import RowBuckets

MOST_BYTES_HELD = 1_300_000_000
# This many rows stay in the processor's cache.
ROWS_A_BUCKET = 200_000
_USUAL_MOST_BUCKETS = 256
_MOST_ROWS_A_BUCKET = 1_500_000


class Buckets(RowBuckets):
    """All rows of one sitting land in one bucket, in their first order."""

    def __init__(self, expected_rows: int) -> None:
        usual = min(expected_rows // ROWS_A_BUCKET, _USUAL_MOST_BUCKETS)
        super().__init__(max(1, usual, expected_rows // _MOST_ROWS_A_BUCKET), MOST_BYTES_HELD)

    def add(self, marks: pl.DataFrame) -> None:
        # The low bits choose the bucket, as the high ones must tell apart the students within it.
        self.put(marks, (marks["sitting"].to_numpy() & 0xFFFFFF) * self.count >> 24)
