"""Encoders in a process of their own, so that torch is imported on one core while the answers are read on another.

Each takes over a second, and Python's lock keeps two threads from doing them at once. This module imports nothing
heavy, so that the process starts first.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, cast

from markbook.errors import InputError

_current: ContextVar["Sidecar | None"] = ContextVar("sidecar", default=None)
_MOST_BYTES = 2_000_000  # Marking more takes minutes, and needs the memory more than the second.
_ENDED = "The process that runs the encoders has ended, perhaps for lack of memory. Run the command again."


@contextmanager
def encoding_in_sidecar(files: Iterable[Path] = (), *, wanted: bool = True) -> Iterator[None]:
    """Within the block, this thread's encoders run there, unless that could save little on these `files`."""
    has_one_core = os.cpu_count() == 1 or os.environ.get("OMP_NUM_THREADS") == "1"
    is_large = sum(os.path.getsize(file) for file in files if os.path.isfile(file)) > _MOST_BYTES
    if not wanted or is_large or has_one_core or "torch" in sys.modules:
        yield
        return
    sidecar = Sidecar()
    token = _current.set(sidecar)
    try:
        yield
    finally:
        _current.reset(token)
        sidecar.close()


def current_sidecar() -> "Sidecar | None":
    return _current.get()


class Sidecar:
    """Calls go to its standard input, and their replies come back in order. It ends when that input does."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self._calls, self._replies = (
            cast(IO[bytes], self._process.stdin),
            cast(IO[bytes], self._process.stdout),
        )
        self._waiting: deque[Future[Any]] = deque()
        self._has_ended = False
        self._collector = threading.Thread(target=self._collect, daemon=True)
        self._collector.start()

    def call(self, encoder: str, checkpoint: object, inputs: Sequence[Any] | None) -> Future[Any]:
        """The rows for `inputs` or, without any, the number of workers. `encoder` is a function of backend.py."""
        reply: Future[Any] = Future()
        reply.set_running_or_notify_cancel()  # It can no longer be cancelled, and so keeps its place in the order.
        self._waiting.append(reply)
        if self._has_ended:
            raise InputError(_ENDED)
        with suppress(OSError):  # The collector finds that it has ended.
            pickle.dump((encoder, checkpoint, inputs), self._calls)
            self._calls.flush()
        return reply

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._collector.join()
        for pipe in (self._calls, self._replies):
            with suppress(OSError):
                pipe.close()

    def _collect(self) -> None:
        with suppress(Exception):  # Whatever ends the replies, nobody must be left waiting.
            while True:
                value, reply = pickle.load(self._replies), self._waiting.popleft()
                (reply.set_exception if isinstance(value, Exception) else reply.set_result)(value)
        self._has_ended = True
        while self._waiting:
            self._waiting.popleft().set_exception(InputError(_ENDED))


class SidecarBackend:
    def __init__(self, sidecar: Sidecar, encoder: str, checkpoint: object) -> None:
        self._sidecar, self._encoder, self._checkpoint = sidecar, encoder, checkpoint
        self.workers: int = sidecar.call(encoder, checkpoint, None).result()

    def submit(self, inputs: Sequence[Any]) -> Future[Any]:
        return self._sidecar.call(self._encoder, self._checkpoint, inputs)


def _serve() -> None:
    import gc
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the command's to handle.
    gc.set_threshold(100_000)
    replies, begun = os.fdopen(os.dup(1), "wb"), SimpleQueue[Future[Any]]()
    os.dup2(2, 1)  # A library's print must not land among the replies.

    def reply() -> None:
        try:
            while future := begun.get():
                pickle.dump(future.exception() or future.result(), replies)
                replies.flush()
        finally:
            os._exit(0)

    from markbook.encoders import backend, torch_backend  # noqa: F401 (Importing torch now is the point.)

    threading.Thread(target=reply, daemon=True).start()
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            encoder, checkpoint, inputs = pickle.load(sys.stdin.buffer)
            future: Future[Any] = Future()
            try:
                loaded = getattr(backend, encoder)(checkpoint)
                if inputs is None:
                    future.set_result(loaded.workers)
                else:
                    future = loaded.submit(inputs)
            except Exception as error:
                future.set_exception(error)
            begun.put(future)
    os._exit(0)


if __name__ == "__main__":
    _serve()
