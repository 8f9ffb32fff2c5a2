"""Writing a table in the format that its file name asks for."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from markbook.errors import InputError
from markbook.files import atomic_path, check_writable
from markbook.formats.registry import FileFormat, OutputFile, formats_of


def check_output(path: str | os.PathLike[str]) -> None:
    """Refuse a name that cannot be written, before any long work is done."""
    path = Path(path)
    check_writable(path)
    if path.suffix.lower() not in _writers():
        *others, last = _writers()
        raise InputError(f"The name must end in {', '.join(others)} or {last}.", file=path)


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write the whole file or, on any failure, leave what was there."""
    write_batches(iter([frame]), Path(path))


def write_batches(frames: Iterator[pl.DataFrame], path: Path, scratch: Path | None = None) -> None:
    """`write_table` for one frame after another. `scratch` is a folder beside `path` for what is unfinished."""
    check_output(path)
    with atomic_path(path, scratch) as temporary:
        _writers()[path.suffix.lower()](frames, OutputFile(path, temporary, scratch))


def _writers() -> dict[str, Callable[[Iterator[pl.DataFrame], OutputFile], None]]:
    return {suffix: one.write for one in formats_of(FileFormat) if one.write for suffix in one.suffixes}
