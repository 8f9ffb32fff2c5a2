"""Parquet."""

from collections.abc import Iterator
from io import BytesIO, FileIO
from typing import Any

import polars as pl

from markbook.errors import InputError
from markbook.formats import limits
from markbook.formats.frames import from_polars
from markbook.formats.registry import FileFormat, InputFile, OutputFile
from markbook.formats.sheet import Sheet
from markbook.notices import Notice

SIGNATURE = b"PAR1"


def read(source: InputFile) -> Sheet:
    file = source.name
    try:
        scan = pl.scan_parquet(BytesIO(source.data))
        if scan.select(pl.len()).collect().item() * len(scan.collect_schema()) > limits.CELLS:
            raise InputError(
                Notice(
                    "too_many_cells", "The table is past the limit of {cells:,} cells.", cells=limits.CELLS
                ),
                file=file,
            )
        return from_polars(scan.collect(), file)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(
            Notice("damaged_parquet", "The Parquet file is damaged ({reason}).", reason=str(error)), file=file
        ) from None


def write(frames: Iterator[pl.DataFrame], output: OutputFile) -> None:
    """Without a scratch folder, all the frames must fit in memory."""
    if output.scratch is None:
        with _Sink(output.temporary, "w") as sink:
            return pl.concat(frames).write_parquet(sink)
    # Polars cannot append to a Parquet file, but it can stream several into one.
    pieces = []
    for at, frame in enumerate(frames):
        pieces.append(output.scratch / f"written-{at}.parquet")
        with _Sink(pieces[-1], "w") as sink:
            frame.write_parquet(sink, compression="lz4")
    with _Sink(output.temporary, "w") as sink:
        pl.scan_parquet(pieces, glob=False, hive_partitioning=False).sink_parquet(sink, row_group_size=50_000)


class _Sink(FileIO):
    """Raises the system's refusal, such as a full disk, which Polars would report as a damaged file."""

    refusal: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.refusal = error
            raise

    def __exit__(self, *details: object) -> None:
        self.close()
        if self.refusal:
            raise self.refusal


FORMAT = FileFormat(
    recognises=lambda source: source.data.startswith(SIGNATURE),
    read=read,
    suffixes=(".parquet",),
    write=write,
)
