"""Which question and which answers a marker is shown, given where she has been."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from markbook.review import spot_check
from markbook.review.groups import AnswerGroup, QuestionGroups, is_drawn
from markbook.review.queue import Queue, Turn
from markbook.review.session import ReviewSession

MOST_CHOSEN = 300


class Looking(BaseModel):
    """Where the marker is. The page sends it with each request."""

    tab: str = Field(default="", max_length=64)
    question: int | None = None
    # What is open, which stays while the order changes around it: an answer, or the answers of a batch.
    answer: int | None = None
    batch: list[int] = Field(default=[], max_length=50)
    skipped: list[int] = Field(default=[], max_length=500)
    leaves: list[Literal["enough", "done"]] = []  # At these stages, go on to the next question unasked.
    listing: Literal["next", "auto", "teacher", "unlike", "class"] = "next"
    shown: int = Field(default=6, ge=0)
    names: bool = False
    checking: bool = False
    in_batches: bool | None = None  # By default, where every answer is to be checked.
    marking_again: bool = False  # Going through the marks that an edit reopened.
    chosen: list[int] | None = Field(
        default=None, max_length=MOST_CHOSEN
    )  # Picked under Results, and still to come.


@dataclass(frozen=True)
class Place:
    grouped: QuestionGroups
    turns: list[Turn]
    open: list[AnswerGroup]  # None between questions, one on a card, or a batch.
    is_opened: bool  # The marker chose them, or has them on the screen already.
    in_batches: bool
    is_chosen: bool = False  # It was picked for its mark, which therefore tests nothing.

    @property
    def card(self) -> AnswerGroup | None:
        return self.open[0] if len(self.open) == 1 else None

    def is_sampled(self, group: AnswerGroup) -> bool | None:
        """One opened out of turn is the marker's own choice (None), unless it was in review for being doubtful."""
        if self.is_chosen and group is self.card:
            return False
        reasons = (turn.is_sampled for turn in self.turns if turn.group is group)
        return next(reasons, False if group.status == "review" else None)

    def listed(self, listing: str) -> list[AnswerGroup]:
        if listing in ("auto", "teacher"):
            return sorted(self.grouped.having(listing), key=lambda group: group.mark or 0.0, reverse=True)
        return [turn.group for turn in self.turns if turn.group not in self.open]


def place_of(session: ReviewSession, queue: Queue, looking: Looking) -> Place:
    book, number = session.book, looking.question
    in_batches = book.settings["trust"] == "none" if looking.in_batches is None else looking.in_batches
    opened = _opened(session, looking)
    chosen = (
        [] if opened else _groups(session, [row for row in looking.chosen or () if row in book.answers][:1])
    )
    if opened or chosen:
        number = (opened or chosen)[0].first.question
    elif number is None or number not in book.layout.questions:
        number = queue.next_question() or next(iter(book.layout.questions))
    elif queue.stage(session.groups_of(number)) in looking.leaves and not looking.checking:
        number = queue.next_question(number) or number
    grouped = session.groups_of(number)
    # What was skipped comes last, in the order of skipping.
    late = {answer: at for at, answer in enumerate(looking.skipped, start=1)}
    turns = [] if queue.stage(grouped) == "done" else list(queue.turns(grouped))
    turns.sort(key=lambda turn: late.get(turn.group.first.id, 0))
    if chosen:
        return Place(grouped, turns, chosen, False, in_batches, is_chosen=True)
    if opened or not turns:
        return Place(grouped, turns, opened, bool(opened), in_batches)
    batch = [turns[0].group]
    # A mark confirmed in a batch tests nothing, so an answer drawn at random is still shown alone.
    if in_batches and not turns[0].is_sampled and not is_drawn(batch[0].first):
        found = queue.batch(grouped, around=batch[0]) if late else queue.batch(grouped)
        batch = [group for group in found if not is_drawn(group.first)] or batch
    return Place(grouped, turns, batch, False, in_batches)


def _opened(session: ReviewSession, looking: Looking) -> list[AnswerGroup]:
    book = session.book
    if answers := [row for row in looking.batch or [looking.answer or 0] if row in book.answers]:
        return _groups(session, answers)
    if looking.checking:
        return spot_check.waiting(session)[:1]
    if looking.marking_again and looking.question in book.layout.questions:
        return session.reopened.batch(session.groups_of(looking.question), looking.skipped)
    return []


def _groups(session: ReviewSession, answers: list[int]) -> list[AnswerGroup]:
    """Of answers to the first one's question."""
    found = (session.groups_of(session.book.answers[answers[0]].question).group_of(row) for row in answers)
    return list({group.first.id: group for group in found if group}.values())
