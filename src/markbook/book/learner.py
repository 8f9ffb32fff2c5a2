"""Running the grader on a book, as `markbook grade` runs it on a file."""

from collections.abc import Collection
from functools import cached_property
from hashlib import blake2b
from importlib.resources import files
from pathlib import Path

from markbook import __version__
from markbook.book.consistency import unlike_marks
from markbook.book.layout import Layout
from markbook.book.memory import RememberingReader
from markbook.book.store import Book
from markbook.book.suggestions import Suggestion, Suggestions
from markbook.grading import marking
from markbook.grading.classwork import Classwork
from markbook.grading.columns import result_columns
from markbook.grading.lessons import Lesson
from markbook.grading.marker import Marker
from markbook.grading.summary import summarise
from markbook.grading.verdicts import without_model
from markbook.tables.wording import count
from markbook.verbs.grader import Grader


class Learner:
    def __init__(self, book: Book) -> None:
        self._book = book

    @cached_property
    def reader(self) -> RememberingReader:
        return RememberingReader(self._grader._ready())

    @cached_property
    def _grader(self) -> Grader:
        folder = self._book.settings["model"]
        return Grader.load(folder) if folder else Grader()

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
        responses, max_error = layout.responses(answers, only), settings["max_error"]
        work = Classwork(responses)
        work.sampled = [answer.sampled for answer in rows]
        marker = Marker(
            marking.learn(work, self.reader, self._grader._lessons), self.reader.habits, max_error
        )
        marked = marking.mark(work, self.reader, marker, max_error)
        columns = result_columns(work, marked, settings["seed"])
        can_check = {
            row
            for pile, verdicts in zip(work.piles, marked.verdicts, strict=True)
            for key, verdict in verdicts.items()
            if verdict.can_check
            for row in pile.unmarked[key]
        }
        found = enumerate(columns.select(Suggestion._fields[:-1]).iter_rows())
        piles = dict(zip(dict.fromkeys(answer.question for answer in rows), work.piles, strict=True))
        return Suggestions(
            layout,
            revision,
            only is None,
            f"{self._version}, taught by {count(responses.rows['score'].count(), 'mark')}",
            {rows[at].id: Suggestion._make((*cells, at in can_check)) for at, cells in found},
            {number: marker.steps[pile.name] for number, pile in piles.items()},
            summarise(responses, work, marked, columns, max_error)["trust"],
            {number: unlike_marks(marker.lessons[pile.name], pile.marked) for number, pile in piles.items()},
        )
