"""Marking a platform's answers with the attention model: time and memory by size, and by number of workers.

    python benchmarks/bulk.py [size] [marks] [workers]

It needs the model that `benchmarks/trained_graders.py` leaves in runs/scientsbank-attention. Each measurement is
the whole command in a new process with one thread. docs/measurements/scale.md has the results.
"""

import json
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from distributed import Client
from harness import RUNS, data_set, remembered

ANSWERS, QUESTIONS, MARKS_A_QUESTION = 724_670, 8000, 10
MODEL = RUNS / "scientsbank-attention"
_THREADS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS")
ONE_THREAD = os.environ | dict.fromkeys(_THREADS, "1")
KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": "64000000", "MALLOC_MMAP_THRESHOLD_": "32000000"}


def platform(answers: int, questions: int) -> pl.DataFrame:
    """Shuffled answers, no two alike: each is the start of one real answer and the end of another to its question.

    The real questions are used in turn, each time with other words added to the question and the reference. The
    scores are those of the first real answer, so they are for timing and say nothing of accuracy.
    """
    names = ("question_id", "question", "reference", "answer", "score", "max_score")
    real = pl.concat(
        data_set(f"answers/{name}").select(names) for name in ("scientsbank", "mohler", "beetle")
    )
    sources = real.drop_nulls().partition_by("question_id")
    draw, seen, rows = random.Random(0), set(), []
    draw.shuffle(sources)
    for number in range(questions):
        source = sources[number % len(sources)]
        _, question, reference, _, _, maximum = source.row(0)
        texts, scores = [text.split() for text in source["answer"]], source["score"].to_list()
        words = [word for text in texts for word in text]
        question, reference = (
            f"{text} {' '.join(draw.choices(words, k=2))}" for text in (question, reference)
        )
        for nth in range(answers // questions + (number < answers % questions)):
            at = draw.randrange(len(texts))
            first, second = texts[at], draw.choice(texts)
            answer = first[: draw.randint(1, len(first))] + second[draw.randrange(len(second)) :]
            while (key := " ".join(re.findall(r"\w+", " ".join(answer).lower()))) in seen:
                answer.insert(draw.randrange(len(answer)), draw.choice(words))
            seen.add(key)
            score = float(scores[at]) if nth < MARKS_A_QUESTION else None
            student = f"s{draw.randrange(100_000)}"
            rows.append((f"q{number}", question, reference, student, " ".join(answer), score, float(maximum)))
    draw.shuffle(rows)
    return pl.DataFrame(rows, [*names[:3], "student_id", *names[3:]], orient="row", infer_schema_length=1000)


def file_of(share: int, with_marks: bool = True) -> Path:
    """One `share`th of the platform. It is made in another process, as a child's peak memory starts at its parent's."""
    path = RUNS / "bulk" / f"answers-{share}{'' if with_marks else '-unmarked'}.parquet"
    if not path.is_file():
        subprocess.run([sys.executable, __file__, "--make", str(share), str(path)], check=True)
    return path


def make(share: int, path: Path) -> None:
    rows = platform(ANSWERS // share, QUESTIONS // share)
    path.parent.mkdir(parents=True, exist_ok=True)
    (rows.drop("score") if "unmarked" in path.name else rows).write_parquet(path, row_group_size=50_000)


def grade(source: Path, output: Path, *flags: str) -> dict[str, float]:
    command = ["-m", "markbook", "grade", source, "--model", MODEL, "-o", output, "--json", *flags]
    checkpoint, disk = output.with_name(f"{output.name}.checkpoint"), 0
    with tempfile.TemporaryFile("w+") as printed:
        start = time.perf_counter()
        child = subprocess.Popen([sys.executable, *map(str, command)], env=ONE_THREAD, stdout=printed)
        looked = start
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            time.sleep(0.05)
            if time.perf_counter() - looked > 3:
                looked, disk = time.perf_counter(), max(disk, _bytes_in(checkpoint))
        seconds, (_, status, usage) = time.perf_counter() - start, ended
        if status:
            raise SystemExit(f"A measurement failed: {command}")
        printed.seek(0)
        rows = json.load(printed)["rows"]
    return {
        "answers": rows,
        "seconds": round(seconds, 1),
        "cpu seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "gigabytes": round(usage.ru_maxrss * 1024 / 1e9, 2),
        "gigabytes on disk": round(disk / 1e9, 2),
    }


def _bytes_in(folder: Path) -> int:
    try:
        return sum(path.stat().st_size for path in folder.rglob("*"))
    except OSError:  # A file was removed meanwhile.
        return 0


@contextmanager
def cluster(workers: int, folder: Path) -> Iterator[Client]:
    """A new scheduler and one-thread workers on loopback, started as docs/how-to/mark-at-scale.md says."""

    def start(*arguments: str) -> subprocess.Popen[bytes]:
        where = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            *where,
            "--scheduler-file",
            str(folder / f"{workers}.json"),
        ]
        return subprocess.Popen(command, env=ONE_THREAD | KEEP_MEMORY, stderr=subprocess.DEVNULL)

    started = [
        start("scheduler", "--port", "0"),
        *(start("worker", "--nthreads", "1") for _ in range(workers)),
    ]
    try:
        with Client(scheduler_file=str(folder / f"{workers}.json")) as client:
            client.wait_for_workers(workers, timeout=60)
            yield client
    finally:
        for process in reversed(started):
            process.terminate()
            process.wait()


def size(folder: Path, with_marks: bool = False) -> dict[str, object]:
    tenth, whole = (grade(file_of(share, with_marks), folder / "out.parquet") for share in (10, 1))
    return {"tenth": tenth, "whole": whole, "ratio": round(whole["seconds"] / tenth["seconds"], 2)}


def marks(folder: Path) -> dict[str, object]:
    return size(folder, with_marks=True)


def workers(folder: Path) -> dict[str, object]:
    source = file_of(4)
    found: dict[str, object] = {"no cluster": grade(source, folder / "0.parquet")}
    for count in (1, 2):
        with cluster(count, folder) as client:
            measured = grade(source, folder / f"{count}.parquet", "--scheduler", client.scheduler.address)
            peak = max(
                usage.ru_maxrss for usage in client.run(resource.getrusage, resource.RUSAGE_SELF).values()
            )
        found[f"{count} workers"] = measured | {"gigabytes a worker": round(peak * 1024 / 1e9, 2)}
    first, *others = (pl.read_parquet(folder / f"{count}.parquet") for count in (0, 1, 2))
    return found | {"same output": all(first.equals(other) for other in others)}


if __name__ == "__main__":
    if sys.argv[1:2] == ["--make"]:
        sys.exit(make(int(sys.argv[2]), Path(sys.argv[3])))
    parts = {part.__name__: part for part in (size, marks, workers)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            print(name, remembered(f"bulk/{name}", lambda: parts[name](Path(scratch))), flush=True)  # noqa: B023
