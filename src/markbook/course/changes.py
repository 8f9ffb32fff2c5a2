"""Changes to a student that reach the whole course. Each says which books it reached, and which it could not."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from markbook.book import details, students
from markbook.book.identity import plain_identifier
from markbook.book.migration import copies_in, copies_of
from markbook.book.schema import Conflict
from markbook.book.store import Book
from markbook.course.folder import Course
from markbook.course.people import KnownStudent, Register, clashing
from markbook.course.term import Term
from markbook.errors import InputError
from markbook.notices import Notice

_Sitting = tuple[Path, KnownStudent]
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Reached:
    books: list[str] = field(default_factory=list)
    missed: list[Notice] = field(default_factory=list)


def set_classes(course: Course, classes: Mapping[str, str]) -> Reached:
    for name in classes.values():
        details.checked_label(name)
    term, wanted = course.term(), defaultdict[Path, dict[str, str]](dict)
    for student, name in classes.items():
        for path, person in _sittings(term, student):
            wanted[path][person.key] = name
    return _in_each(course, wanted, details.set_classes)


def confirm_same(course: Course, groups: Sequence[Sequence[str]]) -> Reached:
    """Each group is one student."""
    term, tokens = course.term(), _Tokens()
    for group in groups:
        sittings = [one for student in dict.fromkeys(group) for one in _sittings(term, student)]
        if len({path for path, _ in sittings}) < len(sittings):
            template = (
                "These students sat the same test. If they are one, merge them under Results in that test."
            )
            raise InputError(Notice("same_in_one_book", template))
        tokens.change("same", sittings, gain=secrets.token_hex(8))
        tokens.change("different", sittings, lose=_refusals(sittings))
    return tokens.write(course)


def confirm_different(course: Course, group: Sequence[str]) -> Reached:
    term = course.term()
    return _Tokens().tell_apart([_sittings(term, student) for student in group]).write(course)


def ask_again(course: Course, group: Sequence[str]) -> Reached:
    """Take back `confirm_different`, or for one student `confirm_same`."""
    term, tokens = course.term(), _Tokens()
    sittings = [one for student in group for one in _sittings(term, student)]
    tokens.change("different", sittings, lose=_refusals(sittings))
    if len(group) == 1:
        tokens.change("same", sittings, lose={token for _, person in sittings for token in person.same})
    return tokens.write(course)


def separate(course: Course, student: str, book: Path) -> Reached:
    """The student in this book is someone else, whether an id or the teacher had joined them."""
    tokens, sittings = _Tokens(), _sittings(course.term(), student)
    leaving = [one for one in sittings if one[0].resolve() == book.resolve()]
    if leaving and len(sittings) > 1:
        tokens.change("same", leaving, lose=leaving[0][1].same)
        tokens.tell_apart([leaving, [one for one in sittings if one not in leaving]])
    return tokens.write(course)


def delete_student(course: Course, student: str) -> Reached:
    """From every book that holds them, with its copies and class lists.

    `missed` also names each book or backup that was not searched, or that holds someone who may be the same student.
    """
    term = course.term()
    own = _sittings(term, student)
    ids = {value for _, person in own for value in person.ids}
    names = {person.name for _, person in own}
    wanted: dict[Path, str] = {path: person.key for path, person in own}
    missed, copies, backups = [], [], copies_in(course.folder)
    for row in course.listing():
        found = None if row.error else course.snapshot(row.path)
        backups -= copies_of(row.path, found.settings["old_copies"] if found else ())
        if not found or found.trouble:
            why = found.trouble.message if found and found.trouble else row.error
            missed.append(
                Notice(
                    "book_not_searched", "{book} could not be searched. {why}", book=row.path.name, why=why
                )
            )
            continue
        people = found.tests[0].people if found.tests else {}
        if row.copy_of:
            copies.append((row.path, people))
            if (key := wanted.get(row.path.with_name(row.copy_of))) in people:
                wanted[row.path] = key or ""
        for key, name in found.settings["class_list"].items():
            if key not in people and plain_identifier(key) in ids and name in (key, *names):
                wanted.setdefault(row.path, key)
    sources = {test.book: test.people for test in term.tests}
    for path, people in copies:  # A copy may hold someone whom its original does not.
        register = Register([*sources.values(), people])
        [group] = (group for group in register.groups if term.sitters[student][0] in group)
        wanted.update((path, key) for at, key in group if at == len(sources))
    maybe = {one for likely in term.likely_same() if student in likely.students for one in likely.students}
    for path in sorted({path for one in maybe - {student} for path, _ in _sittings(term, one)} - set(wanted)):
        template = "{book} has someone of the same name, who was not deleted."
        missed.append(Notice("namesake_not_deleted", template, book=path.name))
    for backup in sorted(backups):
        template = (
            "{file} is a backup of a test that is no longer here. It was not searched, so delete it yourself."
        )
        missed.append(Notice("backup_not_searched", template, file=backup.name))
    reached = _in_each(course, wanted, students.delete_student)
    return Reached(reached.books, [*reached.missed, *missed])


class _Tokens:
    """Those that each sitting is to hold, as in `book/details.py`."""

    def __init__(self) -> None:
        self._held: dict[Path, dict[str, dict[str, frozenset[str]]]] = {}

    def change(
        self, name: str, sittings: Iterable[_Sitting], *, gain: str = "", lose: Set[str] = frozenset()
    ) -> None:
        for path, person in sittings:
            before: frozenset[str] = getattr(person, name)
            if gain or before & lose:
                held = self._held.setdefault(path, {}).setdefault(name, {})
                held[person.key] = (held.get(person.key, before) - lose) | ({gain} - {""})

    def tell_apart(self, sides: Sequence[Sequence[_Sitting]]) -> "_Tokens":
        token = secrets.token_hex(8)
        for side, sittings in enumerate(sides):
            self.change("different", sittings, gain=f"{token}:{side}")
        return self

    def write(self, course: Course) -> Reached:
        def write(book: Book, held: dict[str, dict[str, frozenset[str]]]) -> None:
            for name, tokens in held.items():
                details.set_for_students(book, name, {key: sorted(own) for key, own in tokens.items()})

        return _in_each(course, self._held, write)


def _refusals(sittings: Sequence[_Sitting]) -> set[str]:
    """The tokens that tell some of these from the others."""
    return clashing(token for _, person in sittings for token in person.different)


def _sittings(term: Term, student: str) -> list[_Sitting]:
    if student not in term.sitters:
        raise Conflict(
            Notice("student_gone", "The course has changed since this page was shown. Nothing was changed.")
        )
    found = ((term.books[sitter[0]], term.register.people[sitter]) for sitter in term.sitters[student])
    return [(path, person) for path, person in found if path]


def _in_each(
    course: Course, wanted: Mapping[Path, _Value], change: Callable[[Book, _Value], object]
) -> Reached:
    reached = Reached()
    for path, value in wanted.items():
        try:
            with course.editing(path) as book:
                change(book, value)
            reached.books.append(path.name)
        except InputError as error:
            template = "{book} was not changed. {why}"
            reached.missed.append(Notice("book_not_reached", template, book=path.name, why=error.message))
    return reached
