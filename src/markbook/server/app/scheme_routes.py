"""Drafting and checking a mark scheme's table. It is saved elsewhere, as an edit to its question."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from markbook.errors import InputError
from markbook.judge.schemes import draft_by
from markbook.notices import Notice
from markbook.review.judging import agreed_judge
from markbook.review.session import ReviewSession
from markbook.schemes.alternatives import phrases_of
from markbook.schemes.parser import criterion_in, parse_scheme, rubric_of
from markbook.schemes.reading import GUIDANCE, Row, SchemeReading, digest_of, faults_in, write_reading
from markbook.schemes.rubric import numbered_after, rubric_from
from markbook.server.app.replies import View
from markbook.server.app.state import Current
from markbook.tables.questions import Question

router = APIRouter(prefix="/api/questions/{number}")

_LONGEST_ROW = 5000  # characters


class PastedScheme(BaseModel):
    text: str
    maximum: float = Field(gt=0, le=1_000_000)
    by_judge: bool = False


class SchemeDraft(View):
    reading: SchemeReading
    notes: list[str]  # What was assumed.
    unscaled: float | None  # The scheme's own total, if its values were scaled to the maximum.
    is_confirmed: bool
    next_number: int
    judge: str  # Where the scheme would be sent for a judge's reading. Empty if none is set and agreed.


class EditedScheme(BaseModel):
    text: str
    reading: SchemeReading


class SchemeCheck(View):
    fault: str = ""  # Why it cannot be saved.
    faulty_row: int = 0  # From 1.
    total: float = 0.0
    stored: str = ""  # What confirms it, as `scheme_reading`.


class Rewording(BaseModel):
    row: Row
    before: str = Field(max_length=_LONGEST_ROW)


class SchemePoints(View):
    points: float


@router.post("/scheme")
def draft_scheme(state: Current, number: int, body: PastedScheme) -> SchemeDraft:
    """The saved table if the text is the saved one, or else a draft whose criteria keep the numbers that they had."""
    with state.locked() as session:
        question, judge = _question(session, number), agreed_judge(session.book.settings)
    saved = rubric_of(question)
    references = tuple(text for text in question.references if text != body.text)
    rubric = parse_scheme(body.text, body.maximum, question.text, references)
    if body.by_judge and judge:
        rubric = draft_by(judge, body.text, body.maximum, question.text)
    elif saved and saved.is_confirmed and saved.reading.scheme == rubric.reading.scheme:
        rubric = saved
    reading = numbered_after(saved, rubric) if saved and saved is not rubric else rubric.reading
    return SchemeDraft(
        reading=reading,
        notes=list(rubric.notes),
        unscaled=next(
            (note.parameters["total"] for note in rubric.notes if note.code == "scheme_total"), None
        ),
        is_confirmed=rubric.is_confirmed,
        next_number=max(rubric_from(reading).next_number, saved.next_number if saved else 1),
        judge=judge.destination if judge else "",
    )


@router.post("/scheme/check")
def check_scheme(number: int, body: EditedScheme) -> SchemeCheck:
    reading = replace(body.reading, scheme=digest_of(body.text))
    for fault in faults_in(reading):
        return SchemeCheck(fault=fault, faulty_row=fault.parameters.get("row", 0))
    return SchemeCheck(total=rubric_from(reading).total, stored=write_reading(reading))


@router.post("/scheme/row")
def reword_row(number: int, body: Rewording) -> Row:
    """The row with wordings drafted from its new text, in place of those drafted from its old. Her own stay."""
    row = body.row
    if len(row.text) > _LONGEST_ROW:
        template = "A row of a mark scheme may have {most:,} characters."
        raise InputError(Notice("scheme_row_long", template, most=_LONGEST_ROW))
    old, new = criterion_in(body.before), criterion_in(row.text)
    own = [
        text for text in row.wordings if text not in (*old.wordings, *phrases_of(body.before, is_list=True))
    ]
    drafted = phrases_of(row.text, is_list=True) if row.kind in GUIDANCE else new.wordings
    style = "described" if row.kind == "level" else new.style
    return replace(row, wordings=tuple(dict.fromkeys([*drafted, *own])), style=style, sentences=new.sentences)


@router.get("/points")
def points(
    state: Current, number: int, criteria: Annotated[list[int], Query(default_factory=list)]
) -> SchemePoints:
    with state.locked() as session:
        rubric = rubric_of(_question(session, number))
    if rubric is None:
        raise InputError(Notice("no_scheme", "This question has no mark scheme."))
    return SchemePoints(points=rubric.points(criteria))


def _question(session: ReviewSession, number: int) -> Question:
    if number not in session.book.layout.questions:
        raise InputError(Notice("no_such_question", "There is no such question in this mark book."))
    return session.book.layout.questions[number]
