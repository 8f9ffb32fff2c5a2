"""Results as sheets of a workbook, in the reader's language."""

from collections.abc import Sequence

import polars as pl

from markbook.course.grid import grid, summary
from markbook.course.term import Term
from markbook.course.tests import Test, tests_of
from markbook.errors import InputError
from markbook.formats.workbook_views import Cell, SheetView
from markbook.formats.writing import table_bytes
from markbook.notices import Phrase, on_page
from markbook.review.session import ReviewSession

_STATES = {
    "waiting": Phrase("Not marked yet"),
    "absent": Phrase("Absent"),
    "unfinished": Phrase("Did not finish"),
}
_WHO = (Phrase("Name"), Phrase("Student id"), Phrase("Class"))
_MEAN = Phrase("Mean, %")


def workbook(term: Term) -> bytes:
    """It opens on the test's grid, or of several tests on the students by tests. No mark is frozen."""
    views = list(map(_grid_view, term.tests))
    by_topic = [_topics_view(term)] if term.topics.height else []
    views = [_tests_view(term), *by_topic, *views] if len(views) > 1 else [*views, *by_topic]
    return table_bytes(term.table(), "results.xlsx", views)


def export_views(
    session: ReviewSession, assessment: str | None = None, attempt: str | None = None
) -> list[SheetView]:
    """The grids that go beside a book's exported marks. Marks that allow no totals are exported without."""
    try:
        tests = tests_of(session, attempt)
    except InputError:
        return []
    note = Phrase("Marks changed on this sheet are not read back. Change them on the sheet “Markbook”.")
    chosen = [test for test in tests if assessment in (None, test.assessment) and test.students.height]
    return [_grid_view(test, [note], is_alone=len(chosen) == 1) for test in chosen]


def _grid_view(test: Test, notes: Sequence[str] = (), *, is_alone: bool = False) -> SheetView:
    marks = {
        (student, number): Cell(round(mark, 4), "automatic" if status == "auto" else "")
        for student, number, mark, status in grid(test)["student", "question", "mark", "status"].iter_rows()
        if mark is not None
    }
    numbers, means, has_grades = (
        [asked.number for asked in test.questions],
        summary(test),
        bool(test.boundaries),
    )
    rows = [
        [
            Cell(one["name"]),
            Cell(one["student"] if test.people[one["student"]].has_id else None),
            Cell(one["class"]),
            *(marks.get((one["student"], number), Cell(None)) for number in numbers),
            _total(one["total"], one["state"]),
            Cell(one["out_of"]),
            Cell(one["percent"], "percent"),
            *[Cell(one["grade"])] * has_grades,
        ]
        for one in test.students.iter_rows(named=True)
    ]
    if any(cell.style for cell in marks.values()):
        notes = [Phrase("Automatic marks are in blue italics."), *notes]
    ends = [Phrase("Total"), Phrase("Out of"), "%", *[Phrase("Grade")] * has_grades]
    names = [question.id if len(question.id) <= 8 else question.opening for _, question, _ in test.questions]
    footer = [
        _row(Phrase("Out of"), [asked.question.max_score for asked in test.questions], ""),
        _row(_MEAN, [*means.questions.values(), None, None, means.mean], "mean"),
    ]
    if any(asked.topic for asked in test.questions):
        footer.append(_row(Phrase("Topic"), [asked.topic for asked in test.questions], ""))
    name = Phrase("Results") if is_alone else test.name
    return SheetView(
        on_page(name), on_page([test.name, *notes]), on_page([*_WHO, *names, *ends]), rows, footer
    )


def _tests_view(term: Term) -> SheetView:
    cells = {
        (student, test): _total(total, state)
        for student, test, total, state in term.totals["student", "test", "total", "state"].iter_rows()
    }
    maxima = dict(term.totals.group_by("test").agg(pl.col("out_of").max()).rows())
    footer = [_row(Phrase("Out of"), [maxima.get(name) for name in term.names], "")]
    footer += _mean_rows(term.test_means, term.class_tests, "test", term.names)
    return _by_student(term, Phrase("Totals by test"), term.names, cells, footer)


def _topics_view(term: Term) -> SheetView:
    cells = {
        (student, topic): Cell(percent, "percent")
        for student, topic, percent in term.topics["student", "topic", "percent"].iter_rows()
    }
    topics = term.topic_means["topic"].to_list()
    footer = _mean_rows(term.topic_means, term.class_topics, "topic", topics)
    return _by_student(term, Phrase("Percentages by topic"), topics, cells, footer)


def _by_student(
    term: Term, title: str, columns: list[str], cells: dict[tuple[str, str], Cell], footer: list[list[Cell]]
) -> SheetView:
    rows = [
        [*map(Cell, who), *(cells.get((student, column), Cell(None)) for column in columns)]
        for student, *who in term.students["student", "name", "student_id", "class"].iter_rows()
    ]
    return SheetView(on_page(title), [on_page(title)], on_page([*_WHO, *columns]), rows, footer)


def _mean_rows(
    overall: pl.DataFrame, by_class: pl.DataFrame, by: str, columns: list[str]
) -> list[list[Cell]]:
    classes = by_class.drop_nulls("class").sort("class").group_by("class", maintain_order=True)
    found = ((name, dict(rows[by, "percent"].rows())) for (name,), rows in [((None,), overall), *classes])
    return [_row(_MEAN, [means.get(column) for column in columns], "mean", name) for name, means in found]


def _row(
    label: str, values: Sequence[str | float | None], style: str, group: str | None = None
) -> list[Cell]:
    return [Cell(on_page(label), "mean"), Cell(None), Cell(group), *(Cell(value, style) for value in values)]


def _total(total: float | None, state: str) -> Cell:
    return Cell(total) if total is not None else Cell(on_page(_STATES[state]), "aside")
