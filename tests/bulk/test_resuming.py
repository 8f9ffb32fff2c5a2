"""An interrupted run resumes, and only ever from its own work."""

import shutil
import signal
import stat
import subprocess
import sys

import polars as pl
import pytest
from filelock import FileLock

import markbook
from markbook.bulk.checkpoint import Checkpoint

_KILLED_AT_THE_FOURTH_SHARD = """
import os, signal, sys
from markbook.bulk import checkpoint, job
from markbook.cli.app import main
from markbook.grading import shards
job.FEWEST_ROWS, shards.ROWS_A_SHARD, put = 100, 120, checkpoint.Checkpoint.put_packed
def or_die(self, stage, shard, packed):
    if (stage, shard) == ("marked", 3):
        os.kill(os.getpid(), signal.SIGKILL)
    put(self, stage, shard, packed)
checkpoint.Checkpoint.put_packed = or_die
main(sys.argv[1:])
"""


@pytest.fixture
def source(platform, tmp_path):
    platform.head(130).drop("score").write_parquet(tmp_path / "in.parquet")
    return tmp_path / "in.parquet"


@pytest.fixture
def stored(monkeypatch):
    """The (stage, shard) of each result as it is stored."""
    found, put = [], Checkpoint.put_packed
    monkeypatch.setattr(Checkpoint, "put_packed", lambda *given: (found.append(given[1:3]), put(*given)))
    return found


@pytest.fixture
def interrupt(cli, source, tmp_path, monkeypatch):
    def run(*flags, trouble=KeyboardInterrupt):
        put = Checkpoint.put_packed

        def or_stop(self, stage, shard, packed):
            if (stage, shard) == ("marked", 1):
                raise trouble
            put(self, stage, shard, packed)

        with monkeypatch.context() as patch:
            patch.setattr(Checkpoint, "put_packed", or_stop)
            done = cli("grade", source, "-o", tmp_path / "out.parquet", *flags)
        assert done.code and "Repeat the command" in done.err and not (tmp_path / "out.parquet").exists()
        return done

    return run


@pytest.mark.skipif(sys.platform == "win32", reason="it needs SIGKILL and Unix permissions")
def test_a_killed_run_redoes_only_what_it_had_not_finished(agrees, platform, source, model, tmp_path, stored):
    output, home = tmp_path / "out.parquet", tmp_path / "out.parquet.checkpoint"
    platform.write_parquet(source)
    output.write_text("the last run's")
    command = [
        sys.executable,
        "-c",
        _KILLED_AT_THE_FOURTH_SHARD,
        "grade",
        source,
        "--model",
        model,
        "-o",
        output,
    ]
    assert subprocess.run(command, capture_output=True).returncode == -signal.SIGKILL
    assert output.read_text() == "the last run's" and stat.S_IMODE(home.stat().st_mode) == 0o700
    next(home.glob("*/marked/1")).write_bytes(b"")  # As after a power cut.
    assert "Resuming: 2 of 6 parts" in agrees(source, model=model).err
    assert stored == [("marked", shard) for shard in (1, 3, 4, 5)]


@pytest.mark.parametrize("changed", ["input", "questions", "model", "max_error", "seed"])
def test_a_changed_job_starts_afresh(agrees, interrupt, platform, source, model, tmp_path, changed):
    options = {"model": shutil.copytree(model, tmp_path / "model"), "questions": tmp_path / "q.csv"}
    options["questions"].write_text("question_id,reference\nq0,salt stays\n")
    interrupt("--model", options["model"], "--questions", options["questions"])
    if changed == "input":
        pl.read_parquet(source).with_columns(pl.col("answer").reverse()).write_parquet(source)
    elif changed == "questions":
        options["questions"].write_text("question_id,reference\nq0,salt burns\n")
    elif changed == "model":
        markbook.Grader(method="lsa").fit(platform).save(options["model"])
    else:
        options[changed] = 1
    done = agrees(source, **options)
    assert "starts afresh" in done.err and "Resuming" not in done.err


def test_a_full_disk_keeps_the_work(agrees, interrupt, source, model, tmp_path):
    done = interrupt("--model", model, trouble=OSError(28, "No space left on device"))
    assert done.code == 2 and "No space left" in done.err
    next(tmp_path.glob("*/*/batches/0")).write_bytes(b"cut short")
    assert "Resuming: 1 of" in agrees(source, model=model).err


def test_a_folder_of_the_teachers_and_another_runs_are_left_alone(cli, source, model, tmp_path):
    (home := tmp_path / "out.csv.checkpoint").mkdir()
    with FileLock(home / "markbook.lock"):
        done = cli("grade", source, "--model", model, "-o", tmp_path / "out.csv")
    assert done.code == 2 and "Another run" in done.err
    (home / "notes.txt").write_text("mine")
    done = cli("grade", source, "--model", model, "-o", tmp_path / "out.csv")
    assert done.code == 2 and "it is taken" in done.err and (home / "notes.txt").read_text() == "mine"


def test_a_small_file_clears_what_a_cluster_or_a_larger_one_left(agrees, interrupt, platform, source, model):
    interrupt("--model", model)
    platform.head(50).write_parquet(source)
    agrees(source, model=model)
