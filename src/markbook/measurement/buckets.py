"""Split a log by student into parts that each fit in memory, on disk if the whole does not."""

import tempfile
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from markbook.errors import InputError

MOST_BYTES_HELD = 1_300_000_000
# This many rows stay in the processor's cache.
ROWS_A_BUCKET = 200_000
_USUAL_MOST_BUCKETS = 256
_MOST_ROWS_A_BUCKET = 1_500_000


class Buckets:
    """All rows of one sitting land in one bucket, in their first order."""

    def __init__(self, expected_rows: int) -> None:
        usual = min(expected_rows // ROWS_A_BUCKET, _USUAL_MOST_BUCKETS)
        self.count = max(1, usual, expected_rows // _MOST_ROWS_A_BUCKET)
        self._held: list[tuple[pl.DataFrame, list[int]]] = []  # a batch by bucket, and where each starts
        self._spilled: list[list[Path]] = [[] for _ in range(self.count)]
        self._bytes_held = 0.0
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._folder is not None:
            self._folder.cleanup()

    def add(self, marks: pl.DataFrame) -> None:
        # The low bits choose the bucket, as the high ones must tell apart the students within it.
        bucket = ((marks["sitting"].to_numpy() & 0xFFFFFF) * self.count >> 24).astype(np.uint16)
        if self.count > 1:
            marks = marks.rechunk()[np.argsort(bucket, kind="stable")]  # a radix sort
        self._held.append((marks, [0, *np.bincount(bucket, minlength=self.count).cumsum().tolist()]))
        # Each text cell also has a 16-byte view, which the estimate leaves out.
        self._bytes_held += marks.estimated_size() + 16 * marks.height * marks.dtypes.count(pl.String())
        if self._bytes_held > MOST_BYTES_HELD and self.count > 1:
            self._spill()

    def take(self, bucket: int) -> pl.DataFrame | None:
        """A bucket's rows; each can be taken once. Threads may take different buckets at the same time."""
        parts = []
        for path in self._spilled[bucket]:
            parts.append(pl.read_ipc(path.read_bytes()))
            path.unlink()
        return _joined(parts + self._slices(bucket))

    def _slices(self, bucket: int) -> list[pl.DataFrame]:
        spans = ((marks, starts[bucket], starts[bucket + 1]) for marks, starts in self._held)
        return [marks.slice(start, end - start) for marks, start, end in spans if end > start]

    def _spill(self) -> None:
        try:
            # Only this user can read the folder: it holds students' marks.
            self._folder = self._folder or tempfile.TemporaryDirectory(prefix="markbook-")
            for bucket, paths in enumerate(self._spilled):
                if (marks := _joined(self._slices(bucket))) is not None:
                    paths.append(Path(self._folder.name, f"{bucket}-{len(paths)}.arrow"))
                    marks.write_ipc(paths[-1])
        except OSError as error:
            raise InputError(
                f"The log is too large for memory, and {tempfile.gettempdir()} cannot hold the rest "
                f"({error.strerror or error}). Set TMPDIR to a folder with about 50 bytes free for each row."
            ) from error
        self._held, self._bytes_held = [], 0


def _joined(parts: list[pl.DataFrame]) -> pl.DataFrame | None:
    # Files may differ in their columns.
    return pl.concat(parts, how="diagonal", rechunk=True) if parts else None
