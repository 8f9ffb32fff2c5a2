"""The lead's Team page: her markers and their work, her queue, and how far they all agree."""

from collections import Counter
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from markbook.api.agreement import agreement_of
from markbook.book.marks import LONGEST_COMMENT
from markbook.book.scans import scan_of
from markbook.errors import InputError
from markbook.measurement.agreement import LEAD
from markbook.notices import Notice
from markbook.reports import render
from markbook.result import Result
from markbook.review.ratings import rated_in
from markbook.review.team.cases import Case
from markbook.review.team.moderation import send_back, set_standard, settle
from markbook.review.team.roster import change_roster, check_marker, give_link, revoke_link, roster_of
from markbook.review.team.sharing import Sharing, class_columns, size_of
from markbook.schemes.parser import rubric_of
from markbook.server.app.guard import REPORT_HEADERS
from markbook.server.app.replies import View
from markbook.server.app.state import AppState, Current
from markbook.server.app.team.marker_views import GivenView, compared_text, given_view

router = APIRouter()

_QUEUE_SHOWN = 20
_OWN_SHOWN = 30


class NamedMarker(BaseModel):
    name: str = Field(max_length=1000)
    is_new: bool = False  # Refuse a name that has a link, which would otherwise stop working.


class TeamSettings(BaseModel):
    double: float = Field(ge=0, le=1)
    standards: int = Field(ge=0, le=20)
    by: str | None


class ChosenOwner(BaseModel):
    part: str
    marker: str | None  # None leaves it to Markbook.


class OnCase(BaseModel):
    seen: dict[int, int] = Field(min_length=1)


class ChosenStandard(OnCase):
    is_standard: bool
    reason: str = Field(max_length=LONGEST_COMMENT)


class Settlement(OnCase):
    score: float | None


class SentBack(BaseModel):
    marker: str
    question: int
    note: str = Field(max_length=LONGEST_COMMENT)


class LinkView(View):
    name: str
    link: str


class WorkloadView(View):
    name: str
    has_link: bool
    marked: int
    left: dict[str, int]  # By the kind of task.


class PartView(View):
    part: str
    label: str
    owners: list[str]
    chosen: str | None
    left: int


class TeamQuestionView(View):
    id: int
    label: str
    standards: int


class CaseView(View):
    id: int
    seen: dict[int, int]
    label: str
    question: str
    key: str
    is_scanned: bool
    text: str
    maximum: float
    score: float | None
    marks: list[GivenView]
    flags: dict[str, str]
    is_standard: bool
    reason: str


class FiguresView(View):
    marker: str
    n: int
    exact: float | None
    exact_low: float | None
    exact_high: float | None
    leniency: float | None
    leniency_low: float | None
    leniency_high: float | None
    n_with_lead: int
    from_lead: float | None
    from_lead_low: float | None
    from_lead_high: float | None
    flag: Literal["harsh", "lenient"] | None


class TeamView(View):
    is_local: bool  # The links work on this computer only.
    markers: list[WorkloadView]
    own_seconds: int  # Second marks that nobody but the lead can give.
    parts: list[PartView]
    double: float
    standards: int
    by: str | None
    class_columns: list[str]
    questions: list[TeamQuestionView]
    own_marks: list[CaseView]  # On the question asked for.
    queue: list[CaseView]
    waiting: int
    figures: list[FiguresView]


@router.get("/api/team")
def overview(state: Current, request: Request, question: int | None = None) -> TeamView:
    figures = _agreement(state).summary["markers"]
    with state.locked() as session:
        sharing, asked = Sharing(session), session.book.layout.questions
        roster, cases = sharing.roster, {number: sharing.cases(number) for number in asked}
        queue = [case for found in cases.values() for case in found.all if case.waits_for_lead]
        queue.sort(key=lambda case: "flags" not in case.first.notes)
        shown = cases.get(question or 0) or next(iter(cases.values()), None)
        own = dict.fromkeys([*shown.standards, *shown.of_lead[:_OWN_SHOWN]] if shown else ())
        left = Counter(
            sharing.part_of(task.first)
            for number in asked
            for task in sharing.firsts(number)
            for _ in task.answers
        )
        return TeamView(
            is_local=request.app.state.address.base.startswith("http:"),
            markers=[_workload(sharing, name) for name in roster.links],
            own_seconds=sum(_workload(sharing, LEAD).left.values()),
            parts=[
                PartView(
                    part=part,
                    label=part if roster.by else asked[int(part)].title,
                    owners=owners,
                    chosen=roster.chosen.get(part) if [roster.chosen.get(part)] == owners else None,
                    left=left[part],
                )
                for part, owners in sharing.owners.items()
            ],
            double=roster.double,
            standards=roster.standards,
            by=roster.by,
            class_columns=class_columns(session.book),
            questions=[
                TeamQuestionView(id=number, label=asked[number].title, standards=len(found.standards))
                for number, found in cases.items()
            ],
            own_marks=[_case(sharing, case) for case in sorted(own, key=lambda case: case.first.id)],
            queue=[_case(sharing, case) for case in queue[:_QUEUE_SHOWN]],
            waiting=len(queue),
            figures=figures,
        )


@router.get("/reports/agreement")
def report(state: Current) -> HTMLResponse:
    return HTMLResponse(render(_agreement(state)), headers=REPORT_HEADERS)


@router.post("/api/team/link")
def new_link(state: Current, request: Request, body: NamedMarker) -> LinkView:
    """The link is shown this once. The book keeps only enough to know it by."""
    with state.locked() as session:
        if body.is_new and body.name.casefold().split() in (
            name.casefold().split() for name in roster_of(session.book).markers
        ):
            raise InputError(
                Notice("marker_name_taken", "'{name}' is taken. Choose another name.", name=body.name)
            )
        name, secret = give_link(session.book, body.name, kept=Sharing(session).begun())
    return LinkView(name=name, link=request.app.state.address.link(secret))


@router.post("/api/team/revoke")
def revoke(state: Current, body: NamedMarker) -> View:
    with state.locked() as session:
        revoke_link(session.book, body.name, kept=Sharing(session).begun())
        state.holds.release(body.name)
    return View()


@router.post("/api/team/settings")
def change_settings(state: Current, body: TeamSettings) -> View:
    with state.locked() as session:
        is_shared_anew = body.by != roster_of(session.book).by
        if is_shared_anew and body.by not in (None, *class_columns(session.book)):
            raise InputError(Notice("no_class_column", "That column does not name the classes."))
        change_roster(
            session.book, **body.model_dump(), **({"chosen": {}, "kept": {}} if is_shared_anew else {})
        )
    return View()


@router.post("/api/team/owner")
def choose_owner(state: Current, body: ChosenOwner) -> View:
    with state.locked() as session:
        sharing = Sharing(session)
        if body.part not in sharing.owners:
            raise InputError(Notice("no_such_part", "There is no such question or class in this mark book."))
        if body.marker not in (None, LEAD):
            check_marker(session.book, body.marker or "")
        chosen = {
            part: name for part, name in (sharing.roster.chosen | {body.part: body.marker}).items() if name
        }
        change_roster(session.book, chosen=chosen, kept=sharing.begun())
    return View()


@router.post("/api/team/standard")
def choose_standard(state: Current, body: ChosenStandard) -> View:
    with state.locked() as session:
        set_standard(session.book, body.seen, is_standard=body.is_standard, reason=body.reason)
    return View()


@router.post("/api/team/settle")
def settle_case(state: Current, body: Settlement) -> View:
    with state.locked() as session:
        settle(session.book, body.seen, body.score)
    return View()


@router.post("/api/team/send-back")
def send_work_back(state: Current, body: SentBack) -> View:
    with state.locked() as session:
        send_back(session.book, body.marker, body.question, body.note)
    return View()


def _agreement(state: AppState) -> Result:
    """Worked out without the lock, so that no marker waits for it."""
    with state.locked() as session:
        layout, answers = session.book.layout, list(session.book.answers.values())
    return agreement_of(rated_in(layout, answers))


def _workload(sharing: Sharing, name: str) -> WorkloadView:
    questions, has_link = sharing.book.layout.questions, name == LEAD or name in sharing.roster.markers
    tasks = [task for number in questions for task in sharing.tasks(name, number)] if has_link else []
    return WorkloadView(
        name=name,
        has_link=has_link,
        marked=sum(size_of(sharing.cases(number).by(name)) for number in questions),
        left=Counter(task.kind for task in tasks for _ in task.answers),
    )


def _case(sharing: Sharing, case: Case) -> CaseView:
    first = case.first
    question = sharing.book.layout.questions[first.question]
    return CaseView(
        id=first.id,
        seen={answer.id: answer.version for answer in case.answers},
        label=question.title,
        question=question.text,
        key=question.scheme or "\n".join(question.references),
        is_scanned=bool(scan_of(first)),
        text=compared_text(case),
        maximum=case.written.maximum,
        score=first.score,
        marks=[given_view(mark, rubric_of(question)) for mark in first.marks if mark.source != "platform"],
        flags=first.notes.get("flags", {}),
        is_standard=case in sharing.cases(first.question).standards,
        reason=first.notes.get("reason", ""),
    )
