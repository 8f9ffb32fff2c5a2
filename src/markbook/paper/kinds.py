"""Telling scans from other files, with none of the libraries that read them."""

import re
import zipfile
from collections.abc import Iterable
from pathlib import Path, PurePath

_SUFFIXES = {".pdf", ".jpg", ".jpeg", ".png"}
SIGNATURES = (b"%PDF-", b"\xff\xd8\xff", b"\x89PNG")


def are_scans(paths: Iterable[Path]) -> bool:
    """Whether any of these is a scan, or a zip or folder that holds mostly scans."""
    return any(map(_holds_scans, paths))


def is_zip(path: Path) -> bool:
    if not path.is_file():  # A pipe can be read only once.
        raise FileNotFoundError(path)
    with path.open("rb") as stream:
        return stream.read(2) == b"PK"


def _holds_scans(path: Path) -> bool:
    try:
        if path.is_dir():
            names = [file.name for file in files_in(path)]
        elif is_zip(path):
            with zipfile.ZipFile(path) as archive:
                names = shown(archive.namelist())
        else:
            with path.open("rb") as stream:
                return path.suffix.lower() in _SUFFIXES or stream.read(5).startswith(SIGNATURES)
    except (OSError, ValueError, zipfile.BadZipFile):
        return False  # The reader of tables says what is wrong.
    # A workbook or a question bank may hold pictures too.
    suffixes = [PurePath(name).suffix.lower() for name in names]
    return ".xml" not in suffixes and 2 * sum(suffix in _SUFFIXES for suffix in suffixes) >= max(
        len(names), 1
    )


def shown(names: Iterable[str]) -> list[str]:
    """Without what a file manager hides, and with page 2 before page 10."""
    kept = [name for name in names if not re.search(r"(^|/)(\.[^./]|__MACOSX|Thumbs\.db)|/$", name)]
    return sorted(kept, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()))


def files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [path / name for name in shown(file.name for file in path.iterdir() if file.is_file())]
