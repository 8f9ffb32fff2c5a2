import json
import subprocess
import sys

import polars as pl
import pytest

HEADER = "student_id,question_id,score,max_score\n"


def test_table_abilities_report_and_summary(cli, shared, tmp_path):
    out, people, page = tmp_path / "questions.csv", tmp_path / "students.csv", tmp_path / "report.html"
    log = shared / "data/logs/lsat7.csv"
    run = cli("analyze", log, "--irt", "2pl", "-o", out, "--abilities", people, "--report", page, "--json")
    assert run.code == 0
    summary = json.loads(run.out)
    assert (summary["version"], summary["command"], summary["students"]) == (1, "analyze", 1000)
    promised = {
        "n",
        "facility",
        "difficulty",
        "discrimination",
        "efficiency",
        "flags",
        "irt_a",
        "irt_b",
        "irt_b_se",
    }
    assert promised <= set(pl.read_csv(out).columns)
    assert pl.read_csv(people).shape == (1000, 4)
    assert "higher = harder" in page.read_text(encoding="utf-8")


def test_the_worst_question_is_printed_first(cli, shared):
    lines = cli("analyze", shared / "data/logs/sat12.csv").out.splitlines()
    assert "Alpha 0.80" in lines[1]
    assert lines[4].startswith("q32") and "probably mis-keyed" in lines[4]


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ("a,q,1,2\nb,q,3,2\n", [], 'row 3, column "score": The score 3 is above the maximum, 2'),
        ("a,q,1,2\na,q,2,2\n", [], "row 3: this student has several attempts"),
        ("a,q,,2\n", [], "no marks to analyze"),
        ("a,q,1,2\n", ["--abilities", "students.csv"], "--irt"),
        ("a,q,1,2\n", ["-o", "log.csv"], "is an input"),
    ],
)
def test_bad_input_gets_a_message_and_no_output(cli, tmp_path, monkeypatch, rows, flags, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.csv").write_text(HEADER + rows)
    run = cli("analyze", "log.csv", "-o", "out.csv", "--report", "out.html", *flags)
    assert run.code == 2 and message in run.err
    assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]


def test_analysis_imports_no_torch():
    modules = "markbook.api.analyze, markbook.measurement.irt.calibration"
    code = f"import sys, {modules}; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_question_without_an_id_of_its_own_is_named_by_its_text(cli, tmp_path):
    (tmp_path / "log.csv").write_text("question,student_id,score\nWhy does ice float?,s01,1\n")
    run = cli("analyze", tmp_path / "log.csv")
    assert "Why does ice float?  1" in run.out and "1 question: Why does ice float?" in run.err
