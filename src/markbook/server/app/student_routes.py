"""One student: the record for an appeal, and deleting it."""

from fastapi import APIRouter
from pydantic import BaseModel

from markbook.book import students
from markbook.book.schema import Answer
from markbook.review.export import standing
from markbook.review.session import ReviewSession
from markbook.server.app.state import Current
from markbook.server.app.views import Json

router = APIRouter(prefix="/api")


class Student(BaseModel):
    student: str


@router.get("/students")
def everyone(state: Current) -> list[dict[str, str]]:
    with state.locked() as session:
        return students.students(session.book)


# A POST, so that no student's name stands in an address.
@router.post("/student")
def record(state: Current, body: Student) -> Json:
    with state.locked() as session:
        answers = students.answers_of(session.book, body.student)
        return {
            "name": students.name_of(answers[0]),
            "answers": [_answer(session, answer) for answer in answers],
        }


@router.post("/student/delete")
def delete(state: Current, body: Student) -> Json:
    with state.locked() as session:
        deleted = students.delete_student(session.book, body.student)
        state.notes = []  # They may name the student.
        return {"deleted": deleted}


def _answer(session: ReviewSession, answer: Answer) -> Json:
    question = session.book.layout.questions[answer.question]
    return {
        "id": answer.id,
        "version": answer.version,
        "label": question.title,
        "question": question.text,
        "references": question.references,
        "attempt": answer.cells.get("attempt"),
        "comment": answer.comment,
        "now": standing(session, answer),
        "exported": answer.exported,
        "history": students.history(session.book, answer),
    }
