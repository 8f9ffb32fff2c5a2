"""Reading and learning in a thread of their own, so that no key press waits for them."""

import logging
import threading
import time

from markbook.errors import InputError
from markbook.review.judging import Judging
from markbook.review.learner import Learner
from markbook.review.recorded import record_if_possible
from markbook.review.reopened import find_reopened
from markbook.review.session import ReviewSession

_ANSWERS_AT_ONCE = 96  # Few enough that the meter moves, and that turning to another question is noticed.
_PAUSE = 0.05  # seconds: the next answer is sent first.
_IDLE = 15.0  # seconds without a mark, after which a large book's questions are all fitted together again
_REST = 25  # times as long as that took, at least, before marks on several questions start it again


class Background:
    def __init__(self, session: ReviewSession) -> None:
        self._session, self._learner = session, Learner(session.book)
        self._wanted, self._is_stopped = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="learner", daemon=True)
        self.focus: int | None = None  # The question on the screen, which is read first.
        self.is_for_team = False
        self.unread = 0
        self.trouble: str | None = None
        self._failed_at: int | None = None
        self.judging = Judging(session.book, self._take_opinions)
        self._has_opinions = False  # New ones, which the suggestions do not take in yet.
        self._is_awaited = False  # Someone needs all the questions fitted together.
        self._quick_at = (-1, 0.0)  # The revision and the time of the latest refit of one question alone.
        self._rested_at = 0.0

    def start(self) -> None:
        self._thread.start()
        self.wake()

    def stop(self) -> None:
        """Before the book is closed, so that it keeps the automatic marks."""
        self._is_stopped = True
        self.judging.stop()
        self._wanted.set()
        record_if_possible(self._session)

    def wake(self) -> None:
        """After a failure, such as a model that could not be fetched, the next change to the book tries again."""
        self.judging.wake()
        if not self._session.is_up_to_date and self._failed_at != self._session.book.revision:
            self._wanted.set()

    def retry(self) -> None:
        self.trouble = self._failed_at = None
        self.wake()

    def wait(self, seconds: float) -> bool:
        """Until the suggestions take in every mark, or cannot."""
        deadline = time.monotonic() + seconds
        while not self._session.is_up_to_date and self._failed_at != self._session.book.revision:
            if time.monotonic() > deadline:
                return False
            self._is_awaited = True
            self.wake()
            time.sleep(_PAUSE)
        return True

    def _run(self) -> None:
        while True:
            is_idle = not self._wanted.wait(_IDLE)
            if self._is_stopped:
                return
            if is_idle:
                record_if_possible(self._session)
            time.sleep(_PAUSE)
            self._wanted.clear()
            revision = self._session.book.revision
            try:
                if self._has_opinions or not (self._session.is_up_to_date or self._failed_at == revision):
                    self._learn()
                    self.trouble = None
            except Exception as error:  # Marking by hand can go on, whatever went wrong.
                if not isinstance(error, InputError) and not self._is_stopped:
                    logging.getLogger(__name__).exception("The grader failed.")
                trouble = error.placed() if isinstance(error, InputError) else str(error) or repr(error)
                self.trouble, self._failed_at, self.unread = trouble, revision, 0

    def _take_opinions(self) -> None:
        self._has_opinions = True
        self._wanted.set()

    def _learn(self) -> None:
        """In a large book, only the question being marked is refitted, until the teacher leaves it or pauses."""
        session, (revision, since) = self._session, self._quick_at
        if not (self._has_opinions or self._is_awaited or self._is_finished_with(self.focus)):
            if revision == session.book.revision:
                if time.monotonic() - since < _IDLE:
                    return
            elif suggestions := self._learner.suggest_quickly():
                self._quick_at = suggestions.revision, time.monotonic()
                session.adopt(suggestions)
                if not self._is_finished_with(self.focus):
                    return
            elif (
                self.is_for_team
                and self._learner.is_only_marked_since_fit
                and time.monotonic() < self._rested_at
            ):
                return  # Several people are marking, and every mark of theirs would start it again.
        self._has_opinions = self._is_awaited = False
        started = time.monotonic()
        self._catch_up()
        self._rested_at = time.monotonic() + min(_REST * (time.monotonic() - started), 2 * _IDLE)

    def _is_finished_with(self, question: int | None) -> bool:
        with self._session.book.lock:
            if question is None or question not in self._session.book.layout.questions:
                return False
            return not self._session.groups_of(question).counts["review"]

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
        if self._session.reopened.layout is not layout:
            self._session.reopened = find_reopened(book, learner.unaided)
        self._publish(None)
        self.unread = 0

    def _is_behind(self, question: int) -> bool:
        suggestions, book = self._session.suggestions, self._session.book
        is_current = suggestions.layout is book.layout and suggestions.revision == book.revision
        return not is_current or question not in suggestions.steps

    def _publish(self, only: set[int] | None) -> None:
        self._session.adopt(self._learner.suggest(only))
