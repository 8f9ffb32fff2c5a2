"""Asking the book's judge in a thread of its own. The replies go to the judge's cache, where the learner finds them."""

import threading
from collections.abc import Callable

from markbook.book.store import Book
from markbook.errors import InputError
from markbook.grading.consulting import to_ask
from markbook.judge import forget, judge_of

_ANSWERS_AT_ONCE = 16


class Judging:
    """Nothing is sent until the setting `judge_agreed` names the judge's address."""

    def __init__(self, book: Book, on_replies: Callable[[], None]) -> None:
        self._book, self._on_replies = book, on_replies
        self._asked_for: object = None
        self.notice = ""  # What would be sent, and where, while that waits for the teacher's word.
        self.unjudged = 0
        self.trouble: str | None = None

    def wake(self) -> None:
        """Start afresh if the answers, the questions or the judge have changed."""
        if (wanted := self._wanted()) != self._asked_for:
            self._asked_for, self.notice, self.unjudged, self.trouble = wanted, "", 0, None
            if self._book.settings["judge"]:
                threading.Thread(target=self._run, args=(wanted,), name="judge", daemon=True).start()

    def stop(self) -> None:
        self._asked_for = None

    def _wanted(self) -> object:
        settings = self._book.settings
        return self._book.layout, settings["judge"], settings["judge_model"], settings["judge_agreed"]

    def _run(self, wanted: object) -> None:
        try:
            self._ask(lambda: wanted == self._asked_for == self._wanted())
        except InputError as error:
            if wanted == self._asked_for:
                self.trouble, self.unjudged = str(error), 0

    def _ask(self, is_current: Callable[[], bool]) -> None:
        book = self._book
        with book.lock:
            layout, answers, settings = book.layout, dict(book.answers), book.settings
        judge = judge_of(settings["judge"], settings["judge_model"])
        if judge is None or not answers:
            return
        pairs = sorted(
            set(to_ask(layout.responses(answers)).values()), key=lambda pair: (pair[0].label, pair[1])
        )
        if settings["judge_agreed"] != settings["judge"]:
            self.notice = judge.notice(pairs) if is_current() else self.notice
            return
        failed = 0
        for start in range(0, len(pairs), _ANSWERS_AT_ONCE):
            if not is_current():
                return
            self.unjudged, batch = len(pairs) - start, pairs[start : start + _ANSWERS_AT_ONCE]
            replies = judge.mark(batch, quiet=True)
            failed += sum(replies.summary["failed"].values())
            if book.layout is not layout:  # A student may have been deleted while these were on their way.
                kept = {written.text for written in book.layout.written.values()}
                forget([text for _, text in batch if text not in kept])
            if replies.summary["requests"]:
                self._on_replies()
        if is_current():
            self.unjudged = 0
            if failed:
                self.trouble = (
                    f"The judge gave no opinion on {failed:,} of {len(pairs):,} answers. "
                    "Markbook's own model is used for those."
                )
