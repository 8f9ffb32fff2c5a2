"""Which of the book's students, living or deleted, each student in a file is.

A student is known by every identifier held, by name, and by their work. All are compared as hashes, since hashes
are all that stays of a deleted student.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import product
from typing import Any

from markbook.book.arrivals import Row, Starts, plain_text, text_of
from markbook.book.doubts import Decisions
from markbook.book.people import attempt_in
from markbook.notices import Notice, Phrase
from markbook.tables.columns import IDENTIFIER_COLUMNS

TELLING = 12  # Characters. Many students give a shorter answer alike, and to many questions.
# An id made from a row's number shifts when a late submission is sorted in above it.
_ROW_NUMBER = re.compile(r"(?:^| ?\()row \d+\)?$")
_SETS = ("words", "work", "telling", "starts", "asked", "keys")
SAME_NAME = Notice("same_name", "They have the same name, but nothing else shows it.")

Identifier = tuple[str, str]  # A column and its value.


@dataclass(frozen=True, eq=False)
class Person:
    key: str | None  # None for a deleted student.
    shown: str
    identifiers: frozenset[Identifier]
    name: str
    words: frozenset[str]  # Of the name.
    work: frozenset[str]
    telling: frozenset[str]  # The part of the work that is long enough to be their own.
    starts: frozenset[str]
    asked: frozenset[str]
    keys: frozenset[str]  # Their key and identifiers, of any kind. Some traces hold nothing else.

    def trace(self) -> dict[str, Any]:
        """All that stays of a deleted student, so that a later download does not bring them back."""
        sets = {name: sorted(getattr(self, name)) for name in ("identifiers", *_SETS) if name != "keys"}
        return {"name": self.name, **sets}


def traces_of(
    rows: Sequence[Row], shared: Collection[str | None], ids: Mapping[int, str]
) -> list[dict[str, Any]]:
    """What stays of deleted answers. Where the files give another student the same key, only each sitting's digest."""
    people = people_in([row for row in rows if row.student not in shared], ids, Starts(rows))
    sittings = sitting_digests([row for row in rows if row.student in shared])
    return [*(person.trace() for person in people), *({"sitting": one} for one in sorted(set(sittings)))]


def sitting_digests(rows: Sequence[Row]) -> list[str]:
    """For each row, a digest of the name and all the answers of its attempt."""
    texts: defaultdict[object, set[str]] = defaultdict(set)
    sittings = [(row.student, row.cells.get("assessment"), attempt_in(row.cells)) for row in rows]
    for sitting, row in zip(sittings, rows, strict=True):
        texts[sitting] |= {text_of(row), row.cells.get("student_name", "")}
    return [_hash("\n".join(sorted(texts[sitting]))) for sitting in sittings]


def deleted_person(trace: dict[str, Any]) -> Person:
    identifiers = frozenset(map(tuple, trace.get("identifiers", ())))
    sets = (frozenset(trace.get(name, ())) for name in _SETS)
    return Person(None, Phrase("a student whom you deleted"), identifiers, trace.get("name", ""), *sets)


def key_trace(student: str) -> str:
    return _hash(bare_key(student))


def bare_key(student: str) -> str:
    return _ROW_NUMBER.sub("", student)


def name_of(row: Row) -> str:
    name, student = row.cells.get("student_name"), row.student
    if not (name and student) or name == student or student.startswith(f"{name} ("):
        return key_words(student) if student else name or Phrase("No name")
    return Phrase("{name} ({id})", name=name, id=key_words(student))


def key_words(key: str) -> str:
    """A key that Markbook made up is stored in English, whoever reads it."""
    if made := re.fullmatch(r"(.+) \(row (\d+)\)", key):
        return Phrase("{name} (row {row})", name=made[1], row=made[2])
    if made := re.fullmatch(r"row (\d+)", key):
        return Phrase("row {row}", row=made[1])
    if made := re.fullmatch(r"Script (\d+)", key):
        return Phrase("Script {number}", number=made[1])
    return key


def identifiers_of(row: Row) -> dict[str, str]:
    """`student_id` is one only if it is no copy of another, and was not made from a name or a row's number."""
    found = {name: cell for name in IDENTIFIER_COLUMNS if (cell := row.cells.get(name, "").strip())}
    key = row.student or ""
    others = {cell.casefold() for cell in (*found.values(), row.cells.get("student_name", "").strip())}
    if key and not _ROW_NUMBER.search(key) and key.casefold() not in others:
        found["student_id"] = key
    return found


def plain_identifier(value: str) -> str:
    """A spreadsheet turns 00123 into 123."""
    return value.lstrip("0") or "0" if value.isdecimal() else plain_text(value).casefold()


def without_accents(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().translate(str.maketrans("øłđħıæœþ", "oldhiaot")))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def people_in(rows: Iterable[Row], question_ids: Mapping[int, str], starts: Starts) -> list[Person]:
    by_student = defaultdict(list)
    for row in rows:
        if row.student:
            by_student[row.student].append(row)
    return [_person(key, own, question_ids, starts) for key, own in by_student.items()]


def _person(key: str, rows: Sequence[Row], question_ids: Mapping[int, str], starts: Starts) -> Person:
    held = {pair for row in rows for pair in identifiers_of(row).items()}
    held |= {(column, value) for row in rows for column, value in getattr(row, "aliases", None) or ()}
    name = next((name for row in rows if (name := row.cells.get("student_name", "").strip())), "")
    words = sorted(re.findall(r"\w+", without_accents(name)))
    texts = {(question_ids[row.question], text) for row in rows if (text := text_of(row))}
    telling = {_hash(text) for _, text in texts if len(text.encode()) >= TELLING}
    return Person(
        key,
        name_of(rows[0]),
        frozenset((column, _hash(plain_identifier(value))) for column, value in held),
        _hash(" ".join(words)) if words else "",
        frozenset(map(_hash, words)),
        frozenset(
            telling | {_hash(f"{asked} {text}") for asked, text in texts if len(text.encode()) < TELLING}
        ),
        frozenset(telling),
        frozenset(_hash(str(start)) for start in {start for row in rows for start in starts.of(row)}),
        frozenset(_hash(asked) for asked, _ in texts),
        frozenset(key_trace(value) for value in (bare_key(key), *(value for _, value in held)) if value),
    )


def _hash(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=8, person=b"deleted").hexdigest()


class Recognition:
    """`found` has the known person for each newcomer who is one. The surest likeness is tried first."""

    def __init__(self, newcomers: Sequence[Person], known: Sequence[Person], decisions: Decisions) -> None:
        self.found: dict[Person, Person] = {}
        self.by_name: set[Person] = set()  # Those found by their name alone.
        self._newcomers, self._free, self._decisions = newcomers, dict.fromkeys(known), decisions
        self._names = {person.name for person in newcomers}
        self._apart: set[tuple[Person, Person]] = set()
        self._by(lambda one: [one.key] if one.identifiers and one.key else [], self._by_identifier)
        self._by(lambda one: {value for _, value in one.identifiers}, self._by_identifier)
        self._by(lambda one: [one.name] if one.name else [], self._by_name)
        self._by(lambda one: [] if _ROW_NUMBER.search(one.key or "row 1") else [one.key], self._by_key)
        self._by(lambda one: () if one.key and one in self._free else one.keys, self._by_bare_trace)
        self._by(lambda one: [one.work] if _is_nameless(one) else [], self._by_all_work)
        self._by(lambda one: one.telling | one.starts, self._by_work)

    def _by(
        self,
        signs: Callable[[Person], Iterable[Hashable]],
        settle: Callable[[list[Person], list[Person]], None],
    ) -> None:
        """Settle each set of newcomers and known people who share a sign."""
        known, new = defaultdict(list), defaultdict(list)
        for person in self._free:
            for sign in signs(person):
                known[sign].append(person)
        for person in self._newcomers if known else ():
            if person not in self.found:
                for sign in sorted(signs(person), key=str):
                    new[sign].append(person)
        for sign, people in new.items():
            people = [person for person in people if person not in self.found]
            if people and (others := [other for other in known.get(sign, ()) if other in self._free]):
                settle(people, others)

    def _is_open(self, person: Person, other: Person) -> bool:
        return person not in self.found and other in self._free and (person, other) not in self._apart

    def _take(self, person: Person, other: Person) -> None:
        self.found[person] = other
        del self._free[other]

    def _ask(self, person: Person, other: Person, why: str) -> None:
        if not self._is_open(person, other):
            return
        if other.key:
            template = "Is {student} in the file {other} of this book? {why}"
        else:
            template = "Is {student} in the file a student whom you deleted? {why}"
        if self._decisions.is_same(
            "student",
            Notice("same_student", template, student=person.shown, other=other.shown, why=why),
            same=Phrase("the same student" if other.key else "the same student, who stays deleted"),
            new=Phrase("another student"),
        ):
            self._take(person, other)
        else:
            self._apart.add((person, other))

    def _by_identifier(self, people: list[Person], others: list[Person]) -> None:
        pairs = [(one, other) for one in people for other in others if _shares_identifier(one, other)]
        # Brothers and sisters may share an address.
        for one, other in sorted(pairs, key=lambda pair: (pair[0].name != pair[1].name, -_overlap(*pair))):
            if not self._is_open(one, other):
                continue
            has_names = one.name and other.name
            is_alike = not has_names or one.words & other.words
            is_own_key = one.key == other.key and not has_names
            is_named = has_names and one.name == other.name
            is_own_work = _did_the_same(one, other) and (is_alike or one.telling & other.telling)
            has_rival = has_names and not is_named and other.name in self._names
            if has_rival:  # The rows were numbered afresh, and the one of that name is elsewhere in the file.
                continue
            if is_named or is_own_key or is_own_work or (is_alike and not _conflict(one, other)):
                self._take(one, other)
            else:
                self._ask(
                    one, other, Notice("shared_id", "They share an id or an address, but differ otherwise.")
                )

    def _by_name(self, people: list[Person], others: list[Person]) -> None:
        is_lone = len(people) == len(others) == 1
        one, other = people[0], others[0]
        # A name alone never gives a known student another's ids. With none, `by_name` is judged quiz by quiz.
        if (
            is_lone
            and not _conflict(one, other)
            and ((other.key and not one.identifiers) or not _did_otherwise(one, other))
        ):
            self.by_name.add(one)
            return self._take(one, other)
        pairs = sorted(product(people, others), key=lambda pair: -_overlap(*pair))
        for one, other in pairs:
            # With other ids, only work of their own makes two of one name the same.
            is_own = not _conflict(one, other) or one.telling & other.telling or one.starts & other.starts
            if self._is_open(one, other) and _did_the_same(one, other) and is_own:
                self._take(one, other)
        for one, other in pairs:
            self._ask(one, other, SAME_NAME)

    def _by_key(self, people: list[Person], others: list[Person]) -> None:
        """One file may give as the id what another gives as the name."""
        one, other = people[0], others[0]
        if not (one.name and other.name) and not (one.identifiers and other.identifiers):
            self._take(one, other)

    def _by_bare_trace(self, people: list[Person], others: list[Person]) -> None:
        if len(people) == 1:
            return self._take(people[0], others[0])
        for one in people:
            self._ask(one, others[0], SAME_NAME)

    def _by_all_work(self, people: list[Person], others: list[Person]) -> None:
        for one, other in zip(people, others, strict=False):
            if not (one.starts and other.starts) or one.starts & other.starts:
                self._take(one, other)

    def _by_work(self, people: list[Person], others: list[Person]) -> None:
        if len(people) > 1 or len(others) > 1 or not _did_the_same(one := people[0], other := others[0]):
            return
        if _is_nameless(one) and _is_nameless(other):
            self._take(one, other)
            return
        # Two students do give the same answer, above all the right one, so it takes more than that to ask.
        shared = len(one.telling & other.telling) + bool(one.starts & other.starts)
        if one.starts and other.starts and not one.starts & other.starts:
            return
        if shared + bool(one.words & other.words) + (not _conflict(one, other)) > 2 - (not other.key):
            self._ask(one, other, Notice("same_work", "They wrote the same."))


def _is_nameless(person: Person) -> bool:
    return not person.name and not person.identifiers and bool(person.key or person.work)


def _shares_identifier(one: Person, other: Person) -> bool:
    """A plain `student_id` may be any kind of id."""
    return any(
        value == theirs and (column == kind or "student_id" in (column, kind))
        for column, value in one.identifiers
        for kind, theirs in other.identifiers
    )


def _conflict(one: Person, other: Person) -> bool:
    """Both have an identifier of some kind, and not the same one."""
    kinds = Counter(kind for person in (one, other) for kind in {kind for kind, _ in person.identifiers})
    agreed = {kind for kind, _ in one.identifiers & other.identifiers}
    return any(times > 1 and kind not in agreed for kind, times in kinds.items())


def _overlap(one: Person, other: Person) -> float:
    return len(one.work & other.work) / max(len(one.work | other.work), 1) + bool(one.starts & other.starts)


def _did_the_same(one: Person, other: Person) -> bool:
    shared, least = len(one.work & other.work), min(len(one.work), len(other.work))
    if one.starts & other.starts:
        return bool(shared) or not least
    return 2 * shared > least or one.work == other.work == frozenset()


def _did_otherwise(one: Person, other: Person) -> bool:
    return bool(one.asked & other.asked) and not _did_the_same(one, other)
