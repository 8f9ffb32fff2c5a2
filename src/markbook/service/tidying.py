"""Keeping memory flat from one request to the next."""

import ctypes
import platform
import sys
import time
from functools import cache
from typing import Any

_SECONDS_BETWEEN_TRIMS = 3  # The next request has to ask for the pages again.
_trimmed = 0.0


def tidy_up() -> None:
    global _trimmed
    forget_texts()
    if time.monotonic() - _trimmed > _SECONDS_BETWEEN_TRIMS and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)  # Left alone, glibc keeps the gaps that tensors of many sizes leave.
        _trimmed = time.monotonic()


def forget_texts() -> None:
    """Empty the library's memos of texts. Each is limited in entries, not bytes, and would fill for days."""
    for memo in _memos(len(sys.modules)):
        memo.cache_clear()


@cache
def _memos(modules_imported: int) -> set[Any]:
    """Sought again after any import. Memos without a limit hold models and word lists, and are left out."""
    ours = [module for name, module in list(sys.modules.items()) if name.startswith("markbook.")]
    return {
        value
        for module in ours
        for value in list(vars(module).values())
        if hasattr(type(value), "cache_clear") and value.cache_info().maxsize is not None
    }
