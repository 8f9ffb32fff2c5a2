"""Answers on plain paper are found by their numbers and their words. The lines are given, so nothing is read."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from markbook.paper.answers import answer_in, text_in
from markbook.paper.names import match_names
from markbook.paper.regions import find_regions
from markbook.paper.stacks import scripts_in
from markbook.paper.values import Box, Line, Page, Region
from markbook.tables.questions import Question

SCIENCE = [
    Question("11", text="Explain what osmosis is.", references=("Water moves through a membrane",)),
    Question("12", text="Give two causes of erosion.", references=("Wind and rivers wear rock away",)),
    Question("13", text="Why does a balloon stick to a wall?", references=("It has a static charge",)),
]


def page(*rows, **fields):
    """A space before a row sets it in from the margin."""
    lines = [
        Line(
            row.strip(), Box(0.05 + 0.06 * row.startswith(" "), 0.1 + 0.04 * at, 0.9, 0.13 + 0.04 * at), 0.95
        )
        for at, row in enumerate(rows)
    ]
    return Page(b"", 1131, 1600, tuple(lines), **fields)


def answers(questions, *pages, boxes=None):
    regions = find_regions(pages, questions, boxes)
    return [answer_in(pages, regions, question) for question in questions]


def texts(questions, *pages):
    return [answer.text for answer in answers(questions, *pages)]


def test_answers_are_found_in_any_order_and_across_pages():
    pages = page("13. static charge", "11. water crosses"), page(), page(" a membrane", "12) wind and rain")
    assert texts(SCIENCE, *pages) == ["water crosses\na membrane", "wind and rain", "static charge"]


def test_words_settle_a_misread_or_lost_number():
    script = page(
        "1l. In osmosis water moves",
        " by itself",
        "72. Erosion comes of wind",
        " and ice",
        "The balloon has a static charge",
    )
    assert texts(SCIENCE, script) == [
        "In osmosis water moves\nby itself",
        "Erosion comes of wind\nand ice",
        "The balloon has a static charge",
    ]


def test_choices_that_are_not_being_marked_are_set_aside_and_a_list_stays_in_its_answer():
    script = page("1. A", "2. C", "3. B", "12. Two causes", " 1. wind", " 2. rivers")
    assert [region.kind for region in find_regions([script], SCIENCE)] == ["other", "answer"]
    assert texts(SCIENCE, script) == ["", "Two causes\n1. wind\n2. rivers", ""]


def test_an_answer_that_is_not_found_or_only_copies_the_question_is_not_blank():
    missing, copied, answered = answers(
        SCIENCE, page("12. Give two causes of erosion", "13. Why does a baloon stick to a wall?", " static")
    )
    assert (missing.doubts, missing.blank) == (("not_found",), False)
    assert (copied.text, copied.blank) == ("", False)
    assert answered.text == "static"


@pytest.mark.parametrize(
    ("ids", "rows", "expected"),
    [
        (["Q1", "Q2", "Q3"], ["1. B", "2.5", "3. -4"], ["B", "5", "-4"]),
        (["1a", "1b", "2"], ["1 (a) red", "(b) blue", "Q2 green"], ["red", "blue", "green"]),
        (["1.1", "1.2"], ["1.2 blue", "1.1 red"], ["red", "blue"]),
        (["gas", "speed"], ["2) nine", "1) oxygen"], ["oxygen", "nine"]),
        (
            ["1", "2", "3"],
            ["二、光合作用", "第1题 二氧化碳", " 和水", "③ 蒸发"],
            ["二氧化碳和水", "光合作用", "蒸发"],
        ),
    ],
)
def test_ways_of_writing_a_number(ids, rows, expected):
    assert texts([Question(one) for one in ids], page(*rows)) == expected


def test_the_name_is_in_no_answer():
    pages = [page("Name: Ada Reyes", "11. water moves"), page("姓名：王芳", "12. wind")]
    regions = find_regions(pages, SCIENCE)
    assert (
        text_in(pages, [region for region in regions if region.kind == "name"])
        == "Name: Ada Reyes\n姓名：王芳"
    )
    assert texts(SCIENCE, *pages) == ["water moves", "wind", ""]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.text("123.) ab题十一-(Q⑧²٣", min_size=1).filter(str.strip), max_size=8), max_size=3)
)
def test_every_line_is_in_exactly_one_region(script):
    pages = [page(*rows) for rows in script]
    regions = find_regions(pages, SCIENCE)
    for at, one in enumerate(pages):
        assert all(
            sum(region.page == at and region.box.holds(line.box) for region in regions) == 1
            for line in one.lines
        )
        assert Page.from_json(one.to_json()) == one
    assert not any(answer_in(pages, regions, question).blank for question in SCIENCE)


def test_only_an_empty_box_is_blank():
    boxes = [
        Region(0, Box(0, 0.2, 1, 0.5), question_id="11"),
        Region(0, Box(0, 0.5, 1, 0.9), question_id="12"),
        Region(1, Box(0, 0, 1, 1), question_id="13"),
    ]
    drawn = page(paper_page=0, ink=(Box(0.2, 0.6, 0.5, 0.8),))
    empty, drawing, missing = answers(SCIENCE, drawn, boxes=boxes)
    assert empty.blank and "drawing" in drawing.doubts and missing.doubts == ("not_found",)
    extra = page("the rest of my answer", problem="not_the_paper")
    assert answers(SCIENCE, drawn, extra, boxes=boxes)[0].doubts == ("place",)


@pytest.mark.parametrize("middle", [[1, 2], [0, 2], [0, 1], [2], [2, 0, 1], [1, 2, 0], [2, 1, 0]])
def test_a_missing_page_shifts_no_other_script(middle):
    stack = [page(paper_page=sheet) for sheet in (0, 1, 2, *middle, 0, 1, 2)]
    assert [[one.paper_page for one in script] for script in scripts_in(stack, 3)] == [
        [0, 1, 2],
        middle,
        [0, 1, 2],
    ]


@pytest.mark.parametrize("scripts", [[[1, 0]] * 3, [[0, 1], [1], [0, 1], [0, 1]], [[0, 1], [1, 0], [0, 1]]])
def test_a_reversed_sheet_is_told_from_a_missing_page(scripts):
    stack = [page(paper_page=sheet) for script in scripts for sheet in script]
    assert [[one.paper_page for one in script] for script in scripts_in(stack, 2)] == scripts


def test_names_are_matched_one_to_one_and_doubts_are_marked():
    students = {
        "a": "Reyes, Ada",
        "b": "Jon Hale",
        "c": "Jan Hale",
        "d": "王芳",
        "e": "王芬",
        "20240117": "Ira Voss",
    }
    written = ["Name: Ada Reyas 8B", "Jen Hale", "姓名：王芳", "2O24O117", "", "zzz"]
    found = match_names(written, students)
    assert [match.sure for match in found] == [True, False, True, True, False, False]
    assert [match.student_id for match in found[:1] + found[2:]] == ["a", "d", "20240117", None, None]
    assert {found[1].student_id, found[1].others[0]} == {"b", "c"}
    assert not any(match.sure for match in match_names(["Ada Reyes", "Ada Reyes"], students))
