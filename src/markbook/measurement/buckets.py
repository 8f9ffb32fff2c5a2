"""Split a log by student into parts that each fit in memory, on disk if the whole does not."""

import tempfile
from pathlib import Path
from typing import Self

import polars as pl

from markbook.errors import InputError

MOST_BYTES_HELD = 1 << 30
# Hash tables over this many rows stay in the processor's cache.
ROWS_A_BUCKET = 120_000
_USUAL_MOST_BUCKETS = 256
_MOST_ROWS_A_BUCKET = 1_500_000


class Buckets:
    """All rows of one sitting land in one bucket, in their first order."""

    def __init__(self, expected_rows: int) -> None:
        usual = min(expected_rows // ROWS_A_BUCKET, _USUAL_MOST_BUCKETS)
        self.count = max(1, usual, expected_rows // _MOST_ROWS_A_BUCKET)
        self._held: list[list[pl.DataFrame]] = [[] for _ in range(self.count)]
        self._spilled: list[list[Path]] = [[] for _ in range(self.count)]
        self._bytes_held = 0.0
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._folder is not None:
            self._folder.cleanup()

    def add(self, marks: pl.DataFrame) -> None:
        keyed = marks.with_columns(bucket=(pl.col("sitting") % self.count).cast(pl.UInt16))
        for (bucket,), part in keyed.partition_by("bucket", as_dict=True, include_key=False).items():
            self._held[bucket].append(part)
        # Each text cell also has a 16-byte view, which the estimate leaves out.
        self._bytes_held += marks.estimated_size() + 16 * marks.height * marks.dtypes.count(pl.String)
        if self._bytes_held > MOST_BYTES_HELD:
            self._spill()

    def take(self, bucket: int) -> pl.DataFrame | None:
        """A bucket's rows, which are then forgotten here. Threads may take different buckets at once."""
        parts = []
        for path in self._spilled[bucket]:
            parts.append(pl.read_ipc(path.read_bytes()))
            path.unlink()
        parts += self._held[bucket]
        self._held[bucket], self._spilled[bucket] = [], []
        return pl.concat(parts, how="diagonal", rechunk=True) if parts else None

    def _spill(self) -> None:
        try:
            # Only this user can read the folder: it holds students' marks.
            self._folder = self._folder or tempfile.TemporaryDirectory(prefix="markbook-")
            for bucket, parts in enumerate(self._held):
                if parts:
                    path = Path(self._folder.name, f"{bucket}-{len(self._spilled[bucket])}.arrow")
                    pl.concat(parts, how="diagonal", rechunk=True).write_ipc(path)
                    self._spilled[bucket].append(path)
                    parts.clear()
        except OSError as error:
            raise InputError(
                f"The log is too large for memory, and {tempfile.gettempdir()} cannot hold the rest "
                f"({error.strerror or error}). Set TMPDIR to a folder with about 50 bytes free for each row."
            ) from error
        self._bytes_held = 0
