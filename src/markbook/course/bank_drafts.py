"""Writing the next test. A question that she takes out of it is kept, unless it is in the bank anyway."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from markbook.book.arrivals import Facts
from markbook.book.planned import save_plan
from markbook.book.schema import Conflict
from markbook.course.bank_entries import BankEntry, key_of
from markbook.course.folder import Course
from markbook.notices import Notice

GONE = Notice(
    "bank_question_changed", "That question has changed, perhaps in another tab. Nothing was changed."
)


@dataclass
class NextTest:
    planned: list[Facts]
    spare: list[Facts]

    def place_of(self, key: str) -> int:
        keys = list(map(key_of, self.planned))
        if key not in keys:
            raise Conflict(GONE)
        return keys.index(key)

    def put(self, questions: Sequence[Facts]) -> None:
        self.planned += [
            one for at, one in enumerate(questions) if one not in (*self.planned, *questions[:at])
        ]
        self.spare = [one for one in self.spare if one not in questions]

    def move(self, key: str, steps: int) -> None:
        at = self.place_of(key)
        self.planned.insert(max(0, at + steps), self.planned.pop(at))

    def take_out(self, entry: BankEntry) -> None:
        question = self.planned.pop(self.place_of(entry.key))
        if entry.book and question not in self.spare:
            self.spare.append(question)

    def rewrite(self, key: str, question: Facts) -> None:
        self.planned[self.place_of(key)] = question
        self.planned = [one for at, one in enumerate(self.planned) if one not in self.planned[:at]]


@contextmanager
def drafting(course: Course, path: Path) -> Iterator[NextTest]:
    """The plan of a book that has no answers yet. It is saved when the block ends."""
    with course.editing(path) as book:
        if book.answers:
            template = (
                "This test has answers now, so its questions are edited under Mark. Nothing was changed."
            )
            raise Conflict(Notice("test_sat", template))
        plan = NextTest(*(list(book.settings[name]) for name in ("planned", "spare")))
        yield plan
        save_plan(book, plan.planned, plan.spare)


def pick(course: Course, path: Path, entries: Sequence[BankEntry]) -> None:
    """A question that was spare in another book moves to this one."""
    with drafting(course, path) as plan:
        plan.put([entry.facts for entry in entries])
    for entry in entries:
        if entry.book not in (None, path):
            forget(course, entry)


def forget(course: Course, entry: BankEntry) -> None:
    """Delete a question that was never set. It stays in a test that is still to be sat."""
    if entry.book is None:
        raise Conflict(GONE)
    with course.editing(entry.book) as book:
        planned, spare = (book.settings[name] for name in ("planned", "spare"))
        kept = [one for one in planned if one != entry.facts or not book.answers]
        save_plan(book, kept, [one for one in spare if one != entry.facts])
