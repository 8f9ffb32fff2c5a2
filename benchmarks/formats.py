"""How reading scales with the number of attempts, beside a bare CSV parse of the same files.

    python benchmarks/formats.py

Each measurement runs in a process of its own, so that its peak memory is its own. The files are generated.
"""

import csv
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.parsers import expat

from harness import remembered

from markbook import InputError
from markbook.formats import load
from markbook.tables.responses import prepare_responses

QUESTIONS = range(1, 51)
SIZES = (1_000, 3_000, 10_000)
WORDS = (
    "ice",
    "is",
    "less",
    "dense",
    "than",
    "water,",
    "because",
    "its",
    "molecules",
    "sit",
    "further",
    "apart",
)


def write(path: Path, header: list[str], rows: Iterable[list[str]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)
    return path


def essay(chance: random.Random) -> str:
    return " ".join(chance.choices(WORDS, k=8))


def moodle(folder: Path, attempts: int) -> list[Path]:
    """Half essays, half choices in shuffled order; two attempts a student; the Grades in another order."""
    chance = random.Random(0)
    header = [
        "Surname",
        "First name",
        "Email address",
        "State",
        "Started on",
        "Completed",
        "Time taken",
        "Grade/50",
    ]

    def who(attempt: int) -> list[str]:
        start = f"{1 + attempt % 28} March 2026 {1 + attempt % 11}:{attempt % 59:02} AM"
        return [
            "Student",
            f"S{attempt // 2}",
            f"s{attempt // 2}@example.org",
            "Finished",
            start,
            start,
            "9 mins",
            "25",
        ]

    def answers() -> Iterator[str]:
        for number in QUESTIONS:
            options = chance.sample(["neon", "iron", "salt", "wood"], 4)
            if number % 2:
                yield from (f"Explain finding {number}.", essay(chance), "-")
            else:
                yield from (f"Pick gas {number}: {'; '.join(options)}", options[0], "neon")

    asked = [f"{part} {number}" for number in QUESTIONS for part in ("Question", "Response", "Right answer")]
    marks = ["Requires grading" if number % 2 else "1.00" for number in QUESTIONS]
    return [
        write(folder / "responses.csv", header + asked, ([*who(at), *answers()] for at in range(attempts))),
        write(
            folder / "grades.csv",
            header + [f"Q. {number} /1.00" for number in QUESTIONS],
            (who(at) + marks for at in chance.sample(range(attempts), attempts)),
        ),
    ]


def canvas(folder: Path, attempts: int) -> list[Path]:
    chance = random.Random(0)
    header = ["name", "id", "section", "section_id", "submitted"]
    header += [cell for number in QUESTIONS for cell in (f"{number}: Explain finding {number}.", "1.0")]
    rows = (
        [f"Student {at}", str(at), "A", "1", "2026-03-02 09:00:00 UTC"]
        + [cell for _ in QUESTIONS for cell in (essay(chance), chance.choice(["0.0", "1.0"]))]
        for at in range(attempts)
    )
    return [write(folder / "analysis.csv", header, rows)]


def plain(folder: Path, attempts: int) -> list[Path]:
    chance = random.Random(0)
    rows = (
        [
            f"q{number}",
            f"Explain finding {number}.",
            f"s{at}",
            essay(chance),
            chance.choice(["", "0", "1"]),
            "1",
        ]
        for at in range(attempts)
        for number in QUESTIONS
    )
    return [
        write(
            folder / "plain.csv",
            ["question_id", "question", "student_id", "answer", "score", "max_score"],
            rows,
        )
    ]


def crowded_xml(folder: Path) -> Path:
    """20 MB, and five million elements."""
    (path := folder / "bank.xml").write_text("<quiz>" + "<a/>" * 5_000_000 + "</quiz>")
    return path


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure_here(files: list[str]) -> dict[str, float]:
    memory, start = peak_megabytes(), time.process_time()
    rows = prepare_responses(load(files)).rows.height
    seconds, memory = time.process_time() - start, peak_megabytes() - memory
    start = time.process_time()
    for name in files:
        with open(name, encoding="utf-8", newline="") as file:
            list(csv.reader(file))
    return {"rows": rows, "seconds": seconds, "megabytes": memory, "csv_seconds": time.process_time() - start}


def refuse_here(file: str) -> dict[str, float]:
    """Beside a pass of the bare XML parser, which builds nothing."""
    memory, start = peak_megabytes(), time.process_time()
    try:
        load(file)
    except InputError:
        seconds, memory, start = time.process_time() - start, peak_megabytes() - memory, time.process_time()
        expat.ParserCreate().Parse(Path(file).read_bytes(), True)
        return {"seconds": seconds, "megabytes": memory, "parser_seconds": time.process_time() - start}
    raise SystemExit("The file was not refused.")


def in_new_process(files: Iterable[Path]) -> dict[str, float]:
    command = [sys.executable, __file__, *map(str, files)]
    return json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def measure_refusal() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        return in_new_process([crowded_xml(Path(folder))])


def measure_all() -> dict[str, dict[str, dict[str, float]]]:
    results: dict[str, dict[str, dict[str, float]]] = {}
    for make in (moodle, canvas, plain):
        for attempts in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                results.setdefault(make.__name__, {})[str(attempts)] = in_new_process(
                    make(Path(folder), attempts)
                )
    return results


def main() -> None:
    print(
        "| Files | Attempts | CPU seconds | Against Python's csv | Added memory, MB |\n|---|---|---|---|---|"
    )
    for name, sizes in remembered("formats", measure_all).items():
        for attempts, one in sizes.items():
            ratio, memory = one["seconds"] / one["csv_seconds"], one["megabytes"]
            print(f"| {name} | {int(attempts):,} | {one['seconds']:.2f} | {ratio:.1f}x | {memory:.0f} |")
    one = remembered("formats-refusal", measure_refusal)
    ratio = one["seconds"] / one["parser_seconds"]
    print(
        f"\nRefusing crowded XML: {one['seconds']:.1f} s, {ratio:.1f}x a bare parse, {one['megabytes']:.0f} MB"
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        is_xml = sys.argv[1].endswith(".xml")
        print(json.dumps(refuse_here(sys.argv[1]) if is_xml else measure_here(sys.argv[1:])))
    else:
        main()
