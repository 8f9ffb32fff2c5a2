"""What belongs to one marker at one screen, and not to the book: what was put forward, and what Undo takes back."""

from collections.abc import Iterable

from markbook.book.marks import latest_action, undo, undoable
from markbook.book.schema import Answer, BookError
from markbook.review.groups import AnswerGroup, QuestionGroups
from markbook.review.session import ReviewSession


class Marker:
    """Hold the book's lock while using it. Actions up to `inherited`, from before this start, are anyone's to undo."""

    def __init__(self, session: ReviewSession, tab: str = "", inherited: int = 0) -> None:
        self.session, self.tab, self._inherited = session, tab, inherited
        self._sampled: dict[int, bool | None] = {}
        self._undoable: tuple[object, int | None] = None, None
        self._before_edit: tuple[int, dict[int, float]] = 0, {}

    def put_forward(self, group: AnswerGroup, is_sampled: bool | None, *, is_new: bool) -> None:
        """Remember why an answer is shown. The reason stands while it is open, however the order changes."""
        for answer in group.answers:
            if is_new or answer.id not in self._sampled:
                self._sampled[answer.id] = is_sampled

    def was_sampled(self, answers: Iterable[int]) -> bool | None:
        """True if they were drawn at random, False if chosen as doubtful, None if the marker chose them."""
        first = self.session.book.answers.get(next(iter(answers)))
        if first is None:
            return None
        return False if first.apart else self._sampled.get(first.id)

    def undoable(self) -> int | None:
        """The history is read only after a change, so that a book that another program has locked is still shown."""
        book = self.session.book
        stamp = book.revision, book.database.total_changes
        if stamp != self._undoable[0]:
            try:
                self._undoable = stamp, undoable(book, self.tab, self._inherited)
            except BookError:
                return None
        return self._undoable[1]

    def undo(self, action: int) -> tuple[str, int, list[Answer]]:
        return undo(self.session.book, action, self.session.suggestions.model, self.tab, self._inherited)

    def has_edited(self, before: dict[int, float]) -> None:
        """`before` has the question's settled marks until the edit."""
        self._before_edit = latest_action(self.session.book), before

    def moved(self, grouped: QuestionGroups) -> list[tuple[AnswerGroup, float]]:
        """The marks that the marker's edit changed, each with what it was, while that edit is next to undo."""
        edit, before = self._before_edit
        if edit != self.undoable():
            return []
        found = ((group, before.get(group.first.id)) for group in grouped.groups)
        return [(group, old) for group, old in found if old is not None and group.mark not in (None, old)]
