"""A marker's screen. It has the shape of the lead's, but holds only what is put into it here."""

from typing import Any

from markbook.book.marks import score_range
from markbook.book.scans import scan_of
from markbook.book.standing import Mark
from markbook.grading.reasons import decoded
from markbook.measurement.agreement import LEAD
from markbook.notices import Notice, sentences
from markbook.review.groups import AnswerGroup
from markbook.review.place import Looking
from markbook.review.team.cases import Case, mark_by
from markbook.review.team.desk import Desk, Seat
from markbook.review.team.sharing import Task, size_of
from markbook.schemes.parser import rubric_of
from markbook.schemes.rubric import Rubric, read_numbers
from markbook.server.app.card_reasons import in_a_team
from markbook.server.app.replies import View
from markbook.server.app.screen import cut, evidence, group_fields, question_view, ticks
from markbook.server.app.screen_views import (
    BookScreen,
    CardView,
    EmptyScreen,
    ListedQuestionView,
    MemberView,
    MeterView,
    SpotCheckView,
)
from markbook.server.app.state import AppState

_LONGEST_COMPARED = 2000  # characters
# Reasons that speak to the lead of marks already given. They may be a colleague's, on an answer to be marked blind.
_OF_OTHERS_MARKS = {"nearest_mark", "nearest_saved_mark", "same_answer", "marks_differ", "second_look"}


class GivenView(View):
    marker: str
    score: float
    criteria: list[str]
    comment: str


class LessonView(View):
    """An answer that sets the standard, once the marker has tried it."""

    id: int
    is_scanned: bool
    text: str
    maximum: float
    own: GivenView
    lead: GivenView
    reason: str


class OwnMarkView(View):
    id: int
    text: str
    score: float
    maximum: float


class MarkerScreen(BookScreen):
    marker: str | None  # None is the lead, giving second marks.
    can_flag: bool
    lesson: LessonView | None
    lessons: list[LessonView]
    own_marks: list[OwnMarkView]
    to_help: list[ListedQuestionView]


def marker_screen(state: AppState, desk: Desk, looking: Looking) -> MarkerScreen | EmptyScreen:
    book = state.book
    common: dict[str, Any] = {
        "book": book.path.name,
        "stopped": book.stopped and Notice("lead_must_restart", "Nothing more can be saved. Tell the lead."),
        "undo": desk.undoable(),
        "notes": [],
    }
    if not book.layout.questions:
        return EmptyScreen(**common, questions=[], meter=_meter(0, 0))
    seat = desk.seat(looking)
    sharing, number = seat.sharing, seat.question
    state.background.focus = number if seat.task else state.background.focus
    done = {one: sharing.cases(one).by(desk.marker) for one in seat.own}
    questions = [
        _listed(desk, one, size_of(done[one]), size_of(tasks))
        for one, tasks in seat.own.items()
        if tasks or done[one] or one == number
    ]
    standards = [case for case in done[number] if case in sharing.cases(number).standards]
    latest = book.answers.get(desk.lesson or 0)
    latest_case = latest and sharing.cases(latest.question).of_answer.get(latest.id)
    counts = {"teacher": size_of(done[number]), "auto": 0, "review": size_of(seat.own[number])}
    hers: dict[str, Any] = {
        "doubts": [],
        "readings": [],
        "repeat": None,
        "is_maximum_guessed": False,
        "reopened": 0,
    }
    unused: dict[str, Any] = {name: [] for name in ("listed", "unlike", "moved", "reopened")}
    unused |= dict.fromkeys(("in_batches", "is_checking", "is_marking_again", "has_more"), False)
    unused |= dict.fromkeys(("batch", "class_summary"))
    return MarkerScreen(
        **common,
        questions=questions,
        meter=_meter(sum(one.teacher for one in questions), sum(one.review for one in questions)),
        question=question_view(state.session, state.session.groups_of(number)).model_copy(
            update=counts | hers
        ),
        is_opened=seat.is_opened,
        stage=seat.stage,
        next_question=seat.next_question,
        card=seat.task and _card(desk, seat.task),
        **unused,
        marker=None if desk.marker == LEAD else desk.marker,
        can_flag=desk.marker != LEAD and seat.task is not None and seat.task.kind != "standard",
        lesson=_lesson(desk, latest_case) if latest_case else None,
        lessons=list(filter(None, (_lesson(desk, case) for case in standards))),
        own_marks=[
            OwnMarkView(
                id=case.first.id, text=cut(case.written.text), score=mark.score, maximum=case.written.maximum
            )
            for case in (done[number] if looking.listing == "teacher" else ())
            if case not in standards and (mark := mark_by(case.first, desk.marker))
        ],
        to_help=[] if seat.task else _to_help(desk, seat),
    )


def given_view(mark: Mark, rubric: Rubric | None) -> GivenView:
    met = read_numbers(mark.criteria) or ()
    return GivenView(
        marker=LEAD if mark.source == "teacher" else mark.marker or "",
        score=mark.score,
        criteria=[one.text for one in rubric.criteria if one.number in met] if rubric else [],
        comment=mark.comment,
    )


def compared_text(case: Case) -> str:
    return cut(case.written.text, _LONGEST_COMPARED)


def _lesson(desk: Desk, case: Case) -> LessonView | None:
    own, lead = (mark_by(case.first, name) for name in (desk.marker, LEAD))
    if not (own and lead and case.first.notes.get("standard")) or own is lead:
        return None
    if desk.session.book.is_outdated(case.first):
        return None
    rubric = rubric_of(desk.session.book.layout.questions[case.first.question])
    return LessonView(
        id=case.first.id,
        is_scanned=bool(scan_of(case.first)),
        text=compared_text(case),
        maximum=case.written.maximum,
        own=given_view(own, rubric),
        # Her comment was written for the student, and may name them.
        lead=given_view(lead, rubric).model_copy(update={"comment": ""}),
        reason=case.first.notes.get("reason", ""),
    )


def _card(desk: Desk, task: Task) -> CardView:
    book = desk.session.book
    own = [desk.as_own(answer) for answer in task.answers]
    first = own[0]
    suggestion = task.suggestion and task.suggestion._replace(comment=None, opinion=None, judge_feedback=None)
    group = AnswerGroup(own, task.written, suggestion, "teacher" if first.marks else "review", b"")
    marked = desk.session.groups_of(first.question)
    used = (mark_by(answer, desk.marker) for other in marked.having("teacher") for answer in other.answers)
    reasons = [one for one in decoded(suggestion and suggestion.notices) if one.code not in _OF_OTHERS_MARKS]
    rubric = rubric_of(book.layout.questions[first.question])
    return CardView(
        **group_fields(group, None, evidence(group, rubric)),
        seen=desk.seen(task),
        highest=score_range(book, first)[1],
        comment=first.comment,
        is_reopened=task.kind == "again",
        instead=None,
        reason=sentences(map(in_a_team, reasons)),
        nearest=None,
        comments=list(dict.fromkeys(mark.comment for mark in used if mark and mark.comment))[:4],
        criteria=ticks(group, rubric),
        given_by=None,
        other_marks=[],
        is_apart=False,
        is_exported=False,
        members=[MemberView(id=first.id, text="", name=None)],
        why=_why(desk, task),
        is_blind=task.is_blind,
    )


def _why(desk: Desk, task: Task) -> Notice | None:
    if task.kind == "standard":
        return Notice("task_standard", "Practice: you will see the lead's mark after giving yours")
    if task.kind == "again":
        note = task.first.notes.get("again", {}).get(desk.marker)
        if note is None:
            return Notice("task_edited", "You marked this before the question was edited")
        return Notice("task_sent_back", "The lead asks you to look again. {note}", note=note)
    if task.kind == "own":
        return None
    return (
        Notice("task_double", "Two people mark this one")
        if task.is_blind
        else Notice("task_first", "To mark")
    )


def _listed(desk: Desk, number: int, done: int, left: int) -> ListedQuestionView:
    question = desk.session.book.layout.questions[number]
    return ListedQuestionView(
        id=number,
        label=question.title,
        text=cut(question.text),
        reopened=0,
        teacher=done,
        auto=0,
        review=left,
    )


def _to_help(desk: Desk, seat: Seat) -> list[ListedQuestionView]:
    left = {
        one: size_of(desk.free(seat.sharing.tasks(desk.marker, one, is_helping=True))) for one in seat.own
    }
    return [_listed(desk, number, 0, size) for number, size in left.items() if size]


def _meter(done: int, left: int) -> MeterView:
    nothing = ("imported", "by_markers", "auto", "reopened", "max_error", "unread", "starts_from")
    return MeterView.model_validate(
        {
            "teacher": done,
            "review": left,
            "kind": "none",
            "trust": "none",
            "is_up_to_date": True,
            "warnings": [],
        }
        | dict.fromkeys(nothing, 0)
        | dict.fromkeys(("error", "tested_on", "more_marks", "trouble", "judge"))
        | dict.fromkeys(("is_learning", "is_counting", "is_resuming", "can_stop"), False)
        | {"spot_check": dict.fromkeys(SpotCheckView.model_fields, 0)}
    )
