"""Regrouping rows into buckets that each fit in memory, on disk if the whole does not."""

import tempfile
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from markbook.errors import InputError
from markbook.notices import Notice


class RowBuckets:
    """Rows keep their order within a bucket. What is past `most_bytes` goes to a private folder in `place`."""

    def __init__(self, count: int, most_bytes: int, place: Path | None = None) -> None:
        self.count, self._most_bytes, self._place = count, most_bytes, place
        self._held: list[tuple[pl.DataFrame, list[int]]] = []  # a batch by bucket, and where each starts
        self._spilled: list[list[Path]] = [[] for _ in range(self.count)]
        self._bytes_held = 0.0
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._folder is not None:
            self._folder.cleanup()

    def put(self, rows: pl.DataFrame, bucket: np.ndarray) -> None:
        bucket = bucket.astype(np.uint16, copy=False)
        if self.count > 1:
            rows = rows.rechunk()[np.argsort(bucket, kind="stable")]  # a radix sort
        self._held.append((rows, [0, *np.bincount(bucket, minlength=self.count).cumsum().tolist()]))
        # Each text cell also has a 16-byte view, which the estimate leaves out.
        self._bytes_held += rows.estimated_size() + 16 * rows.height * rows.dtypes.count(pl.String())
        if self._bytes_held > self._most_bytes and self.count > 1:
            self._spill()

    def take(self, bucket: int) -> pl.DataFrame | None:
        """A bucket's rows; each can be taken once. Threads may take different buckets at the same time."""
        parts = []
        for path in self._spilled[bucket]:
            parts.append(pl.read_ipc(path.read_bytes()))
            path.unlink()
        return _joined(parts + self._slices(bucket))

    def _slices(self, bucket: int) -> list[pl.DataFrame]:
        spans = ((rows, starts[bucket], starts[bucket + 1]) for rows, starts in self._held)
        return [rows.slice(start, end - start) for rows, start, end in spans if end > start]

    def _spill(self) -> None:
        try:
            # Only this user can read the folder: it holds students' work.
            self._folder = self._folder or tempfile.TemporaryDirectory(prefix="markbook-", dir=self._place)
            for bucket, paths in enumerate(self._spilled):
                if (rows := _joined(self._slices(bucket))) is not None:
                    paths.append(Path(self._folder.name, f"{bucket}-{len(paths)}.arrow"))
                    rows.write_ipc(paths[-1])
        except OSError as error:
            if self._place is not None:
                raise  # Whoever chose the place knows what to advise.
            raise InputError(
                Notice(
                    "no_room_for_log",
                    "The log is too large for memory, and {folder} cannot hold the rest ({reason}). Set"
                    " TMPDIR to a folder with about 50 bytes free for each row.",
                    folder=tempfile.gettempdir(),
                    reason=error.strerror or error,
                )
            ) from error
        self._held, self._bytes_held = [], 0


def _joined(parts: list[pl.DataFrame]) -> pl.DataFrame | None:
    # Files may differ in their columns.
    return pl.concat(parts, how="diagonal", rechunk=True) if parts else None
