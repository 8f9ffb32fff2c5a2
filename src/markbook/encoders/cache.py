"""Encoders' outputs on disk, so that each text is encoded once. Keys are hashes: no text is stored."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import platformdirs

_FILE = "features-1.sqlite"
_KEYS_A_QUERY = 500

# Given the positions of the inputs still to encode, yields (some of those positions, their vectors).
Encode = Callable[[list[int]], Iterable[tuple[list[int], np.ndarray]]]


def cache_folder() -> Path:
    return Path(os.environ.get("MARKBOOK_CACHE") or platformdirs.user_cache_dir("markbook"))


def cache_files() -> list[Path]:
    return sorted(cache_folder().glob("features-*.sqlite*"))


def cached(model: str, inputs: Sequence[str], encode: Encode) -> np.ndarray:
    """A float32 row for each input. Each batch is stored as it is done, so an interrupted run resumes.

    Rows always pass through float16, so a first run and a later one see the very same numbers.
    """
    keys = [
        hashlib.blake2b(f"{model}\0{text}".encode(errors="replace"), digest_size=16).digest()
        for text in inputs
    ]
    position = {key: index for index, key in enumerate(keys)}
    found: dict[bytes, bytes] = {}
    with _database() as database:
        wanted = list(position)
        with suppress(sqlite3.Error):
            for start in range(0, len(wanted), _KEYS_A_QUERY):
                part = wanted[start : start + _KEYS_A_QUERY]
                marks = ",".join("?" * len(part))
                found.update(
                    database.execute(f"SELECT key, value FROM features WHERE key IN ({marks})", part)
                )
        if missing := [index for key, index in position.items() if key not in found]:
            for indexes, vectors in encode(missing):
                rows = [
                    (keys[i], row.tobytes()) for i, row in zip(indexes, vectors.astype("<f2"), strict=True)
                ]
                found.update(rows)
                with suppress(sqlite3.Error), database:
                    database.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", rows)
    values = np.frombuffer(b"".join(found[key] for key in keys), dtype="<f2")
    return values.reshape(len(keys), -1 if keys else 0).astype(np.float32)


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    """A cache that is damaged or cannot be written costs time, never the result."""
    try:
        cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        database = sqlite3.connect(cache_folder() / _FILE, timeout=10)
    except (OSError, sqlite3.Error):
        database = sqlite3.connect(":memory:")
    with closing(database):
        with suppress(sqlite3.Error):
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("PRAGMA synchronous = NORMAL")
            database.execute("CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, value BLOB)")
        yield database
