"""Keeping memory flat from one request to the next."""

import ctypes
import platform
import time

_SECONDS_BETWEEN_TRIMS = 3  # The next request has to ask for the pages again.
_trimmed = 0.0


def tidy_up() -> None:
    global _trimmed
    if time.monotonic() - _trimmed > _SECONDS_BETWEEN_TRIMS and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)  # Left alone, glibc keeps the gaps that tensors of many sizes leave.
        _trimmed = time.monotonic()
