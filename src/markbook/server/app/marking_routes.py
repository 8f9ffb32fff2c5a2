"""Marking by question. Each change answers with the next screen, and only once it is on the disk."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from markbook.book.marks import edit_question, latest_action, leave_comment, pull_out, undo
from markbook.review import spot_check
from markbook.review.marking import confirm_batch, give_mark, second_look
from markbook.review.session import ReviewSession
from markbook.server.app.state import Current
from markbook.server.app.views import Looking, screen

router = APIRouter(prefix="/api")


class ScreenRequest(BaseModel):
    then: Looking = Looking()


class OnAnswers(ScreenRequest):
    seen: dict[int, int] = Field(min_length=1)


class Mark(OnAnswers):
    score: float | None
    comment: str | None = None
    criteria: list[int] | None = None
    alone: bool = False
    # With this, a mark that needs a second look is not saved, and the reply is `second_look` and no screen.
    may_ask: bool = False
    # Accepted and ignored: the server knows why it showed an answer.
    sampled: bool | None = None
    is_check: bool = False


class BatchRow(BaseModel):
    seen: dict[int, int] = Field(min_length=1)
    score: float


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


class Edit(ScreenRequest):
    version: int
    text: str = Field(max_length=20_000)
    references: list[Annotated[str, Field(max_length=20_000)]] = Field(max_length=500)
    max_score: float
    step: float | None = None
    scheme: str | None = None
    scale_marks: bool = False


@router.get("/screen")
def look(state: Current, looking: Annotated[Looking, Query()]) -> JSONResponse:
    """Asking for a spot check's answer begins one, if none is unfinished."""
    with state.locked() as session:
        if looking.checking and looking.answer is None:
            spot_check.draw(session)
        return JSONResponse(screen(state, looking))


@router.post("/mark")
def mark(state: Current, body: Mark) -> JSONResponse:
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
            sampled=session.was_sampled(body.seen),
            comment=body.comment,
            criteria=body.criteria,
            alone=body.alone,
            tab=body.then.tab,
        )
        return JSONResponse(screen(state, body.then) | {"checked": session.book.answers[first].checked})


@router.post("/confirm")
def confirm(state: Current, body: BatchMarks) -> JSONResponse:
    with state.locked() as session:
        if body.may_ask and (question := _second_look(session, body.rows)):
            return question
        marks = [(row.seen, row.score) for row in body.rows]
        confirm_batch(session.book, marks, session.suggestions, comment=body.comment, tab=body.then.tab)
        return JSONResponse(screen(state, body.then))


@router.post("/comment")
def comment(state: Current, body: Comment) -> JSONResponse:
    with state.locked() as session:
        leave_comment(session.book, body.seen, body.comment, session.suggestions.model, body.then.tab)
        return JSONResponse(screen(state, body.then))


@router.post("/pull-out")
def pull_one_out(state: Current, body: PullOut) -> JSONResponse:
    with state.locked() as session:
        pull_out(session.book, body.seen, session.suggestions.model, body.then.tab, apart=body.apart)
        return JSONResponse(screen(state, body.then))


@router.post("/undo")
def undo_latest(state: Current, body: Undo) -> JSONResponse:
    """The screen opens what the undoing changed."""
    with state.locked() as session:
        then = body.then
        kind, then.question, answers = undo(
            session.book, body.action, session.suggestions.model, then.tab, state.inherited
        )
        if kind == "confirm":
            then.batch = [answer.id for answer in answers]
        elif kind != "edit":
            then.answer, then.checking = answers[0].id, kind == "spot check"
        return JSONResponse(screen(state, then))


@router.post("/questions/{number}")
def edit(state: Current, number: int, body: Edit) -> JSONResponse:
    with state.locked() as session:
        before = session.settled_marks(number)
        edit_question(session.book, number, **body.model_dump(exclude={"then"}), tab=body.then.tab)
        state.before_edit = latest_action(session.book), before
        return JSONResponse(screen(state, body.then))


def _second_look(session: ReviewSession, rows: list[BatchRow]) -> JSONResponse | None:
    doubts = [doubt for row in rows if (doubt := second_look(session, row.seen, row.score))]
    return JSONResponse({"second_look": doubts}) if doubts else None
