"""Marking needs nothing of markbook[train], and what does need it says how to get it."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from markbook.training import extra

TESTS = Path(__file__).parent
ANSWERS = "question,reference,answer,score\n" + "".join(
    f"Why does ice float?,It is less dense than water.,It is {word} {number},{number % 2}\n"
    for number, word in enumerate(["cold", "less dense"] * 30)
)
PROGRAM = """
import shlex, sys
class Absent:
    def find_spec(name, *_):
        if name in ("torch", "transformers", "sentence_transformers", "gensim"):
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Absent)
from markbook.cli.app import main
for command in sys.argv[1:]:
    try:
        main(shlex.split(command))
    except SystemExit as stop:
        print("exit", stop.code or 0)
"""


def run(folder, *commands):
    (folder / "answers.csv").write_text(
        ANSWERS + "Why does ice float?,It is less dense than water.,It is light,\n"
    )
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, *commands], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return [line for line in done.stdout.splitlines() if line.startswith("exit ")], done.stderr


def test_the_default_grader_is_used_saved_and_opened(tmp_path):
    commands = (
        "grade answers.csv",
        "train grader answers.csv --method default -o saved",
        "grade answers.csv --model saved",
    )
    assert run(tmp_path, *commands)[0] == ["exit 0"] * 3


def test_whatever_needs_the_extra_names_the_command_that_installs_it(tmp_path):
    samples = TESTS / "samples"
    [encoder] = (samples / "encoders").iterdir()
    (tmp_path / "bank.csv").write_text("question\nWhy does ice float?\n")
    commands = [
        *(
            f"train grader answers.csv --method {name} -o saved"
            for name in ("attention", "transformer", "word-cosine")
        ),
        f"grade answers.csv --encoder '{encoder}'",
        f"grade answers.csv --model '{samples / 'no-attention-grader-1'}'",
        f"predict bank.csv --model '{samples / 'lstm-predictor-1'}'",
    ]
    exits, errors = run(tmp_path, *commands)
    assert exits == ["exit 2"] * len(commands)
    assert errors.count(f'{sys.executable} -m pip install "gensim') == len(commands), errors


def test_the_command_installs_what_the_extra_lists_with_uv_where_there_is_no_pip(monkeypatch):
    project = tomllib.loads((TESTS.parent / "pyproject.toml").read_text("utf-8"))["project"]
    monkeypatch.setattr(extra, "find_spec", lambda name: None)
    monkeypatch.setattr(sys, "executable", "/my tools/python")
    with pytest.raises(extra.MissingExtraError) as raised, extra.train_extra():
        raise ModuleNotFoundError(name="torch")
    listed = " ".join(f'"{requirement}"' for requirement in project["optional-dependencies"]["train"])
    assert (
        raised.value.message.parameters["command"] == f'uv pip install --python "/my tools/python" {listed}'
    )
