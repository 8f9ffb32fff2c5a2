"""Progress of long steps, on stderr. Silent unless the command line has switched it on."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from markbook.notices import Phrase, on_command
from markbook.stopping import check_stop

_SECONDS_BETWEEN_LINES = 10.0
_shown = False
_announced: set[str] = set()  # A step that comes round again, for each language or fold, is named once.


def show_progress(shown: bool = True) -> None:
    global _shown
    _shown = shown
    _announced.clear()


def say(sentence: str) -> None:
    """Tell how the work is going. Unlike a note, it is no part of the result."""
    if _shown:
        print(on_command(sentence), file=sys.stderr, flush=True)


@contextmanager
def silenced() -> Iterator[None]:
    """For small steps within a long one that has its own bar."""
    global _shown
    before, _shown = _shown, False
    try:
        yield
    finally:
        _shown = before


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar on a terminal, or prints a line now and then in a log.

    That is also where work that has been told to stop does so.
    """
    check_stop()
    with _shown_as(on_command(label), total) as show:

        def advance(count: int) -> None:
            check_stop()
            show(count)

        yield advance


@contextmanager
def _shown_as(label: str, total: int) -> Iterator[Callable[[int], None]]:
    if not _shown or total <= 0:
        yield lambda count: None
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(escape(label), total=total)
            yield lambda count: bar.advance(task, count)
    else:
        done, printed = 0, time.monotonic()
        if label not in _announced:
            _announced.add(label)
            print(f"{label}...", file=sys.stderr, flush=True)

        def advance(count: int) -> None:
            nonlocal done, printed
            done += count
            if time.monotonic() - printed > _SECONDS_BETWEEN_LINES:
                printed = time.monotonic()
                line = Phrase("{label}: {done} of {total}", label=label, done=done, total=total)
                print(on_command(line), file=sys.stderr, flush=True)

        yield advance
