"""Rows and columns of a teacher's sheet that only look like a student or a question."""

from contextlib import closing

import pytest

from markbook.api.read import convert
from markbook.book.sheets import recall, settle
from markbook.book.store import Book
from markbook.formats.reading import Ambiguous, Reading

from .test_sheet_shapes import CLASS, HEADER, MARKS, MAXIMA, NAMES, column, marks_of

CHINESE = [[name, *marks] for name, marks in zip("王芳 李明 张伟 刘洋 陈静 杨帆".split(), MARKS, strict=True)]
TOPICS = ["Name", "Reading", "Writing", "Listening"]
PROSE = [
    [name, f"It is less dense than water {at}", f"The wire melts and breaks {at}"]
    for at, name in enumerate(NAMES)
]


def scores_of(path):
    return convert(path).table.group_by("student_id", maintain_order=True).agg("score")["score"].to_list()


def with_column(rows, header, cells):
    return [[*row, cell] for row, cell in zip(rows, [header, *cells], strict=True)]


@pytest.mark.parametrize(
    ("rows", "number"),
    [
        ([["Tariff", *MAXIMA], *CLASS], 2),
        ([["Paper Tariff", 3, 2, 5], *CLASS], 2),
        ([*CLASS, ["Allocation", *MAXIMA]], 8),
        ([["配分", *MAXIMA], *CHINESE], 2),
    ],
)
def test_maxima_under_an_unknown_title_are_asked_about(saved, rows, number):
    path = saved([HEADER, *rows])
    with pytest.raises(Ambiguous, match=f"--row {number}=student or --row {number}=max_score"):
        convert(path)
    assert marks_of(path, row_roles={number: "max_score"}) == (MARKS, rows[number - 2][1:])


@pytest.mark.parametrize(("name", "others"), [("Abe Dock", CLASS), ("孙丽", CHINESE)])
def test_a_student_with_full_marks_is_not(saved, name, others):
    assert scores_of(saved([HEADER, [name, *MAXIMA], *others])) == [MAXIMA, *MARKS]


def test_a_row_above_the_maxima_is_asked_about(saved):
    with pytest.raises(Ambiguous, match="--row 2=student or --row 2=skip"):
        convert(saved([HEADER, ["AO", 1, 2, 1], ["Out of", *MAXIMA], *CLASS]))


def test_a_note_under_the_class_is_no_absentee(saved):
    rows = [HEADER, *CLASS, ["Oli Yew", "缺席", "", ""], [], ["Marked by RW on 3 March", "", "", ""]]
    assert column(saved(rows), "student_id") == [*NAMES, "Oli Yew"]


def test_the_total_says_which_columns_are_questions(saved):
    oral = with_column([HEADER, *CLASS], "Oral", range(6))
    summed = with_column(oral, "Total", [sum(row[1:]) for row in oral[1:]])
    assert scores_of(saved(summed)) == [row[1:] for row in oral[1:]]
    rows = [[name, 3 + at % 2, *marks, sum(marks), at] for at, (name, *marks) in enumerate(CLASS)]
    assert scores_of(saved([["Name", "KS2", *TOPICS[1:], "Total", "Stars"], *rows])) == MARKS


@pytest.mark.parametrize(
    ("rows", "header", "cells"),
    [
        ([TOPICS, *CLASS], "CAT", range(100, 106)),
        ([TOPICS, *CLASS], "Seating", ["Has to sit near the front"] * 6),
        ([["Name", "Density", "Fuses"], *PROSE], "Home situation", ["Lives with an aunt now"] * 6),
        ([["Name", "Density", "Fuses"], *PROSE], "Misc", ["Lives with an aunt now", *[""] * 5]),
        (
            [["Name", "Density", "Fuses"], *PROSE],
            "Report",
            [f"{one[:3]} has worked very hard" for one in NAMES],
        ),
    ],
)
def test_a_column_that_may_describe_the_student_is_asked_about(saved, rows, header, cells):
    path = saved(with_column(rows, header, cells))
    with pytest.raises(Ambiguous, match=f"Is '{header}' a question"):
        convert(path)
    assert column(path, "question", columns={"keep_1": header}) == rows[0][1:]


def test_a_student_set_aside_from_one_test_sits_the_next(saved, tmp_path):
    path, book = saved([HEADER, ["Tariff", *MAXIMA], *CLASS]), tmp_path / "class.markbook"
    settings = settle(book, [], [path], Reading(row_roles={2: "max_score", 4: "skip"}))[1]
    with closing(Book(book, create=True)) as made:
        made.configure(**settings)
    assert recall(book, [path], Reading())[0].row_roles == {2: "max_score"}
