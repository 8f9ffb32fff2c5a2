"""Emptying the memos of texts, in a process that goes on to other texts and will not meet these again."""

import sys
from functools import cache
from typing import Any


def forget_texts() -> None:
    """Each memo is limited in entries, not bytes. Full ones take hundreds of megabytes, and slow marking down."""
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
