"""Marking by question. Each change answers with the next screen, and only once it is on the disk."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from markbook.book import editing, marks
from markbook.web.session import Current
from markbook.web.views import Looking, screen

router = APIRouter(prefix="/api")


class Request(BaseModel):
    then: Looking = Looking()


class OnAnswers(Request):
    seen: dict[int, int] = Field(min_length=1)


class Mark(OnAnswers):
    score: float | None
    sampled: bool | None = None
    comment: str | None = None
    is_check: bool = False


class Comment(OnAnswers):
    comment: str


class Undo(Request):
    action: int


class Edit(Request):
    version: int
    text: str = Field(max_length=20_000)
    references: list[Annotated[str, Field(max_length=20_000)]] = Field(max_length=500)
    max_score: float
    step: float | None = None
    scale_marks: bool = False


@router.get("/screen")
def look(session: Current, looking: Annotated[Looking, Query()]) -> JSONResponse:
    with session.at_desk():
        return JSONResponse(screen(session, looking))


@router.post("/mark")
def mark(session: Current, body: Mark) -> JSONResponse:
    with session.at_desk() as desk:
        marks.give_mark(
            desk.book,
            body.seen,
            body.score,
            desk.suggestions,
            sampled=body.sampled,
            comment=body.comment,
            is_check=body.is_check,
        )
        return JSONResponse(screen(session, body.then))


@router.post("/comment")
def comment(session: Current, body: Comment) -> JSONResponse:
    with session.at_desk() as desk:
        marks.leave_comment(desk.book, body.seen, body.comment, desk.suggestions.model)
        return JSONResponse(screen(session, body.then))


@router.post("/pull-out")
def pull_out(session: Current, body: OnAnswers) -> JSONResponse:
    with session.at_desk() as desk:
        marks.pull_out(desk.book, body.seen, desk.suggestions.model)
        return JSONResponse(screen(session, body.then))


@router.post("/undo")
def undo(session: Current, body: Undo) -> JSONResponse:
    with session.at_desk() as desk:
        body.then.answer = marks.undo(desk.book, body.action, desk.suggestions.model).id
        return JSONResponse(screen(session, body.then))


@router.post("/questions/{number}")
def edit(session: Current, number: int, body: Edit) -> JSONResponse:
    with session.at_desk() as desk:
        editing.edit_question(desk.book, number, **body.model_dump(exclude={"then"}))
        return JSONResponse(screen(session, body.then))
