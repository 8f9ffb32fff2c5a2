"""Writing a table in the format that its file name asks for."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from markbook.errors import InputError
from markbook.files import check_writable, explained, output_path
from markbook.formats.overwriting import Overwriting
from markbook.formats.registry import FileFormat, OutputFile, formats_of
from markbook.formats.workbook_views import SheetView
from markbook.notices import Notice


def check_output(path: str | os.PathLike[str]) -> None:
    """Refuse a name that cannot be written, before any long work is done."""
    path = Path(path)
    check_writable(path)
    if path.suffix.lower() not in _writers():
        *others, last = _writers()
        template = "The name must end in {others} or {last}."
        raise InputError(Notice("unknown_suffix", template, others=", ".join(others), last=last), file=path)


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> None:
    """Write the whole file or, on any failure, leave what was there. `inputs` are the files whose rows it keeps."""
    write_batches(iter([frame]), Path(path), inputs=inputs)


def write_batches(
    frames: Iterator[pl.DataFrame], path: Path, scratch: Path | None = None, inputs: Iterable[Path] = ()
) -> None:
    """`write_table` for one frame after another. `scratch` is a folder beside `path` for what is unfinished."""
    with table_writer(path, scratch, inputs) as write:
        write(frames)


@contextmanager
def table_writer(
    path: Path, scratch: Path | None = None, inputs: Iterable[Path] = (), *, like: Path | None = None
) -> Iterator[Callable[..., None]]:
    """Yield a function that writes the frames, and in a workbook any views. The file appears when the block ends."""
    check_output(path)
    replacement = Overwriting(path, inputs)
    with output_path(path, scratch, like=like) as temporary:

        def write(frames: Iterable[pl.DataFrame], views: Sequence[SheetView] = ()) -> None:
            shown = map(replacement.show, frames)
            _writers()[path.suffix.lower()](shown, OutputFile(path, temporary, scratch, views))
            replacement.check()

        yield write
    replacement.record()


def table_bytes(frame: pl.DataFrame, name: str, views: Sequence[SheetView] = ()) -> bytes:
    """The file as it would be downloaded under this name."""
    path = Path(name)
    with explained(name), tempfile.TemporaryDirectory(prefix="markbook-") as folder:
        temporary = Path(folder, "table")
        _writers()[path.suffix.lower()](iter([frame]), OutputFile(path, temporary, views=views))
        return temporary.read_bytes()


def _writers() -> dict[str, Callable[[Iterator[pl.DataFrame], OutputFile], None]]:
    return {suffix: one.write for one in formats_of(FileFormat) if one.write for suffix in one.suffixes}
