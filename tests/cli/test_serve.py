import errno
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

GRADER = Path(__file__).parents[1] / "samples" / "default-grader-1"
# As if a library printed what it was given, as a warning or a panic may.
NOISY = """
import os, sys
from markbook.cli.app import main
from markbook.server.service import work
analyze = work.analyze
def noisy(rows):
    os.write(2, str(rows.cells.rows()).encode())
    return analyze(rows)
work.analyze = noisy
main(sys.argv[1:])
"""


@pytest.fixture(autouse=True)
def _no_key(monkeypatch):
    monkeypatch.delenv("MARKBOOK_API_KEY", raising=False)


@pytest.mark.parametrize("flags", [["--host", "0.0.0.0"], ["--host", ""], ["--host", "::", "--api-key", " "]])
def test_another_address_needs_a_key(cli, monkeypatch, flags):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("a port was opened"))
    monkeypatch.setenv("MARKBOOK_API_KEY", "")
    run = cli("serve", *flags)
    assert (run.code, run.out) == (2, "") and "API key" in run.err


def test_with_a_key_another_address_is_tried(cli, monkeypatch):
    def not_ours(address, family):
        raise OSError(errno.EADDRNOTAVAIL, "not available")

    monkeypatch.setattr(socket, "create_server", not_ours)
    run = cli("serve", "--host", "192.0.2.1", "--api-key", "sesame")
    assert run.code == 2 and '"192.0.2.1" is not an address of this computer' in run.err


def test_a_taken_port_or_a_bad_model_stops_it_before_it_prints_an_address(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for flags, words in [
            (["--port", taken.getsockname()[1]], "in use"),
            (["--port", 0, "--model", tmp_path], "not a Markbook model"),
            (["--port", 0, "--model", GRADER, "--model", GRADER], "second grader"),
        ]:
            run = cli("serve", *flags)
            assert (run.code, run.out) == (2, "") and words in run.err


def test_it_prints_its_address_logs_no_text_and_stops_cleanly():
    command = [sys.executable, "-c", NOISY, "serve", "--port", "0"]
    environment = os.environ | {"MARKBOOK_API_KEY": "sesame"}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                for score, key, status in [(1, "sesame", 200), ("zebrafish", "sesame", 422), (1, "no", 401)]:
                    body = {"rows": [{"question_id": "q1", "answer": "zebrafish", "score": score}]}
                    reply = client.post("/v1/analyze", json=body, headers={"X-API-Key": key})
                    assert reply.status_code == status
            process.send_signal(signal.SIGTERM)
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, out) == (0, "") and "POST /v1/analyze 422" in err
    assert not any(word in err for word in ("zebrafish", "sesame", "Traceback"))
