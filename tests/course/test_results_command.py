"""`markbook results`, and the grid in a book's workbook."""

import json

import openpyxl
import polars as pl
import pytest

import markbook
from markbook.notices import Notice, Remedy
from markbook.server.service.refusal import refused


def test_each_file_is_a_test_and_an_absence_is_empty(cli, tmp_path):
    (tmp_path / "Quiz 1.csv").write_text("Student ID,Q1,Q2\ns1,1,2\ns2,,\ns3,0,0\n")
    (tmp_path / "Quiz 2.csv").write_text("student_id,question_id,score,max_score\ns2,Q1,3,4\ns1,Q1,0,4\n")
    out, report = tmp_path / "out.csv", tmp_path / "out.html"
    done = cli("results", *sorted(tmp_path.glob("Quiz*")), "-o", out, "--report", report, "--json")
    table = pl.read_csv(out)
    assert table.columns == ["student_id", "Quiz 1", "Quiz 2"]
    assert table.rows() == [("s1", 3, 0), ("s2", None, 3), ("s3", 0, None)]
    assert [(one["done"], one["absent"]) for one in json.loads(done.out)["tests"]] == [(2, 1), (2, 0)]
    assert "Quiz 2" in report.read_text()


def test_a_folder_without_books_or_a_damaged_book_is_refused(tmp_path):
    with pytest.raises(markbook.InputError, match="no mark book in this folder"):
        markbook.results(tmp_path)
    (tmp_path / "cut.markbook").write_text("cut")
    with pytest.raises(markbook.InputError, match="not a mark book"):
        markbook.results(tmp_path / "cut.markbook")


def test_a_books_workbook_opens_on_the_grid_and_reads_back_as_its_table(make_book, tmp_path):
    names = ["=Ann", "Bo", "Cy"]
    book = make_book("quiz", student_id=["007", "s2", "s3"], student_name=names, score=[2, 1, 1], max_score=3)
    out = tmp_path / "out.xlsx"
    exported = markbook.export(book, to="table", output=out, language="zh").table
    workbook = openpyxl.load_workbook(out)
    sheet = workbook.active
    assert (workbook.sheetnames, sheet.title) == (["Markbook", "成绩"], "成绩")
    assert list(sheet.values)[3] == ("=Ann", "007", None, 2, 2, 3, pytest.approx(200 / 3))
    assert sheet["A4"].data_type == "s"
    workbook.move_sheet(sheet, -1)
    workbook.save(out)
    again = markbook.export(out, to="table", output=out)
    assert (again.table["mark"].to_list(), again.summary["warnings"]) == (exported["mark"].to_list(), [])

    workbook.move_sheet(sheet, 1)
    sheet["D4"] = 3
    workbook.save(out)
    assert [one.code for one in markbook.results(out).summary["warnings"]] == ["other_sheets"]
    with pytest.raises(markbook.InputError, match="other sheets"):
        markbook.export(book, to="table", output=out)


def test_the_services_errors_name_no_flag_or_command():
    flag = Notice("undecided", "It is not said.", Remedy("Give it with --attempt best."))
    column = Notice("guessed", "It was guessed.", Remedy("Add a max_score column."))
    replies = (refused(markbook.InputError(one, file="rows")) for one in (flag, column))
    assert [json.loads(one.body)["error"] for one in replies] == [
        "rows: It is not said.",
        "rows: It was guessed. Add a max_score column.",
    ]
