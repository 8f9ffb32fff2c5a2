"""Reading and learning in a thread of their own, so that no key press waits for them."""

import logging
import threading
import time

from markbook.errors import InputError
from markbook.review.learner import Learner
from markbook.review.session import ReviewSession

_ANSWERS_AT_ONCE = 96  # Few enough that the meter moves, and that turning to another question is noticed.
_PAUSE = 0.05  # seconds: the next answer is sent first.


class Background:
    def __init__(self, session: ReviewSession) -> None:
        self._session, self._learner = session, Learner(session.book)
        self._wanted, self._is_stopped = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="learner", daemon=True)
        self.focus: int | None = None  # The question on the screen, which is read first.
        self.unread = 0
        self.trouble: str | None = None
        self._failed_at: int | None = None

    def start(self) -> None:
        self._thread.start()
        self.wake()

    def stop(self) -> None:
        self._is_stopped = True
        self._wanted.set()

    def wake(self) -> None:
        """After a failure, such as a model that could not be fetched, the next change to the book tries again."""
        if not self._session.is_up_to_date and self._failed_at != self._session.book.revision:
            self._wanted.set()

    def wait(self, seconds: float) -> bool:
        """Until the suggestions take in every mark, or cannot."""
        deadline = time.monotonic() + seconds
        while not self._session.is_up_to_date and self._failed_at != self._session.book.revision:
            if time.monotonic() > deadline:
                return False
            self.wake()
            time.sleep(_PAUSE)
        return True

    def _run(self) -> None:
        while self._wanted.wait() and not self._is_stopped:
            time.sleep(_PAUSE)
            self._wanted.clear()
            revision = self._session.book.revision
            try:
                if not self._session.is_up_to_date:
                    self._catch_up()
                self.trouble = None
            except Exception as error:  # Marking by hand can go on, whatever went wrong.
                if not isinstance(error, InputError):
                    logging.getLogger(__name__).exception("The grader failed.")
                self.trouble, self._failed_at, self.unread = str(error) or repr(error), revision, 0

    def _catch_up(self) -> None:
        book, learner = self._session.book, self._learner
        layout = book.layout
        is_read = self._session.suggestions.layout is layout and self._session.suggestions.is_whole
        unread = {} if is_read else learner.unread(layout)
        while waiting := [number for number, keys in unread.items() if keys]:
            self.unread = sum(map(len, unread.values()))
            if self._is_stopped or book.layout is not layout:
                self._wanted.set()
                return
            if self.focus in unread and self.focus not in waiting and self._is_behind(self.focus):
                self._publish(set(unread) - set(waiting))
            number = self.focus if self.focus is not None and self.focus in waiting else waiting[0]
            learner.read(layout.questions[number], unread[number][:_ANSWERS_AT_ONCE])
            del unread[number][:_ANSWERS_AT_ONCE]
        self._publish(None)
        self.unread = 0

    def _is_behind(self, question: int) -> bool:
        suggestions, book = self._session.suggestions, self._session.book
        is_current = suggestions.layout is book.layout and suggestions.revision == book.revision
        return not is_current or question not in suggestions.steps

    def _publish(self, only: set[int] | None) -> None:
        self._session.adopt(self._learner.suggest(only))
