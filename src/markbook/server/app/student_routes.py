"""The students' totals, and one student: the record for an appeal, merging, separating and deleting."""

from collections import defaultdict
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from markbook.book import students
from markbook.book.attempts import attempt_of
from markbook.book.scans import scan_of
from markbook.book.schema import Answer
from markbook.book.undoing import undo_import, undoable_import
from markbook.grading.reasons import for_page
from markbook.notices import on_page
from markbook.review.export import standing, totals, whose_mark
from markbook.review.session import ReviewSession
from markbook.server.app.replies import View
from markbook.server.app.state import Current
from markbook.tables.identifiers import name_to_show

router = APIRouter(prefix="/api")


class StudentChosen(BaseModel):
    """Sent by POST, so that no student's name stands in an address."""

    student: str


class StudentMerge(StudentChosen):
    into: str


class StudentSeparation(StudentChosen):
    answer: int  # One of the sitting's, which stays the same whatever another tab has done.


class StudentUndo(BaseModel):
    action: int


class QuizTotalView(View):
    assessment: str | None
    total: float | None
    out_of: float | None
    waiting: int | None


class ListedStudentView(View):
    id: str
    name: str
    totals: list[QuizTotalView]


class StandingMarkView(View):
    answer: str
    status: str
    mark: float | None
    score: float | None
    max_score: float
    model: str
    reason: str


class HistoryLineView(View):
    time: str
    who: str
    kind: str
    model: str
    field: str
    old: bool | float | str | None
    new: bool | float | str | None
    suggested: float | None
    whose: str


class RecordedAnswerView(View):
    id: int
    version: int
    title: str
    text: str
    quiz: str
    references: list[str]
    is_scanned: bool
    attempt: str
    comment: str
    source: str | None
    whose: str
    other_marks: dict[str, float]
    now: StandingMarkView | None  # None if it was not shown or not finished.
    exported: StandingMarkView | None
    history: list[HistoryLineView]


class RecordedSittingView(View):
    answer: int
    words: str
    can_leave: bool


class StudentRecordView(View):
    name: str
    totals: list[QuizTotalView]
    has_attempts: bool
    sittings: list[RecordedSittingView]
    answers: list[RecordedAnswerView]


class StudentChangeView(View):
    said: str
    action: int | None  # To undo it by.


class StudentDeletionView(View):
    deleted: int


@router.get("/students")
def everyone(state: Current) -> list[ListedStudentView]:
    with state.locked() as session:
        found = _totals(session)
        return [
            ListedStudentView(id=key, name=name, totals=found[key])
            for key, name in students.students(session.book).items()
        ]


@router.post("/student")
def record(state: Current, body: StudentChosen) -> StudentRecordView:
    with state.locked() as session:
        book, answers = session.book, students.answers_of(session.book, body.student)
        sittings = students.sittings_of(book, body.student)
        return StudentRecordView(
            name=students.name_of(answers[0]),
            totals=_totals(session)[body.student],
            has_attempts=len({attempt_of(answer) or "1" for answer in answers}) > 1,
            sittings=[
                RecordedSittingView(
                    answer=own[0].id,
                    words=students.sitting_words(book, own),
                    can_leave=students.can_leave(own, sittings),
                )
                for own in sittings
            ],
            answers=[_answer(session, answer) for answer in answers],
        )


@router.post("/student/merge")
def merge(state: Current, body: StudentMerge) -> StudentChangeView:
    with state.locked() as session:
        return _changed(state, students.merge_students(session.book, body.student, body.into))


@router.post("/student/separate")
def separate(state: Current, body: StudentSeparation) -> StudentChangeView:
    with state.locked() as session:
        sittings = enumerate(students.sittings_of(session.book, body.student), start=1)
        number = next((at for at, own in sittings if own[0].id == body.answer), 0)
        return _changed(state, students.separate_student(session.book, body.student, number))


@router.post("/student/undo")
def undo(state: Current, body: StudentUndo) -> StudentChangeView:
    with state.locked() as session:
        return StudentChangeView(said=undo_import(session.book, body.action), action=None)


@router.post("/student/delete")
def delete(state: Current, body: StudentChosen) -> StudentDeletionView:
    with state.locked() as session:
        deleted = students.delete_student(session.book, body.student)
        state.notes = []  # They may name the student.
        return StudentDeletionView(deleted=deleted)


def _changed(state: Current, said: str) -> StudentChangeView:
    state.notes, latest = [], undoable_import(state.book)  # The notes were those of an earlier change.
    return StudentChangeView(said=said, action=latest.id if latest else None)


def _totals(session: ReviewSession) -> defaultdict[str, list[QuizTotalView]]:
    found = defaultdict(list)
    table = totals(session, frozen=False) if session.book.answers else None
    for row in [] if table is None else table.iter_rows(named=True):
        found[row["student_id"]].append(QuizTotalView(**row))
    return found


def _answer(session: ReviewSession, answer: Answer) -> RecordedAnswerView:
    question = session.book.layout.questions[answer.question]
    return RecordedAnswerView(
        id=answer.id,
        version=answer.version,
        title=name_to_show(question.id, question.text),
        text=question.text,
        quiz=question.assessment,
        references=list(question.references),
        is_scanned=scan_of(answer) is not None,
        attempt=attempt_of(answer),
        comment=answer.comment,
        source=answer.source,
        whose=whose_mark(answer.source, answer.marker),
        other_marks={name: mark["score"] for name, mark in (answer.other_marks or {}).items()},
        now=_mark(standing(session, answer)),
        exported=_mark(answer.exported),
        history=[
            HistoryLineView(**line, whose=whose_mark(line["source"], line["marker"]))
            for line in students.history(session.book, answer)
        ],
    )


def _mark(found: dict[str, Any] | None) -> StandingMarkView | None:
    if found is None:
        return None
    reason = on_page(found["reason"] or "") or for_page(found.get("notices"))
    return StandingMarkView.model_validate(found | {"reason": reason})
