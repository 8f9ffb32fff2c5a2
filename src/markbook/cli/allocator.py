"""Tuning how memory and threads are managed. It affects the whole process, so only the command line does it."""

import atexit
import ctypes
import gc
import os
import platform

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3  # glibc's numbers for mallopt's settings


def collect_garbage_seldom() -> None:
    """Libraries make a million objects as they are imported. Searching them, then and at exit, takes over a second."""
    gc.set_threshold(100_000, 10, 10)
    atexit.register(gc.freeze)


def leave_cores_to_encoders() -> None:
    """OpenBLAS's idle threads spin for a while, and take a tenth of a first run. Call this before NumPy is imported."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def reuse_freed_memory() -> None:
    """glibc hands each large array back to the system, and asking for it again costs a tenth of a big log's time."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        for setting, megabytes in ((_MMAP_THRESHOLD, 32), (_TRIM_THRESHOLD, 256), (_TOP_PAD, 64)):
            mallopt(setting, megabytes << 20)
