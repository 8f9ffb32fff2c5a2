"""Ending work that nobody waits for any more. A thread cannot be killed, so long loops ask whether to go on."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_signal: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


class Stopped(BaseException):
    """Like Ctrl+C, it is no `Exception`, so that nothing takes it for a fault and carries on."""


@contextmanager
def stopping_on(signal: threading.Event) -> Iterator[None]:
    token = _signal.set(signal)
    try:
        yield
    finally:
        _signal.reset(token)


def check_stop() -> None:
    if (signal := _signal.get()) is not None and signal.is_set():
        raise Stopped
