"""The service under 32 clients, against the library in the same run; and a long schemathesis run.

    python benchmarks/service.py [default] [attention] [quizzes] [schemathesis]

`attention` and `quizzes` need the model that `benchmarks/trained_graders.py` leaves in runs/scientsbank-attention.
Each round is marked three times, each with its own cold cache: by the service, by the library a request at a
time, and by the library in one call. Models are loaded before the clock starts.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import polars as pl
import psutil
from harness import RUNS, data_set, remembered

import markbook

CLIENTS = 32
Rows = list[dict[str, Any]]


@contextmanager
def serving(folder: Path, *flags: object) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    command = [sys.executable, "-m", "markbook", "serve", "--port", "0", *map(str, flags)]
    environment = os.environ | {"MARKBOOK_CACHE": str(folder / "service"), "MARKBOOK_API_KEY": ""}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log, text=True) as server,
    ):
        try:
            url, pool = server.stdout.readline().strip(), httpx.Limits(max_connections=None)
            with httpx.Client(base_url=url, timeout=600, limits=pool, trust_env=False) as client:
                yield client, psutil.Process(server.pid)
        finally:
            server.terminate()
    if server.returncode:
        raise SystemExit(f"The service crashed:\n{(folder / 'log').read_text()[-3000:]}")


def requests(size: int, marked: int, *, joined: bool) -> Iterator[Rows]:
    """A request is `size` answers to one question, the first few marked. No answer is sent twice.

    There are too few for a long run, so with `joined` each is two real answers in a row.
    """
    rows, chance, sent = data_set("answers/scientsbank"), random.Random(0), set()
    rows = rows.select("question_id", "question", "reference", "answer", "score", "max_score").drop_nulls()
    piles = [pile.to_dicts() for pile in rows.partition_by("question_id")]
    for number in range(10**6):
        pile, chosen = piles[number % len(piles)], []
        for row in chance.sample(pile * 3, len(pile) * 3):
            answer = f"{row['answer']} {chance.choice(pile)['answer']}" if joined else row["answer"]
            if answer not in sent and len(chosen) < size:
                sent.add(answer)
                score = row["score"] if len(chosen) < marked else None
                chosen.append(row | {"question_id": f"q{number}", "answer": answer, "score": score})
        if len(chosen) == size:
            yield chosen


@contextmanager
def timed(seconds: np.ndarray, process: psutil.Process) -> Iterator[None]:
    """Adds the seconds by the clock and by the process's CPU."""
    start = time.perf_counter(), sum(process.cpu_times()[:2])
    yield
    seconds += np.array([time.perf_counter(), sum(process.cpu_times()[:2])]) - start


def from_clients(client: httpx.Client, batch: list[Rows], health: list[float]) -> list[httpx.Response]:
    with ThreadPoolExecutor(CLIENTS) as clients:
        replies = [clients.submit(client.post, "/v1/grade", json={"rows": rows}) for rows in batch]
        while wait(replies, timeout=0.5).not_done:
            health.append(client.get("/health").raise_for_status().elapsed.total_seconds())
    return [reply.result() for reply in replies]


def load(folder: Path, model: Path | None, source: Iterator[Rows], rounds: int, each: int) -> dict[str, Any]:
    grader = markbook.Grader.load(model) if model else markbook.Grader()
    seconds = {side: np.zeros(2) for side in ("service", "library", "one call")}
    megabytes, health, answers, wrong = [], [], 0, 0

    def by_library(side: str, tables: list[Rows]) -> list[markbook.Result]:
        os.environ["MARKBOOK_CACHE"] = str(folder / side)
        frames = [pl.DataFrame(rows) for rows in tables]
        with timed(seconds[side], psutil.Process()):
            return [grader.predict(frame) for frame in frames]

    with serving(folder, *(["--model", model] if model else [])) as (client, server):
        first = next(source)
        from_clients(client, [first], [])
        for side in ("library", "one call"):
            by_library(side, [first])
            seconds[side][:] = 0
        for _ in range(rounds):
            batch = [next(source) for _ in range(CLIENTS * each)]
            with timed(seconds["service"], server):
                replies = from_clients(client, batch, health)
            # Less the mapped files: a pretrained model's word table is paged in as new words come.
            memory = server.memory_info()
            megabytes.append([round(size / 2**20) for size in (memory.rss, memory.rss - memory.shared)])
            for reply, result in zip(replies, by_library("library", batch), strict=True):
                wrong += reply.json() != {"rows": result.table.to_dicts(), "summary": result.summary}
            answers += by_library("one call", [[row for rows in batch for row in rows]])[0].table.height
    return {
        "requests": rounds * CLIENTS * each,
        "answers": answers,
        "wrong replies": wrong,
        "answers a second, by clock and CPU": {side: list(answers / took) for side, took in seconds.items()},
        "service to library": list(seconds["library"] / seconds["service"]),
        "service to one call": list(seconds["one call"] / seconds["service"]),
        "megabytes after each round, with and without mapped files": megabytes,
        "seconds for /health, median and most": [float(np.median(health)), max(health)],
    }


def default(folder: Path) -> dict[str, Any]:
    return load(folder, None, requests(6, 2, joined=False), rounds=8, each=1)


def attention(folder: Path) -> dict[str, Any]:
    return load(folder, RUNS / "scientsbank-attention", requests(40, 10, joined=True), rounds=6, each=2)


def quizzes(folder: Path) -> dict[str, Any]:
    """The attention model again, with ten questions to a request."""
    questions = requests(40, 10, joined=True)
    source = iter(lambda: [row for _ in range(10) for row in next(questions)], None)
    return load(folder, RUNS / "scientsbank-attention", source, rounds=2, each=1)


def schemathesis(folder: Path) -> dict[str, Any]:
    """Statuses are counted from the service's own log."""
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with serving(folder) as (client, _):
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{client.base_url}/openapi.json"]
        flags = ["--checks", checks, "--max-examples", "200", "--seed", "0", "--request-timeout", "300"]
        run = subprocess.run(
            [*command, *flags, "--suppress-health-check", "all"], cwd=folder, stdout=sys.stderr
        )
    lines = [line.split() for line in (folder / "log").read_text().splitlines() if " INFO " in line]
    return {"exit status": run.returncode, **dict(sorted(Counter(" ".join(at[3:5]) for at in lines).items()))}


if __name__ == "__main__":
    parts = {part.__name__: part for part in (default, attention, quizzes, schemathesis)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            figures = remembered(f"service-{name}", lambda: parts[name](Path(scratch)))  # noqa: B023
            print(name, json.dumps(figures, indent=1), flush=True)
