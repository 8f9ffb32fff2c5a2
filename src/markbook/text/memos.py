"""Memos of work on texts. Each run owns its own, so they hold no student's text after it, and no memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Value = TypeVar("_Value")

Memos = dict[Callable[..., Any], Callable[..., Any]]

_current: ContextVar[Memos | None] = ContextVar("memos", default=None)


@contextmanager
def memoising(memos: Memos | None = None) -> Iterator[None]:
    """Within the block, `memoised` functions remember their results in `memos`.

    Without `memos` they go on using those of an enclosing block, or else new ones that end with this block.
    """
    memos = _current.get() if memos is None else memos
    token = _current.set({} if memos is None else memos)
    try:
        yield
    finally:
        _current.reset(token)


def memoised(most: int) -> Callable[[Callable[_Arguments, _Value]], Callable[_Arguments, _Value]]:
    """Remember the latest `most` results within `memoising`, and none outside it."""

    def decorate(function: Callable[_Arguments, _Value]) -> Callable[_Arguments, _Value]:
        @wraps(function)
        def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Value:
            memos = _current.get()
            if memos is None:
                return function(*arguments, **keywords)
            if function not in memos:
                memos[function] = lru_cache(most)(function)
            return memos[function](*arguments, **keywords)

        return call

    return decorate
