"""A language model's opinions of whole classes, through Markbook's own prompts and client.

    python benchmarks/judge.py URL MODEL FOLDER [--server PID] [SET ...]

It writes FOLDER/SET.csv for the simulated teacher of one_class.py, and SET.json with the share of usable replies, the
agreement with the people's marks, and the CPU time of a server on this computer. Replies are cached, so a run resumes.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from harness import khans_classes
from one_class import cut_into_classes
from sklearn.metrics import roc_auc_score

from markbook.files import atomic_path
from markbook.formats.responses import read_responses
from markbook.grading.consulting import to_ask
from markbook.judge import Judge

SETS = ("khan", "ads_zh", "scientsbank")


def classes(name: str) -> pl.DataFrame:
    return pl.concat(khans_classes() if name == "khan" else list(cut_into_classes(name).values())[:2])


def cpu_seconds(server: int | None) -> float:
    processes = [psutil.Process(server), *psutil.Process(server).children(recursive=True)] if server else []
    return sum(one.cpu_times().user + one.cpu_times().system for one in processes)


def measure(judge: Judge, name: str, folder: Path, server: int | None) -> dict[str, object]:
    rows, times = classes(name).sort("question_id", "draw"), folder / f"{name}-seconds.json"
    seconds = json.loads(times.read_text()) if times.is_file() else {}
    opinions, failed, withheld, asked = [], 0, 0, 0
    for (question,), answers in rows.group_by("question_id", maintain_order=True):
        columns = answers.select(pl.col("^(question|question_id|scheme|reference.*|answer|max_score)$"))
        pairs = to_ask(read_responses(columns))
        before, replies = cpu_seconds(server), judge.mark(pairs.values(), quiet=True)
        seconds[question] = seconds.get(question, 0) + cpu_seconds(server) - before
        times.write_text(json.dumps(seconds))
        found = dict(zip(pairs, replies.opinions, strict=True))
        opinions += [found.get(row) and found[row].share for row in range(answers.height)]
        asked, failed = asked + len(pairs), failed + sum(replies.summary["failed"].values())
        withheld += sum(bool(one and one.share is None) for one in replies.opinions)
        print(name, question, f"{seconds[question]:.0f} s", replies.summary["failed"], flush=True)
    rows = rows.with_columns(opinion=pl.Series(opinions, dtype=pl.Float64))
    with atomic_path(folder / f"{name}.csv") as temporary:
        rows.select(pl.col("^(question_id|draw|student_id|answer_id|opinion)$")).write_csv(temporary)
    given = rows.drop_nulls("opinion")
    truth = (given["score"].cast(float) / given["max_score"].cast(float)).to_numpy()
    length = given["answer"].str.len_chars().to_numpy()

    def agreement(guess: np.ndarray) -> dict[str, float]:
        if set(truth) == {0, 1}:
            return {"auc": roc_auc_score(truth, guess)}
        return {"pearson": np.corrcoef(truth, guess)[0, 1]}

    return {
        "judge": judge.identity,
        "answers": rows.height,
        "asked": asked,
        "failed": failed,
        "withheld as possible orders": withheld,
        "usable": 1 - (failed + withheld) / asked,
        "cpu seconds an answer": sum(seconds.values()) / asked,
        "opinion": agreement(given["opinion"].to_numpy()),
        "length alone": agreement(length),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for positional in ("url", "model", "folder"):
        parser.add_argument(positional)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--server", type=int)
    options = parser.parse_intermixed_args()
    (folder := Path(options.folder)).mkdir(parents=True, exist_ok=True)
    for name in options.sets:
        result = json.dumps(
            measure(Judge(options.url, options.model), name, folder, options.server), indent=1
        )
        (folder / f"{name}.json").write_text(result)
        print(result, flush=True)
