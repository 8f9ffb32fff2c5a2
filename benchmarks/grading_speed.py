"""Speed and memory of the default grader, each against a peer in the same run.

    python benchmarks/grading_speed.py [encoders] [again] [precision] [memory]

Each measurement is a new process with its own cache. Seconds are given by the clock and by the CPU.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from grading import answers, first_marks, visible
from harness import remembered

from markbook.encoders.embedder import ENGLISH
from markbook.encoders.entailment import NLI
from markbook.encoders.pretrained import locate

# Both sides are timed from after their imports, and include loading the models.
_TIMED = """
import json, sys, time, torch, polars as pl
{imports}
rows = pl.read_parquet(sys.argv[1])
start = time.perf_counter(), time.process_time()
{work}
print(json.dumps([time.perf_counter() - start[0], time.process_time() - start[1]]))
"""
_OURS = _TIMED.format(imports="from markbook import grade", work="grade(rows)")
_PEER = _TIMED.format(
    imports="from sentence_transformers import CrossEncoder, SentenceTransformer",
    work="SentenceTransformer(sys.argv[2]).encode([*rows['answer'], *rows['reference'].unique()])\n"
    "CrossEncoder(sys.argv[3]).predict(rows.select('answer', 'reference').rows())",
)
# A CPU without bfloat16 emulates it a hundred times slower, so there the same roundings are made in float32.
_ROUNDED = """
import sys, torch
from markbook import grade
from markbook.encoders import packed
from markbook.training import hardware
if hardware.precision(torch.device("cpu")) != torch.bfloat16:
    exact = packed._Packed.linear
    def rounded(self, name, states, *block):
        if name.startswith("encoder.layer") and name not in self.__dict__.setdefault("cast", set()):
            self.cast.add(name)
            for part in (".weight", ".bias"):
                self.weights[name + part] = self.weights[name + part].bfloat16().float()
        if not name.startswith("encoder.layer"):
            return exact(self, name, states, *block)
        return exact(self, name, states.bfloat16().float(), *block).bfloat16().float()
    packed._Packed.linear = rounded
grade(sys.argv[1]).table.write_parquet(sys.argv[2])
"""


def run(cache: Path, *arguments: object, **environment: str) -> dict[str, object]:
    with tempfile.TemporaryFile("w+") as printed:
        start = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            env=os.environ | {"MARKBOOK_CACHE": str(cache)} | environment,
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


def encoders(folder: Path) -> dict[str, object]:
    path, models = some_of_mohler(folder, 6), [locate(name).folder for name in (ENGLISH, NLI)]
    count = pl.read_parquet(path).height
    ours, peer = (
        np.array(json.loads(run(folder, "-c", code, path, *models)["printed"])) for code in (_OURS, _PEER)
    )
    return {
        "answers": count,
        "a second, by clock and CPU": list(count / ours),
        "peer": list(count / peer),
        "ratio": list(peer / ours),
    }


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
    path, outputs = some_of_mohler(folder, 3), [folder / "float32.parquet", folder / "bfloat16.parquet"]
    run(folder / "float32", "-m", "markbook", "grade", path, "-o", outputs[0], MARKBOOK_PRECISION="float32")
    run(folder / "bfloat16", "-c", _ROUNDED, path, outputs[1])
    exact, rounded = (pl.read_parquet(output).filter(pl.col("status") != "teacher") for output in outputs)
    return {"answers": exact.height, "marks changed": int((exact["mark"] != rounded["mark"]).sum())}


def memory(folder: Path) -> dict[str, object]:
    """English and Chinese together, so that all three networks are loaded."""
    rows = pl.concat([answers("scientsbank").head(9500), answers("ads_zh").head(500)], how="diagonal")
    visible(rows, first_marks(rows, 10)).write_csv(folder / "in.csv")
    measured = run(folder, "-m", "markbook", "grade", folder / "in.csv", "-o", folder / "out.csv")
    return {"answers": rows.height, "gigabytes": measured["gigabytes"], "cpu": measured["cpu"]}


if __name__ == "__main__":
    parts = {part.__name__: part for part in (encoders, again, precision, memory)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            print(name, remembered(f"grading/speed-{name}", lambda: parts[name](Path(scratch))), flush=True)  # noqa: B023
