"""The students' totals, and one student: the record for an appeal, and deleting it."""

from collections import defaultdict

from fastapi import APIRouter
from pydantic import BaseModel

from markbook.book import students
from markbook.book.attempts import attempt_of
from markbook.book.schema import Answer
from markbook.review.export import standing, totals, whose_mark
from markbook.review.session import ReviewSession
from markbook.server.app.state import Current
from markbook.server.app.views import Json
from markbook.tables.identifiers import name_to_show

router = APIRouter(prefix="/api")


class Student(BaseModel):
    student: str


@router.get("/students")
def everyone(state: Current) -> list[Json]:
    with state.locked() as session:
        found = _totals(session)
        return [one | {"totals": found[one["id"]]} for one in students.students(session.book)]


# A POST, so that no student's name stands in an address.
@router.post("/student")
def record(state: Current, body: Student) -> Json:
    with state.locked() as session:
        answers = students.answers_of(session.book, body.student)
        has_attempts = len({attempt_of(answer) for answer in answers}) > 1
        return {
            "name": students.name_of(answers[0]),
            "totals": _totals(session)[body.student],
            "has_attempts": has_attempts,
            "answers": [_answer(session, answer) for answer in answers],
        }


@router.post("/student/delete")
def delete(state: Current, body: Student) -> Json:
    with state.locked() as session:
        deleted = students.delete_student(session.book, body.student)
        state.notes = []  # They may name the student.
        return {"deleted": deleted}


def _totals(session: ReviewSession) -> defaultdict[str, list[Json]]:
    found = defaultdict(list)
    table = totals(session, frozen=False) if session.book.answers else None
    for row in [] if table is None else table.iter_rows(named=True):
        found[row["student_id"]].append(
            {name: row[name] for name in ("assessment", "total", "out_of", "waiting")}
        )
    return found


def _answer(session: ReviewSession, answer: Answer) -> Json:
    question = session.book.layout.questions[answer.question]
    return {
        "id": answer.id,
        "version": answer.version,
        "title": name_to_show(question.id, question.text),
        "text": question.text,
        "quiz": question.assessment,
        "references": question.references,
        "attempt": attempt_of(answer),
        "comment": answer.comment,
        "source": answer.source,
        "whose": whose_mark(answer.source, answer.marker),
        "other_marks": answer.other_marks,
        "now": standing(session, answer),
        "exported": answer.exported,
        "history": [
            line | {"whose": whose_mark(line["source"], line["marker"])}
            for line in students.history(session.book, answer)
        ],
    }
