"""A test's results in its book's page: the grid, what the teacher says of the test, and the download."""

import base64
from importlib.resources import files
from typing import TYPE_CHECKING

from fastapi import APIRouter, Response
from pydantic import BaseModel

from markbook.book import details, students
from markbook.course.folder import Course
from markbook.notices import Notice, Phrase, on_page
from markbook.server.app.course_state import CourseIfAny, CourseState
from markbook.server.app.replies import View
from markbook.server.app.state import AppState, Current
from markbook.tables.cells import shorten
from markbook.text.collation import name_key

if TYPE_CHECKING:
    from markbook.course.term import Term
    from markbook.course.tests import Test

_WAIT_FOR_GRADER = 5.0  # seconds
_STILL_READING = Notice(
    "still_reading", "The model is reading the answers. Automatic marks will appear here."
)

router = APIRouter()


class DetailsGiven(BaseModel):
    """What is left out stays as it is."""

    assessment: str
    name: str | None = None
    date: str | None = None
    attempt: str | None = None
    boundaries: list[tuple[str, float]] | None = None
    topics: dict[int, str] = {}
    classes: dict[str, str] = {}


class LabelledView(View):
    key: str
    name: str
    label: str


class GradeScaleView(View):
    name: str
    boundaries: list[tuple[str, float]]


class TestResultsView(GradeScaleView):
    assessment: str
    date: str
    attempt: str
    has_resits: bool
    out_of: float
    questions: list[LabelledView]
    students: list[LabelledView]
    notices: list[str]
    markup: str


class ListedStudentView(View):
    id: str
    name: str


class BookResultsView(View):
    tests: list[TestResultsView]
    students: list[ListedStudentView]
    notices: list[str]
    # Those in use in the course, to choose from.
    scales: list[GradeScaleView]
    topics: list[str]
    classes: list[str]


class WorkbookView(View):
    name: str
    content: str  # In base 64.


@router.get("/results.css")
def stylesheet() -> Response:
    """It is the report's too."""
    return Response((files("markbook.reports") / "templates/results.css").read_bytes(), media_type="text/css")


@router.get("/api/results")
def results(state: Current, here: CourseIfAny) -> BookResultsView:
    from markbook.course.pages import classes_of

    catch_up(state)
    term, tests = own_tests(state, here)
    with state.locked() as session:
        everyone = [
            ListedStudentView(id=key, name=name) for key, name in students.students(session.book).items()
        ]
        groups = (group for grouped in session.all_groups() for group in grouped.groups)
        equals = {answer.id: group.first.id for group in groups for answer in group.answers}
    scales = {test.boundaries: test.name for test in term.tests if test.boundaries and test not in tests}
    return BookResultsView(
        tests=[_test(term, test, equals, state.background.trouble) for test in tests],
        students=everyone,
        notices=[] if tests else term.notices,
        scales=[GradeScaleView(name=name, boundaries=list(scale)) for scale, name in scales.items()][:-4:-1],
        topics=sorted(
            {one.topic for test in term.tests for one in test.questions if one.topic}, key=name_key
        ),
        classes=classes_of(term),
    )


@router.post("/api/results")
def describe(state: Current, here: CourseIfAny, body: DetailsGiven) -> View:
    from markbook.course import changes

    with state.locked() as session:
        if given := body.model_dump(exclude={"assessment", "topics", "classes"}, exclude_none=True):
            details.describe_test(session.book, body.assessment, **given)
        if body.topics:
            details.set_topics(session.book, body.topics)
        if body.classes:
            details.set_classes(session.book, body.classes)
    if here and body.classes:  # Or a later book's class would stand in place of the one just given.
        known = students_in_course(state, here)
        changes.set_classes(
            here.course, {known[key]: name for key, name in body.classes.items() if key in known}
        )
    return View()


@router.get("/api/results/excel")
def excel(state: Current, here: CourseIfAny) -> WorkbookView:
    catch_up(state)
    term, tests = own_tests(state, here)
    return workbook_of(term.part(tests), state.book.path.stem)


def catch_up(state: AppState) -> None:
    """Automatic marks that are behind the teacher's are not shown. The first reading is too long to wait for."""
    if state.session.is_read:
        state.background.wait(_WAIT_FOR_GRADER)


def workbook_of(term: "Term", stem: str) -> WorkbookView:
    from markbook.course.workbook import workbook

    name = on_page(Phrase("{name}-results", name=stem)) + ".xlsx"
    return WorkbookView(name=name, content=base64.b64encode(workbook(term)).decode())


def own_tests(state: AppState, here: CourseState | None) -> tuple["Term", list["Test"]]:
    """The book's tests, with what the course knows of its students. A book that is no part of one stands alone."""
    path = state.book.path
    term = here.course.term() if here else None
    if term is None or path not in term.books:
        term = Course(path.parent, lambda: [state.session], only=[path]).term()
    return term, [test for test in term.tests if test.book == path]


def students_in_course(state: AppState, here: CourseState | None) -> dict[str, str]:
    """Who each of the book's students is in the course, by their key in the book."""
    if here is None:
        return {}
    term = here.course.term()
    tests = (test for test in term.tests if test.book == state.book.path)
    return {key: term.student_of(test, key) for test in tests for key in test.people}


def _test(term: "Term", test: "Test", equals: dict[int, int], trouble: str | None) -> TestResultsView:
    from markbook.course.pages import question_labels, test_markup, told_apart

    labelled = zip(question_labels(test), test.questions, strict=True)
    return TestResultsView(
        name=test.name,
        boundaries=list(test.boundaries),
        assessment=test.assessment,
        date=test.date,
        attempt=test.attempt or "best",
        has_resits=test.has_resits,
        out_of=max(test.students["out_of"].drop_nulls(), default=0),
        questions=[
            LabelledView(key=str(number), name=f"{label} {shorten(one.text, 70)}".strip(), label=topic or "")
            for label, (number, one, topic) in labelled
        ],
        students=[
            LabelledView(key=row["student"], name=row["name"], label=row["class"] or "")
            for row in told_apart(test.students.to_dicts(), "student")
        ],
        notices=[
            (trouble or _STILL_READING) if code == "automatic_marks_stale" else one
            for one in test.notices
            if (code := getattr(one, "code", None)) != "best_attempt_counted"  # The grid says so.
        ],
        markup=test_markup(term, test, equals),
    )
