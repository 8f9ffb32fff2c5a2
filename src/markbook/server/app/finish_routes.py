"""Finishing: exports and the changes since, feedback sheets, and the question report."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import polars as pl
from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from markupsafe import escape
from pydantic import BaseModel

from markbook import reports
from markbook.book import markers
from markbook.book.schema import Answer
from markbook.book.students import name_of
from markbook.course.workbook import export_views
from markbook.errors import InputError
from markbook.formats.writing import table_bytes
from markbook.notices import Notice, Phrase, on_page
from markbook.result import Result
from markbook.review.export import (
    NO_ANSWERS,
    Change,
    decide,
    exporting,
    later_changes,
    layout_as_exported,
    marks_table,
    totals_by,
)
from markbook.review.session import ReviewSession
from markbook.review.team.sharing import Sharing, size_of
from markbook.server.app.guard import REPORT_HEADERS
from markbook.server.app.replies import View
from markbook.server.app.state import AppState, Current
from markbook.tables.identifiers import name_to_show

_WAIT_FOR_GRADER = 20.0  # seconds
_LONGEST_SHOWN = 400  # characters of an answer
_NOT_READY = Notice(
    "grader_not_ready", "The grader is not ready, so no new automatic marks are in this file."
)

Attempt = Literal["best", "first", "last", "average"]

router = APIRouter()


class Export(BaseModel):
    to: Literal["moodle", "canvas", "table"]
    extension: Literal["csv", "xlsx"] = "csv"
    attempt: Attempt | None = None
    assessment: str | None = None
    title: str | None = None
    feedback: bool = False
    withhold_scheme: bool = False


class Feedback(BaseModel):
    extension: Literal["html", "zip"] = "html"
    attempt: Attempt | None = None
    withhold_scheme: bool = False


class MarkerChosen(BaseModel):
    seen: dict[int, int]
    marker: str


class ChangesDecided(BaseModel):
    seen: dict[int, float | None]
    accept: bool


class FrozenMarkView(View):
    mark: float | None  # None once the question is removed.
    max_score: float


class ListedAnswerView(View):
    id: int
    version: int
    label: str
    name: str | None
    text: str


class ChangedMarkView(ListedAnswerView):
    old: FrozenMarkView
    new: FrozenMarkView
    is_new_text: bool
    source: str | None


class MarkersMarkView(View):
    score: float
    comment: str | None = None


class DisputeView(ListedAnswerView):
    marks: dict[str, MarkersMarkView]
    score: float | None
    maximum: float


class FinishView(View):
    assessments: list[str]
    has_attempts: bool  # Some student's total depends on which one counts.
    has_schemes: bool
    frozen: int
    flagged: int  # Answers that a marker has handed to the lead.
    second_marks: int  # Answers that have one of their two marks.
    left_out: int
    stamp: list[int]  # Changes when a report may have.
    changes: list[ChangedMarkView]
    kept_back: list[ChangedMarkView]
    conflicts: list[DisputeView]


class DeliverySummaryView(View):
    notes: list[str]
    warnings: list[str]
    students: int = 0
    rows: int = 0
    review: int = 0
    left_out: Sequence[dict[str, str | None]] = ()
    changes_waiting: int = 0


class DeliveryView(View):
    name: str
    content: str  # In base 64.
    summary: DeliverySummaryView


@router.get("/api/finish")
def overview(state: Current, names: bool = False, attempt: Attempt = "best") -> FinishView:
    with state.locked() as session:
        book = session.book
        questions = layout_as_exported(book)[0].questions
        quizzes = list(dict.fromkeys(question.assessment for question in questions.values()))

        def about(answer: Answer, text: str) -> ListedAnswerView:
            asked = questions[answer.question]
            return ListedAnswerView(
                id=answer.id,
                version=answer.version,
                label=asked.title if quizzes[1:] else name_to_show(asked.id, asked.text),
                name=name_of(answer) if names else None,
                text=text[:_LONGEST_SHOWN],
            )

        def changed(one: Change) -> ChangedMarkView:
            return ChangedMarkView(
                **vars(about(one.answer, one.new["answer"])),
                old=FrozenMarkView.model_validate(one.old),
                new=FrozenMarkView.model_validate(one.new),
                is_new_text=one.new["answer"] != one.old["answer"],
                source=one.answer.source,
            )

        def disputed(answer: Answer) -> DisputeView:
            written = book.layout.written[answer.id]
            marks = {
                name: MarkersMarkView.model_validate(mark)
                for name, mark in (answer.other_marks or {}).items()
            }
            return DisputeView(
                **vars(about(answer, written.text)), marks=marks, score=answer.score, maximum=written.maximum
            )

        found = totals_by(session, attempt) if book.answers else None
        return FinishView(
            assessments=quizzes,
            has_attempts=bool(found and found.undecided.height),
            has_schemes=any(question.scheme for question in questions.values()),
            flagged=sum("flags" in answer.notes for answer in book.answers.values()),
            second_marks=_second_marks(session),
            frozen=sum(bool(answer.exported) for answer in book.answers.values()),
            left_out=found.students.filter(pl.col("waiting") > 0)["student_id"].n_unique() if found else 0,
            stamp=[book.revision, session.suggestions.revision],
            changes=list(map(changed, later_changes(session))),
            kept_back=list(map(changed, later_changes(session, declined=True))),
            conflicts=list(map(disputed, markers.conflicts(book))),
        )


def _second_marks(session: ReviewSession) -> int:
    sharing = Sharing(session)
    questions = session.book.layout.questions if sharing.roster.markers else {}
    return sum(size_of(sharing.cases(number).seconds) for number in questions)


@router.post("/api/changes")
def decide_on_changes(state: Current, body: ChangesDecided) -> View:
    with state.locked() as session:
        decide(session, body.seen, accept=body.accept)
    return View()


@router.post("/api/markers")
def choose_a_marker(state: Current, body: MarkerChosen) -> View:
    with state.locked() as session:
        markers.choose(session.book, body.seen, body.marker)
    return View()


@router.post("/api/export")
def export(state: Current, body: Export) -> DeliveryView:
    stem = state.book.path.stem
    name = f"{stem}-{body.to}.csv"
    if body.to == "table":
        name = f"{on_page(Phrase('{name}-table', name=stem))}.{body.extension}"
    with (
        _settled(state) as (session, warnings),
        exporting(session, **body.model_dump(exclude={"extension"})) as result,
    ):
        views = export_views(session, body.assessment, body.attempt) if name.endswith(".xlsx") else []
        return _delivery(name, table_bytes(result.table, name, views), result, warnings)


@router.post("/api/feedback")
def feedback(state: Current, body: Feedback) -> DeliveryView:
    from markbook.api.feedback import handing_back

    name = f"{on_page(Phrase('{name}-feedback', name=state.book.path.stem))}.{body.extension}"
    options = body.model_dump(exclude={"extension"})
    with _settled(state) as (session, warnings), handing_back(session, **options) as (sheets, result):
        return _delivery(name, sheets.as_file(name), result, warnings)


@contextmanager
def _settled(state: AppState) -> Iterator[tuple[ReviewSession, list[Notice]]]:
    """Suggestions that are behind the marks must not be frozen."""
    _let_grader_catch_up(state)
    with state.locked() as session:
        yield (session, []) if session.is_up_to_date else (ReviewSession(session.book), [_NOT_READY])


@router.get("/reports/questions")
def question_report(state: Current) -> HTMLResponse:
    _let_grader_catch_up(state)
    try:
        page = reports.render(analysis(state.session))
    except InputError as error:
        said = escape(error.on_page())
        page = f'<!doctype html><meta charset="utf-8"><p style="font: 16px system-ui">{said}</p>'
    return HTMLResponse(page, headers=REPORT_HEADERS)


def _let_grader_catch_up(state: AppState) -> None:
    state.book.refresh()
    state.background.wait(_WAIT_FOR_GRADER)


def _delivery(name: str, content: bytes, result: Result, warnings: Sequence[Notice] = ()) -> DeliveryView:
    said = {"warnings": [*result.summary["warnings"], *warnings]}
    summary = DeliverySummaryView.model_validate(result.summary | said)
    return DeliveryView(name=name, content=base64.b64encode(content).decode(), summary=summary)


def analysis(session: ReviewSession) -> Result:
    from markbook.api.analyze import analyze  # Seconds that the first page need not wait.

    with session.book.lock:
        if not session.book.answers:
            raise InputError(NO_ANSWERS)
        table = marks_table(session, frozen=False)
        changed = len(later_changes(session)) + len(later_changes(session, declined=True))
    result = analyze(table)
    if changed:
        template = "This report has the marks as they stand. Changes not yet in any export: {changes:,}."
        result.summary["warnings"].append(Notice("not_exported", template, changes=changed))
    return result
