"""What all commands do alike with their outputs."""

import os
from pathlib import Path

import pytest
import xlsxwriter

SMALL_ENCODER = Path(__file__).parents[1] / "samples" / "encoders" / "tiny-random-bert"
MARKS = "question,reference,student_id,answer,score,difficulty\nWhy?,Because,s01,So,1,0.5\n"
WITH_QUESTIONS = [["grade"], ["analyze"], ["convert"], ["evaluate", "grader"]]
WITH_OTHER_ROWS = [*WITH_QUESTIONS[1:], ["evaluate", "predictor"], ["export", "--to", "moodle"]]
WITH_REPORT = [["grade"], ["analyze"], ["predict"], ["evaluate", "grader"], ["evaluate", "predictor"]]


@pytest.fixture(autouse=True)
def _inputs_survive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("marks.csv", "questions.csv", "marks.html"):
        (tmp_path / name).write_text(MARKS)
    os.link("marks.csv", "another-name.csv")
    yield
    assert [path.read_text() for path in tmp_path.iterdir()] == [MARKS] * 4


@pytest.mark.parametrize("name", ["marks.csv", "another-name.csv"])
@pytest.mark.parametrize("command", WITH_OTHER_ROWS, ids=" ".join)
def test_an_output_with_other_rows_never_replaces_the_input(cli, command, name):
    done = cli(*command, "marks.csv", "-o", name)
    assert done.code == 2 and f"{name}: This is an input" in done.err


@pytest.mark.parametrize("command", WITH_QUESTIONS, ids=" ".join)
def test_no_output_replaces_the_questions(cli, command):
    done = cli(*command, "marks.csv", "--questions", "questions.csv", "-o", "questions.csv")
    assert done.code == 2 and "questions" in done.err and "another name" in done.err


@pytest.mark.parametrize("command", WITH_REPORT, ids=" ".join)
def test_a_report_that_cannot_be_written_is_refused_before_the_table_is(cli, command):
    for report, why in (("report.pdf", "end its name in .html"), ("absent/report.html", "does not exist")):
        done = cli(*command, "marks.csv", "-o", "out.csv", "--report", report)
        assert done.code == 2 and why in done.err


def test_two_outputs_cannot_share_a_name(cli):
    done = cli("analyze", "marks.csv", "--irt", "rasch", "-o", "out.csv", "--abilities", "./out.csv")
    assert done.code == 2 and "Two outputs" in done.err


@pytest.mark.parametrize("command", [["predict"], ["export", "--to", "table"]], ids=" ".join)
def test_writing_a_workbook_over_itself_never_loses_its_other_sheets(cli, command, tmp_path_factory):
    path = tmp_path_factory.mktemp("workbook") / "class.xlsx"
    with xlsxwriter.Workbook(path) as workbook:
        for name in ("Marks", "Her notes"):
            workbook.add_worksheet(name).write_row(0, 0, ["question", "answer"])
    before = path.read_bytes()
    done = cli(*command, path, "-o", path)
    assert done.code == 2 and "other sheets" in done.err and path.read_bytes() == before


def test_predictions_never_replace_the_responses_that_their_questions_came_from(cli, tmp_path_factory):
    path = tmp_path_factory.mktemp("responses") / "marks.csv"
    rows = "".join(f"Why {n}?,s{student},So,{n / 4}\n" for n in range(3) for student in range(2))
    path.write_text(before := "question,student_id,answer,difficulty\n" + rows)
    done = cli("predict", path, "--method", "constant", "--encoder", SMALL_ENCODER, "-o", path)
    assert done.code == 2 and "This is an input" in done.err and path.read_text() == before
