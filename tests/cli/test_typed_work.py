"""What a person typed into an output is never written over, and an untouched output is replaced."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import markbook
from markbook.errors import InputError
from markbook.formats import write_table
from markbook.formats.overwriting import check_results
from markbook.formats.writing import table_bytes, write_batches

ANSWERS = pl.DataFrame(
    {
        "student_id": ["01", "02", "03"],
        "question": "Which is a metal?",
        "reference": "Iron",
        "distractor_1": "Wood",
        "max_score": 2,
        "answer": ["Iron", "Wood", "Iron"],
        "score": [2, None, None],
    }
)
SUFFIXES = ["csv", "xlsx", "parquet", "jsonl"]


@pytest.fixture(autouse=True)
def _answers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ANSWERS.write_csv("a.csv")


def type_in(name, student, **cells):
    """As in a spreadsheet, which is also sorted before it is saved."""
    table = markbook.read(name)
    is_theirs = pl.col("student_id") == student
    for column, value in cells.items():
        before = pl.col(column).cast(pl.String) if column in table.columns else None
        table = table.with_columns(pl.when(is_theirs).then(pl.lit(value)).otherwise(before).alias(column))
    Path(name).write_bytes(content := table_bytes(table.reverse(), name))
    return content


@pytest.mark.parametrize(
    ("suffix", "column"),
    [*((suffix, "score") for suffix in SUFFIXES), ("csv", "comment"), ("csv", "Her note"), ("xlsx", "mark")],
)
def test_repeating_the_command_never_erases_what_was_typed(cli, suffix, column):
    command = ("grade", "a.csv", "-o", name := f"marked.{suffix}")
    assert cli(*command).code == 0
    typed = type_in(name, "03", **{column: "1.5"})
    run = cli(*command)
    row = 2 if suffix in ("csv", "xlsx") else 1
    assert run.code == 2 and f'{name}, row {row}, column "{column}"' in run.err
    assert Path(name).read_bytes() == typed and sorted(os.listdir()) == ["a.csv", name]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_untouched_or_merely_sorted_output_is_replaced(cli, suffix):
    command = ("grade", "a.csv", "-o", name := f"marked.{suffix}")
    cli(*command)
    ANSWERS.with_columns(score=pl.Series([0, None, 0])).write_csv("a.csv")
    assert cli(*command).code == 0 and markbook.read(name)["score"].to_list() == [0, None, 0]
    type_in(name, "nobody")
    assert cli(*command).code == 0


def test_scores_are_still_safe_once_their_file_has_been_graded_again(cli):
    cli("grade", "a.csv", "-o", "marked.csv")
    type_in("marked.csv", "02", score="1/2")
    assert cli("grade", "marked.csv", "-o", "marked.csv").code == 0
    assert cli("grade", "a.csv", "-o", "marked.csv").code == 2
    assert markbook.read("marked.csv")["score"].to_list() == [None, 1, 2]


@pytest.mark.parametrize("student", ["01", "03"])
def test_a_mark_typed_into_mark_is_pointed_out_under_any_name(cli, student):
    cli("grade", "a.csv", "-o", "marked.csv")
    shutil.copy("marked.csv", "copy.csv")
    type_in("copy.csv", student, mark="1.5")
    run = cli("grade", "copy.csv", "-o", "again.csv")
    assert run.code == 2 and 'column "mark"' in run.err and "'score'" in run.err
    type_in("copy.csv", student, score="1.5")
    assert cli("grade", "copy.csv", "-o", "again.csv").code == 0


def test_a_file_from_another_computer_is_safe_too(cli, monkeypatch, tmp_path):
    cli("grade", "a.csv", "-o", "marked.csv")
    shutil.copy("marked.csv", "copy.csv")
    monkeypatch.setenv("MARKBOOK_CACHE", str(tmp_path / "other"))
    type_in("marked.csv", "02", note="Late")
    assert 'column "note"' in cli("grade", "a.csv", "-o", "marked.csv").err
    type_in("marked.csv", "02", score="1")
    type_in("copy.csv", "02", mark="2")
    assert 'row 3, column "score"' in cli("grade", "a.csv", "-o", "marked.csv").err
    assert 'row 3, column "mark"' in cli("grade", "copy.csv", "-o", "copy.csv").err


def test_a_mark_changed_by_one_is_noticed_in_a_file_from_another_computer():
    rows = {"student_id": ["a", "b", "c"], "question_id": "Q1", "answer": "Iron", "max_score": 6}
    results = {"estimate": [3.4, 2.6, 4.4], "confidence": 0.3, "status": "review", "reason": "Not sure."}
    pl.DataFrame(rows | {"mark": [3, 3, 4]} | results).write_csv("sent.csv")
    check_results(Path("sent.csv"))
    pl.DataFrame(rows | {"mark": [4, 3, 4]} | results).write_csv("sent.csv")
    with pytest.raises(InputError, match='row 2, column "mark"'):
        check_results(Path("sent.csv"))


def test_a_label_typed_among_predictions_is_safe_from_a_run_in_batches(tmp_path):
    predicted = pl.DataFrame({"question": ["Why?", "How?"], "difficulty": [0.5, None]}).with_columns(
        predicted=0.4, low=0.1, high=0.9, rank=1
    )
    write_table(predicted, "out.csv")
    predicted.fill_null(0.7).write_csv("out.csv")
    with pytest.raises(InputError, match='row 3, column "difficulty"'):
        write_batches(predicted.iter_slices(1), Path("out.csv"), tmp_path)
    write_batches(predicted.fill_null(0.7).iter_slices(1), Path("out.csv"), tmp_path)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_a_new_output_is_private_and_a_replaced_one_keeps_its_permissions():
    write_table(ANSWERS, path := Path("out.csv"))
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o640)
    write_table(ANSWERS, path)
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere a file cannot be written without a name")
def test_a_killed_writer_leaves_nothing():
    program = (
        "import os, pathlib; from markbook.files import output_path\n"
        "with output_path(pathlib.Path('out.csv')) as path: path.write_text('Iron'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == -signal.SIGKILL
    assert os.listdir() == ["a.csv"]


def test_the_next_run_removes_what_a_killed_one_left():
    Path("out.unfinished-0123abcd.csv").write_text("Iron")
    write_table(ANSWERS, "out.csv")
    assert sorted(os.listdir()) == ["a.csv", "out.csv"]


def test_an_answer_too_long_for_a_cell_of_excel_comes_back_whole():
    long = "=so 😀 " * 6000 + "end"
    write_table(ANSWERS.with_columns(answer=pl.Series(["Iron", long, None])), "out.xlsx")
    table = markbook.read("out.xlsx")
    assert table["answer"].to_list() == ["Iron", long, None] and not any(
        "continued" in one for one in table.columns
    )


@pytest.mark.skipif(sys.platform != "linux", reason="Needs /dev/full")
@pytest.mark.parametrize("in_batches", [False, True])
def test_parquet_on_a_full_disk_says_so(tmp_path, in_batches):
    from markbook.formats import parquet
    from markbook.formats.registry import OutputFile

    output = OutputFile(Path("out.parquet"), Path("/dev/full"), tmp_path if in_batches else None)
    with pytest.raises(OSError, match="No space left") as raised:
        parquet.write(iter([pl.DataFrame({"n": range(100_000)})]), output)
    assert raised.value.strerror == "No space left on device"
