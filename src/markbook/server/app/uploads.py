"""Files that the teacher sends. None outlasts its request."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import UploadFile

from markbook.errors import InputError
from markbook.notices import Notice

MOST_FILES = 50


@contextmanager
def on_disk(uploads: Sequence[UploadFile], most: int = MOST_FILES) -> Iterator[list[Path]]:
    """Each under its own name, which may name the quiz."""
    if len(uploads) > most:
        raise InputError(
            Notice("too_many_files", "Send at most {most_files} files at a time.", most_files=most)
        )
    with TemporaryDirectory(prefix="markbook-") as folder:
        paths = [Path(folder, str(at), _plain_name(upload.filename)) for at, upload in enumerate(uploads)]
        try:
            for upload, path in zip(uploads, paths, strict=True):
                path.parent.mkdir()
                with path.open("wb") as file:
                    shutil.copyfileobj(upload.file, file)
        except OSError as error:
            raise InputError(
                Notice(
                    "upload_not_stored", "The upload could not be stored: {reason}.", reason=error.strerror
                )
            ) from error
        yield paths


def _plain_name(name: str | None) -> str:
    last = re.split(r"[/\\]", name or "")[-1]
    safe = re.sub(r'[\x00-\x1f<>:"|?*]', "_", last).encode(errors="replace")[-200:].decode(errors="ignore")
    return safe.strip(". ") or "upload"
