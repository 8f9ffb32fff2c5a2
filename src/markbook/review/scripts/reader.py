"""Reading a book's scans in a thread of its own. Whole scripts are saved as it goes, so a restart carries on."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import count, groupby
from pathlib import Path

from markbook.book import scans
from markbook.book.scans import OpenScript, Script, Stack
from markbook.book.schema import all_answers
from markbook.book.store import Action, Book
from markbook.errors import InputError
from markbook.notices import Notice, Remedy
from markbook.paper.question_paper import QuestionPaper, open_paper
from markbook.paper.reading import read_page
from markbook.paper.scans import Scan, list_scans
from markbook.paper.stacks import scripts_in
from markbook.paper.values import Page
from markbook.review.scripts.adding import discard_uploads
from markbook.review.scripts.answers import cells_read, found_afresh, questions_of, with_cells

# New answers make the grader start again, so after the first script they arrive several at a time.
_SECONDS_UNSAVED = 30.0
_PAGES_UNSAVED = 40
_ADD_AGAIN = "Add the same files again to carry on."
_LOST = Notice(
    "scans_lost",
    "The scans have been moved or changed, so the rest of them cannot be read.",
    Remedy(_ADD_AGAIN, _ADD_AGAIN),
)

Read = tuple[str | None, list[Page]]  # The name of its file, if that is the student's, and a script's pages.


class _Stopped(Exception):
    """The app is closing, or the stack was removed or is being read elsewhere."""


class Reader:
    def __init__(self, book: Book, on_answers: Callable[[], None] = lambda: None) -> None:
        self._book, self._on_answers = book, on_answers
        self._wanted, self._is_stopped = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="reader", daemon=True)
        self.reached: dict[int, int] = {}  # For each stack, the pages read, saved or not.
        self.troubles: dict[int, str] = {}

    def start(self) -> None:
        self._thread.start()
        self.wake()

    def stop(self) -> None:
        self._is_stopped = True
        self._wanted.set()

    def wake(self) -> None:
        """A stack that failed is tried again."""
        self.troubles = {}
        self._wanted.set()

    def read_all(self) -> None:
        for stack in (one for one in scans.stacks(self._book) if one.files):
            try:
                self._read(stack)
            except _Stopped:
                continue
            except InputError as error:
                self.troubles[stack.id] = InputError(
                    error.message, file=error.file and Path(error.file).name
                ).placed()
            except Exception as error:  # What has been read can be marked, whatever went wrong.
                logging.getLogger(__name__).exception("Reading the scans failed.")
                self.troubles[stack.id] = Notice(
                    "reading_failed", "Reading the scans failed: {cause}", cause=str(error) or repr(error)
                )

    def _run(self) -> None:
        while self._wanted.wait() and not self._is_stopped:
            self._wanted.clear()
            self.read_all()

    def _read(self, stack: Stack) -> None:
        paths = list(map(Path, stack.files))
        listed = list_scans(paths).scans if all(path.exists() for path in paths) else []
        if len(listed) != stack.pages:
            raise InputError(_LOST)
        self.reached[stack.id] = done = stack.read
        unsaved, due = list[Read](), 0.0
        for script in self._scripts(stack, listed):
            unsaved.append(script)
            pages = sum(len(own) for _, own in unsaved)
            if time.monotonic() > due or pages >= _PAGES_UNSAVED or done + pages == stack.pages:
                self._save(stack.id, done, unsaved)
                unsaved, due, done = [], time.monotonic() + _SECONDS_UNSAVED, done + pages
        discard_uploads(self._book, stack.files)

    def _scripts(self, stack: Stack, listed: list[Scan]) -> Iterator[Read]:
        """No script runs from one file into the next, except that files of one page make a stack, as photographs do."""
        paper, size = paper_of(self._book, stack.id), stack.size
        lengths = Counter(scan.name for scan in listed)

        def file_of(scan: Scan) -> str | None:
            return None if size and size > 1 and lengths[scan.name] == 1 else scan.name

        def read(scan: Scan) -> Page:
            if self._is_stopped or not self._book.query("SELECT 1 FROM stacks WHERE id = ?", stack.id):
                raise _Stopped
            page = read_page(scan, paper)
            if page.problem and not scan.path.exists():
                raise InputError(_LOST)
            self.reached[stack.id] += 1
            return page

        for name, own in groupby(listed[stack.read :], file_of):
            for pages in scripts_in(map(read, own), size):
                yield name if name and lengths[name] == len(pages) else None, pages

    def _save(self, number: int, done: int, read: list[Read]) -> None:
        with self._book.changing(scans.KIND, reshapes=True) as action:
            stack = next((one for one in scans.stacks(self._book) if one.id == number), None)
            if stack is None or stack.read != done:
                raise _Stopped
            add_scripts(self._book, action, stack, read)
            stack.read += sum(len(pages) for _, pages in read)
            stack.files = stack.files if stack.read < stack.pages else []
            scans.save(action.database, stack)
        self._on_answers()


def paper_of(book: Book, stack: int) -> QuestionPaper | None:
    pdf = scans.paper_of(book, stack)
    return _opened(pdf) if pdf else None


_opened = lru_cache(maxsize=1)(open_paper)


def add_scripts(book: Book, action: Action, stack: Stack, read: list[Read]) -> None:
    """Each gets an answer for every question, found or not, and a student of its own until it is named."""
    database, questions = action.database, questions_of(book, stack)
    held = all_answers(database, as_filed=True).values()
    taken = {one.student for one in held if one.question in stack.questions.values()}
    for name, pages in read:
        answers = {
            question_id: database.add("answers", question=number, cells={})
            for question_id, number in stack.questions.items()
        }
        script = Script(0, stack.id, answers)
        first = min(answers.values())
        script.id = database.add("scripts", stack=stack.id, answer=first, facts=scans.facts_of(script))
        opened = OpenScript(script, [scans.add_page(database, script.id, page) for page in pages], pages)
        opened = opened._replace(leaves=found_afresh(opened, stack, questions))
        for leaf in opened.leaves:
            scans.save(database, leaf)
        stem = (name or "").strip() or script.label
        keys = (stem if at == 1 else f"{stem} ({at})" for at in count(1))
        taken.add(student := next(key for key in keys if key not in taken))
        for question in questions:
            cells = {"student_id": student, "scan": scans.scan_cell(script.id, question.id)}
            cells = with_cells(cells, cells_read(opened, stack, question))
            database.update("answers", answers[question.id], {"student": student, "cells": cells})
        action.record("script", None, script.id)
