"""A book with the grader's latest suggestions. Every marker shares it; `Marker` holds what is one's own."""

from collections import defaultdict
from collections.abc import Collection
from copy import copy
from typing import Any

from markbook.book.store import Book
from markbook.review.groups import AnswerGroup, QuestionGroups
from markbook.review.queue import Queue
from markbook.review.reopened import Reopened
from markbook.review.suggestions import Suggestions


class ReviewSession:
    """Hold the book's lock while using it."""

    def __init__(self, book: Book) -> None:
        self.book, self.suggestions = book, Suggestions()
        self._reopened = Reopened()
        self._questions: dict[int, tuple[object, QuestionGroups]] = {}

    @property
    def is_up_to_date(self) -> bool:
        return self.suggestions.is_whole and self.suggestions.revision == self.book.revision

    @property
    def is_read(self) -> bool:
        """Whether the grader has been through every answer. Until then, no one knows how many are left to mark."""
        layout = self.book.layout
        return self.suggestions.layout is layout and len(self.suggestions.steps) == len(layout.questions)

    @property
    def trust(self) -> dict[str, Any]:
        return self.suggestions.trust if self.suggestions.layout is self.book.layout else {}

    @property
    def reopened(self) -> Reopened:
        return self._reopened if self._reopened.layout is self.book.layout else Reopened()

    @reopened.setter
    def reopened(self, found: Reopened) -> None:
        self._reopened = found

    def adopt(self, suggestions: Suggestions) -> None:
        """Take newer suggestions. The one method to call without the lock: its work is done before taking it."""
        book = self.book
        with book.lock:
            # A copy, since marking goes on meanwhile. A question that it touches is grouped again later.
            seen = copy(book)
            seen.answers, seen.touched = dict(book.answers), book.touched.copy()
        questions: dict[int, tuple[object, QuestionGroups]] = {}
        for number in seen.layout.questions:
            stamp, known = _stamp(seen, number, suggestions), self._questions.get(number)
            questions[number] = (
                known if known and known[0] == stamp else (stamp, QuestionGroups(seen, number, suggestions))
            )
        with book.lock:
            self.suggestions, self._questions = suggestions, questions

    def groups_of(self, question: int) -> QuestionGroups:
        stamp = _stamp(self.book, question, self.suggestions)
        if question not in self._questions or self._questions[question][0] != stamp:
            self._questions[question] = stamp, QuestionGroups(self.book, question, self.suggestions)
        return self._questions[question][1]

    def all_groups(self) -> list[QuestionGroups]:
        return [self.groups_of(question) for question in self.book.layout.questions]

    def queue(self, taken: Collection[int] = ()) -> Queue:
        return Queue(self.all_groups(), self.book.settings, self.trust, taken)

    def settled_marks(self, question: int) -> dict[int, float]:
        """The teacher's and the automatic marks on a question, by answer."""
        return {
            answer.id: group.mark
            for group in self.groups_of(question).groups
            if group.status != "review" and group.mark is not None
            for answer in group.answers
        }

    def class_summary(self, grouped: QuestionGroups) -> dict[str, Any]:
        """The share that met each criterion, and the common wrong ideas, among the answers that have a mark."""
        from markbook.measurement.misconceptions import class_summary

        texts, shares, criteria, by_hand = [], [], [], []
        for group in grouped.groups:
            if group.status != "review" and group.mark is not None:
                met = group.suggestion.criteria_met if group.suggestion else group.first.criteria
                texts += [self.book.layout.written[answer.id].text for answer in group.answers]
                shares += [group.share(group.mark)] * len(group.answers)
                criteria += [met] * len(group.answers)
                by_hand += [group.status == "teacher"] * len(group.answers)
        return class_summary(self.book.layout.questions[grouped.question], texts, shares, criteria, by_hand)

    def unlike_marks(self, grouped: QuestionGroups) -> list[tuple[AnswerGroup, AnswerGroup]]:
        """Equal answers with different marks, then like ones. Any that were pulled out have been seen to."""
        marked = defaultdict(list)
        for group in grouped.having("teacher"):
            if not group.first.apart and not group.written.has_attachment:
                marked[group.written.key].append(group)
        pairs = [(groups[0], other) for groups in marked.values() for other in groups[1:]]
        for first, second in self.suggestions.unlike_marks.get(grouped.question, ()):
            if first in marked and second in marked:
                pairs.append((marked[first][0], marked[second][0]))
        return [(first, second) for first, second in pairs if abs(_share(first) - _share(second)) > 0.005]


def _stamp(book: Book, question: int, suggestions: Suggestions) -> object:
    """All that a question's groups depend on."""
    return book.layout, book.touched[question], suggestions.stamps.get(question, suggestions)


def _share(group: AnswerGroup) -> float:
    return group.share(group.first.score or 0.0)
