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
from markbook.book.doubts import Undecided
from markbook.book.schema import Conflict
from markbook.errors import InputError
from markbook.tables.wording import without_flags

MOST_FILES = 50
_ON_THE_PAGE = {
    " in `markbook review`": "",
    "give --title": "give Column title",
    "No max_score is": "No maximum is",
    "Add a max_score column if that is wrong.": "If that is wrong, press Edit question when you come to mark it.",
}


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
            if isinstance(error, Undecided):
                raise Conflict("Answer the questions in the preview first. Nothing was changed.") from error
            raise type(error)(for_the_page(str(error), paths)) from error


def for_the_page(sentence: str, paths: Sequence[Path] = ()) -> str:
    """Without the folders that uploads were put in, or advice on the command line."""
    for path in paths:
        sentence = sentence.replace(str(path), path.name)
    for words, plainer in _ON_THE_PAGE.items():
        sentence = sentence.replace(words, plainer)
    return without_flags(sentence)


def table_bytes(frame: pl.DataFrame, extension: str) -> bytes:
    with TemporaryDirectory(prefix="markbook-") as folder:
        formats.write_table(frame, Path(folder, f"table.{extension}"))
        return Path(folder, f"table.{extension}").read_bytes()


def _plain_name(name: str | None) -> str:
    last = re.split(r"[/\\]", name or "")[-1]
    safe = re.sub(r'[\x00-\x1f<>:"|?*]', "_", last).encode(errors="replace")[-200:].decode(errors="ignore")
    return safe.strip(". ") or "upload"
