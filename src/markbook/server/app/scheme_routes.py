"""Trying out a mark scheme. Nothing here changes the book: a scheme is saved as an edit to its question."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from markbook.errors import InputError
from markbook.review.session import ReviewSession
from markbook.schemes import editing
from markbook.schemes.parser import parse_scheme, rubric_of
from markbook.schemes.rubric import Role, Rubric
from markbook.server.app.state import Current
from markbook.server.app.views import Json, criteria_of
from markbook.tables.questions import Question

router = APIRouter(prefix="/api/questions/{number}")


class SchemeChange(BaseModel):
    kind: Literal["criterion", "allow", "ignore", "reject", "value", "comment", "role"]
    text: str = Field(default="", max_length=2000)
    criterion: int | None = None
    value: float | None = Field(default=None, allow_inf_nan=False)
    line: int = 0
    role: Role = "note"


class SchemeDraft(BaseModel):
    text: str
    maximum: float | None = Field(default=None, gt=0, le=1_000_000)
    change: SchemeChange | None = None


@router.post("/scheme")
def read_scheme(state: Current, number: int, body: SchemeDraft) -> Json:
    """How the text is read, after any `change` has been written into it."""
    with state.locked() as session:
        question = _question(session, number)

    def read(text: str, maximum: float | None) -> Rubric:
        found = rubric_of(replace(question, scheme=text, max_score=maximum))
        return found or parse_scheme(text, maximum, question.text)

    rubric = read(body.text, body.maximum)
    if body.change:
        text = _changed(rubric, body.change)
        is_revalued = body.change.kind == "value"
        rubric = read(text, (read(text, None).total if is_revalued else None) or body.maximum)
    return {
        "text": rubric.text,
        "maximum": rubric.maximum,
        "total": read(rubric.text, None).total,
        "criteria": criteria_of(rubric),
        "lines": [{"text": line.text, "role": line.role, "meaning": line.meaning} for line in rubric.lines],
        "notes": rubric.notes,
    }


@router.get("/points")
def points(state: Current, number: int, criteria: Annotated[list[int], Query(default_factory=list)]) -> Json:
    with state.locked() as session:
        rubric = rubric_of(_question(session, number))
    if rubric is None:
        raise InputError("This question has no mark scheme.")
    return {"points": rubric.points(criteria)}


def _question(session: ReviewSession, number: int) -> Question:
    if number not in session.book.layout.questions:
        raise InputError("There is no such question in this mark book.")
    return session.book.layout.questions[number]


def _changed(rubric: Rubric, change: SchemeChange) -> str:
    match change.kind:
        case "criterion":
            return editing.add_criterion(rubric, change.text, change.value)
        case "value":
            return editing.set_value(rubric, change.criterion or 0, change.value or 0.0)
        case "comment":
            return editing.set_comment(rubric, change.criterion or 0, change.text)
        case "role":
            return editing.read_as(rubric, change.line, change.role)
        case kind:
            return editing.add_guidance(rubric, kind, change.text, change.criterion)
