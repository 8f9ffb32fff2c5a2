"""How a format makes itself known: a module anywhere in this package sets `FORMAT`.

It is a `FileFormat`, a `PlatformFormat` (platforms/download.py), or a `TextBankFormat` or `XmlBankFormat`
(banks/bank.py).
"""

import importlib
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

import polars as pl

from markbook.formats.reading import AS_GUESSED, Reading
from markbook.formats.sheet import Sheet
from markbook.formats.workbook_views import SheetView
from markbook.tables.table import Table


@dataclass(frozen=True)
class InputFile:
    """A file's bytes or, for a text format, its `text`, with what the user said about reading it."""

    name: str
    data: bytes = b""
    text: str = ""
    reading: Reading = AS_GUESSED

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()


@dataclass(frozen=True)
class OutputFile:
    """The table is written to `temporary`, which then replaces `path`. `scratch` may hold what is unfinished."""

    path: Path
    temporary: Path
    scratch: Path | None = None
    views: Sequence[SheetView] = ()  # For people, where the format has room for them.

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()


@dataclass(frozen=True, kw_only=True)
class FileFormat:
    """A way to store a table. Binary formats are tried first; text that none recognises is a bank or CSV.

    An output whose name ends in one of `suffixes` goes to `write`, one frame after another.
    """

    recognises: Callable[[InputFile], bool]
    read: Callable[[InputFile], Sheet | Table]
    is_text: bool = False
    suffixes: tuple[str, ...] = ()
    write: Callable[[Iterator[pl.DataFrame], OutputFile], None] | None = None


_Format = TypeVar("_Format")


def formats_of(kind: type[_Format]) -> list[_Format]:
    """In the order of their modules' names."""
    return [one for one in _declared() if isinstance(one, kind)]


@cache
def _declared() -> list[object]:
    modules = pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}.")
    return [getattr(importlib.import_module(module.name), "FORMAT", None) for module in modules]
