"""`grade --scheduler`, on a scheduler and workers that the tests start on loopback."""

import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from markbook.bulk import fingerprints
from markbook.bulk.checkpoint import Checkpoint

distributed = pytest.importorskip("distributed")

from markbook.bulk import cluster, worker  # noqa: E402

LOOPBACK = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}


@contextmanager
def scheduler(workers):
    """With `workers` of two threads in this process."""
    with distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=2,
        processes=False,
        scheduler_kwargs={"dashboard": False},
        worker_dashboard_address=None,
        **LOOPBACK,
    ) as started:
        yield started


@pytest.fixture
def source(platform, tmp_path):
    platform.write_csv(tmp_path / "in.csv")
    return tmp_path / "in.csv"


def test_each_worker_loads_the_model_once_and_forgets_it(agrees, source, model, monkeypatch):
    loads, load = [], worker.SentModel.load
    monkeypatch.setattr(worker.SentModel, "load", lambda sent: (loads.append(sent), load(sent))[1])
    with scheduler(2) as started:
        flags = ("--scheduler", started.scheduler_address)
        agrees(source, model=model, max_error=0.2, flags=flags)
        assert len(loads) == len(set(map(id, loads))) == 2
        assert not [name for one in started.workers.values() for name in one.plugins if "markbook" in name]


def test_the_default_grader(agrees, small_class, example):
    with scheduler(1) as started:
        agrees(
            small_class, questions=example / "questions.csv", flags=("--scheduler", started.scheduler_address)
        )


def test_a_killed_worker_loses_and_repeats_no_row(agrees, source, model, tmp_path, monkeypatch):
    """The workers are in another folder, from which the client's relative paths lead nowhere."""
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(model.parent)
    with scheduler(0) as started, distributed.Client(started, set_as_default=False) as client:
        command = [
            sys.executable,
            "-m",
            "dask",
            "worker",
            started.scheduler_address,
            "--no-nanny",
            "--no-dashboard",
        ]
        command += ["--nthreads", "1", "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
        workers = [
            subprocess.Popen([*command, "--name", f"w{at}"], cwd=elsewhere, stderr=subprocess.DEVNULL)
            for at in range(2)
        ]
        submit, killed = distributed.Client.submit, []

        def to_a_doomed_worker(self, function, task, key):
            """The first shard to be marked is given to a worker that stops, holding it, and is then killed."""
            if not key.startswith("mark") or killed:
                return submit(self, function, task, key=key)
            workers[0].send_signal(signal.SIGSTOP)
            future = submit(self, function, task, key=key, workers=["w0"], allow_other_workers=True)
            while not any(key in keys for keys in client.processing().values()):
                time.sleep(0.01)
            workers[0].kill()
            killed.append(key)
            return future

        stored, put = [], Checkpoint.put_packed
        monkeypatch.setattr(Checkpoint, "put_packed", lambda *given: (stored.append(given[1:3]), put(*given)))
        monkeypatch.setattr(distributed.Client, "submit", to_a_doomed_worker)
        try:
            client.wait_for_workers(2, timeout=120)
            agrees(source, model=model.name, max_error=0.2, flags=("--scheduler", started.scheduler_address))
        finally:
            for one in workers:
                one.kill()
                one.wait()
    assert killed and sorted(shard for stage, shard in stored if stage == "marked") == list(range(6))


def test_a_worker_with_other_code_is_refused(cli, source, model, monkeypatch):
    """The workers are threads of this process."""
    is_client = lambda: threading.current_thread() is threading.main_thread()  # noqa: E731
    monkeypatch.setattr(fingerprints, "code", lambda: "0.1" if is_client() else "0.0")
    with scheduler(1) as started:
        done = cli("grade", source, "--model", model, "--scheduler", started.scheduler_address)
    assert done.code == 2 and "It has Markbook 0.0, not 0.1" in done.err


def test_no_workers(cli, source, monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_FOR_A_WORKER", 0.1)
    with scheduler(0) as started:
        done = cli("grade", source, "--scheduler", started.scheduler_address)
    assert done.code == 2 and "has no workers. Start one with: dask worker tcp://127.0.0.1" in done.err


def test_no_scheduler(cli, source, monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        port = silent.getsockname()[1]
        for address in (f"tcp://127.0.0.1:{port}", f"pigeon://127.0.0.1:{port}", ""):
            done = cli("grade", source, "--scheduler", address)
            assert done.code == 2 and "No Dask scheduler answers" in done.err
        silent.listen()  # Like a dashboard's port, it takes the call and says nothing.
        assert cli("grade", source, "--scheduler", f"127.0.0.1:{port}").code == 2


def test_a_missing_extra_prints_its_install_command(cli, source, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    done = cli("grade", source, "--scheduler", "tcp://127.0.0.1:8786")
    assert done.code == 2 and 'pip install "distributed' in done.err
