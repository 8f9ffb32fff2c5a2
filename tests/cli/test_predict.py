import json
import re
import subprocess
import sys
from importlib.resources import files

import polars as pl
import pytest

from markbook.cli import install_parsers
from markbook.text import parser

BANK = files("markbook") / "example" / "question_bank.csv"


def test_predict_prints_its_skill_and_its_output_can_be_run_again(cli, tmp_path):
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    run = cli("predict", BANK, "--method", "length", "-o", first)
    assert run.code == 0 and "against the constant's" in run.out and "biology (0." in run.out
    assert cli("predict", first, "--method", "length", "-o", second).code == 0
    assert first.read_bytes() == second.read_bytes()


def test_the_report_has_plots_and_drivers_and_keeps_text_as_text(cli, tmp_path):
    bank = pl.read_csv(str(BANK)).with_columns(pl.col("course").replace("chemistry", "<script>$x$"))
    bank.write_csv(tmp_path / "bank.csv")
    assert cli("predict", tmp_path / "bank.csv", "--report", tmp_path / "report.html").code == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count('class="plot"') == 2 and "amount to read +0." in page
    assert "<script" not in page and "&lt;script&gt;$x$" in page


def test_train_then_predict(cli, tmp_path):
    trained = cli("train", "predictor", BANK, "--method", "length", "-o", tmp_path / "model", "--json")
    assert json.loads(trained.out)["labelled"] == 54
    assert "constant" in (tmp_path / "model" / "README.md").read_text("utf-8")
    summary = json.loads(cli("predict", BANK, "--model", tmp_path / "model", "--json").out)
    assert (summary["method"], summary["predicted"]) == ("length", 10)


@pytest.mark.parametrize(("flags", "left_out"), [([], "courses"), (["--hold-out", "questions"], "questions")])
def test_evaluate_puts_the_baselines_beside_the_method(cli, tmp_path, flags, left_out):
    outputs = ["-o", tmp_path / "figures.csv", "--report", tmp_path / "report.html"]
    summary = json.loads(cli("evaluate", "predictor", BANK, "--folds", 3, "--json", *flags, *outputs).out)
    default, constant, length = summary["methods"]
    assert (summary["hold_out"], constant["method"], length["method"]) == (left_out, "constant", "length")
    assert default["rmse_low"] < default["rmse"] < constant["rmse"] and constant["spearman"] == 0
    assert pl.read_csv(tmp_path / "figures.csv").height == 3 * 4
    assert "ranks better than chance" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("command", "text", "words"),
    [
        (["predict"], "question,difficulty\nWhy?,hard\n", 'row 2, column "difficulty"'),
        (["predict"], "question_id,difficulty\nq1,0.5\n", "no 'question' column"),
        (["predict"], "question,difficulty\n", "bank.csv"),
        (["predict", "--method", "stan"], "question,difficulty\nWhy?,0.5\n", "at least 30"),
        (["predict", "--set", "steps"], "question\nWhy?\n", "NAME=VALUE"),
        (["evaluate", "predictor"], "question,difficulty\nWhy?,0.5\n", "bank.csv"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(cli, tmp_path, command, text, words):
    (tmp_path / "bank.csv").write_text(text)
    run = cli(*command, tmp_path / "bank.csv", "-o", tmp_path / "out.csv")
    assert run.code == 2 and words in run.err and not (tmp_path / "out.csv").exists()


@pytest.fixture
def no_parsers(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(parser, "find_spec", lambda name: None)
    monkeypatch.delenv("MARKBOOK_PARSERS", raising=False)


def test_stan_without_a_parser_names_the_command_that_installs_one(cli, no_parsers):
    run = cli("predict", BANK, "--method", "stan")
    assert run.code == 2 and "markbook install-parsers" in run.err


def test_install_parsers_asks_for_the_extra_and_explains_a_failed_download(cli, no_parsers, monkeypatch):
    asked = []

    def run(command, **_):
        asked.append(command[2:])
        return subprocess.CompletedProcess(command, int("download" in command), "", "No connection")

    monkeypatch.setattr(install_parsers, "find_spec", lambda name: None)
    monkeypatch.setattr(install_parsers.subprocess, "run", run)
    finished = cli("install-parsers")
    assert asked[0][:2] == ["pip", "install"]
    packages = {re.split("[<>=]", package)[0] for package in asked[0][2:]}
    assert packages == {"spacy", "spacy-pkuseg", "torch", "transformers", "sentence-transformers", "gensim"}
    assert asked[1] == ["spacy", "download", "en_core_web_sm"]
    assert finished.code == 2 and "No connection" in finished.err and "MARKBOOK_PARSERS" in finished.err
