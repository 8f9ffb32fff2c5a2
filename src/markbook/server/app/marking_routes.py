"""Marking by question. Each change answers with the next screen, and only once it is on the disk."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from markbook.book.marks import edit_question, leave_comment, pull_out, undo
from markbook.review.marking import give_mark
from markbook.server.app.state import Current
from markbook.server.app.views import Looking, screen

router = APIRouter(prefix="/api")


class ScreenRequest(BaseModel):
    then: Looking = Looking()


class OnAnswers(ScreenRequest):
    seen: dict[int, int] = Field(min_length=1)


class Mark(OnAnswers):
    score: float | None
    sampled: bool | None = None  # Accepted and ignored: the session knows why it showed an answer.
    comment: str | None = None
    is_check: bool = False


class Comment(OnAnswers):
    comment: str


class Undo(ScreenRequest):
    action: int


class Edit(ScreenRequest):
    version: int
    text: str = Field(max_length=20_000)
    references: list[Annotated[str, Field(max_length=20_000)]] = Field(max_length=500)
    max_score: float
    step: float | None = None
    scale_marks: bool = False


@router.get("/screen")
def look(state: Current, looking: Annotated[Looking, Query()]) -> JSONResponse:
    with state.locked():
        return JSONResponse(screen(state, looking))


@router.post("/mark")
def mark(state: Current, body: Mark) -> JSONResponse:
    with state.locked() as session:
        give_mark(
            session.book,
            body.seen,
            body.score,
            session.suggestions,
            sampled=body.is_check or session.was_sampled(body.seen),
            comment=body.comment,
            is_check=body.is_check,
        )
        return JSONResponse(screen(state, body.then))


@router.post("/comment")
def comment(state: Current, body: Comment) -> JSONResponse:
    with state.locked() as session:
        leave_comment(session.book, body.seen, body.comment, session.suggestions.model)
        return JSONResponse(screen(state, body.then))


@router.post("/pull-out")
def pull_one_out(state: Current, body: OnAnswers) -> JSONResponse:
    with state.locked() as session:
        pull_out(session.book, body.seen, session.suggestions.model)
        return JSONResponse(screen(state, body.then))


@router.post("/undo")
def undo_latest(state: Current, body: Undo) -> JSONResponse:
    with state.locked() as session:
        body.then.answer = undo(session.book, body.action, session.suggestions.model).id
        return JSONResponse(screen(state, body.then))


@router.post("/questions/{number}")
def edit(state: Current, number: int, body: Edit) -> JSONResponse:
    with state.locked() as session:
        edit_question(session.book, number, **body.model_dump(exclude={"then"}))
        return JSONResponse(screen(state, body.then))
