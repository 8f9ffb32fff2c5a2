"""The term's results in the course's page, and what the teacher says of who is who."""

from typing import TYPE_CHECKING, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from markbook.errors import InputError
from markbook.notices import Notice
from markbook.server.app.course_state import CourseState, CurrentCourse
from markbook.server.app.replies import View
from markbook.server.app.results_routes import LabelledView, WorkbookView, catch_up, stylesheet, workbook_of

if TYPE_CHECKING:
    from markbook.course.term import Term

router = APIRouter()
router.get("/results.css")(stylesheet)


class ClassChosen(BaseModel):
    """Sent by POST, so that no name stands in an address."""

    group: str | None = None


class PagesWanted(ClassChosen):
    student: str | None = None


class WhoIsWho(BaseModel):
    verdict: Literal["same", "different", "undecided"]
    groups: list[list[str]] = Field(min_length=1)


class CourseStudent(BaseModel):
    student: str


class StudentInBook(CourseStudent):
    book: str


class ClassesGiven(BaseModel):
    classes: dict[str, str]


class SittingView(View):
    book: str
    name: str  # As that book knows them.


class PersonView(View):
    student: str
    name: str
    group: str | None
    sittings: list[SittingView]


class MaybeSameView(View):
    people: list[PersonView]
    why: str


class TermView(View):
    course: str
    group: str | None
    classes: list[str]
    students: list[LabelledView]
    has_tests: bool
    books: dict[str, str]  # The address of each, by its file's name.
    notices: list[str]
    about_tests: list[str]
    likely: list[MaybeSameView]
    confirmed: list[PersonView]
    refused: list[list[PersonView]]
    markup: str


class StudentPagesView(View):
    students: list[LabelledView]  # Of the class, to turn to.
    person: PersonView | None
    is_undecided: bool  # Some of their results may stand under another student.
    markup: str


class ReachedView(View):
    books: list[str]
    missed: list[str]


@router.post("/api/results")
def results(here: CurrentCourse, body: ClassChosen) -> TermView:
    from markbook.course.pages import about, classes_of, term_markup

    term = _term(here)
    classes, people = classes_of(term), _people(term)
    group = body.group if body.group in classes else None
    return TermView(
        course=here.folder.name,
        group=group,
        classes=classes,
        students=_students(term, None),
        has_tests=bool(term.tests),
        books={book.name: here.address_of(book) for book in term.books if book},
        notices=[one for one in term.notices if getattr(one, "code", None) != "may_be_same_students"],
        about_tests=[about(test, notice) for test in term.tests for notice in test.notices],
        likely=[
            MaybeSameView(people=[people[student] for student in one.students], why=one.why)
            for one in term.likely_same()
        ],
        confirmed=[people[student] for student in term.confirmed()],
        refused=[[people[student] for student in students] for students in term.refused()],
        markup=term_markup(term, group) if people else "",
    )


@router.post("/api/results/pages")
def pages(here: CurrentCourse, body: PagesWanted) -> StudentPagesView:
    from markbook.course.pages import classes_of, students_markup

    term = _term(here)
    group = body.group if body.group in classes_of(term) else None
    doubtful = {student for one in term.likely_same() for student in one.students}
    return StudentPagesView(
        is_undecided=body.student in doubtful if body.student else bool(doubtful),
        students=_students(term, group),
        person=_people(term).get(body.student or ""),
        markup=students_markup(term, here.folder.name, None if body.student else group, body.student),
    )


@router.get("/api/results/excel")
def excel(here: CurrentCourse) -> WorkbookView:
    return workbook_of(_term(here), here.folder.name)


@router.post("/api/results/classes")
def give_classes(here: CurrentCourse, body: ClassesGiven) -> ReachedView:
    from markbook.course.changes import set_classes

    return ReachedView(**vars(set_classes(here.course, body.classes)))


@router.post("/api/results/who")
def decide(here: CurrentCourse, body: WhoIsWho) -> ReachedView:
    from markbook.course import changes

    if body.verdict == "same":
        return ReachedView(**vars(changes.confirm_same(here.course, body.groups)))
    change = changes.confirm_different if body.verdict == "different" else changes.ask_again
    return ReachedView(**vars(change(here.course, body.groups[0])))


@router.post("/api/results/separate")
def separate(here: CurrentCourse, body: StudentInBook) -> ReachedView:
    from markbook.course import changes

    book = next((path for path in here.course.paths() if path.name == body.book), None)
    if book is None:
        raise InputError(Notice("no_book", "There is no such mark book."))
    return ReachedView(**vars(changes.separate(here.course, body.student, book)))


@router.post("/api/results/delete")
def delete(here: CurrentCourse, body: CourseStudent) -> ReachedView:
    return delete_from_course(here, body.student)


def delete_from_course(here: CourseState, student: str) -> ReachedView:
    from markbook.course.changes import delete_student

    reached = delete_student(here.course, student)
    for state in here.open_books().values():
        state.notes = []  # They may name the student.
    return ReachedView(**vars(reached))


def sittings_of(term: "Term", student: str) -> list[SittingView]:
    books = (term.books[source] for source, _ in term.sitters[student])
    return [
        SittingView(book=book.name, name=one.key if one.name in one.key else f"{one.name} ({one.key})")
        for book, one in zip(books, term.people(student), strict=True)
        if book
    ]


def _term(here: CourseState) -> "Term":
    for state in here.open_books().values():
        catch_up(state)
    return here.course.term()


def _people(term: "Term") -> dict[str, PersonView]:
    return {
        student: PersonView(student=student, name=name, group=group, sittings=sittings_of(term, student))
        for student, name, group in term.students["student", "name", "class"].rows()
    }


def _students(term: "Term", group: str | None) -> list[LabelledView]:
    from markbook.course.pages import told_apart

    return [
        LabelledView(key=row["student"], name=row["name"], label=row["class"] or "")
        for row in told_apart(term.students.to_dicts(), "student_id")
        if group in (None, row["class"])
    ]
