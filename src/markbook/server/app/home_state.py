"""What `markbook open` holds while it runs: her course, and the example as a second course that never meets it."""

import shutil
import threading
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from markbook.api.example import make_example_book
from markbook.book.schema import SUFFIX
from markbook.files import explained
from markbook.server.app.course_state import CourseState
from markbook.server.preferences import own_folder
from markbook.server.running import Claim


class HomeState:
    def __init__(self, claim: Claim, url: str) -> None:
        self.claim, self._url = claim, url
        self.course = CourseState(claim.folder)
        self.example = CourseState(own_folder() / "example", is_example=True)
        self.quitting = threading.Event()
        self._lock = threading.Lock()

    @property
    def courses(self) -> list[CourseState]:
        return [self.course, self.example]

    def change_folder(self, folder: Path) -> str:
        """The address at which it is shown, which is another app's if one has it."""
        with self._lock:
            claim = Claim(folder)
            if running := claim.take():
                return running
            claim.publish(self._url)
            self.course.close()
            self.claim.release()
            self.claim, self.course = claim, CourseState(claim.folder)
            return self._url

    def example_book(self) -> Path:
        with self._lock:
            books = sorted(self.example.folder.glob(f"*{SUFFIX}"), key=lambda path: path.stat().st_size)
            return books[-1] if books else make_example_book(self.example.folder)

    def remove_example(self) -> None:
        with self._lock, explained(self.example.folder):
            self.example.close()
            if self.example.folder.exists():
                shutil.rmtree(self.example.folder)


async def _home(request: Request) -> HomeState:
    return request.scope["home"]


CurrentHome = Annotated[HomeState, Depends(_home)]
