"""One question's answers in groups that take one mark, each with its standing."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import Literal

from markbook.book.layout import Written
from markbook.book.schema import Answer
from markbook.book.store import Book
from markbook.review.suggestions import Suggestion, Suggestions

Status = Literal["teacher", "auto", "review"]


@dataclass(frozen=True)
class AnswerGroup:
    answers: list[Answer]
    written: Written  # The first answer's.
    suggestion: Suggestion | None
    status: Status
    lot: bytes  # Its place in the random order.

    @property
    def first(self) -> Answer:
        return self.answers[0]

    @property
    def mark(self) -> float | None:
        """The teacher's, or else the one suggested. That is not to be seen while a spot check waits for it."""
        if self.first.score is not None or is_drawn(self.first) or self.suggestion is None:
            return self.first.score
        return self.suggestion.mark

    def share(self, mark: float) -> float:
        return mark / (self.written.maximum or 1.0)

    @property
    def can_be_sampled(self) -> bool:
        if self.status == "teacher" or self.first.apart or self.first.exported:
            return False
        return self.suggestion.can_check if self.suggestion else not self.written.has_attachment


class QuestionGroups:
    def __init__(self, book: Book, question: int, suggestions: Suggestions) -> None:
        self.question, layout = question, book.layout
        members = defaultdict(list)
        for number in layout.answers_to[question]:
            answer, written = book.answers[number], layout.written[number]
            suggestion = suggestions.of(book, answer)
            alone = number if answer.apart or written.has_attachment else 0
            status = status_of(answer, written, suggestion)
            members[written.key, written.maximum, answer.score, alone, status].append(answer)
        asked = layout.questions[question]
        self.has_scheme = bool(asked.scheme)
        name = f"{book.settings['seed']} {asked.assessment}\x1f{asked.id}\x1f"
        self.groups = [
            AnswerGroup(
                rows, layout.written[rows[0].id], suggestions.of(book, rows[0]), status, _lot(name + key)
            )
            for (key, *_, status), rows in members.items()
        ]
        self.counts = Counter({"teacher": 0, "auto": 0, "review": 0})
        for group in self.groups:
            self.counts[group.status] += len(group.answers)
        self.reopened = [group for group in self.groups if any(map(book.is_outdated, group.answers))]
        self.reopened_answers = sum(book.is_outdated(one) for group in self.reopened for one in group.answers)
        sources = Counter(answer.source for group in self.having("teacher") for answer in group.answers)
        self.imported, self.by_markers = sources["file"] + sources["platform"], sources["marker"]
        marked = [group.first for group in self.groups if group.status == "teacher" and group.written.key]
        self.checked = [group for group in self.groups if group.first.checked is not None]
        self.drawn = [group for group in self.groups if is_drawn(group.first)]
        self.fair_marks = sum(answer.sampled is not False for answer in marked)
        self.to_draw_from = sorted((g for g in self.groups if g.can_be_sampled), key=lambda group: group.lot)
        # In review now, but automatic if the model proves good enough.
        self.undecided = sum(group.status == "review" for group in self.to_draw_from)

    def having(self, status: str) -> list[AnswerGroup]:
        return [group for group in self.groups if group.status == status]

    def group_of(self, answer: int) -> AnswerGroup | None:
        return next((group for group in self.groups if any(one.id == answer for one in group.answers)), None)


def is_drawn(answer: Answer) -> bool:
    """Whether a spot check is waiting for its mark."""
    return answer.drawn is not None and answer.score is None


def status_of(answer: Answer, written: Written, suggestion: Suggestion | None) -> Status:
    if answer.score is not None:
        return "teacher"
    if answer.apart:
        return "review"
    frozen = answer.exported
    # An exported mark is not reopened just because the model has grown less sure of it.
    if (
        frozen
        and (frozen["answer"], frozen["status"]) == (written.text, "auto")
        and (suggestion is None or suggestion.mark in (frozen["mark"], answer.declined))
    ):
        return "auto"
    return "auto" if suggestion and suggestion.status == "auto" else "review"


@lru_cache(maxsize=2**17)
def _lot(name: str) -> bytes:
    return blake2b(name.encode(errors="replace"), digest_size=8).digest()
