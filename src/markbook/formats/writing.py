"""Writing a table in the format that its file name asks for."""

import os
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from markbook.errors import InputError
from markbook.files import atomic_path, check_writable
from markbook.formats.delimited import write_delimited
from markbook.formats.workbook import write_workbook

EXTENSIONS = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".json", ".parquet")


def check_output(path: str | os.PathLike[str]) -> None:
    """Refuse a name that cannot be written, before any long work is done."""
    path = Path(path)
    check_writable(path)
    if path.suffix.lower() not in EXTENSIONS:
        raise InputError("The name must end in .csv, .tsv, .xlsx, .jsonl or .parquet.", file=path)


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write the whole file or, on any failure, leave what was there."""
    write_batches(iter([frame]), Path(path))


def write_batches(frames: Iterator[pl.DataFrame], path: Path, scratch: Path | None = None) -> None:
    """`write_table` for one frame after another. Only .xlsx and .json need them all in memory.

    `scratch` is a folder beside `path` for what is unfinished. Without it, Parquet needs them all too.
    """
    check_output(path)
    extension = path.suffix.lower()
    with atomic_path(path, scratch) as temporary:
        if extension == ".xlsx":
            write_workbook(pl.concat(frames), temporary, path)
        elif extension == ".parquet":
            _write_parquet(frames, temporary, scratch)
        elif extension == ".json":
            pl.concat(frames).write_json(temporary)
        elif extension in (".jsonl", ".ndjson"):
            with temporary.open("wb") as out:
                for frame in frames:
                    frame.write_ndjson(out)
        else:
            write_delimited(frames, temporary, "\t" if extension == ".tsv" else ",")


def _write_parquet(frames: Iterator[pl.DataFrame], path: Path, scratch: Path | None) -> None:
    if scratch is None:
        return pl.concat(frames).write_parquet(path)
    # Polars cannot append to a Parquet file, but it can stream several into one.
    pieces = []
    for at, frame in enumerate(frames):
        pieces.append(scratch / f"written-{at}.parquet")
        frame.write_parquet(pieces[-1], compression="lz4")
    scan = pl.scan_parquet(pieces, glob=False, hive_partitioning=False)
    with path.open("wb") as out:
        scan.sink_parquet(out, row_group_size=50_000)
