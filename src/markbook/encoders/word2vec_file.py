"""Reads word2vec files, text or binary, gzipped or not, and GloVe's text files with no header.

gensim has a reader, but it is an optional extra, must be told the layout and loads every word.
"""

import gzip
import zlib
from collections.abc import Container, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from markbook.errors import InputError

MAX_DIMENSIONS = 4096
_MAX_LINE = 40 * MAX_DIMENSIONS
_MAX_WORD = 1000


def read_word2vec(
    path: Path, *, first: int, also: Container[str] = ()
) -> tuple[list[str], NDArray[np.float32]]:
    """The `first` words and those in `also`, case-folded; the commoner spelling wins."""
    found: dict[str, NDArray[np.float32]] = {}
    try:
        with path.open("rb") as raw:
            file: Any = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            size, binary, entries = _entries(file)
            for number, (spelling, numbers) in enumerate(entries, start=1):
                word = spelling.decode(errors="replace").casefold()
                if word not in found and (number <= first or word in also):
                    found[word] = _vector(numbers, size, binary, number)
    except OSError as error:
        raise InputError(f"The word vectors cannot be read: {error.strerror or error}.", file=path) from error
    except (ValueError, EOFError, zlib.error) as error:
        raise InputError(f"This is not a whole word2vec file: {error}.", file=path) from error
    if not found:
        raise InputError("This word2vec file holds no words.", file=path)
    return list(found), np.stack(list(found.values()))


def _entries(file: IO[bytes]) -> tuple[int, bool, Iterator[tuple[bytes, bytes]]]:
    top = file.readline(_MAX_LINE).removeprefix(b"\xef\xbb\xbf")
    fields = top.split()
    has_header = len(fields) == 2 and all(field.isdigit() for field in fields)
    size = int(fields[1]) if has_header else len(fields) - 1
    if not 1 <= size <= MAX_DIMENSIONS:
        raise ValueError(f"its first line should give a vector size from 1 to {MAX_DIMENSIONS}")
    lines = iter(lambda: file.readline(_MAX_LINE), b"")
    if not has_header:
        return size, False, _text_entries(chain([top], lines), None)
    start = file.tell()
    sample = file.readline(_MAX_LINE).partition(b" ")[2]
    file.seek(start)
    if sample.strip() and len(sample) > size and not sample.translate(None, b"0123456789+-.eE \r\n"):
        return size, False, _text_entries(lines, int(fields[0]))
    return size, True, _binary_entries(file, int(fields[0]), size)


def _text_entries(lines: Iterator[bytes], promised: int | None) -> Iterator[tuple[bytes, bytes]]:
    count = 0
    for line in filter(bytes.strip, lines):
        word, _, numbers = line.partition(b" ")
        count += 1
        yield word, numbers
    if promised is not None and count < promised:
        raise ValueError(f"it ends after {count} of {promised} words")


def _binary_entries(file: IO[bytes], promised: int, size: int) -> Iterator[tuple[bytes, bytes]]:
    for count in range(promised):
        word = bytearray()
        while (letter := file.read(1)) != b" ":
            if not letter or len(word) > _MAX_WORD:
                raise ValueError(f"it ends after {count} of {promised} words")
            word += letter
        yield bytes(word).lstrip(b"\n"), file.read(4 * size)


def _vector(numbers: bytes, size: int, binary: bool, number: int) -> NDArray[np.float32]:
    try:
        # Counted from the end, because some published files have words with spaces in them.
        vector = np.frombuffer(numbers, "<f4") if binary else np.array(numbers.split()[-size:], "f4")
    except ValueError:
        vector = np.empty(0, np.float32)
    if len(vector) != size or not np.isfinite(vector).all():
        raise ValueError(f"word {number} is not followed by {size} numbers")
    return vector
