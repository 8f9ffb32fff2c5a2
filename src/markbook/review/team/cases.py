"""What the marks on one question call for: practice on the lead's, a second mark, another look, or her decision."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from weakref import WeakKeyDictionary

from markbook.book.layout import Written
from markbook.book.schema import Answer
from markbook.book.standing import Giver, Mark, by_markers, giver_of
from markbook.measurement.agreement import LEAD
from markbook.review.groups import AnswerGroup, QuestionGroups
from markbook.review.team.roster import Roster


@dataclass(frozen=True, eq=False)
class Case:
    """Equal answers that have the same marks from the same people."""

    answers: list[Answer]
    written: Written
    lot: float

    @property
    def first(self) -> Answer:
        return self.answers[0]

    @property
    def is_written(self) -> bool:
        return bool(self.written.key or self.written.has_attachment)

    @property
    def waits_for_lead(self) -> bool:
        """It is flagged, or people differ on it and she has not seen that. Practice marks may differ freely."""
        first = self.first
        if first.is_disputed or "flags" in first.notes:
            return True
        differs = any(mark.score != first.score for mark in by_markers(first.marks))
        return differs and not first.notes.keys() & {"before_deciding", "standard"}


class QuestionCases:
    def __init__(self, grouped: QuestionGroups, roster: Roster) -> None:
        members: defaultdict[object, list[tuple[Answer, AnswerGroup]]] = defaultdict(list)
        for group in grouped.groups:
            for answer in group.answers:
                if answer.marks or "flags" in answer.notes:
                    # Waiting for the lead sets each answer apart, but she decides on equal ones together.
                    is_waiting = answer.is_disputed or "flags" in answer.notes
                    is_alone = group.written.has_attachment or (answer.apart and not is_waiting)
                    given = tuple((mark.giver, mark.score) for mark in answer.marks)
                    kind = group.lot, group.written.maximum, given, "flags" in answer.notes
                    members[kind, is_alone and answer.id].append((answer, group))
        self.all = [
            Case([answer for answer, _ in own], own[0][1].written, lot_of(own[0][1]))
            for own in members.values()
        ]
        self.of_answer = {answer.id: case for case in self.all for answer in case.answers}
        self._by_giver: defaultdict[Giver, list[Case]] = defaultdict(list)
        for case in self.all:
            for mark in case.first.marks:
                self._by_giver[mark.giver].append(case)
        self.of_lead = [case for case in self.all if case.first.source == "teacher" and case.is_written]
        self.standards = _standards(self.of_lead, roster.standards)
        self.seconds = [
            case
            for case in self.all
            if case.lot < roster.double and _is_marked_once(case) and case not in self.standards
        ]

    def by(self, marker: str) -> list[Case]:
        """Those that they have marked. Of the lead's, only those that a marker has too."""
        found = self._by_giver[_giver(marker)]
        return [case for case in found if marker != LEAD or by_markers(case.first.marks)]


_KNOWN: WeakKeyDictionary[QuestionGroups, tuple[Roster, QuestionCases]] = WeakKeyDictionary()


def cases_of(grouped: QuestionGroups, roster: Roster) -> QuestionCases:
    if grouped not in _KNOWN or _KNOWN[grouped][0] != roster:
        _KNOWN[grouped] = roster, QuestionCases(grouped, roster)
    return _KNOWN[grouped][1]


def lot_of(group: AnswerGroup) -> float:
    """From 0 to 1. It says which answers are marked twice before either mark is given, so both can be blind."""
    return _lot(group.lot + (group.first.id.to_bytes(8) if group.written.has_attachment else b""))


@lru_cache(maxsize=2**17)
def _lot(name: bytes) -> float:
    return int.from_bytes(blake2b(name, digest_size=4, person=b"double").digest()) / 2**32


def mark_by(answer: Answer, marker: str) -> Mark | None:
    return next((mark for mark in answer.marks if mark.giver == _giver(marker)), None)


def _giver(marker: str) -> Giver:
    return giver_of("teacher", None) if marker == LEAD else giver_of("marker", marker)


def _is_marked_once(case: Case) -> bool:
    people = [mark for mark in case.first.marks if mark.source != "platform"]
    return len(people) == 1 and case.is_written and not case.first.apart and "flags" not in case.first.notes


def _standards(of_lead: list[Case], wanted: int) -> list[Case]:
    """Those that she chose or a marker has tried, and then others of hers, spread over the marks that she gave."""
    found = [case for case in of_lead if case.first.notes.get("standard")]
    free = [case for case in of_lead if "standard" not in case.first.notes and _is_marked_once(case)]
    while free and len(found) < wanted:
        scores = Counter(case.first.score for case in found)
        found.append(min(free, key=lambda case: (scores[case.first.score], case.first.id)))
        free.remove(found[-1])
    return found
