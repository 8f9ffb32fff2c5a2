"""`results`: each student's total in each test."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from markbook import formats
from markbook.api.export import check_choice
from markbook.api.language import takes_language
from markbook.book.namesakes import with_namesakes_apart
from markbook.book.schema import books_among
from markbook.course.folder import Course, books_in
from markbook.course.grid import summary
from markbook.course.reteach import teach_again
from markbook.course.term import Term
from markbook.course.tests import Test, tests_in
from markbook.errors import InputError
from markbook.files import paths_among
from markbook.formats.loading import as_kind, combine, load_each
from markbook.formats.reading import AS_GUESSED, Reading
from markbook.formats.responses import read_questions
from markbook.notices import Notice, Phrase, Remedy
from markbook.result import Result, new_summary
from markbook.tables.responses import prepare_responses
from markbook.tables.table import Table
from markbook.tables.totals import ATTEMPT_RULES
from markbook.tables.wording import listing

MOST_TESTS = 200


@takes_language
def results(
    source: formats.Source,
    /,
    *,
    attempt: str | None = None,
    questions: formats.Source | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    row_roles: Mapping[int, str] | None = None,
) -> Result:
    """Give a row a student: `student_id`, and then a column of totals for each test, headed by its `assessment`.

    `source` is `grade`'s output or any marked responses, a mark book, a list of either, or a folder of books. The
    totals are those that `export` would give, but no book is changed. A total is empty where the student was absent,
    did not finish, or has an answer still in review. `attempt` is as for `export`; without it a book's own rule
    holds, or else the best attempt counts.

    The summary has the `tests`, `students`, `classes` and `topics` with their mean percentages, and `teach_again`.
    """
    reading = Reading(columns, encoding, sheet, header_row, row_roles)
    return result_of(term_of(source, attempt, questions, reading))


def course_of(source: object, attempt: str | None = None) -> Course | None:
    """The books that `source` names, itself or as a folder. None if it names none."""
    named = [path.expanduser() for path in paths_among(source)]
    books = books_among([path for path in named if not path.is_dir()])
    folders = [path for path in named if path.is_dir()]
    if not (books or folders):
        return None
    if len(books) + len(folders) < (len(source) if isinstance(source, list | tuple) else 1):
        remedy = Remedy("Add the files to a book with `markbook review`.")
        raise InputError(
            Notice("books_among_files", "Give either mark books or other files, not both.", remedy)
        )
    for folder in (folder for folder in folders if not books_in(folder)):
        raise InputError(Notice("no_books_in_folder", "There is no mark book in this folder."), file=folder)
    paths = {
        path.resolve(): path for path in (*(one for folder in folders for one in books_in(folder)), *books)
    }
    course = Course(
        named[0] if folders else books[0].parent, only=[*paths.values()], grader=True, attempt=attempt
    )
    for book in books:  # One that she has named is not passed over.
        if trouble := course.snapshot(paths[book.resolve()]).trouble:
            raise trouble
    return course


def term_of(
    source: formats.Source,
    attempt: str | None = None,
    questions: formats.Source | None = None,
    reading: Reading = AS_GUESSED,
) -> Term:
    check_choice("attempt", attempt or "best", ATTEMPT_RULES)
    if questions is not None and (
        books := books_among(source) or [*filter(os.path.isdir, paths_among(source))]
    ):
        template = "A mark book has its own questions. Change them in `markbook review`."
        raise InputError(Notice("book_has_questions", template), file=books[0])
    if course := course_of(source, attempt):
        return course.term()
    bank, tests, said = read_questions(questions, reading.encoding), list[Test](), list[str]()
    tables = _by_test([as_kind(one, "responses") for one in load_each(source, reading, kind="responses")])
    _check_size(tables)
    for table in tables:
        responses = with_namesakes_apart(prepare_responses(table, bank))
        if not responses.rows["student_id"].count():
            table.require("student_id", "email", "platform_id", "student_name")
        tests += tests_in(responses, attempt)
        said += responses.table.warnings
    return Term(tests, said)


def result_of(term: Term) -> Result:
    table = term.table()
    warnings = [*term.notices]
    for test in term.tests:
        said = list(test.notices)
        if waiting := test.students.filter(state="waiting")["name"].to_list():
            template = "No total yet, with answers still in review: {students}."
            said.append(Notice("totals_waiting", template, students=listing(waiting)))
        several = len(term.tests) > 1
        warnings += [
            Phrase("{where}: {message}", where=test.name, message=one) if several else one for one in said
        ]
    ids = dict(zip(term.students["student"], table["student_id"], strict=True))
    topics = term.topics.rows_by_key("student", named=True)
    students = [
        {
            "student_id": ids[one["student"]],
            **{name: one[name] for name in ("name", "class", "tests", "percent")},
        }
        | {"topics": {row["topic"]: row["percent"] for row in topics.get(one["student"], ())}}
        for one in term.students.iter_rows(named=True)
    ]
    figures = {
        "tests": [_figures(test) for test in term.tests],
        "students": students,
        "classes": [_class(term, one) for one in term.class_means.drop_nulls("class").iter_rows(named=True)],
        "topics": term.topic_means.to_dicts(),
        "teach_again": [vars(one) | {"ideas": list(map(vars, one.ideas))} for one in teach_again(term)],
    }
    notes = [note for test in term.tests if not test.book for note in test.responses.table.notes]
    return Result(table, new_summary("results", notes=notes, warnings=warnings, **figures))


def _figures(test: Test) -> dict[str, Any]:
    means, states = summary(test), test.students["state"].to_list()
    return {
        "name": str(test.name),
        "book": test.book and test.book.name,
        "date": test.date or None,
        "out_of": test.students["out_of"].max(),
        **{state: states.count(state) for state in ("done", "waiting", "absent", "unfinished")},
        "mean": means.mean_total,
        "percent": means.mean,
        "grades": [{"grade": grade, "students": students} for grade, students in means.grades.items()],
    }


def _class(term: Term, row: dict[str, Any]) -> dict[str, Any]:
    tests, topics = (
        dict(means.filter(pl.col("class") == row["class"])[by, "percent"].rows())
        for by, means in (("test", term.class_tests), ("topic", term.class_topics))
    )
    return row | {"tests": tests, "topics": topics}


def _by_test(tables: list[Table]) -> list[Table]:
    """A file that names no assessment is a test of its own. Files that name the same one are read as one."""
    groups: list[tuple[set[str], list[Table]]] = []
    for number, table in enumerate(tables, start=1):
        names = set(table.text("assessment").drop_nulls())
        if not names and len(tables) > 1:
            file = table.origins[0].file if table.origins else None
            table.frame = table.frame.with_columns(
                assessment=pl.lit(Path(file).stem if file else str(number))
            )
        joined = [group for group in groups if group[0] & names]
        place = groups.index(joined[0]) if joined else len(groups)
        whole = (
            names.union(*(group[0] for group in joined)),
            [*(one for _, own in joined for one in own), table],
        )
        groups = [*groups[:place], whole, *(group for group in groups[place:] if not group[0] & names)]
    return [combine(own) for _, own in groups]


def _check_size(tables: list[Table]) -> None:
    tests = sum(table.text("assessment").n_unique() for table in tables)
    if tests > MOST_TESTS:
        template = "There are {found:,} tests, and the limit is {most:,}."
        raise tables[0].error(
            Notice("too_many_tests", template, found=tests, most=MOST_TESTS), column="assessment"
        )
