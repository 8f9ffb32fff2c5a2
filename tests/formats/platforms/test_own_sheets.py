"""A teacher's own sheet is read rightly, or made right by saying what each column is."""

import pytest
import xlsxwriter

from markbook.api.read import convert
from markbook.errors import InputError
from markbook.formats.opening import open_file
from markbook.formats.roles import column_roles, columns_for, shape_of
from markbook.formats.streaming import check_replaceable
from markbook.notices import on_page

LONG, OTHER = "Salt lowers the freezing point", "The heat has nowhere to go"


def cells(path, *names, **columns):
    return convert(path, columns=columns).table.select(names or ("student_id", "answer", "score")).rows()


def doubts(path, **columns):
    return [one for one in convert(path, columns=columns).summary["warnings"] if "No max_score" not in one]


@pytest.mark.parametrize(
    "header",
    [
        "Name,Q1,Mark,Q2,Mark",
        "Who,Why salt?,pts,Why hot?,pts",
        "Kid,Why salt?,Points /3,Why hot?,(2)",
        "Name,Freezing,Score,Heat,Score.1",
        "Name,Q1,,Q2,",
        "姓名,第1题,得分,第2题,得分",
    ],
)
def test_marks_beside_their_answers(saved, header):
    path = saved(f"{header}\nA,{LONG},3,{OTHER},\nB,so,0,no,2")
    assert cells(path) == [("A", LONG, 3), ("A", OTHER, None), ("B", "so", 0), ("B", "no", 2)]
    assert not doubts(path)


def test_marks_before_their_answers(saved):
    assert cells(saved("Name,Mark,Q1,Mark,Q2\nA,1,so,2,no")) == [("A", "so", 1), ("A", "no", 2)]


def test_the_sheet_is_found_behind_a_cover_page(workbook):
    path = workbook(Cover=[["Spring term"]], Marks=[["Kid", "Why salt?", "Why hot?"], ["A", "so", "no"]])
    assert cells(path, "answer") == [("so",), ("no",)]


@pytest.mark.parametrize(
    ("text", "questions", "student"),
    [
        (f"Name,Freezing,Heat\nA B,{LONG},{OTHER}\nC D,so,no", 2, "A B"),
        (f"Name,Freezing\nA B,{LONG}\nC D,{OTHER}", 1, "A B"),
        ("Name,Q1,Q2,Q3,Extension\nA B,a,b,c,d", 4, "A B"),
        (f"Name,Why salt?,Freezing,Why hot?\nA B,a,{LONG},c", 3, "A B"),
        (f"Name,Form group,Date of birth,Why salt?,Marker's notes\nA B,8C,1 May,a,{LONG}", 1, "A B"),
        ("Last,First,Why salt?\nB,A,a", 1, "A B"),
    ],
)
def test_which_columns_are_questions(saved, text, questions, student):
    read = convert(path := saved(text))
    assert (read.summary["questions"], read.table["student_id"][0], doubts(path)) == (questions, student, [])


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("Name,Oral,Q1,Q2,Q3\nA,1,2,3,4", "Oral"),
        (f"Name,Why salt?,Time,Group\nA,a,9:00,{LONG}", "Group"),
        ("Name,Q1,Q2,Mark\nA,a,b,2", "Mark"),
    ],
)
def test_what_may_be_answers_or_marks_is_never_dropped_with_only_a_note(saved, text, header):
    [warning] = doubts(saved(text))
    assert on_page(warning).endswith(f"were not read as such: {header}.")


SHEET = f"Kin,Called,Desk,Freezing,x,Time,x,Oral,Rubbish here too\nB,A,4,{LONG},3,{OTHER},1,2,z"
CHOICES = {
    **{"last_name": "Kin", "first_name": "Called", "keep_1": "Desk", "ignore_1": "#9"},
    **{"answer_1": "Freezing", "score_1": "#5", "answer_2": "Time", "score_2": "#7", "score_3": "Oral"},
}


def test_the_teacher_says_what_each_column_is(saved, cli, tmp_path):
    path, out = saved(SHEET), tmp_path / "out.csv"
    expected = [("A B", LONG, 3, "4"), ("A B", OTHER, 1, "4"), ("A B", None, 2, "4")]
    flags = [word for name, header in CHOICES.items() for word in ("--column", f"{name}={header}")]
    assert cli("convert", path, *flags, "-o", out).code == 0
    assert cells(out, "student_id", "answer", "score", "Desk") == expected
    assert "Rubbish" not in out.read_text()


def test_a_preview_shows_the_roles_and_gives_them_back(saved):
    path = saved(SHEET)
    sheet = open_file(path)
    roles = column_roles(shape_of(sheet, CHOICES))
    assert [(one["role"], one["question"]) for one in roles[2:]] == [
        *[("keep", None), ("answer", None), ("score", 3), ("answer", None), ("score", 5)],
        *[("score", None), ("ignore", None)],
    ]
    assert cells(path, **columns_for(sheet.headers, roles)) == cells(path, **CHOICES)
    roles[4]["question"] = 5
    with pytest.raises(InputError, match="both be the marks for 'Time'"):
        columns_for(sheet.headers, roles)
    assert shape_of(open_file(saved("question,answer\nq,a")), None) is None


@pytest.mark.parametrize(
    "text", ["Name,Q1,Q2,Total\nOut of,2,3,5\nA,1,2,3", "Name,Set,Q1,Mark,Q2\nA,b,c,1,d"]
)
def test_the_guessed_roles_confirmed_change_nothing(saved, text):
    sheet = open_file(path := saved(text))
    assert convert(
        path, columns=columns_for(sheet.headers, column_roles(shape_of(sheet, None)))
    ).table.equals(convert(path).table)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"score_1": "x"}, "Several columns are headed 'x'.*#5 or #7"),
        ({"answer_1": "Freezing", "reference": "Oral"}, "no one column can be its reference"),
        ({"answer_1": "#40"}, "no column '#40'"),
        ({"answer_1": "Freezing", "ignore": "#4"}, "cannot be both"),
    ],
)
def test_a_choice_that_cannot_count_is_refused(saved, columns, message):
    with pytest.raises(InputError, match=message):
        convert(saved(SHEET), columns=columns)


def test_a_column_of_a_plain_table_can_be_ignored_or_chosen_by_place(saved):
    path = saved("question,answer,Mark,Mark\nq,a,1,0")
    assert cells(path, "score", score="#4", ignore="#3") == [(0,)]


@pytest.mark.parametrize(
    ("text", "students"),
    [
        ("Name,What is 2 x 3?\nKey,6\nA,5\nMax,6", ["A", "Max"]),
        ("Name,Q1,Q2\nOut of,2,2\nA,1,1\nMax,2,2", ["A", "Max"]),
        ("Name,Q1 /2,Q2 /2\nA,1,1\nMax,2,2", ["A", "Max"]),
        ("Name,Q1,Mark\nA,so,1\nMax,no,2", ["A", "Max"]),
        ("Name,Q1,Q2\nKey,a,b\nA,a,c\nKey,d,b", ["A", "Key"]),
        ("Name,Q1,Q2\nMax,2,2\nA,1,1", ["A"]),
        ("Name,Why?,How?\nMax,2,3\nA,so,thus", ["A"]),
    ],
)
def test_a_name_that_is_also_a_keyword(saved, text, students):
    assert convert(saved(text)).table["student_id"].unique(maintain_order=True).to_list() == students


@pytest.mark.parametrize("in_memory", [False, True], ids=["shared strings", "inline strings"])
def test_a_workbooks_cells_keep_what_they_show(tmp_path, in_memory):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx", {"constant_memory": in_memory}) as book:
        sheet, raised = book.add_worksheet(), book.add_format({"font_script": 1})
        percent, two, padded = (book.add_format({"num_format": code}) for code in ("0%", "0.00", "0000"))
        sheet.write_row(0, 0, ["question_id", "student_id", "answer", "score"])
        sheet.write_row(1, 0, [1.1, "s", 0.125, 0.5])
        sheet.write(1, 2, 0.125, percent)
        sheet.write(1, 3, 0.5, percent)
        sheet.write(2, 0, 1.1, two)
        sheet.write(2, 1, 42, padded)
        sheet.write_rich_string(2, 2, "the 4", raised, "th", " is 2", raised, "n+1", " or m", raised, "3")
        sheet.write(2, 3, 0.125, two)
        sheet.write_row(3, 0, ["q", "s"])
        sheet.write_formula(3, 2, "=-ve", None, "#NAME?")
        sheet.write_formula(3, 3, "=1/0", None, "#DIV/0!")
    assert cells(path, "question_id", "student_id", "answer", "score", "state") == [
        ("1.1", "s", "12.5%", 0.5, "marked"),
        ("1.10", "0042", "the 4th is 2^(n+1) or m^3", 0.125, "marked"),
        ("q", "s", "#NAME?", None, "awaiting"),
    ]


@pytest.mark.parametrize(
    ("text", "lost"),
    [
        ("question,answer,Seat\nq,a,1", None),
        ("Name,Q1,Mark,Q2,Mark\nKey,a,,b,\nA,a,1,b,0", None),
        ("Spring term\nquestion,answer\nq,a", "the rows above the header"),
        ("Name,Q1,Q2,Mark\nA,a,b,2", "Mark"),
        ("Name,Q1,Q2\nA,1,2\nAverage,1,2", "Average|totals"),
        ("ID,Name,Why?,Points - Why?\n1,A,so,1", "Microsoft Forms"),
    ],
)
def test_only_an_input_that_is_wholly_read_may_be_replaced(saved, cli, text, lost):
    path = saved(text)
    if lost is None:
        return check_replaceable(path)
    with pytest.raises(InputError, match=lost):
        check_replaceable(path)
    assert cli("export", path, "--to", "table", "-o", path).code == 2 and path.read_text() == text
