"""The commands against `transformers serve` on loopback. Its model is tiny, so nothing is asked of its accuracy."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import polars as pl
import psutil
import pytest

from markbook.encoders.pretrained import locate

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REPLIED = {"malformed", "cut_off", "unsupported"}  # The failures that are the model's, and not the request's.


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    model, log = str(locate(MODEL).folder), tmp_path_factory.mktemp("server") / "log"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", model, "--device", "cpu"]
    command += ["--dtype", "float32", "--host", "127.0.0.1", "--port", str(port)]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            for _ in range(3000):
                assert server.poll() is None, log.read_text()
                try:
                    httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False)
                    break
                except httpx.TransportError:
                    time.sleep(0.2)
            yield ["--judge", f"http://127.0.0.1:{port}/v1", "--judge-model", model]
        finally:
            if server.poll() is None:
                for engine in psutil.Process(
                    server.pid
                ).children():  # The model runs in a process of its own.
                    engine.kill()
            server.kill()


def run_twice(cli, folder, verb, table, flags):
    """The second run must be free, and give the same table."""
    pl.DataFrame(table).write_csv(folder / "in.csv")
    runs = [cli(verb, folder / "in.csv", *flags, "-o", folder / f"{n}.csv", "--json") for n in range(2)]
    assert [run.code for run in runs] == [0, 0], runs[0].err
    first, second = (json.loads(run.out)["judge"] for run in runs)
    assert first["requests"] == second["cached"] > 0 == second["requests"]
    assert set(first["failed"]) <= REPLIED and first["failed"] == second["failed"]
    assert [flags[1] in run.err for run in runs] == [True, False]
    assert (folder / "0.csv").read_bytes() == (folder / "1.csv").read_bytes()
    return pl.read_csv(folder / "0.csv")


@pytest.fixture(autouse=True)
def _patience(monkeypatch):
    monkeypatch.setenv("MARKBOOK_JUDGE_TIMEOUT", "1200")


def test_grade(cli, flags, tmp_path):
    row = {
        "question_id": "ice",
        "question": "Why does ice float?",
        "reference": "It is less dense.",
        "max_score": 2,
    }
    table = run_twice(cli, tmp_path, "grade", [row | {"answer": "Water is heavier than ice."}], flags)
    assert table["mark"].is_between(0, 2).all() and table["status"].to_list() == ["review"]


def test_predict(cli, flags, tmp_path):
    table = run_twice(cli, tmp_path, "predict", {"question": ["What is 2 + 2?"]}, flags)
    assert table["predicted"].is_not_null().all()


def test_a_wrong_model_name_stops_the_run(cli, flags, tmp_path):
    (tmp_path / "in.csv").write_text("question\nWhat is 3 + 3?\n")
    run = cli("predict", tmp_path / "in.csv", *flags[:3], "no-such-model")
    assert run.code == 2 and "no model 'no-such-model'" in run.err
