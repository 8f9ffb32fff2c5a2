import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import markbook
from markbook.errors import InputError
from markbook.formats import Reading, load
from markbook.tables.responses import prepare_responses
from markbook.text.cleaning import fold

HEADER = ["question_id", "student_id", "answer", "score"]
ROWS = [
    ["11.1", "00123", "None", "1.5"],
    ["11.10", "00124", 'très "léger",\nNA', ""],
    ["11.1", "7", "null", "0"],
]


def content(path, **options):
    table = load(path, Reading(**options))
    return table.frame.select(HEADER[:3]).rows(), table.numbers("score").to_list()


EXPECTED = ([tuple(row[:3]) for row in ROWS], [1.5, None, 0])


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_separators_and_encodings(saved, encoding, separator):
    assert content(saved([HEADER, *ROWS], encoding=encoding, separator=separator)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("烷烃和羧酸的性质", "gbk"),
        ("密度が小さいから", "cp932"),
        ("Größe ändert sich", "mac_roman"),
        ("informação", "cp1252"),
        ("冰的密度比水小", "gbk"),
        ("Größe ändert sich", "cp1252"),
        ("it’s “25 °C” – 5 €", "cp1252"),
    ],
)
def test_short_files_in_legacy_encodings(saved, text, encoding):
    assert (
        load(saved([["question", "answer"], ["q", text]], encoding=encoding)).frame["answer"].item() == text
    )


def test_an_encoding_can_be_named(saved):
    path = saved("question,answer\nq,лёд", encoding="koi8-r")
    assert load(path, Reading(encoding="koi8-r")).frame["answer"].item() == "лёд"
    lone = saved("question,answer\nq,冰", "lone.csv", encoding="gbk")
    assert load(lone, Reading(encoding="gbk")).frame["answer"].item() == "冰"
    with pytest.raises(InputError, match="not an encoding"):
        load(path, Reading(encoding="klingon"))


@pytest.mark.parametrize("as_workbook", [False, True])
def test_titles_empty_rows_repeated_headers_and_totals(saved, workbook, as_workbook):
    rows = [["Class 7, autumn"], ["Course:", "Physics"], [], HEADER, ROWS[0], ["", ""], HEADER, *ROWS[1:]]
    rows = [["", *row] for row in [*rows, ["Total", "", "", "1.5"]]]
    assert content(workbook(Marks=rows) if as_workbook else saved(rows)) == EXPECTED


def test_an_error_names_the_row_as_the_spreadsheet_shows_it(saved):
    path = saved('Title\n\nQuestion,Answer,Mark,Max\nq,"two\nlines",1,2\n\nq,b,"2,5",2\n')
    with pytest.raises(InputError, match=r'answers.csv, row 6, column "Mark": The score 2.5 is above'):
        prepare_responses(load(path))


def test_a_header_with_a_line_break_is_one_column(saved):
    assert load(saved('question,answer,"Seen\nby"\nq,a,b')).frame.columns == [
        "question",
        "answer",
        "Seen\nby",
    ]


def test_markup_and_dollars_are_read_unchanged(saved):
    answers = ["<b>less</b>&nbsp;dense", "x<y and y>z", "List<int>", "It costs $5. Why?", "{=a ~b}", "NA"]
    read = load(saved([["question_id", "answer"], *(["q", answer] for answer in answers)])).frame["answer"]
    assert read.to_list() == answers
    assert [fold(answer) for answer in read[:3]] == ["less dense", "x<y and y>z", "list<int>"]


def test_quotes_typed_by_hand(saved):
    path = saved('question, answer, score\nq, "a, b", 1\nq, a 5" nail, 1\nq,"Dense" is why,0\n')
    assert load(path).frame["answer"].to_list() == ["a, b", 'a 5" nail', '"Dense" is why']


def test_a_list_of_questions_keeps_its_commas(saved):
    table = load(saved("Question\nWhy, then?\nHow; and when, or where?\n"))
    assert table.frame["question"].to_list() == ["Why, then?", "How; and when, or where?"]


def test_json_numbers_stay_as_written(saved):
    path = saved('{"question_id": 11.10, "answer": "a"}\n\n{"question_id": 11.1, "tags": [1]}', "a.jsonl")
    assert load(path).frame.rows() == [("11.10", "a", None), ("11.1", None, "[1]")]


def test_frames_of_either_library():
    data = {"question_id": [1, 2], "student_id": [7.0, None], "answer": ["None", None]}
    assert load(pd.DataFrame(data)).frame.rows() == [("1", "7", "None"), ("2", None, None)]
    for records in (pl.DataFrame(data).to_dicts(), pd.DataFrame(data).convert_dtypes().to_dict("records")):
        assert load(records).frame.equals(load(pl.DataFrame(data)).frame)
        assert load([records, records]).frame.height == 4
    assert load(pl.DataFrame(data)).frame.equals(load(pd.DataFrame(data)).frame)
    assert load(pd.DataFrame({"question": ["q", "q"], "answer": [4, "four"]})).frame["answer"][0] == "4"


def test_the_sheet_with_the_table_is_found_and_the_others_named(workbook):
    path = workbook(Notes=[["Read me"]], Marks=[HEADER, *ROWS], More=[HEADER, ROWS[0]])
    assert content(path) == EXPECTED
    assert "Notes, More" in load(path).warnings[0]
    assert load(path, Reading(sheet="more")).frame.height == load(path, Reading(sheet=3)).frame.height == 1
    with pytest.raises(InputError, match="no sheet 'Other', only: Notes, Marks, More"):
        load(path, Reading(sheet="Other"))


def test_workbook_numbers_keep_their_size_and_errors_are_named(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["question", *"qqqqq"])
        sheet.write_column(0, 1, ["answer", 1.6e-19, 6.02e23, "1234567890123456789012", "0.00001"])
        sheet.write_formula(5, 1, "=-cold", None, "#NAME?")
    table = load(tmp_path / "a.xlsx")
    assert table.frame["answer"].to_list() == [
        "1.6e-19",
        "6.02e+23",
        "1234567890123456789012",
        "0.00001",
        "#NAME?",
    ]
    assert "B6" in table.warnings[0]


def test_column_names_in_a_title_or_an_answer_do_not_move_the_header(saved):
    assert load(saved("Course,Physics,Time,9:00\nQuestion,Answer\nWhy?,a")).frame["answer"].item() == "a"
    assert load(saved("Name,Q1,Q2\nStudent A,time,state")).frame["answer"].to_list() == ["time", "state"]


def test_content_decides_the_format_not_the_name(workbook):
    assert content(workbook("really-a-workbook.csv", Marks=[HEADER, *ROWS])) == EXPECTED


def test_files_that_reuse_an_id_do_not_merge_but_two_classes_do(saved):
    one, same, other = (
        saved(f"question_id,question,answer\nQ1,{text},a", name)
        for name, text in (("a.csv", "Why?"), ("b.csv", "Why?"), ("c.csv", "How?"))
    )
    assert len(prepare_responses(load([one, same])).questions) == 1
    assert [question.assessment for question in prepare_responses(load([one, other])).questions] == ["a", "c"]


def test_an_error_in_the_second_file_names_it(saved):
    files = [saved("question,score\nq,1", "a.csv"), saved("Question,Points\nq,1\nq,x", "b.csv")]
    with pytest.raises(InputError, match=r'b.csv, row 3, column "Points"'):
        load(files, kind="responses").numbers("score")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b"\n,,\n", "empty"),
        ("a.csv", bytes(range(256)) * 4, "not text|not readable"),
        ("a.csv", b"%PDF-1.7", "a PDF"),
        ("a.csv", b"question,answer,score\nq,a, b,1\n", "row 2.*4 cells but the header has 3"),
        ("a.csv", b'question,answer\nq,"open\nq,b\nq,"c"\n', "row 2.*double quote"),
        ("a.csv", b"question,answer,answer\nq,a,b\n", "Two columns have this header"),
        ("a.csv", "question,answer\nq,冰的密度比水小\n".encode() + b"q,\xff", "line 3"),
        ("a.xlsx", b"PK\x03\x04 cut short", "damaged"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + bytes(600), "damaged or locked"),
        ("a.xlsx", b"hello", "not a real .xlsx"),
        ("a.parquet", b"PAR1 cut short", "damaged"),
        ("a.jsonl", b'{"answer": "a"}\n{"answer": \n', "row 2.*not valid JSON"),
        ("a.jsonl", b'{"a": ' + b"[" * 100_000, "nested too deeply"),
        ("a.csv", b"," * 20_000 + b"x", "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files_say_why(saved, name, data, message):
    with pytest.raises(InputError, match=message):
        load(saved(data, name))


def test_a_missing_file_or_column(saved, tmp_path):
    with pytest.raises(InputError, match="no such file"):
        load(tmp_path / "absent.csv")
    with pytest.raises(InputError, match=r"no column 'Essay'.*question, Text"):
        load(saved("question,Text\nq,a"), Reading(columns={"answer": "Essay"}))


def test_a_cell_in_the_far_corner_is_refused_before_it_fills_memory(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "answer")
        sheet.write(1_000_000, 16_000, "x")
    with pytest.raises(InputError, match="limit"):
        load(tmp_path / "far.xlsx")


def test_a_format_is_one_new_file(tmp_path):
    """Run in a copy of the package, which is where the registry looks."""
    home = shutil.copytree(Path(markbook.__file__).parent, tmp_path / "markbook")
    (home / "formats" / "arrow.py").write_text(
        "import polars as pl\n"
        "from markbook.formats.frames import from_polars\n"
        "from markbook.formats.registry import FileFormat\n"
        "FORMAT = FileFormat(\n"
        "    recognises=lambda source: source.data.startswith(b'ARROW1'),\n"
        "    read=lambda source: from_polars(pl.read_ipc(source.data), source.name),\n"
        "    suffixes=('.arrow',),\n"
        "    write=lambda frames, output: pl.concat(frames).write_ipc(output.temporary),\n"
        ")\n"
    )
    (tmp_path / "a.csv").write_text("question_id,answer\nq1,ice\n")
    script = "from markbook.formats import *; write_table(load('a.csv').frame, 'a.arrow')"
    script += "; print(load('a.arrow').frame.rows())"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.strip() == "[('q1', 'ice')]", done.stderr
