"""All that a marker can ask for. The paths are those of the lead's screen, so that one page serves both."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import PlainTextResponse, Response
from pydantic import Field

from markbook.book.marks import LONGEST_COMMENT
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.review.place import Looking
from markbook.review.team.desk import Desk
from markbook.server.app import paper_routes, scheme_routes
from markbook.server.app.marking_routes import Comment, GivenMark, OnAnswers, Undo
from markbook.server.app.screen_views import EmptyScreen
from markbook.server.app.state import Current
from markbook.server.app.team.marker_views import MarkerScreen, marker_screen

router = APIRouter(prefix="/api")
router.get("/questions/{number}/points")(scheme_routes.points)


async def _desk(state: Current, request: Request) -> Desk:
    return state.desk(request.scope["marker"])


Own = Annotated[Desk, Depends(_desk)]


class FlagForLead(OnAnswers):
    note: str = Field(max_length=LONGEST_COMMENT)


@router.get("/screen")
def look(state: Current, desk: Own, looking: Annotated[Looking, Query()]) -> MarkerScreen | EmptyScreen:
    with state.locked():
        return marker_screen(state, desk, looking)


@router.get("/answers/{number}", response_class=PlainTextResponse)
def whole_answer(state: Current, desk: Own, number: int) -> str:
    with state.locked():
        if not desk.may_read(number):
            raise InputError(Notice("not_your_answer", "That answer is not one for you to mark."))
        return state.book.layout.written[number].text


@router.get("/paper/answers/{number}", response_class=Response)
def answer_picture(state: Current, desk: Own, number: int) -> Response:
    whole_answer(state, desk, number)  # Refuses one that is not theirs.
    return paper_routes.answer_picture(state, number)


@router.post("/mark")
def mark(state: Current, desk: Own, body: GivenMark) -> MarkerScreen | EmptyScreen:
    with state.locked():
        desk.mark(body.seen, body.score, body.comment, body.criteria)
        return marker_screen(state, desk, body.then)


@router.post("/comment")
def comment(state: Current, desk: Own, body: Comment) -> MarkerScreen | EmptyScreen:
    with state.locked():
        desk.comment(body.seen, body.comment)
        return marker_screen(state, desk, body.then)


@router.post("/flag")
def flag(state: Current, desk: Own, body: FlagForLead) -> MarkerScreen | EmptyScreen:
    with state.locked():
        desk.flag(body.seen, body.note)
        return marker_screen(state, desk, body.then)


@router.post("/undo")
def undo_latest(state: Current, desk: Own, body: Undo) -> MarkerScreen | EmptyScreen:
    with state.locked():
        body.then.answer = desk.undo(body.action)
        return marker_screen(state, desk, body.then)
