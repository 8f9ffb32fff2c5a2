"""What every verb returns."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

SUMMARY_VERSION = 1


@dataclass(frozen=True)
class Result:
    """A table, and a summary of it that is plain JSON data."""

    table: "pl.DataFrame"
    summary: dict[str, Any]


def new_summary(
    command: str, *, notes: Iterable[str] = (), warnings: Iterable[str] = (), **figures: Any
) -> dict[str, Any]:
    """A versioned summary. Notes and warnings are sentences for the user; undefined figures become None."""
    return {
        "version": SUMMARY_VERSION,
        "command": command,
        **_plain(figures),
        "notes": list(dict.fromkeys(notes)),
        "warnings": list(dict.fromkeys(warnings)),
    }


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
