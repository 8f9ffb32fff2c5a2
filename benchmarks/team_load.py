"""Ten markers on 300 students and 10 questions, with the server killed part-way, beside one marker.

    python benchmarks/team_load.py

Rounds with one marker and with ten alternate, so that both meet the same machine. The lead has the Team page open
throughout, and the model learns. It is a small one, so that no encoder has to read the answers first.
"""

import random
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx
import numpy as np
import polars as pl
from harness import ROOT, data_set

from markbook.book.store import Book

STUDENTS, QUESTIONS, MARKERS = 300, 10, 10
ROUNDS = ((1, 100), (MARKERS, 40)) * 2  # markers, and seconds
READING = (3, 9)  # seconds an answer, which is fast for a person
MODEL = ROOT / "tests" / "grading" / "trained" / "format_1" / "lsa"


class Department:
    def __init__(self, path: Path) -> None:
        self.path, self.links = path, dict[str, str]()
        self.acknowledged: dict[tuple[int, str], float] = {}
        self.sent: dict[tuple[int, str], float] = {}

    def start(self, source: Path) -> None:
        command = ["review", source, "--team", "--no-browser", "--model", MODEL]
        self.server = subprocess.Popen(
            [sys.executable, "-m", "markbook", *command], stdout=subprocess.PIPE, text=True
        )
        self.lead = entered(self.server.stdout.readline().strip())
        while self.lead.get("api/screen").json()["meter"]["is_counting"]:
            time.sleep(1)

    def work(self, markers: int, seconds: float, *, is_killed: bool = False) -> list[float]:
        """How long each mark took. The kill comes while marks are being sent without a pause."""
        end, times = time.monotonic() + seconds, list[float]()
        terms = end + 60 * is_killed, times, is_killed
        threads = [
            threading.Thread(target=self._mark, args=(name, *terms)) for name in [*self.links][:markers]
        ]
        for thread in threads:
            thread.start()
        while time.monotonic() < end:
            self.lead.get("api/team").raise_for_status()
            time.sleep(3)
        if is_killed:
            self.server.kill()
            self.server.wait()
        for thread in threads:
            thread.join()
        return times

    def _mark(self, name: str, end: float, times: list[float], is_hurried: bool) -> None:
        chance, then = random.Random(f"{name} {len(self.sent)}"), {"leaves": ["done", "enough"]}
        with suppress(httpx.TransportError), closing(entered(self.links[name])) as client:
            screen = client.get("api/screen").json()
            while time.monotonic() < end and (card := screen["card"]):
                time.sleep(0 if is_hurried else chance.uniform(*READING))
                score = chance.randrange(2)
                given = dict.fromkeys(((int(answer), name) for answer in card["seen"]), score)
                self.sent |= given
                body = {
                    "seen": card["seen"],
                    "score": score,
                    "then": then | {"question": screen["question"]["id"]},
                }
                start = time.perf_counter()
                screen = client.post("api/mark", json=body).raise_for_status().json()
                times.append(1000 * (time.perf_counter() - start))
                self.acknowledged |= given


def entered(link: str) -> httpx.Client:
    base, _, secret = link.partition("#link=")
    client = httpx.Client(base_url=base, timeout=300, trust_env=False)
    client.params = client.post("enter", headers={"Markbook-Link": secret}).raise_for_status().json()
    return client


def write_test(path: Path) -> Path:
    """No ten public questions have so many answers, so those to several stand under one."""
    rows = data_set("answers/scientsbank").unique("answer", maintain_order=True).head(STUDENTS * QUESTIONS)
    at = pl.int_range(pl.len())
    rows = rows.with_columns(question_id=at // STUDENTS, student_id=at % STUDENTS)
    asked = pl.col("question", "reference").first().over("question_id")
    rows.select("question_id", "student_id", asked, "answer", "max_score").write_csv(path)
    return path


def main() -> None:
    times: dict[int, list[float]] = {1: [], MARKERS: []}
    with tempfile.TemporaryDirectory() as folder:
        team = Department(Path(folder, "test.markbook"))
        try:
            team.start(write_test(Path(folder, "test.csv")))
            for name in (f"Marker {at}" for at in range(MARKERS)):
                team.links[name] = team.lead.post("api/team/link", json={"name": name}).json()["link"]
            for turn, (markers, seconds) in enumerate(ROUNDS):
                times[markers] += team.work(markers, seconds)
                if turn == 1:
                    team.work(MARKERS, 6, is_killed=True)
                    print(
                        f"killed, with {len(team.sent) - len(team.acknowledged)} marks under way", flush=True
                    )
                    team.start(team.path)
        finally:
            team.server.kill()
        with closing(Book(team.path, read_only=True)) as book:
            found = {(one.id, mark.marker): mark.score for one in book.answers.values() for mark in one.marks}
            lost = sum(found.get(key) != score for key, score in team.acknowledged.items())
    stray = sum(team.sent.get(key) != score for key, score in found.items())
    print(f"{len(team.acknowledged)} marks acknowledged, {lost} lost, {stray} that their marker did not send")
    for name, share in (("median", 50), ("95th percentile", 95)):
        one, ten = (np.percentile(taken, share) for taken in times.values())
        print(f"{name}: one marker {one:.0f} ms, ten {ten:.0f} ms, ratio {ten / one:.1f}")
    print("marks timed:", *map(len, times.values()))


if __name__ == "__main__":
    main()
