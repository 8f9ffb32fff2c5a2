"""One student of a book: the record for an appeal, merging, separating and deleting."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from markbook.book import students
from markbook.book.attempts import attempt_of
from markbook.book.scans import scan_of
from markbook.book.schema import Answer
from markbook.book.undoing import undo_import, undoable_import
from markbook.grading.reasons import reason_of
from markbook.review.export import standing, totals, whose_mark
from markbook.review.groups import is_drawn
from markbook.review.session import ReviewSession
from markbook.server.app.course_state import CourseIfAny
from markbook.server.app.replies import View
from markbook.server.app.results_routes import students_in_course
from markbook.server.app.state import Current
from markbook.server.app.term_routes import ReachedView, delete_from_course, sittings_of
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
    is_drawn: bool  # A spot check waits for it, so its automatic mark is not to be seen.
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
    other_books: list[str]  # Those of the course that hold the student too.


class StudentChangeView(View):
    said: str
    action: int | None  # To undo it by.


@router.post("/student")
def record(state: Current, here: CourseIfAny, body: StudentChosen) -> StudentRecordView:
    student = students_in_course(state, here).get(body.student)
    books = [one.book for one in sittings_of(here.course.term(), student)] if here and student else []
    with state.locked() as session:
        book, answers = session.book, students.answers_of(session.book, body.student)
        sittings = students.sittings_of(book, body.student)
        return StudentRecordView(
            name=students.name_of(answers[0]),
            totals=_totals(session, body.student),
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
            other_books=[name for name in books if name != book.path.name],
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
def delete(state: Current, body: StudentChosen) -> ReachedView:
    with state.locked() as session:
        students.delete_student(session.book, body.student)
        state.notes = []  # They may name the student.
        return ReachedView(books=[session.book.path.name], missed=[])


@router.post("/student/delete-everywhere")
def delete_everywhere(state: Current, here: CourseIfAny, body: StudentChosen) -> ReachedView:
    student = students_in_course(state, here).get(body.student)
    return delete_from_course(here, student) if here and student else delete(state, body)


def _changed(state: Current, said: str) -> StudentChangeView:
    state.notes, latest = [], undoable_import(state.book)  # The notes were those of an earlier change.
    return StudentChangeView(said=said, action=latest.id if latest else None)


def _totals(session: ReviewSession, student: str) -> list[QuizTotalView]:
    table = totals(session, frozen=False)
    return (
        [] if table is None else [QuizTotalView(**row) for row in table.filter(student_id=student).to_dicts()]
    )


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
        is_drawn=is_drawn(answer),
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
    reason = reason_of(found["notices"]) if found.get("notices") else found["reason"] or ""
    return StandingMarkView.model_validate(found | {"reason": reason})
