import json
import subprocess
import sys

import polars as pl
import pytest

import markbook

HEADER = "question_id,question,reference,answer,score,max_score\n"
ROW = "q1,Why does ice float?,It is less dense than water.,{},{},2\n"


@pytest.fixture
def example(cli, tmp_path):
    assert cli("example", tmp_path).code == 0
    return tmp_path / "answers.csv", "--questions", tmp_path / "questions.csv"


def test_the_example_gives_a_table_a_report_and_a_summary(cli, example, tmp_path):
    run = cli(
        "grade", *example, "-o", tmp_path / "marked.xlsx", "--report", tmp_path / "report.html", "--json"
    )
    summary = json.loads(run.out)
    assert (run.code, summary["version"], summary["rows"]) == (0, 1, 240)
    assert (
        markbook.read(tmp_path / "marked.xlsx")["status"].to_list().count("auto") == summary["counts"]["auto"]
    )
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("data:image/svg+xml") == 2 and "铁在什么条件下" in page and "://" not in page
    again = cli("grade", tmp_path / "marked.xlsx", "-o", tmp_path / "marked.xlsx", "--json")
    assert json.loads(again.out)["counts"] == summary["counts"]


def test_the_example_never_overwrites_her_work(cli, example, tmp_path):
    example[0].write_text("mine")
    assert cli("example", tmp_path).code == 2 and example[0].read_text() == "mine"


def test_students_text_stays_text(cli, tmp_path):
    (tmp_path / "in.csv").write_text(
        HEADER + ROW.format("<script>alert(1)</script>", "") + ROW.format("=1+1", "")
    )
    assert (
        cli("grade", tmp_path / "in.csv", "-o", tmp_path / "out.csv", "--report", tmp_path / "r.html").code
        == 0
    )
    assert "<script>" not in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert ",=1+1" not in (tmp_path / "out.csv").read_text(encoding="utf-8")
    assert markbook.read(tmp_path / "out.csv")["answer"][1] == "=1+1"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ((HEADER + ROW.format("light", 1) + ROW.format("cold", 3)).encode(), 'row 3, column "score"'),
        (b"question_id,score\nq1,1\n", "no 'answer' column"),
        (b"PK\x03\x04 broken", "in.csv"),
        (None, "in.csv"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(cli, tmp_path, content, message):
    if content is not None:
        (tmp_path / "in.csv").write_bytes(content)
    (tmp_path / "out.csv").write_text("earlier")
    run = cli("grade", tmp_path / "in.csv", "-o", tmp_path / "out.csv", "--report", tmp_path / "r.html")
    assert run.code == 2 and message in run.err and "Traceback" not in run.err
    assert (tmp_path / "out.csv").read_text() == "earlier" and not (tmp_path / "r.html").exists()


def test_a_missing_reference_leaves_a_table_to_fill_in_once(cli, tmp_path):
    (tmp_path / "in.csv").write_text(
        "question_id,question,answer,max_score\nq1,Why does ice float?,less dense,1\n"
    )
    run = cli("grade", tmp_path / "in.csv", "-o", tmp_path / "out.csv")
    to_fill = tmp_path / "out.questions.csv"
    assert str(to_fill) in run.err
    pl.read_csv(to_fill).with_columns(reference=pl.lit("Less dense.")).write_csv(to_fill)
    cli("grade", tmp_path / "in.csv", "-o", tmp_path / "out.csv")
    cli("grade", tmp_path / "out.csv", "--questions", to_fill, "-o", tmp_path / "out.csv")
    assert markbook.read(tmp_path / "out.csv")["status"].to_list() == ["auto"]


def test_evaluate_sets_the_grader_beside_the_question_mean(cli, example, tmp_path):
    run = cli(
        "evaluate",
        "grader",
        *example,
        "--by",
        "question_id",
        "--folds",
        4,
        "--json",
        "--report",
        tmp_path / "r.html",
    )
    summary = json.loads(run.out)
    (model, baseline), groups = summary["methods"], summary["groups"]
    assert (model["method"], baseline["method"], model["n"]) == ("default", "question-mean", 86)
    assert 0 < model["rmse_low"] < model["rmse"] < model["rmse_high"] < baseline["rmse_low"]
    assert sum(row["n"] for row in groups) == 2 * 86
    assert "question-mean" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "1st third" in cli("evaluate", "grader", *example, "--hold-out", "questions", "--folds", 2).out
    assert "no 'class' column" in cli("evaluate", "grader", *example, "--by", "class").err


def test_the_default_method_keeps_her_marks_for_another_class(cli, example, tmp_path):
    run = cli("train", "grader", *example, "-o", tmp_path / "model")
    assert run.code == 0 and "86 marks on 7 questions" in run.out
    marked = pl.read_csv(example[0]).drop_nulls("score")
    table = markbook.grade(marked.drop("score"), questions=example[2], model=tmp_path / "model").table
    assert table["mark"].to_list() == marked["score"].to_list() and set(table["status"]) == {"auto"}


def test_evaluate_finds_no_skill_in_random_marks(cli, example, tmp_path):
    rows = pl.read_csv(example[0]).filter(pl.col("question_id").is_in(["puddle", "wire", "ice"]))
    rows.with_columns(score=pl.int_range(pl.len()).shuffle(seed=0) % 2).write_csv(example[0])
    model = json.loads(cli("evaluate", "grader", *example, "--folds", 3, "--json").out)["methods"][0]
    assert model["pearson"] < 0.3 and model["automatic"] < 0.05


def test_the_cache_is_shown_and_cleared(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("MARKBOOK_CACHE", str(tmp_path))
    for name in ("features-1.sqlite", "notes.txt"):
        (tmp_path / name).write_text("x")
    assert str(tmp_path) in cli("cache", "--clear").out
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "markbook", "--help"]
    imported = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "typer" in imported and not imported & {"torch", "transformers", "polars", "sklearn", "matplotlib"}
