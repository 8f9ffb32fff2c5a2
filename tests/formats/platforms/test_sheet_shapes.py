"""The shape of a sheet with a row a student: its header, the rows that are no student's, and its questions."""

import random

import polars as pl
import pytest

import markbook
from markbook.api.read import convert
from markbook.errors import InputError
from markbook.formats.reading import Ambiguous

NAMES = ["Ida Fern", "Joe Moss", "Kit Rush", "Lea Sedge", "Moe Vetch", "Nia Woad"]
MARKS = [[3, 1, 2], [1, 2, 4], [0, 2, 5], [2, 0, 1], [3, 1, 0], [1, 1, 1]]
MAXIMA = [4, 2, 5]
CLASS = [[name, *marks] for name, marks in zip(NAMES, MARKS, strict=True)]
HEADER, TOPS = ["Name", "Q1", "Q2", "Q3"], ["Out of", *MAXIMA]
MEAN, FACILITY = [1.67, 1.17, 2.17], [0.42, 0.58, 0.43]

ASKED = ["Why does salt melt ice?", "Explain how a fuse works", "Name a metal"]
WRITTEN = [
    [name, f"It lowers the freezing point {at}", "The wire melts and breaks", "tin"]
    for at, name in enumerate(NAMES)
]


def marks_of(path, **options):
    """Each student's marks, and the maxima."""
    table = convert(path, **options).table
    students = table.group_by("student_id", maintain_order=True).agg("score")
    return students["score"].to_list(), table["max_score"].head(3).to_list()


def column(path, name, **options):
    return convert(path, **options).table[name].unique(maintain_order=True).to_list()


def interleaved(*parts):
    return [cell for cells in zip(*parts, strict=True) for cell in cells]


SHAPES = {
    "fields above": [["Set:", "9C", "Teacher:", "RW"], HEADER, TOPS, *CLASS],
    "fields without colons": [["Subject", "Physics", "Exam", "Spring"], HEADER, TOPS, *CLASS],
    "maxima above": [["Max marks", *MAXIMA], HEADER, *CLASS],
    "bare maxima above": [["", *MAXIMA], HEADER, *CLASS],
    "nameless maxima": [HEADER, ["", *MAXIMA], *CLASS],
    "maxima with units": [HEADER, ["", "/4", "/2", "5 marks"], *CLASS],
    "maxima called total": [HEADER, ["Total", *MAXIMA], *CLASS],
    "maxima last": [HEADER, *CLASS, ["Points possible", *MAXIMA]],
    "stacked": [
        ["Question", 1, 2, 3],
        ["Topic", "Heat", "Light", "Sound"],
        TOPS,
        ["Name", "", "", ""],
        *CLASS,
    ],
    "question in the corner": [["Question", "1a", "1b", "2"], TOPS, *CLASS],
    "wordings below": [HEADER, ["", *ASKED], TOPS, *CLASS],
    "topics below": [HEADER, ["", "Heat", "Light", "Sound"], TOPS, *CLASS],
    "slashes": [["Name", "Heat /4", "Light/2", "Sound / 5"], *CLASS],
    "brackets": [["Name", "Heat (4)", "Light [2]", "Sound out of 5"], *CLASS],
    "numbered parts": [["Name", "1.1: Heat (4.0 pts)", "1.2: Light (2.0 pts)", "2: Sound (5.0 pts)"], *CLASS],
    "pairs": [
        [
            "Name",
            *(f"{topic} {part}" for topic in ("Heat", "Light", "Sound") for part in ("Mark", "Possible")),
        ],
        *([name, *interleaved(marks, MAXIMA)] for name, *marks in CLASS),
    ],
    "pairs by place": [
        ["Name", "Q1", "Max", "Q2", "Max", "Q3", "Max"],
        *([name, *interleaved(marks, MAXIMA)] for name, *marks in CLASS),
    ],
    "merged pairs": [
        ["Name", "Heat", "", "Light", "", "Sound", ""],
        ["", *["Score", "Out of"] * 3],
        *([name, *interleaved(marks, MAXIMA)] for name, *marks in CLASS),
    ],
    "merged answers": [
        ["", "Q1 /4", "", "Q2 /2", "", "Q3 /5", ""],
        ["Name", *["Answer", "Mark"] * 3],
        *([name, *interleaved("abc", marks)] for name, *marks in CLASS),
    ],
    "numbered families": [
        [
            "Name",
            "Earned",
            "Form code",
            *(f"{part}{n}" for n in "123" for part in ("Pick", "Key", "Pts", "Max")),
        ],
        *([name, sum(marks), 7, *interleaved("abc", "abd", marks, MAXIMA)] for name, *marks in CLASS),
    ],
    "unknown sums": [
        ["Name", "Heat", "Light", "Sound", "Yhteensä", "Osuus"],
        [*TOPS, 11, 100],
        *([name, *marks, sum(marks), round(sum(marks) / 0.11)] for name, *marks in CLASS),
    ],
    "unknown summaries": [HEADER, TOPS, *CLASS, ["Keskiarvo", *MEAN], ["Helppous", *FACILITY]],
    "maxima that the average leaves out": [HEADER, ["Pisteet", *MAXIMA], *CLASS, ["Keskiarvo", *MEAN]],
    "extremes that the average leaves out": [HEADER, TOPS, *CLASS, ["Paras", 3, 2, 5], ["Keskiarvo", *MEAN]],
    "fractions": [HEADER, *([name, *map("{}/{}".format, marks, MAXIMA)] for name, *marks in CLASS)],
    "names like titles": [
        HEADER,
        TOPS,
        *zip(
            ["Max Power", "Mark Key", "Min Li", "Sum Yi", "Top", "Mean"],
            *zip(*MARKS, strict=True),
            strict=True,
        ),
    ],
    "an unknown sum": [HEADER, TOPS, *CLASS, ["Yhteensä", 10, 7, 13]],
    "percentages": [HEADER, TOPS, *CLASS, [], ["Osuus", "42%", "58%", "43%"]],
    "whole percentages": [HEADER, TOPS, *CLASS, ["Osuus", 42, 58, 43]],
    "nameless summaries": [HEADER, TOPS, *CLASS, ["", *MEAN], ["", 3, 2, 5]],
    "extremes": [
        HEADER,
        TOPS,
        *CLASS,
        ["Mean", *MEAN],
        ["Max", 3, 2, 5],
        ["Min", 0, 0, 0],
        ["Marked on Monday"],
    ],
    "a summary on top": [HEADER, TOPS, ["Keskiarvo", *MEAN], *CLASS],
    "a late student": [HEADER, TOPS, *CLASS[:5], ["Average", 1.8, 1.2, 2.4], CLASS[5]],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_marks(saved, shape):
    width = max(map(len, SHAPES[shape]))
    path = saved([[*row, *[""] * (width - len(row))] for row in SHAPES[shape]])
    assert marks_of(path) == (MARKS, MAXIMA)
    assert not convert(path).summary["warnings"]


def test_rows_set_aside_are_named(saved):
    notes = convert(saved(SHAPES["unknown summaries"])).summary["notes"]
    assert any("9 ('Keskiarvo'), 10 ('Helppous')" in note for note in notes)


@pytest.mark.parametrize("seed", range(4))
def test_no_student_of_a_plain_class_is_set_aside(saved, seed):
    chance, asked = random.Random(seed), 0
    for _ in range(10):
        students, questions, steps = chance.randint(2, 14), chance.randint(2, 6), chance.choice([1, 2, 4])
        marks = [[chance.randint(0, 2 * steps) / steps for _ in range(questions)] for _ in range(students)]
        rows = [[f"Ann {chr(65 + at)}", *row] for at, row in enumerate(marks)]
        try:
            table = convert(saved([["Name", *(f"Q{n + 1}" for n in range(questions))], *rows])).table
            assert table["score"].to_list() == [mark for row in marks for mark in row]
        except Ambiguous:
            asked += 1
    assert asked <= 1


@pytest.mark.parametrize(
    "top",
    [
        [
            ["Form:", "8A", "Date:", "4/5/26"],
            [],
            ["Name", *ASKED],
            ["Model answer", "a", "b", "c"],
            ["Punten", *MAXIMA],
        ],
        [["", "Q1", "Q2", "Q3"], ["Pupil", *ASKED], ["Key", "a", "b", "c"], ["Marks", *MAXIMA]],
        [HEADER, ["Question", *ASKED], ["标准答案", "a", "b", "c"], ["", *MAXIMA]],
        [["", *ASKED], ["Answer key", "a", "b", "c"], TOPS, HEADER],
    ],
)
def test_rows_that_describe_written_questions(workbook, top):
    table = convert(workbook(Test=[["Spring test"], *top, *WRITTEN])).table
    assert table["student_id"].unique(maintain_order=True).to_list() == NAMES
    assert table.select("question", "reference", "max_score").head(3).rows() == [
        *zip(ASKED, "abc", MAXIMA, strict=True)
    ]


@pytest.mark.parametrize(
    ("rows", "flag", "said"),
    [
        (
            [["Luokka", "B", "Aine", "Kemia"], ["Oppilas", "Heat", "Light", "Sound"], *CLASS],
            "--header-row 2",
            {"header_row": 2},
        ),
        (
            [HEADER, ["Pisteet", *MAXIMA], ["", "", "", ""], *CLASS],
            "--row 2=max_score",
            {"row_roles": {2: "max_score"}},
        ),
        ([HEADER, *CLASS, ["Viime vuosi", 1.3, 0.9, 2.7]], "--row 8=skip", {"row_roles": {8: "skip"}}),
        (
            [[*HEADER, "Effort"], *([*row, 3] for row in CLASS)],
            '--column keep_5="#5"',
            {"columns": {"keep_5": "#5"}},
        ),
    ],
)
def test_where_two_readings_fit_the_flag_is_named_and_settles_it(saved, rows, flag, said):
    with pytest.raises(Ambiguous, match=flag) as asked:
        convert(path := saved(rows))
    assert "--" not in asked.value.on_page()
    assert convert(path, **said).table["score"].to_list() == [mark for row in MARKS for mark in row]


def test_the_flags_overrule_the_guess_and_suit_the_output_too(saved, cli, tmp_path):
    path, out = saved([["Name", "a", "b", "c"], HEADER, ["Mean", 1, 1, 1], *CLASS]), tmp_path / "out.csv"
    flags = ["--header-row", "2", "--row", "3=student", "--row", "4=skip"]
    assert cli("convert", path, *flags, "-o", out).code == 0
    assert column(out, "student_id") == ["Mean", *NAMES[1:]]


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ({"header_row": 40}, "Row 40 is empty"),
        ({"row_roles": {40: "skip"}}, "Row 40 is not a row"),
        ({"row_roles": {2: "teacher"}}, "no role of a row"),
    ],
)
def test_a_row_that_cannot_be_is_refused(saved, said, message):
    with pytest.raises(InputError, match=message):
        convert(saved([HEADER, *CLASS]), **said)


@pytest.mark.parametrize("header", ["Pupil", "Student", "学生", "Name", "Kid"])
def test_namesakes_are_two_students(saved, header):
    path = saved([[header, *HEADER[1:]], *CLASS, CLASS[0]])
    assert column(path, "student_id") == ["Ida Fern (row 2)", *NAMES[1:], "Ida Fern (row 8)"]


def test_twins_with_one_address_are_two_students(saved):
    path = saved([["Email", *HEADER], *(["home@example.org", *row] for row in CLASS[:2])])
    assert column(path, "student_id") == NAMES[:2]


@pytest.mark.parametrize("cells", [["", "", ""], ["absent", "", ""], ["-", "-", "-"]])
@pytest.mark.parametrize("rows", [CLASS, WRITTEN], ids=["marks", "answers"])
def test_an_empty_row_is_an_absence(saved, rows, cells):
    table = convert(saved([HEADER, *rows, ["Oz Yew", *cells]])).table
    assert (
        table.filter(pl.col("student_id") == "Oz Yew").select("state", "score").rows()
        == [("not_shown", None)] * 3
    )


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Parent phone", "07700 90012{}"),
        ("Ring if ill", "+44 7700 90012{}"),
        ("家长电话", "1380013800{}"),
        ("What is your phone number?", "07700 90012{}"),
        ("Home address", "{} Long Acre Road, Oldtown"),
        ("Name of parent", "Pat {}"),
    ],
)
@pytest.mark.parametrize("place", [1, 2, 4])
def test_what_is_about_the_student_is_no_question(saved, header, cell, place):
    extra = [header, *map(cell.format, range(6))]
    rows = [
        [*row[:place], one, *row[place:]]
        for row, one in zip([["Name", *ASKED], *WRITTEN], extra, strict=True)
    ]
    assert column(saved(rows), "question") == ASKED


def test_a_column_that_may_be_either_is_asked_about(saved):
    path = saved([["Name", *ASKED, "Home life"], *([*row, "Lives with an aunt now"] for row in WRITTEN)])
    with pytest.raises(Ambiguous, match="Is 'Home life' a question"):
        convert(path)
    assert column(path, "question", columns={"answer_5": "#5"}) == [*ASKED, "Home life"]


def test_a_total_that_is_an_average_raises_no_alarm(saved):
    rows = [[*HEADER, "Overall"], [*TOPS, ""], *([*row, round(sum(row[1:]) / 3, 2)] for row in CLASS)]
    assert not convert(saved(rows)).summary["warnings"]
    rows[3][-1] = 9
    assert "not the sum" in convert(saved(rows)).summary["warnings"][0]


@pytest.mark.parametrize("whole", [1, 100])
def test_a_share_is_not_taken_for_points(saved, whole):
    rows = [
        [name, f"q{at}", whole * mark / MAXIMA[at], mark, MAXIMA[at]]
        for name, *marks in CLASS
        for at, mark in enumerate(marks)
    ]
    assert marks_of(saved([["User", "Question", "Score", "Got", "Max points"], *rows])) == (MARKS, MAXIMA)


@pytest.mark.parametrize(
    ("name", "facilities"),
    [
        *[(name, [0.55, 0.6, 0.45]) for name in ("summary_rows", "summary_rows_zh", "score_max_pairs")],
        *[(name, [0.55, 0.6, 0.45]) for name in ("prairielearn", "gradescope", "otter")],
        ("zipgrade", [0.4, 0.6, 0.4]),
    ],
)
def test_other_programs_sheets(shared, name, facilities):
    table = markbook.analyze(shared / "cases" / "files" / f"{name}.csv").table
    assert (table["n"].to_list(), table["facility"].round(2).to_list()) == ([5] * 3, facilities)
