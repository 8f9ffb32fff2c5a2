"""Files that the teacher sends, and tables that are taken away. Neither outlasts its request."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from fastapi import UploadFile

from markbook import formats
from markbook.errors import InputError

MOST_FILES = 50


@contextmanager
def on_disk(uploads: Sequence[UploadFile]) -> Iterator[list[Path]]:
    """Each under its own name, which may name the quiz. Errors then give that name alone."""
    if len(uploads) > MOST_FILES:
        raise InputError(f"Send at most {MOST_FILES} files at a time.")
    with TemporaryDirectory(prefix="markbook-") as folder:
        paths = [Path(folder, str(at), _plain_name(upload.filename)) for at, upload in enumerate(uploads)]
        try:
            for upload, path in zip(uploads, paths, strict=True):
                path.parent.mkdir()
                with path.open("wb") as file:
                    shutil.copyfileobj(upload.file, file)
        except OSError as error:
            raise InputError(f"The upload could not be stored: {error.strerror}.") from error
        try:
            yield paths
        except InputError as error:
            raise type(error)(without_folders(str(error), paths)) from error


def without_folders(sentence: str, paths: Sequence[Path]) -> str:
    for path in paths:
        sentence = sentence.replace(str(path), path.name)
    return sentence


def table_bytes(frame: pl.DataFrame, extension: str) -> bytes:
    with TemporaryDirectory(prefix="markbook-") as folder:
        formats.write_table(frame, Path(folder, f"table.{extension}"))
        return Path(folder, f"table.{extension}").read_bytes()


def _plain_name(name: str | None) -> str:
    last = re.split(r"[/\\]", name or "")[-1]
    safe = re.sub(r'[\x00-\x1f<>:"|?*]', "_", last).encode(errors="replace")[-200:].decode(errors="ignore")
    return safe.strip(". ") or "upload"
