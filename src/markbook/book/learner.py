"""Running the grader on a book, as `markbook grade` runs it on a file."""

from collections.abc import Collection
from functools import cached_property
from hashlib import blake2b
from importlib.resources import files
from pathlib import Path

import polars as pl

from markbook import __version__
from markbook.book.consistency import unlike_marks
from markbook.book.layout import Layout
from markbook.book.memory import RememberingReader
from markbook.book.store import Book
from markbook.book.suggestions import Suggestion, Suggestions
from markbook.grading.examiner import Examiner
from markbook.grading.lessons import Lesson
from markbook.grading.parts import name_of
from markbook.grading.verdicts import CAN_CHECK, without_model
from markbook.tables.wording import count
from markbook.verbs.grader import examiner_for


class Learner:
    def __init__(self, book: Book) -> None:
        self._book = book

    @cached_property
    def reader(self) -> RememberingReader:
        return RememberingReader(self._examiner.reader)

    @cached_property
    def _examiner(self) -> Examiner:
        return examiner_for(self._book.settings["model"] or None)

    @cached_property
    def _version(self) -> str:
        folder = Path(self._book.settings["model"] or str(files("markbook.grading")))
        weights = blake2b(digest_size=4)
        for path in sorted(folder.rglob("*.safetensors")):
            weights.update(path.read_bytes())
        return f"Markbook {__version__}, {self.reader.name} grader {weights.hexdigest()}"

    def unread(self, layout: Layout) -> dict[int, list[str]]:
        """For each question, the answers that the encoders have yet to read."""
        self.reader.keep_only(layout.questions.values())
        untaught, unread = Lesson("", 1.0, False, ()), {}
        for number, question in layout.questions.items():
            keys = [layout.written[answer].key for answer in layout.answers_to[number]]
            keys = self.reader.unread(question, [key for key in keys if key])
            unread[number] = [key for key in keys if not without_model(question, untaught, key)]
        return unread

    def suggest(self, only: Collection[int] | None = None) -> Suggestions:
        """Learn from her marks as they stand. `only` keeps to some questions, while the rest are being read."""
        book = self._book
        with book.lock:
            layout, answers, revision, settings = (
                book.layout,
                dict(book.answers),
                book.revision,
                book.settings,
            )
        rows = [answer for answer in answers.values() if only is None or answer.question in only]
        if not rows:
            return Suggestions(layout, revision, only is None)
        responses = layout.responses(answers, only)
        sampled = pl.Series([answer.sampled for answer in rows], dtype=pl.Boolean)
        examiner = Examiner(self.reader, self._examiner.lessons)
        outcome = examiner.mark(responses, settings["max_error"], settings["seed"], sampled)
        can_check = pl.col("basis").is_in(CAN_CHECK).fill_null(False)
        found = outcome.all_columns().with_columns(can_check=can_check).select(Suggestion._fields).iter_rows()
        marked: dict[int, list[str]] = {answer.question: [] for answer in rows}
        for answer in rows:
            if answer.score is not None and answer.id in layout.written:
                marked[answer.question].append(layout.written[answer.id].key)
        names = dict(zip(marked, map(name_of, responses.questions), strict=True))
        lessons = {name: lesson for part in outcome.pooled.lessons for name, lesson in part.items()}
        return Suggestions(
            layout,
            revision,
            only is None,
            f"{self._version}, taught by {count(responses.rows['score'].count(), 'mark')}",
            {answer.id: Suggestion._make(cells) for answer, cells in zip(rows, found, strict=True)},
            {number: outcome.pooled.scales[name].step for number, name in names.items()},
            outcome.figures["trust"],
            {number: unlike_marks(lessons[name], marked[number]) for number, name in names.items()},
        )
