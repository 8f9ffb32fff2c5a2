"""Naming a job by everything that its marks depend on, so that work is never reused for another."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import markbook
from markbook.encoders.pretrained import locate
from markbook.errors import InputError
from markbook.grading.scorer import Scorer
from markbook.grading.scorers.default.scorer import DefaultScorer
from markbook.notices import Notice
from markbook.tables.table import Table

_VARIABLES = ("MARKBOOK_PRECISION", "MARKBOOK_MODELS", "MARKBOOK_DEVICE")


def job_name(*facts: object) -> str:
    known = (code(), pl.__version__, np.__version__, [os.environ.get(name) for name in _VARIABLES], facts)
    return f"job-{_digest([ascii(known).encode()])}"


@cache
def code() -> str:
    """All the package's code and weights, and not only its version: two installs from git can share a version."""
    home = Path(markbook.__file__).parent
    texts = [path.read_bytes().replace(b"\r\n", b"\n") for path in sorted(home.rglob("*.py"))]
    weights = [path.read_bytes() for path in sorted([*home.rglob("*.safetensors"), *home.rglob("*.onnx")])]
    return f"{markbook.__version__} ({_digest([*texts, *weights])[:12]})"


def of_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(
            Notice("file_unreadable", "The file cannot be read: {cause}.", cause=error.strerror), file=path
        ) from None


def of_table(table: Table) -> object:
    cells = _digest(rows.write_csv().encode() for rows in table.frame.iter_slices(20_000))
    return cells, table.frame.columns, sorted(table.earlier), table.notes, table.warnings


def of_encoders(scorer: Scorer) -> dict[str, str]:
    """The weights of those that the user named in place of the default ones, by name."""
    names = (scorer.encoders.encoder, scorer.encoders.nli) if isinstance(scorer, DefaultScorer) else ()
    return {os.fspath(name): locate(name).identity for name in names if name}


def _digest(pieces: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()[:32]
