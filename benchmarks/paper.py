"""Tests on paper: the figures of docs/measurements/paper.md.

    python benchmarks/paper.py finding|marking|boxes|template|memory [--cache FOLDER]

The exam's pages are read once and kept in the cache. The first eight scripts were used in development, so the others
are reported apart.
"""

import argparse
import io
import pickle
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import polars as pl
import pypdfium2 as pdfium
from harness import DATA, RUNS, data_set
from PIL import Image

import markbook
from markbook.files import atomic_path
from markbook.paper import alignment, example, pictures
from markbook.paper.answers import answer_in, picture_of
from markbook.paper.question_paper import open_paper, propose_boxes
from markbook.paper.reading import read_page
from markbook.paper.regions import find_regions
from markbook.paper.rows import rows_of
from markbook.paper.scans import list_scans
from markbook.paper.values import Page
from markbook.tables.questions import Question

SCRIPTS = sorted((DATA / "scans" / "exam").glob("*.pdf"))
PARTS = {"development": SCRIPTS[:8], "held out": SCRIPTS[8:], "all": SCRIPTS}
KEY = ["student_id", "question_id"]


def questions() -> list[Question]:
    rows = data_set("scans/exam/questions").iter_rows()
    return [Question(number, text=text, references=(reference,)) for number, text, reference, _ in rows]


def pages_of(script: Path, cache: Path) -> tuple[list[Page], float]:
    """With the CPU-seconds that they took."""
    if not (kept := cache / f"{script.stem}.pickle").exists():
        start = time.process_time()
        pages = [read_page(scan) for scan in list_scans([script]).scans]
        find_regions(pages, questions())
        with atomic_path(kept) as temporary:
            temporary.write_bytes(pickle.dumps((pages, time.process_time() - start)))
    return pickle.loads(kept.read_bytes())


def exam(cache: Path) -> pl.DataFrame:
    rows = []
    for script in SCRIPTS:
        pages, _ = pages_of(script, cache)
        regions = find_regions(pages, questions())
        numbers = {row.label.key for page in pages for row in rows_of(page.lines) if row.label}
        strays = sum(region.kind == "stray" for region in regions)
        for question in questions():
            answer = answer_in(pages, regions, question)
            rows.append(
                (
                    script.stem,
                    question.id,
                    answer.text,
                    " ".join(answer.doubts),
                    question.id in numbers,
                    strays,
                )
            )
    table = pl.DataFrame(rows, [*KEY, "answer", "scan_doubt", "by_number", "strays"], orient="row")
    table = table.join(data_set("scans/exam/marks"), KEY, "left", maintain_order="left")
    return table.with_columns(pl.col("score").cast(float), found=pl.col("scan_doubt") != "not_found")


def finding(cache: Path) -> None:
    table = exam(cache)
    for name, scripts in PARTS.items():
        rows = table.filter(pl.col("student_id").is_in([script.stem for script in scripts]))
        marked = rows.drop_nulls("score")
        for way in ("by_number", "found"):
            extra = rows.filter(way)["score"].null_count()
            print(
                f"{name}, {way}: {marked[way].sum()} of {len(marked)} marked; {extra} of {rows[way].sum()} not marked"
            )
        print(
            " ",
            Counter(" ".join(rows["scan_doubt"]).split()),
            "strays:",
            rows.unique("student_id")["strays"].sum(),
        )
    pages = [page for script in SCRIPTS for page in pages_of(script, cache)[0]]
    seconds = sum(pages_of(script, cache)[1] for script in SCRIPTS)
    print(
        f"{len(pages)} pages, {sum(page.empty for page in pages)} empty: {seconds / len(pages):.2f} CPU-seconds and"
    )
    print(f"{np.mean([len(page.picture) for page in pages]) / 1000:.0f} KB a page")


def marking(cache: Path) -> None:
    """Five random marks a question, three times over. An answer that was not found counts, with its mark of 0."""
    table = exam(cache).drop_nulls("score").with_columns(scan=pl.lit("picture"))
    bank, results = data_set("scans/exam/questions"), []
    for seed in range(3):
        lots = pl.lit(np.random.default_rng(seed).random(len(table)))
        given = table.with_columns(lot=lots).select(
            *KEY,
            "answer",
            "scan",
            "scan_doubt",
            score=pl.when(pl.col("lot").rank().over("question_id") <= 5).then("score"),
        )
        graded = markbook.grade(given, questions=bank, trust="estimate").table
        means = given.select(mean=pl.col("score").mean().over("question_id"))
        results.append(
            table.hstack(graded.select("mark", "estimate", "status"))
            .hstack(means)
            .filter(pl.col("status") != "teacher")
        )
    for name, scripts in PARTS.items():
        rows = pl.concat(results).filter(pl.col("student_id").is_in([script.stem for script in scripts]))
        errors = {
            one: float(np.sqrt(((rows[one] - rows["score"]) ** 2).to_numpy().mean()))
            for one in ("estimate", "mark", "mean")
        }
        automatic = rows.filter(status="auto")
        print(name, "RMSE", {one: round(error, 3) for one, error in errors.items()}, end="; ")
        zeros = automatic.filter(pl.col("score") > 0, mark=0)
        print(f"{len(automatic)} of {len(rows)} automatic; {len(zeros)} credited got 0")


def boxes(cache: Path) -> None:
    """A box is cut rightly if it holds nearly all the ink that was put in it, and nearly none from elsewhere."""
    tops, asked, random, counts = (0.17, 0.43, 0.69), questions(), np.random.default_rng(0), Counter[str]()
    paper = open_paper(example.blank_paper([(one.id, one.text[:75]) for one in asked], tops))
    proposed = {box.question_id: box for box in propose_boxes(paper, asked)}
    for script in SCRIPTS:
        pages, _ = pages_of(script, cache)
        regions = find_regions(pages, asked)
        # A page is placed by itself, so shuffling them is only a matter of this order.
        for sheet in random.permutation(len(paper.pages)):
            grey, inks = paper.blanks[sheet].grey.copy(), {}
            for top, question in zip(tops, asked[3 * sheet :], strict=False):
                if picture := picture_of(pages, [one for one in regions if one.question_id == question.id]):
                    written = pictures.decoded(picture)
                    written = pictures.scaled(written, min(0.82, 340 / len(written)))
                    y, layer = int((top + 0.012) * len(grey)), np.full_like(grey, 255)
                    layer[y : y + len(written), 100 : 100 + written.shape[1]] = written[
                        :, : grey.shape[1] - 100
                    ]
                    grey, inks[question.id] = np.minimum(grey, layer), layer < 150
            fits = alignment.candidates(
                pictures.whitened(pictures.sheet_in(spoilt(grey, random))), paper.blanks
            )
            counts["pages"] += 1
            if [fit.page for fit in fits] != [sheet]:
                counts["pages queued" if len(fits) != 1 else "pages placed wrongly"] += 1
                counts["wrong"] += len(inks)
                continue
            seen = cv2.dilate((fits[0].grey < 235).astype(np.uint8), pictures.block(7, 7)) > 0
            for number, ink in inks.items():
                left, top, right, bottom = (
                    np.array(proposed[number].box) * np.tile(grey.shape[::-1], 2)
                ).astype(int)
                shares = {
                    one: (own & seen)[top:bottom, left:right].sum() / max(own.sum(), 1)
                    for one, own in inks.items()
                }
                is_right = ink.any() and shares.pop(number) >= 0.95 and max(shares.values(), default=0) < 0.02
                counts["right" if is_right else "wrong"] += 1
    print(dict(counts))


def spoilt(grey: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Turned by quarters, skewed by up to 5 degrees, shrunk to as little as 70%, and saved as a coarse JPEG."""
    height, width = grey.shape
    matrix = cv2.getRotationMatrix2D(
        (width / 2, height / 2), random.uniform(-5, 5), random.uniform(0.7, 0.95)
    )
    sheet = np.rot90(cv2.warpAffine(grey, matrix, (width, height), borderValue=(255,)), random.integers(4))
    Image.fromarray(sheet).save(stream := io.BytesIO(), "JPEG", quality=50)
    return np.array(Image.open(stream))


def template(_: Path) -> None:
    """Each scan is stamped with its page's number, away from anything that the blank prints."""
    folder = DATA / "scans" / "template"
    paper, counts = open_paper((folder / "blank.pdf").read_bytes()), Counter[str]()
    for scan in list_scans(sorted(set(folder.glob("*.pdf")) - {folder / "blank.pdf"})).scans:
        page = read_page(scan, paper)
        stamps = [line.text[-1] for line in page.lines if "test" in line.text]
        counts[
            "queued"
            if page.paper_page is None
            else "right"
            if stamps == [str(page.paper_page + 1)]
            else "wrong"
        ] += 1
    print(dict(counts))


def memory(_: Path) -> None:
    """To be quick, only one page in forty has writing. The others are opened, cleaned and stored, but not read."""
    written = pdfium.PdfDocument(SCRIPTS[0])
    peak = (
        "import resource, sys; from markbook.cli.app import main\n"
        "try: main(sys.argv[1:])\nfinally: print(resource.getrusage(0).ru_maxrss // 1024, 'MB')"
    )
    for count in (120, 1200):
        with tempfile.TemporaryDirectory() as folder:
            stack = pdfium.PdfDocument.new()
            for page in range(count):
                stack.import_pages(written, [3 if page % 40 else 1])
            stack.save(f"{folder}/stack.pdf")
            options = [
                "--questions",
                str(DATA / "scans/exam/questions.csv"),
                "--pages",
                "4",
                "-o",
                f"{folder}/out.csv",
            ]
            run = subprocess.run(
                [sys.executable, "-c", peak, "convert", f"{folder}/stack.pdf", *options],
                capture_output=True,
                text=True,
                check=True,
            )
            print(count, "pages:", *run.stdout.splitlines(), flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (finding, marking, boxes, template, memory)}
    parser = argparse.ArgumentParser()
    parser.add_argument("part", choices=parts)
    parser.add_argument("--cache", type=Path, default=RUNS / "paper")
    arguments = parser.parse_args()
    parts[arguments.part](arguments.cache)
