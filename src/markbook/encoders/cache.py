"""Encoders' outputs on disk, so that each text is encoded once. Keys are hashes: no text is stored.

A cache that is damaged, full or cannot be written costs time, never the result. SQLite does not notice a changed
byte inside a value, so each entry has a checksum.
"""

import hashlib
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import platformdirs

from markbook.errors import InputError
from markbook.notices import Notice, Remedy

_FILE = "features-3.sqlite"
_KEYS_A_QUERY = 500
_MEGABYTES = 2000
_DAYS_TO_KEEP_OTHER_VERSIONS = 30
# Any other error means that the file is damaged.
_PASSING = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_PROTOCOL,
)
_BYTES_IN_USE = """
SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_DROP_OLDEST = "DELETE FROM features WHERE rowid IN (SELECT rowid FROM features ORDER BY rowid LIMIT 100)"

# Given the positions of the inputs still to encode, yields (some of those positions, their vectors).
Encode = Callable[[list[int]], Iterable[tuple[list[int], np.ndarray]]]


def cache_folder() -> Path:
    return Path(os.environ.get("MARKBOOK_CACHE") or platformdirs.user_cache_dir("markbook"))


def cache_files() -> list[Path]:
    return sorted(cache_folder().glob("features-*.sqlite*"))


def cache_limit() -> int:
    """In bytes."""
    megabytes = os.environ.get("MARKBOOK_CACHE_MB", "").strip() or str(_MEGABYTES)
    if not megabytes.isdecimal():
        template = 'MARKBOOK_CACHE_MB is a whole number of megabytes, not "{value}".'
        raise InputError(Notice("bad_cache_limit", template, value=megabytes))
    return int(megabytes) * 10**6


def erase_features() -> None:
    """Overwrite and delete every cached feature. Other threads and processes carry on, and encode again.

    An answer is also cached as its words, its clauses with their spelling corrected, and its pairs with each
    reference that the question has ever had. Those cannot all be found again, so forgetting one answer takes this.
    """
    for path in cache_files():
        try:
            with suppress(FileNotFoundError):
                if not path.name.endswith("-shm"):  # It holds no features, and SQLite has it mapped.
                    with path.open("r+b") as file:
                        for _ in range(0, path.stat().st_size, len(zeros := bytes(1 << 16))):
                            file.write(zeros)
                        file.flush()
                        os.fsync(file.fileno())
                with suppress(PermissionError):  # Windows keeps a file that is open. It is blank by now.
                    path.unlink()
        except OSError as error:
            remedy = Remedy("Delete it yourself.", "Delete it yourself, from {folder}.")
            template = "This file of cached features cannot be erased: {cause}."
            notice = Notice(
                "cache_not_erased", template, remedy, cause=error.strerror, folder=str(path.parent)
            )
            raise InputError(notice, file=path) from error


def cached(model: str, inputs: Sequence[str], encode: Encode) -> np.ndarray:
    """A float32 row for each input. Each batch is stored as it is done, so an interrupted run resumes.

    Rows always pass through float16, so a first run and a later one see the very same numbers.
    """
    keys = [
        hashlib.blake2b(f"{model}\0{text}".encode(errors="replace"), digest_size=16).digest()
        for text in inputs
    ]
    position = {key: index for index, key in enumerate(keys)}
    with closing(_FeatureFile()) as file:
        found = file.read(list(position))
        if missing := [index for key, index in position.items() if key not in found]:
            for indexes, vectors in encode(missing):
                rows = {keys[i]: row.tobytes() for i, row in zip(indexes, vectors.astype("<f2"), strict=True)}
                found.update(rows)
                file.write(rows)
    values = np.frombuffer(b"".join(found[key] for key in keys), dtype="<f2")
    return values.reshape(len(keys), -1 if keys else 0).astype(np.float32)


class _FeatureFile:
    def __init__(self) -> None:
        self._limit = cache_limit()
        self._database: sqlite3.Connection | None = None

    def read(self, keys: list[bytes]) -> dict[bytes, bytes]:
        found = {}
        with self._tolerating_faults():
            for start in range(0, len(keys) if self._limit else 0, _KEYS_A_QUERY):
                part = keys[start : start + _KEYS_A_QUERY]
                query = (
                    f"SELECT key, value, checksum FROM features WHERE key IN ({','.join('?' * len(part))})"
                )
                for key, value, checksum in self._connected().execute(query, part):
                    if type(key) is type(value) is bytes and checksum == zlib.crc32(key + value):
                        found[key] = value
        return found

    def write(self, entries: dict[bytes, bytes]) -> None:
        """Past the limit, the oldest entries make room."""
        if not self._limit:
            return
        rows = [(key, value, zlib.crc32(key + value)) for key, value in entries.items()]
        with self._tolerating_faults(), self._connected() as database:
            database.executemany("INSERT OR REPLACE INTO features VALUES (?, ?, ?)", rows)
            while (
                database.execute(_BYTES_IN_USE).fetchone()[0] > self._limit
                and database.execute(_DROP_OLDEST).rowcount
            ):
                pass

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    def _connected(self) -> sqlite3.Connection:
        if self._database is None:
            cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            for path in cache_files():
                if not path.name.startswith(_FILE):
                    with suppress(OSError):
                        if time.time() - path.stat().st_mtime > _DAYS_TO_KEEP_OTHER_VERSIONS * 86_400:
                            path.unlink()
            if not (cache_folder() / _FILE).exists():  # SQLite gives its journals the same permissions.
                (cache_folder() / _FILE).touch(mode=0o600)
            self._database = database = sqlite3.connect(cache_folder() / _FILE, timeout=10)
            if not database.execute("SELECT 1 FROM sqlite_master").fetchall():
                database.execute("PRAGMA auto_vacuum = FULL")
                database.execute("PRAGMA journal_mode = WAL")
                database.execute(
                    "CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, value BLOB, checksum)"
                )
            database.execute("PRAGMA synchronous = NORMAL")
            database.execute("PRAGMA secure_delete = ON")
        return self._database

    @contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        """A damaged file is deleted, and the next write begins a new one."""
        try:
            yield
        except OSError:
            self.close()
        except (
            sqlite3.Error,
            UnicodeDecodeError,
            MemoryError,
        ) as error:  # The last two come of garbled pages.
            self.close()
            if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _PASSING:
                for path in cache_folder().glob(f"{_FILE}*"):
                    with suppress(OSError):
                        path.unlink()
