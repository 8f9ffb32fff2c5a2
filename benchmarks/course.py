"""How long a course of 40 books takes to open, beside one of 4.

    python benchmarks/course.py [--runs 3]

Each book has 150 students and 8 questions. The time runs from starting `markbook open` until the home page's list of
tests has arrived, and again for that list alone once the app is running. CPU seconds are the app's, and tell more
than elapsed ones on a busy computer.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import httpx
import polars as pl

from markbook.book.imports import add_responses
from markbook.book.store import Book
from markbook.formats.responses import read_responses

STUDENTS, QUESTIONS, BOOKS = 150, 8, (4, 40)


def make_book(path: Path, seed: int) -> None:
    draw = random.Random(seed)
    rows = [
        {
            "student_id": f"s{student}",
            "student_name": f"Student {student}",
            "class": f"7{'ABCDE'[student % 5]}",
        }
        | {"question_id": f"q{question}", "question": f"Question {question} of test {seed}", "max_score": 3}
        | {"answer": f"An answer in some words, {draw.random()}", "score": draw.choice([0, 1, 2, 3, None])}
        for student in range(STUDENTS)
        for question in range(QUESTIONS)
    ]
    with closing(Book(path, create=True)) as book:
        add_responses(book, read_responses(pl.DataFrame(rows, infer_schema_length=None)))


def opening(folder: Path, books: int) -> tuple[float, float, float]:
    """Elapsed and CPU seconds until the list has arrived, and elapsed seconds for the list once more."""
    command = [sys.executable, "-m", "markbook", "open", str(folder), "--no-browser"]
    started = time.perf_counter()
    app = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    try:
        url = httpx.URL(app.stdout.readline().strip())
        with httpx.Client(params=url.params, timeout=600, trust_env=False) as client:
            assert len(client.get(url.join("api/tests")).json()["tests"]) == books
            elapsed, again = time.perf_counter() - started, []
            for _ in range(9):
                started = time.perf_counter()
                client.get(url.join("api/tests")).raise_for_status()
                again.append(time.perf_counter() - started)
    finally:
        app.kill()
    usage = os.wait4(app.pid, 0)[2]
    return elapsed, usage.ru_utime + usage.ru_stime, median(again)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"MARKBOOK_CACHE": f"{scratch}/cache", "MARKBOOK_DATA": f"{scratch}/data"}
        small, large = folders = [Path(scratch, str(books)) for books in BOOKS]
        for folder in folders:
            folder.mkdir()
        for number in range(BOOKS[1]):
            make_book(large / f"Test {number}.markbook", number)
            if number < BOOKS[0]:
                shutil.copy(large / f"Test {number}.markbook", small)
        first = list(map(opening, folders, BOOKS))
        later = [list(map(opening, folders, BOOKS)) for _ in range(runs)]
    print(f"{'':32}{BOOKS[0]:>4} books{BOOKS[1]:>4} books   ratio")
    for name, part, measured in (
        ("First time, CPU", 1, [first]),
        ("Opened before, elapsed", 0, later),
        ("Opened before, CPU", 1, later),
        ("The list alone, elapsed", 2, later),
    ):
        few, many = (median(run[at][part] for run in measured) for at in (0, 1))
        print(f"{name:32}{few:10.3f}{many:10.3f}{many / few:8.2f}")


if __name__ == "__main__":
    main()
