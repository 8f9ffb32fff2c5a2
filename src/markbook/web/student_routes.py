"""One student: the record for an appeal, and deleting it."""

from fastapi import APIRouter
from pydantic import BaseModel

from markbook.book import students
from markbook.book.desk import Desk
from markbook.book.freezing import standing
from markbook.book.records import Answer
from markbook.web.session import Current
from markbook.web.views import Json

router = APIRouter(prefix="/api")


class Student(BaseModel):
    student: str


@router.get("/students")
def everyone(session: Current) -> list[dict[str, str]]:
    with session.at_desk() as desk:
        return students.students(desk.book)


# A POST, so that no student's name stands in an address.
@router.post("/student")
def record(session: Current, body: Student) -> Json:
    with session.at_desk() as desk:
        answers = students.answers_of(desk.book, body.student)
        return {
            "name": students.name_of(answers[0]),
            "answers": [_answer(desk, answer) for answer in answers],
        }


@router.post("/student/delete")
def delete(session: Current, body: Student) -> Json:
    with session.at_desk() as desk:
        deleted = students.delete_student(desk.book, body.student)
        session.notes = []  # They may name the student.
        return {"deleted": deleted}


def _answer(desk: Desk, answer: Answer) -> Json:
    question = desk.book.layout.questions[answer.question]
    return {
        "id": answer.id,
        "version": answer.version,
        "label": question.title,
        "question": question.text,
        "references": question.references,
        "attempt": answer.cells.get("attempt"),
        "comment": answer.comment,
        "now": standing(desk, answer),
        "exported": answer.exported,
        "history": students.history(desk.book, answer),
    }
