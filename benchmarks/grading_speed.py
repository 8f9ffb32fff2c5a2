"""Speed and memory of the default grader, each against a peer in the same run.

    python benchmarks/grading_speed.py cold --release CHECKOUT [--rounds 1]
    python benchmarks/grading_speed.py [costliest] [relearning] [again] [precision] [memory]

Run it on an idle machine. Each measurement is a new process with its own cache, and with as many threads as there are
cores. `cold` takes about two minutes a round, and is always measured afresh. The other results are kept.
"""

import argparse
import compileall
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from grading import answers, first_marks, visible
from harness import ROOT, remembered

import markbook
from markbook.encoders.embedder import ENGLISH, MULTILINGUAL
from markbook.encoders.entailment import NLI
from markbook.encoders.pretrained import locate
from markbook.grading.scorer import LONGEST_ANSWER, MOST_SYMBOLS
from markbook.grading.scorers.default.evidence import CHINESE_NLI

# The Chinese NLI model is stored in float16, which a CPU would emulate.
_PEER = """
import csv, sys
from sentence_transformers import CrossEncoder, SentenceTransformer
with open(sys.argv[1], encoding="utf-8", newline="") as file:
    pairs = [(row["answer"], row["reference"]) for row in csv.DictReader(file)]
answers, references = zip(*pairs)
SentenceTransformer(sys.argv[2]).encode([*answers, *set(references)])
CrossEncoder(sys.argv[3], model_kwargs={"dtype": "float32"}).predict(pairs)
"""


def run(cache: Path, *arguments: object, **environment: str) -> dict[str, object]:
    inherited = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    with tempfile.TemporaryFile("w+") as printed:
        start = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            env=inherited | {"MARKBOOK_CACHE": str(cache)} | environment,
            stdout=printed,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise SystemExit(f"A measurement failed: {arguments}")
        printed.seek(0)
        seconds = {"clock": time.perf_counter() - start, "cpu": usage.ru_utime + usage.ru_stime}
        return {**seconds, "gigabytes": usage.ru_maxrss / 1e6, "printed": printed.read()}


def some_of_mohler(folder: Path, every: int) -> Path:
    rows = answers("mohler")
    rows = rows.filter(pl.col("question_id").is_in(rows["question_id"].unique().sort()[::every].to_list()))
    visible(rows, first_marks(rows, 10)).write_parquet(folder / "in.parquet")
    return folder / "in.parquet"


def two_classes() -> pl.DataFrame:
    rows = answers("mohler").filter(pl.col("assignment").is_in(["1", "2"]))
    return visible(rows, first_marks(rows, 10))


def chinese_class() -> pl.DataFrame:
    """Eight written answers to each of ADS's questions."""
    rows = answers("ads_zh").drop_nulls("answer")
    rows = rows.filter(pl.Series(first_marks(rows, 8)))
    return visible(rows, first_marks(rows, 3))


def cold(folder: Path, release: Path | None, rounds: int) -> dict[str, object]:
    """The whole process on an empty cache, in turn with a release and with sentence-transformers on the same models."""
    sources = {"now": ROOT / "src"} | ({"release": release.resolve() / "src"} if release else {})
    for source in sources.values():
        compileall.compile_dir(source, quiet=2)
    classes = {
        "english": (two_classes(), ENGLISH, NLI),
        "chinese": (chinese_class(), MULTILINGUAL, CHINESE_NLI),
    }
    figures: dict[str, object] = {}
    for language, (rows, *names) in classes.items():
        rows.write_csv(path := folder / f"{language}.csv")
        models = [locate(name).folder for name in names]
        for model in models:  # So that whichever program goes first does not pay for the disk.
            (model / "model.safetensors").read_bytes()
        sides = {
            side: (["-m", "markbook", "grade", path, "-o", folder / "out.csv"], {"PYTHONPATH": str(source)})
            for side, source in sources.items()
        }
        sides["peer"] = (["-c", _PEER, path, *models], {})
        runs: dict[str, list] = {side: [] for side in sides}
        for turn in range(rounds):
            for side, (command, environment) in sides.items():
                runs[side].append(run(folder / f"cache-{language}-{side}-{turn}", *command, **environment))
                (folder / "out.csv").unlink(missing_ok=True)
        for kind in ("clock", "cpu"):
            seconds = {side: float(np.median([one[kind] for one in runs[side]])) for side in sides}
            ratios = {f"{side} / now": seconds[side] / seconds["now"] for side in list(sides)[1:]}
            figures[f"{language}, {kind}"] = {
                key: round(value, 2) for key, value in (seconds | ratios).items()
            }
    return figures


def long_answers(rows: pl.DataFrame) -> dict[str, str]:
    """Each as long as is allowed, and costly in its own way."""
    chance, letters = random.Random(0), "abcdefghijklmnopqrstuvwxyz"

    def words(size: int, alphabet: str = letters) -> str:
        return " ".join("".join(chance.choices(alphabet, k=size)) for _ in range(LONGEST_ANSWER // size))

    prose = " ".join(rows["answer"].drop_nulls())
    texts = {
        "prose": "".join(character for character in prose if character.isalnum() or character in " ."),
        "words of two letters": words(2),
        "words of twelve letters": words(12),
        "letters and digits": words(7, letters + "0123456789" * 2),
        "symbols": f"{words(1, '+-*/=()<>')[: 2 * MOST_SYMBOLS - 2]} {words(5)}",
        "random Chinese": "".join(map(chr, chance.choices(range(0x4E00, 0x5E00), k=LONGEST_ANSWER))),
    }
    return {kind: text[:LONGEST_ANSWER] for kind, text in texts.items()}


def costliest(folder: Path) -> dict[str, object]:
    """The CPU seconds that one answer adds, with the models loaded and no cache."""
    os.environ["MARKBOOK_CACHE_MB"] = "0"
    rows, grader = two_classes(), markbook.Grader()

    def seconds(table: pl.DataFrame, times: int = 2) -> float:
        taken = []
        for _ in range(times):
            start = time.process_time()
            grader.predict(table)
            taken.append(time.process_time() - start)
        return min(taken)

    def added(table: pl.DataFrame, texts: dict[str, str], scheme: str = "") -> dict[str, float]:
        """To the question that has the longest reference of at most 300 characters."""
        table = table.filter(pl.col("reference").str.len_chars() <= 300)
        question = (
            table.sort(pl.col("reference").str.len_chars()).tail(1).with_columns(score=pl.lit(None, float))
        )
        question = question.drop("reference").with_columns(scheme=pl.lit(scheme)) if scheme else question
        fixed = seconds(question.with_columns(answer=pl.lit("It is a list.")))
        return {
            kind: seconds(question.with_columns(answer=pl.lit(text))) - fixed for kind, text in texts.items()
        }

    texts, chinese = long_answers(rows), answers("ads_zh")
    in_chinese = {
        "prose": "".join(filter(str.isalpha, "".join(chinese["answer"].drop_nulls())))[:LONGEST_ANSWER]
    }
    in_chinese |= {kind: texts[kind] for kind in ("random Chinese", "letters and digits")}
    sentences = sorted(rows["reference"].unique(), key=lambda text: (abs(len(text) - 80), text))[:10]
    scheme = "\n- ".join(["Any five from:", *(text.replace(";", ",") for text in sentences)])
    found = {
        "times that, on an English question": added(rows, texts),
        "with a scheme of ten sentences": added(rows, texts, scheme),
        "on a Chinese question": added(visible(chinese, first_marks(chinese, 0)), in_chinese),
    }
    average = seconds(rows, 1) / rows.height
    del os.environ["MARKBOOK_CACHE_MB"]
    ratios = {name: {kind: taken / average for kind, taken in kinds.items()} for name, kinds in found.items()}
    return {"average": average, **ratios}


def relearning(folder: Path) -> dict[str, object]:
    import review

    return review.relearning()


def again(folder: Path) -> dict[str, object]:
    """The whole command, start-up included, on all of Mohler."""
    rows, path, runs = answers("mohler"), folder / "in.csv", []
    kept = first_marks(rows, 10)
    for _ in range(2):
        visible(rows, kept).write_csv(path)
        runs.append(run(folder, "-m", "markbook", "grade", path, "-o", folder / "out.csv"))
        kept = kept | np.isin(np.arange(rows.height), np.flatnonzero(~kept)[::100][:10])
    return {kind: [runs[0][kind], runs[1][kind], runs[0][kind] / runs[1][kind]] for kind in ("clock", "cpu")}


def precision(folder: Path) -> dict[str, object]:
    """What int8 changes, on a third of Mohler's questions."""
    path, outputs = some_of_mohler(folder, 3), [folder / "float32.parquet", folder / "int8.parquet"]
    for output, chosen in zip(outputs, ("float32", ""), strict=True):
        run(folder, "-m", "markbook", "grade", path, "-o", output, MARKBOOK_PRECISION=chosen)
    exact, rounded = (pl.read_parquet(output).filter(pl.col("status") != "teacher") for output in outputs)
    return {
        "answers": exact.height,
        "marks changed": int((exact["mark"] != rounded["mark"]).sum()),
        "mean change of an estimate": (exact["estimate"] - rounded["estimate"]).abs().mean(),
    }


def memory(folder: Path) -> dict[str, object]:
    """English and Chinese together, so that all four networks are loaded."""
    rows = pl.concat([answers("scientsbank").head(9500), answers("ads_zh").head(500)], how="diagonal")
    visible(rows, first_marks(rows, 10)).write_csv(folder / "in.csv")
    measured = run(folder, "-m", "markbook", "grade", folder / "in.csv", "-o", folder / "out.csv")
    return {"answers": rows.height, "gigabytes": measured["gigabytes"], "cpu": measured["cpu"]}


if __name__ == "__main__":
    parts = {part.__name__: part for part in (costliest, relearning, again, precision, memory)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="+", choices=["cold", *parts])
    parser.add_argument("--release", type=Path, help="a checkout of the release to compare with")
    parser.add_argument("--rounds", type=int, default=1)
    chosen = parser.parse_args()
    for name in chosen.parts:
        with tempfile.TemporaryDirectory() as scratch:
            if name == "cold":
                figures = cold(Path(scratch), chosen.release, chosen.rounds)
            else:
                figures = remembered(f"grading/speed-{name}", lambda: parts[name](Path(scratch)))  # noqa: B023
            print(name, json.dumps(figures, indent=1), flush=True)
