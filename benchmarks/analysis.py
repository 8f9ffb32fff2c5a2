"""Accuracy and speed of `markbook analyze`, as reported in docs/measurements/analysis.md.

    python benchmarks/analysis.py published gpcm irt scale
    python benchmarks/analysis.py scale --times 10 --repeats 1

`scale` writes its log under the system's temporary folder, and deletes it. It needs Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from harness import data_set, remembered

import markbook

ROWS, QUESTIONS, STUDENTS = 27_000_000, 20_000, 4_000_000
_ROWS_A_PART = 1_000_000

# arg_min is the quickest of the plain ways to write it; row_number() takes about a third longer.
_DUCKDB = """
import sys, duckdb
duckdb.execute('''
    COPY (
        SELECT question_id, count(*) AS n, 1 - avg(share) AS difficulty
        FROM (
            SELECT question_id, arg_min(score / max_score, time) AS share
            FROM '{log}' GROUP BY student_id, question_id
        ) GROUP BY question_id
    ) TO '{out}'
''')
"""


def published() -> dict[str, float]:
    """The largest gaps to the figures that mirt publishes."""
    expected = data_set("logs/expected")
    gaps: dict[str, float] = {}
    for name, model in (("lsat6", "rasch"), ("lsat7", "2pl"), ("sat12", None)):
        table = markbook.analyze(data_set(f"logs/{name}"), irt=model).table
        ours = {"p_correct": table["facility"], "sd": table["sd"], "r_rest": table["discrimination"]}
        if model == "rasch":
            ours["rasch_intercept"] = -table["irt_b"]
        if model == "2pl":
            ours |= {"twopl_slope": table["irt_a"], "twopl_intercept": -table["irt_a"] * table["irt_b"]}
        for figure, values in ours.items():
            gap = (values - expected.filter(set=name)[figure].cast(pl.Float64)).abs().max()
            gaps[figure] = max(gaps.get(figure, 0), gap)
    return gaps


def partial_credit() -> dict[str, float]:
    """The generalised partial credit model against girth's, on real marks."""
    import girth

    rows = data_set("logs/math2015").cast({"score": pl.Float64})
    ours = markbook.analyze(rows, irt="gpcm").table
    levels = rows.select(pl.col("score").rank("dense").over("question_id")).to_numpy()
    theirs = girth.pcm_mml(levels.reshape(-1, ours.height).T.astype(int))
    # girth keeps slopes above 0.25 and steps within 6 of 0; at those bounds the models differ.
    free = (theirs["Discrimination"] > 0.2501) & (np.nanmax(np.abs(theirs["Difficulty"]), axis=1) < 5.99)
    steps = ours.select("^irt_step_.*$").to_numpy() - theirs["Difficulty"]
    return {
        "questions": ours.height,
        "questions_compared": int(free.sum()),
        "largest_slope_gap": np.abs(ours["irt_a"].to_numpy() - theirs["Discrimination"])[free].max(),
        "largest_step_gap": np.nanmax(np.abs(steps[free])),
    }


def irt(repeats: int) -> dict[str, Any]:
    """2PL on 5,000 students by 50 questions: all of `analyze`, from a frame of rows, against girth's fit."""
    import girth

    runs = []
    for seed in range(repeats + 1):
        random = np.random.default_rng(seed)
        a, b, ability = random.lognormal(0, 0.3, 50), random.normal(size=50), random.normal(size=5000)
        right = (random.random((5000, 50)) < 1 / (1 + np.exp(a * (b - ability[:, None])))).astype(int)
        student, question = np.indices(right.shape).reshape(2, -1)
        rows = pl.DataFrame({"student_id": student, "question_id": question, "score": right.ravel()})
        ours, our_time = _timed(markbook.analyze, rows.with_columns(max_score=1), irt="2pl")
        theirs, their_time = _timed(girth.twopl_mml, right.T)
        runs.append(
            {
                "markbook_cpu_s": our_time,
                "girth_cpu_s": their_time,
                "speed_ratio": their_time / our_time,
                "markbook_rmse_a": _rmse(ours.table["irt_a"], a),
                "girth_rmse_a": _rmse(theirs["Discrimination"], a),
                "constant_rmse_a": a.std(),
                "markbook_rmse_b": _rmse(ours.table["irt_b"], b),
                "girth_rmse_b": _rmse(theirs["Difficulty"], b),
                "constant_rmse_b": b.std(),
                "b_within_1.96_se": ((ours.table["irt_b"] - b).abs() < 1.96 * ours.table["irt_b_se"]).mean(),
            }
        )
    return pl.DataFrame(runs[1:]).mean().row(0, named=True)  # the first run pays for imports


def _timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def _rmse(estimates: Any, truth: np.ndarray) -> float:
    return float(np.sqrt(np.mean((np.asarray(estimates) - truth) ** 2)))


def write_log(path: Path, times: float, text_ids: bool) -> None:
    """A Rasch world in order of time, with students scattered through it. One row in ten is a retry."""
    import pyarrow.parquet

    random = np.random.default_rng(0)
    hardness = random.standard_normal(QUESTIONS, np.float32)
    ability = random.standard_normal(int(STUDENTS * times), np.float32)
    writer, retries = None, None
    for start in range(0, int(ROWS * times), _ROWS_A_PART):
        student = random.integers(0, len(ability), _ROWS_A_PART)
        question = (QUESTIONS * random.random(_ROWS_A_PART) ** 2).astype(np.int64)  # some are popular
        if retries is not None:
            student[::10], question[::10] = retries
        retries = student[1::10], question[1::10]
        chance = 1 / (1 + np.exp(hardness[question] - ability[student]))
        part = pl.DataFrame({"student_id": student, "question_id": question}).with_columns(
            score=(random.random(_ROWS_A_PART, np.float32) < chance).astype(np.float64),
            max_score=1.0,
            time=pl.from_epoch(pl.int_range(start, start + _ROWS_A_PART) + 1_400_000_000),
        )
        if text_ids:
            part = part.with_columns(
                student_id=pl.format("s{}", "student_id"), question_id=pl.format("q{}", "question_id")
            )
        if path.suffix == ".csv":
            with path.open("ab") as file:
                part.write_csv(file, include_header=not start, datetime_format="%Y-%m-%d %H:%M:%S")
        else:
            table = part.to_arrow()
            writer = writer or pyarrow.parquet.ParquetWriter(path, table.schema, use_dictionary=False)
            writer.write_table(table, row_group_size=250_000)
    if writer:
        writer.close()


def _run(*arguments: object) -> dict[str, float]:
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    return {
        "wall_s": time.perf_counter() - start,
        "cpu_s": usage.ru_utime + usage.ru_stime,
        "peak_gb": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9,
    }


def scale(times: float, kind: str, text_ids: bool, repeats: int) -> dict[str, Any]:
    """Whole processes, start-up included, taking turns. DuckDB runs only up to the paper's size."""
    with tempfile.TemporaryDirectory() as folder:
        log, ours, theirs = (Path(folder, name) for name in (f"log.{kind}", "ours.parquet", "theirs.parquet"))
        write_log(log, times, text_ids)
        runs: dict[str, list[dict[str, float]]] = {"markbook": []}
        for _ in range(repeats):
            runs["markbook"].append(_run("-m", "markbook", "analyze", log, "--min-responses", 81, "-o", ours))
            if times <= 1:
                runs.setdefault("duckdb", []).append(_run("-c", _DUCKDB.format(log=log, out=theirs)))
        result: dict[str, Any] = {
            name: pl.DataFrame(each).median().row(0, named=True) for name, each in runs.items()
        }
        result["marks"] = pl.read_parquet(ours)["n"].sum()
        if times <= 1:
            labels = pl.read_parquet(theirs).with_columns(pl.col("question_id").cast(pl.String))
            both = pl.read_parquet(ours).join(labels, on="question_id")
            assert both.height == labels.height and (both["n"] == both["n_right"]).all()
            result["largest_gap"] = (both["difficulty"] - both["difficulty_right"]).abs().max()
            for clock in ("wall_s", "cpu_s"):
                result[f"{clock}_ratio"] = result["markbook"][clock] / result["duckdb"][clock]
        return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=["published", "gpcm", "irt", "scale"])
    parser.add_argument("--times", type=float, default=1, help="size of the log, 1 being 27 million rows")
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet")
    parser.add_argument("--ids", choices=["text", "numbers"], default="text")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    parts = {
        "published": ("published", published),
        "gpcm": ("gpcm", partial_credit),
        "irt": ("irt", lambda: irt(given.repeats)),
        "scale": (
            f"scale-{given.times:g}-{given.format}-{given.ids}",
            lambda: scale(given.times, given.format, given.ids == "text", given.repeats),
        ),
    }
    for name, measure in (parts[part] for part in given.parts):
        print(name, json.dumps(remembered(f"analysis-{name}", measure), indent=1))


if __name__ == "__main__":
    main()
