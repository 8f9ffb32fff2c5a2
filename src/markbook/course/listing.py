"""A line for each book of a course, and the cache that spares reading a book to list it.

The cache holds a test's name, date, classes and counts, and nothing of any student. It can be deleted at any time.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

from markbook import __version__
from markbook.encoders.cache import cache_folder
from markbook.errors import InputError
from markbook.files import atomic_path

Stamp = list[Any]  # Differs whenever a book does.


@dataclass(frozen=True)
class Listed:
    path: Path
    name: str
    date: str = ""
    classes: list[str] = field(default_factory=list)
    students: int = 0
    answers: int = 0
    to_mark: int = 0
    is_read: bool = True  # If not, the grader has yet to go over it, and will leave fewer to mark.
    planned: int = 0  # The questions that were assembled for it.
    copy_of: str | None = None  # The name of the file that counts in its place.
    error: str | None = None
    origin: str | None = None  # A digest of its first import, which its copies share.
    latest: list[Any] = field(default_factory=list)  # Higher in the copy that was worked on last.


def stamp_of(path: Path) -> Stamp:
    """A disk may keep times to the second, so SQLite's count of changes is part of it."""
    with path.open("rb") as file:
        counter = file.read(28)[24:].hex()
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ino, counter]


def with_copies_named(rows: list[Listed]) -> list[Listed]:
    """Of a book and its copies, the one that was worked on last counts, or else the one with the shortest name."""
    families = defaultdict(list)
    for row in sorted(rows, key=lambda row: (len(row.path.name), row.path)):
        families[row.origin or row.path].append(row)
    counting = {origin: max(family, key=lambda row: row.latest) for origin, family in families.items()}
    chosen = (counting[row.origin or row.path] for row in rows)
    return [
        row if row is one else replace(row, copy_of=one.path.name)
        for row, one in zip(rows, chosen, strict=True)
    ]


def remembered(folder: Path) -> dict[Path, tuple[Stamp, Listed]]:
    try:
        rows = json.loads(_cache_file(folder).read_bytes())
        return {Path(path): (stamp, Listed(Path(path), **fields)) for path, stamp, fields in rows}
    except (OSError, ValueError, TypeError):
        return {}


def remember(folder: Path, rows: Mapping[Path, tuple[Stamp, Listed]]) -> None:
    kept = [
        (str(path), stamp, {name: value for name, value in asdict(row).items() if name != "path"})
        for path, (stamp, row) in rows.items()
    ]
    with suppress(InputError), atomic_path(_cache_file(folder)) as temporary:
        temporary.write_text(json.dumps(kept))


def _cache_file(folder: Path) -> Path:
    name = blake2b(f"{__version__} {folder}".encode(errors="replace"), digest_size=8).hexdigest()
    return cache_folder() / "courses" / f"{name}.json"
