"""Marking by question. Each change answers with the next screen, and only once it is on the disk."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from markbook.book.marks import edit_question, leave_comment, pull_out, read_key_as
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.review import spot_check
from markbook.review.earlier import decide_repeat
from markbook.review.marking import confirm_batch, give_mark, second_look
from markbook.review.place import Looking
from markbook.review.reopened import keep_marks
from markbook.review.session import ReviewSession
from markbook.server.app.replies import View
from markbook.server.app.screen import cut, screen_of
from markbook.server.app.screen_views import Screen
from markbook.server.app.state import Current

router = APIRouter(prefix="/api")


class ScreenRequest(BaseModel):
    then: Looking = Looking()


class OnAnswers(ScreenRequest):
    seen: dict[int, int] = Field(min_length=1)


class GivenMark(OnAnswers):
    score: float | None
    comment: str | None = None
    criteria: list[int] | None = None
    alone: bool = False
    # With this, a mark that needs a second look is not saved, and the reply is `second_look` and no screen.
    may_ask: bool = False


class BatchRow(BaseModel):
    seen: dict[int, int] = Field(min_length=1)
    score: float
    criteria: list[int] | None = None


class BatchMarks(ScreenRequest):
    rows: list[BatchRow] = Field(min_length=1)
    comment: str | None = None
    may_ask: bool = False


class Comment(OnAnswers):
    comment: str


class PullOut(OnAnswers):
    apart: bool = True


class Undo(ScreenRequest):
    action: int


class OnQuestion(ScreenRequest):
    version: int


class Edit(OnQuestion):
    text: str = Field(max_length=20_000)
    references: list[Annotated[str, Field(max_length=20_000)]] = Field(max_length=500)
    max_score: float | None = None
    step: float | None = None
    scheme: str | None = None
    scheme_reading: str | None = None
    scale_marks: bool = False


class KeyVerdict(OnQuestion):
    key_reading: str = Field(max_length=100_000)


class SameQuestion(OnQuestion):
    is_same: bool


class DoubtfulMarkView(View):
    text: str
    size: int
    score: float
    suggested: float


class SecondLookView(View):
    second_look: list[DoubtfulMarkView]


@router.get("/screen")
def look(state: Current, looking: Annotated[Looking, Query()]) -> Screen:
    """Asking for a spot check's answer begins one, if none is unfinished."""
    with state.locked() as session:
        if looking.checking and looking.answer is None:
            spot_check.draw(session)
        return screen_of(state, looking)


@router.get("/answers/{number}", response_class=PlainTextResponse)
def whole_answer(state: Current, number: int) -> str:
    """A screen has only the start of a very long one."""
    with state.locked() as session:
        if number not in session.book.layout.written:
            raise InputError(Notice("no_such_answer", "There is no such answer in this mark book."))
        return session.book.layout.written[number].text


@router.post("/mark")
def mark(state: Current, body: GivenMark) -> Screen | SecondLookView:
    with state.locked() as session:
        rows = [] if body.score is None else [BatchRow(seen=body.seen, score=body.score)]
        if body.may_ask and (question := _second_look(session, rows)):
            return question
        first = next(iter(body.seen))
        give_mark(
            session.book,
            body.seen,
            body.score,
            session.suggestions,
            sampled=state.marker(body.then.tab).was_sampled(body.seen),
            comment=body.comment,
            criteria=body.criteria,
            alone=body.alone,
            tab=body.then.tab,
        )
        return screen_of(state, body.then, checked=session.book.answers[first].checked)


@router.post("/confirm")
def confirm(state: Current, body: BatchMarks) -> Screen | SecondLookView:
    with state.locked() as session:
        if body.may_ask and (question := _second_look(session, body.rows)):
            return question
        marks = [(row.seen, row.score) for row in body.rows]
        criteria = {answer: row.criteria for row in body.rows for answer in row.seen}
        confirm_batch(
            session.book,
            marks,
            session.suggestions,
            comment=body.comment,
            criteria=criteria,
            tab=body.then.tab,
        )
        return screen_of(state, body.then)


@router.post("/comment")
def comment(state: Current, body: Comment) -> Screen:
    with state.locked() as session:
        leave_comment(session.book, body.seen, body.comment, session.suggestions.model, body.then.tab)
        return screen_of(state, body.then)


@router.post("/pull-out")
def pull_one_out(state: Current, body: PullOut) -> Screen:
    with state.locked() as session:
        pull_out(session.book, body.seen, session.suggestions.model, body.then.tab, apart=body.apart)
        return screen_of(state, body.then)


@router.post("/undo")
def undo_latest(state: Current, body: Undo) -> Screen:
    """The screen opens what the undoing changed."""
    with state.locked():
        then = body.then
        kind, then.question, answers = state.marker(then.tab).undo(body.action)
        if kind == "confirm":
            then.batch = [answer.id for answer in answers]
        elif kind not in ("edit", "keep marks"):
            then.answer, then.checking = answers[0].id, kind == "spot check"
        return screen_of(state, then)


@router.post("/questions/{number}")
def edit(state: Current, number: int, body: Edit) -> Screen:
    with state.locked() as session:
        before = session.settled_marks(number)
        edit_question(session.book, number, **body.model_dump(exclude={"then"}), tab=body.then.tab)
        state.marker(body.then.tab).has_edited(before)
        return screen_of(state, body.then)


@router.post("/questions/{number}/repeat")
def repeat(state: Current, number: int, body: SameQuestion) -> Screen:
    with state.locked() as session:
        decide_repeat(session.book, number, body.version, is_same=body.is_same, tab=body.then.tab)
        return screen_of(state, body.then)


@router.post("/questions/{number}/key-reading")
def judge_key_reading(state: Current, number: int, body: KeyVerdict) -> Screen:
    with state.locked() as session:
        read_key_as(session.book, number, body.version, body.key_reading, body.then.tab)
        return screen_of(state, body.then)


@router.post("/questions/{number}/keep")
def keep(state: Current, number: int, body: OnQuestion) -> Screen:
    with state.locked() as session:
        keep_marks(session.book, number, body.version, body.then.tab)
        return screen_of(state, body.then)


def _second_look(session: ReviewSession, rows: list[BatchRow]) -> SecondLookView | None:
    found = (second_look(session, row.seen, row.score) for row in rows)
    doubts = [DoubtfulMarkView(text=cut(doubt.pop("text"), 300), **doubt) for doubt in found if doubt]
    return SecondLookView(second_look=doubts) if doubts else None
