"""The marks given before their question was edited. Every one is offered again, the likeliest to change first.

The grader has learnt from those very marks, so it is asked what it would give without them. That only sets the
order: no mark is left out because the grader agrees with it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from markbook.book.layout import Layout
from markbook.book.marks import question_as_seen
from markbook.book.store import Book
from markbook.grading.adaptation.grouping import GROUP_SIZE
from markbook.review.groups import AnswerGroup, QuestionGroups
from markbook.tables.responses import Responses

Unaided = tuple[float | None, float | None]  # A mark and an estimate, from the question alone.


@dataclass(frozen=True)
class Reopened:
    layout: Layout | None = None
    unaided: dict[int, Unaided] = field(default_factory=dict)  # By answer.

    def instead(self, group: AnswerGroup) -> float | None:
        """What the question as it stands would give, if the grader has said."""
        return self.unaided.get(group.first.id, (None, None))[0]

    def in_order(self, grouped: QuestionGroups) -> list[AnswerGroup]:
        def distance(group: AnswerGroup) -> float:
            found = self.unaided.get(group.first.id, ())
            return sum(abs(group.share(one - (group.mark or 0.0))) for one in found if one is not None)

        return sorted(grouped.reopened, key=distance, reverse=True)

    def batch(self, grouped: QuestionGroups, skipped: list[int]) -> list[AnswerGroup]:
        """The likeliest to change, with others that were given its mark and would now get the same as it."""
        groups = [group for group in self.in_order(grouped) if group.first.id not in skipped]
        kinds = [(group.mark, self.instead(group), group.written.maximum) for group in groups]
        return [group for group, kind in zip(groups, kinds, strict=True) if kind == kinds[0]][:GROUP_SIZE]


def find_reopened(book: Book, unaided: Callable[[Responses], list[Unaided]]) -> Reopened:
    """Call it without the book's lock, since the grader takes its time."""
    with book.lock:
        layout, answers = book.layout, dict(book.answers)
        edited = {answer.question for answer in answers.values() if book.is_outdated(answer)}
    edited = {one for one in edited if layout.questions[one].references or layout.questions[one].scheme}
    if not edited:
        return Reopened(layout)
    unmarked = {number: replace(answer, score=None) for number, answer in answers.items()}
    rows = [number for number in layout.ids if answers[number].question in edited]
    return Reopened(layout, dict(zip(rows, unaided(layout.responses(unmarked, edited)), strict=True)))


def keep_marks(book: Book, number: int, version: int, tab: str = "") -> None:
    """The question's marks stand as they are, and stay their givers'."""
    with book.changing("keep marks", tab=tab) as action:
        stored, _ = question_as_seen(book, number, version)
        for answer in filter(book.is_outdated, map(book.answers.__getitem__, book.layout.answers_to[number])):
            action.set(answer, edition=stored.edition)
