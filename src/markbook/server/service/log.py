"""The service's log. It holds nothing that came in a request, not even inside an exception's message."""

import faulthandler
import logging
import os
import sys
import traceback
from typing import Any

log = logging.getLogger("markbook.service")


def whereabouts(error: BaseException | None) -> str:
    """Where an exception and its causes were raised, and their kinds. Their messages may quote an answer."""
    parts, seen = [], set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        parts.append("".join(traceback.format_tb(error.__traceback__)) + type(error).__name__)
        error = error.__cause__ or error.__context__
    return "\nwhich came from\n".join(parts)


class _Discreet(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        return whereabouts(ei[1])


def take_over_stderr() -> None:
    """Leave stderr to the log alone: a library's warning, or a panic in its Rust code, may quote an answer."""
    sys.stderr.flush()
    stream = os.fdopen(os.dup(2), "w", errors="backslashreplace")
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    faulthandler.enable(stream)  # A crash still says where it happened.
    handler = logging.StreamHandler(stream)
    handler.setFormatter(_Discreet("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    for logger in (log, logging.getLogger("uvicorn")):
        logger.addHandler(handler)
        logger.propagate = False
    log.setLevel(logging.INFO)
