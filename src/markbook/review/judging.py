"""Asking the book's judge in a thread of its own. The replies go to the judge's cache, where the learner finds them."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from markbook.book.store import Book
from markbook.errors import InputError
from markbook.grading.consulting import to_ask
from markbook.judge import Judge, forget, judge_of
from markbook.judge.consulting import Pair, no_opinion_on_answers
from markbook.judge.prompt import Failure

_ANSWERS_AT_ONCE = 40  # Of one question, which a server then reads only once.


def agreed_judge(settings: Mapping[str, Any]) -> Judge | None:
    """The book's judge, once the teacher has agreed to send text to it."""
    is_agreed = settings["judge"] and settings["judge_agreed"] == settings["judge"]
    return judge_of(settings["judge"], settings["judge_model"]) if is_agreed else None


def answers_to_judge(book: Book) -> list[Pair]:
    """Each different answer that a model must read, question by question."""
    with book.lock:
        layout, answers = book.layout, dict(book.answers)
    pairs = set(to_ask(layout.responses(answers)).values()) if answers else set()
    return sorted(pairs, key=lambda pair: (pair[0].label, pair[1]))


class Judging:
    """Nothing is sent until the setting `judge_agreed` names the judge's address."""

    def __init__(self, book: Book, on_replies: Callable[[], None]) -> None:
        self._book, self._on_replies = book, on_replies
        self._asked_for: object = None
        self._attempts = 0
        self.first: int | None = None  # The question that the teacher is on.
        self.notice = ""  # What would be sent, and where, while that waits for the teacher's word.
        self.unjudged = self.judged = 0
        self.trouble: str | None = None

    def view(self) -> dict[str, Any] | None:
        settings = self._book.settings
        if not settings["judge"]:
            return None
        return {
            "url": settings["judge"],
            "model": settings["judge_model"],
            "notice": self.notice,
            "left": self.unjudged,
            "judged": self.judged,
            "trouble": self.trouble,
        }

    def wake(self, *, again: bool = False) -> None:
        """Start afresh if the answers, the questions or the judge have changed. `again` asks again for what failed."""
        self._attempts += again
        if (wanted := self._wanted()) != self._asked_for:
            self._asked_for, self.notice, self.unjudged, self.judged, self.trouble = wanted, "", 0, 0, None
            if self._book.settings["judge"]:
                threading.Thread(target=self._run, args=(wanted, again), name="judge", daemon=True).start()

    def stop(self) -> None:
        self._asked_for = None

    def _wanted(self) -> object:
        settings = self._book.settings
        return (
            self._book.layout,
            settings["judge"],
            settings["judge_model"],
            settings["judge_agreed"],
            self._attempts,
        )

    def _run(self, wanted: object, again: bool) -> None:
        try:
            self._ask(lambda: wanted == self._asked_for == self._wanted(), again)
        except InputError as error:
            if wanted == self._asked_for:
                self.trouble, self.unjudged = error.message, 0

    def _ask(self, is_current: Callable[[], bool], again: bool) -> None:
        layout, settings = self._book.layout, self._book.settings
        waiting = answers_to_judge(self._book)
        if (judge := agreed_judge(settings)) is None:
            named = judge_of(settings["judge"], settings["judge_model"])
            if named and (notice := named.notice(waiting)) and is_current():
                self.notice = notice
            elif named and is_current():
                self.judged = sum(map(bool, named.mark(waiting, send=False).opinions))
            return
        total, failures = len(waiting), Counter[Failure]()
        while waiting and is_current():
            self.unjudged, self.judged = len(waiting), total - len(waiting) - failures.total()
            first = layout.questions.get(self.first or 0)
            waiting.sort(key=lambda pair: first is None or pair[0].label != first.label)
            size = sum(pair[0].label == waiting[0][0].label for pair in waiting[:_ANSWERS_AT_ONCE])
            batch, waiting = waiting[:size], waiting[size:]
            try:
                summary = judge.mark(batch, quiet=True, again=again).summary
            finally:
                if (
                    self._book.layout is not layout
                ):  # A student may have been deleted while these were on their way.
                    kept = {written.text for written in self._book.layout.written.values()}
                    forget([text for _, text in batch if text not in kept])
            failures.update({Failure[name]: number for name, number in summary["failed"].items()})
            if summary["requests"]:
                self._on_replies()
            if failures[Failure.not_sent]:
                failures[Failure.not_sent] += len(waiting)
                break
        if is_current():
            self.trouble = no_opinion_on_answers(failures, total) if failures else None
            self.unjudged, self.judged = 0, total - failures.total()
