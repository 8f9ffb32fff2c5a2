"""One app for each folder. It holds a lock while it runs, and leaves its address where only its owner can read it."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from markbook.errors import InputError
from markbook.files import atomic_path, explained
from markbook.notices import Notice
from markbook.server.preferences import own_folder, preferences, remember

_PATIENCE = 20.0  # seconds for another app to finish starting or stopping


class Claim:
    """The system lets go of the lock however the app ends, so an address that is left behind is never used."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(os.path.realpath(os.path.expanduser(folder)))
        if os.path.lexists(self.folder) and not os.path.isdir(self.folder):
            raise InputError(Notice("not_a_folder", "This is a file. Name a folder."), file=folder)
        name = hashlib.sha256(bytes(self.folder)).hexdigest()[:16]
        self._record = own_folder() / f"running-{name}.txt"
        self._lock = FileLock(self._record.with_suffix(".lock"), thread_local=False)

    def take(self) -> str | None:
        """If an app has the folder already, this gives its address instead."""
        if preferences().get("folder") != str(self.folder):  # If the last one has gone, the page says so.
            with explained(self.folder):
                self.folder.mkdir(parents=True, exist_ok=True)
            remember(folder=str(self.folder))
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            with explained(self._record):
                with suppress(Timeout):
                    self._lock.acquire(timeout=0)
                if self._lock.is_locked:
                    self.withdraw()
                    return None
                time.sleep(0.2)  # The other may have only just taken the lock.
                with suppress(FileNotFoundError):
                    return self._record.read_text(encoding="utf-8")
        raise InputError(Notice("still_stopping", "Markbook is still closing. Try again in a moment."))

    def publish(self, url: str) -> None:
        with atomic_path(self._record) as temporary:
            temporary.write_text(url, encoding="utf-8")

    def withdraw(self) -> None:
        """The app is closing, so a new one waits for the lock."""
        if self._lock.is_locked:
            self._record.unlink(missing_ok=True)

    def release(self) -> None:
        self.withdraw()
        self._lock.release()
