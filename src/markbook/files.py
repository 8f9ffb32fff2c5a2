"""Writing a file whole or not at all, and for its owner's eyes alone."""

import glob
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from markbook.errors import InputError
from markbook.notices import Notice

_PRIVATE = 0o600
_OPEN_FILES = Path("/proc/self/fd")


def check_writable(path: Path) -> None:
    """Refuse a place where no file can be written."""
    folder = str(path.parent)
    if os.path.isdir(path):
        raise InputError(Notice("output_is_folder", "This is a folder. Name a file."), file=path)
    if not os.path.isdir(folder):
        raise InputError(
            Notice("no_folder", "The folder '{folder}' does not exist.", folder=folder), file=path
        )
    if not os.access(folder, os.W_OK):
        forbidden = Notice("folder_forbidden", "You may not write in the folder '{folder}'.", folder=folder)
        raise InputError(forbidden, file=path)


def check_not_input(path: Path, inputs: Iterable[Path | None]) -> None:
    if any(other and is_same(path, other.expanduser()) for other in inputs):
        template = "This is an input, and the output would replace it. Choose another name."
        raise InputError(Notice("output_is_input", template), file=path)


def paths_among(source: object) -> list[Path]:
    """The files in what a public function was given to read."""
    sources = source if isinstance(source, list | tuple) else [source]
    return [Path(one).expanduser() for one in sources if isinstance(one, str | os.PathLike)]


def is_same(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)  # Also where the disk ignores capitals.
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)


@contextmanager
def atomic_path(
    path: str | os.PathLike[str], within: Path | None = None, *, like: Path | None = None
) -> Iterator[Path]:
    """Yield an empty file beside `path`, or `within` a folder there. It replaces `path` if the block succeeds.

    It takes the permissions of the file that it replaces, or else those of `like`, or else is private.
    """
    target = Path(os.path.realpath(path))
    temporary = (within or target.parent) / _unfinished_name(target, secrets.token_hex(4))
    with explained(path):
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            temporary.touch(_PRIVATE, exist_ok=False)
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if model := target if target.is_file() else like:
                shutil.copymode(model, temporary)
            temporary.replace(target)
        finally:
            with suppress(OSError):
                temporary.unlink()


@contextmanager
def output_path(path: Path, within: Path | None = None, *, like: Path | None = None) -> Iterator[Path]:
    """`atomic_path` for what a user takes away, so that a killed run leaves no stray copy of students' work.

    Linux lets the file be written before it has a name. Elsewhere its name shows, and the next run removes it.
    """
    target = Path(os.path.realpath(path))
    for left in target.parent.glob(glob.escape(_unfinished_name(target, "\0")).replace("\0", "[0-9a-f]" * 8)):
        with suppress(OSError):
            left.unlink()
    if within or (nameless := _nameless_in(target.parent)) is None:
        with atomic_path(path, within, like=like) as temporary:
            yield temporary
        return
    temporary, named = (
        _OPEN_FILES / str(nameless),
        target.with_name(_unfinished_name(target, secrets.token_hex(4))),
    )
    with explained(path), open(nameless, "rb"):
        yield temporary
        os.fsync(nameless)
        if model := target if target.is_file() else like:
            shutil.copymode(model, temporary)
        # A link cannot replace a file, so this has another name for an instant. Only with a descriptor, which an
        # absolute path ignores, does Python follow the path to the open file.
        os.link(temporary, named, src_dir_fd=nameless)
        try:
            named.replace(target)
        finally:
            named.unlink(missing_ok=True)


@contextmanager
def explained(path: str | os.PathLike[str]) -> Iterator[None]:
    """The system's refusal as an error about `path`, whichever file it was met on."""
    try:
        yield
    except PermissionError as error:
        template = "This cannot be written: {why}. If it is open in a spreadsheet, close it."
        raise InputError(Notice("file_forbidden", template, why=error.strerror), file=path) from error
    except OSError as error:
        why = error.strerror or str(error).partition(" (os error")[0]
        raise InputError(
            Notice("not_written", "This cannot be written: {why}.", why=why), file=path
        ) from error


def _unfinished_name(target: Path, token: str) -> str:
    return f"{target.stem[:50]}.unfinished-{token}{target.suffix}"


def _nameless_in(folder: Path) -> int | None:
    try:
        flags = getattr(os, "O_TMPFILE", 0) | os.O_RDWR
        return os.open(folder, flags, _PRIVATE) if _OPEN_FILES.is_dir() else None
    except OSError:  # Not every kind of disk can do it.
        return None
