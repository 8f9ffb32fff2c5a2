"""Sharing out the work: whose each question or class is, and what each marker has left."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple

from markbook.book.layout import Written
from markbook.book.schema import Answer
from markbook.book.store import Book
from markbook.measurement.agreement import LEAD
from markbook.review.groups import AnswerGroup, is_drawn
from markbook.review.queue import Queue
from markbook.review.session import ReviewSession
from markbook.review.suggestions import Suggestion
from markbook.review.team.cases import Case, QuestionCases, cases_of, lot_of, mark_by
from markbook.review.team.roster import roster_of
from markbook.tables.columns import IDENTIFIER_COLUMNS, PLATFORM_COLUMNS, RESPONSE_COLUMNS

MOST_CLASSES = 50
_SECOND_MARKERS = 2  # for one marker's work. Each has to learn the standard of every question that they mark.
_NO_CLASS = {*RESPONSE_COLUMNS, *IDENTIFIER_COLUMNS, *PLATFORM_COLUMNS, "max_score"}


class Task(NamedTuple):
    """Equal answers for one marker to mark. `own` is one that they have marked already."""

    kind: Literal["standard", "again", "first", "second", "own"]
    answers: list[Answer]
    written: Written
    suggestion: Suggestion | None = None
    is_blind: bool = True
    is_sampled: bool | None = None

    @property
    def first(self) -> Answer:
        return self.answers[0]

    @property
    def is_exclusive(self) -> bool:
        """Whoever has it open keeps the others from it."""
        return self.kind in ("first", "second")


class Sharing:
    """The work as it stands at one moment. Hold the book's lock while using it."""

    def __init__(self, session: ReviewSession) -> None:
        self.session, self.book, self.roster = session, session.book, roster_of(session.book)
        self._firsts: dict[int, list[Task]] = {}

    @cached_property
    def queue(self) -> Queue:
        return self.session.queue()

    @cached_property
    def owners(self) -> dict[str, list[str]]:
        """Of each part: a question's number, or a class. Markers who would have none join another's."""
        book, roster, markers = self.book, self.roster, self.roster.markers
        parts = sorted(set(map(self.part_of, book.answers.values()))) if roster.by else book.layout.questions
        chosen = {part: [name] for part, name in roster.chosen.items() if name in (*markers, LEAD)}
        owners = {
            part: chosen.get(part) or [name for name in roster.kept.get(part, ()) if name in markers]
            for part in map(str, parts)
        }
        load = Counter(name for names in owners.values() for name in names)
        for names in owners.values():
            if not names:
                names.append(min(markers, key=load.__getitem__, default=LEAD))
                load.update(names)
        free = [names for part, names in owners.items() if part not in chosen]
        for name in markers:
            if free and not load[name]:
                min(free, key=len).append(name)
        return owners

    def begun(self) -> dict[str, list[str]]:
        """The owners who have marked in their part, and so keep it when the team changes."""
        answers = self.book.answers.values()
        at_work = {(self.part_of(one), mark.marker) for one in answers for mark in one.marks}
        return {part: [one for one in names if (part, one) in at_work] for part, names in self.owners.items()}

    def part_of(self, answer: Answer) -> str:
        return answer.cells.get(self.roster.by, "").strip() if self.roster.by else str(answer.question)

    def cases(self, question: int) -> QuestionCases:
        return cases_of(self.session.groups_of(question), self.roster)

    def tasks(self, marker: str, question: int, *, is_helping: bool = False) -> list[Task]:
        """In the order to do them. One who `is_helping` is given the others' too. The lead has only second marks."""
        cases = self.cases(question)
        seconds = [
            _task("second", case)
            for case in cases.seconds
            if not mark_by(case.first, marker) and (is_helping or self._second_marker(case) == marker)
        ]
        if marker == LEAD:
            return seconds
        again = [_task("again", case) for case in cases.by(marker) if self._is_back(case, marker)]
        firsts = []
        if is_helping or self.roster.by or marker in self.owners[str(question)]:
            firsts = self.firsts(question)
            firsts = [one for one in firsts if is_helping or marker in self.owners[self.part_of(one.first)]]
        practice = [_task("standard", case) for case in cases.standards if self._can_practise(case, marker)]
        return [*practice, *work] if (work := [*again, *firsts, *seconds]) else []

    def firsts(self, question: int) -> list[Task]:
        """The answers that need a first mark. Those that the lead set apart or drew for a spot check are hers."""
        if question not in self._firsts:
            grouped = self.session.groups_of(question)
            turns = self.queue.turns(grouped) if grouped.counts["review"] else ()
            self._firsts[question] = [
                self._first(turn.group, turn.is_sampled) for turn in turns if _is_free(turn.group)
            ]
        return self._firsts[question]

    def task_on(self, marker: str, number: int, *, was_handed: bool = False) -> Task | None:
        """What the marker may do with an answer, if anything. One that `was_handed` may have become automatic."""
        if number not in self.book.layout.written:
            return None
        question = self.book.answers[number].question
        cases = self.cases(question)
        if (case := cases.of_answer.get(number)) is None:
            group = self.session.groups_of(question).group_of(number)
            if marker == LEAD or group is None or not _is_free(group):
                return None
            if was_handed:
                return self._first(group, None)
            return next((task for task in self.firsts(question) if task.answers is group.answers), None)
        if case in cases.standards:
            return _task("standard", case) if self._can_practise(case, marker) else None
        if mark_by(case.first, marker):
            return _task("again" if self._is_back(case, marker) else "own", case)
        return _task("second", case) if case in cases.seconds else None

    def _first(self, group: AnswerGroup, is_sampled: bool | None) -> Task:
        is_blind = lot_of(group) < self.roster.double
        suggestion = None if is_blind else group.suggestion
        return Task("first", group.answers, group.written, suggestion, is_blind, is_sampled)

    def _can_practise(self, case: Case, marker: str) -> bool:
        """Once tried it has been explained. After an edit it is no standard until the lead has looked again."""
        return not (mark_by(case.first, marker) or self.book.is_outdated(case.first))

    def _is_back(self, case: Case, marker: str) -> bool:
        """Sent back, or given before the question was edited. What the lead has marked is settled."""
        first = case.first
        if first.source == "teacher" or "flags" in first.notes or not (mark := mark_by(first, marker)):
            return False
        return (
            marker in first.notes.get("again", ())
            or mark.edition != self.book.questions[first.question].edition
        )

    def _second_marker(self, case: Case) -> str:
        markers = self.roster.markers
        at = next((at for at, name in enumerate(markers) if mark_by(case.first, name)), None)
        if at is None:
            others = [name for name in self.owners[self.part_of(case.first)] if name != LEAD] or markers
        else:
            others = [*markers[at + 1 :], *markers[:at]][:_SECOND_MARKERS]
        return others[int(case.lot * 2**32) % len(others)] if others else LEAD


def class_columns(book: Book) -> list[str]:
    """The columns that could name the classes."""
    names = {name for answer in book.answers.values() for name in answer.cells} - _NO_CLASS
    sizes = {name: len({answer.cells.get(name) for answer in book.answers.values()}) for name in names}
    return sorted(name for name, size in sizes.items() if 1 < size <= MOST_CLASSES)


def size_of(tasks: Iterable[Task | Case]) -> int:
    return sum(len(task.answers) for task in tasks)


def _task(kind: Literal["standard", "again", "second", "own"], case: Case) -> Task:
    return Task(kind, case.answers, case.written)


def _is_free(group: AnswerGroup) -> bool:
    first = group.first
    return not (first.marks or first.apart or is_drawn(first))
