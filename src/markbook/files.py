"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from markbook.errors import InputError


def check_writable(path: Path) -> None:
    """Refuse a place where no file can be written."""
    if os.path.isdir(path):
        raise InputError("This is a folder. Name a file.", file=path)
    if not os.path.isdir(path.parent):
        raise InputError(f"The folder '{path.parent}' does not exist.", file=path)
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"You may not write in the folder '{path.parent}'.", file=path)


@contextmanager
def atomic_path(path: str | os.PathLike[str], within: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path beside `path`, or `within` a folder there. It replaces `path` if the block succeeds."""
    target = Path(os.path.realpath(path))
    temporary = (within or target.parent) / f".markbook-{secrets.token_hex(6)}{target.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if target.is_file():
            shutil.copymode(target, temporary)  # Marks that were private stay private.
        temporary.replace(target)
    except OSError as error:
        hint = " If it is open in a spreadsheet, close it." if isinstance(error, PermissionError) else ""
        raise InputError(f"This cannot be written: {error.strerror or error}.{hint}", file=path) from error
    finally:
        with suppress(OSError):
            temporary.unlink()
