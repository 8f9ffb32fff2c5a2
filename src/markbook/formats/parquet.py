"""Parquet."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

import polars as pl

from markbook.errors import InputError
from markbook.formats import limits
from markbook.formats.frames import from_polars
from markbook.formats.registry import FileFormat, InputFile, OutputFile
from markbook.formats.sheet import Sheet

SIGNATURE = b"PAR1"


def read(source: InputFile) -> Sheet:
    file = source.name
    try:
        scan = pl.scan_parquet(BytesIO(source.data))
        if scan.select(pl.len()).collect().item() * len(scan.collect_schema()) > limits.CELLS:
            raise InputError(f"The table is past the limit of {limits.CELLS:,} cells.", file=file)
        return from_polars(scan.collect(), file)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"The Parquet file is damaged ({error}).", file=file) from None


def write(frames: Iterator[pl.DataFrame], output: OutputFile) -> None:
    """Without a scratch folder, all the frames must fit in memory."""
    if output.scratch is None:
        whole = pl.concat(frames)
        with _as_os_error():
            return whole.write_parquet(output.temporary)
    # Polars cannot append to a Parquet file, but it can stream several into one.
    pieces = []
    for at, frame in enumerate(frames):
        pieces.append(output.scratch / f"written-{at}.parquet")
        with _as_os_error():
            frame.write_parquet(pieces[-1], compression="lz4")
    scan = pl.scan_parquet(pieces, glob=False, hive_partitioning=False)
    with _as_os_error(), output.temporary.open("wb") as out:
        scan.sink_parquet(out, row_group_size=50_000)


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Polars wraps the system's refusal, such as a full disk, in an error of its own."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        found = re.search(r"os error (\d+)", str(error))
        raise OSError(os.strerror(int(found[1])) if found else str(error).partition("\n")[0]) from None


FORMAT = FileFormat(
    recognises=lambda source: source.data.startswith(SIGNATURE),
    read=read,
    suffixes=(".parquet",),
    write=write,
)
