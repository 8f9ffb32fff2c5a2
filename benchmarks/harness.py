"""What the benchmarks share: the public data sets, and results kept so that a run can resume."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from markbook.files import atomic_path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("MARKBOOK_SHARED", ROOT.parent / "shared")) / "data"
RUNS = ROOT / "benchmarks" / "runs"


def data_set(name: str) -> pl.DataFrame:
    """A public data set, such as "answers/mohler", with every cell as text."""
    path = DATA / f"{name}.csv"
    if not path.is_file():
        raise SystemExit(f"{path} is missing. Set MARKBOOK_SHARED to the folder that holds data/.")
    return pl.read_csv(path, infer_schema=False)


def classes_of(rows: pl.DataFrame, questions: int = 6, students: int = 30) -> list[pl.DataFrame]:
    """A set cut into ordinary classes: its question ids in sorted order, with the first answers by `draw`."""
    rows = rows.filter(pl.col("draw").cast(int).rank("ordinal").over("question_id") <= students)
    ids = sorted(rows["question_id"].unique())
    return [
        rows.filter(pl.col("question_id").is_in(ids[at : at + questions]))
        for at in range(0, len(ids), questions)
    ]


def ten_classes() -> dict[str, pl.DataFrame]:
    """Mohler's first six assignments, and four classes from SciEntsBank's unseen domains. Choose nothing on them."""
    mohler = data_set("answers/mohler")
    science = data_set("answers/scientsbank").filter(split="unseen_domains")
    science = science.filter(pl.col("question_id").is_in(sorted(science["question_id"].unique())[::2]))
    return {
        **{f"mohler-{number}": mohler.filter(assignment=str(number)) for number in range(1, 7)},
        **{f"scientsbank-{at + 1}": rows for at, rows in enumerate(classes_of(science)[:4])},
    }


def khans_classes() -> list[pl.DataFrame]:
    """Five questions a class, with all their answers. Choose nothing on them."""
    return classes_of(data_set("answers/khan"), questions=5, students=40)


def remembered(name: str, measure: Callable[[], Any]) -> Any:
    """The JSON result of `measure`, kept in benchmarks/runs. Delete its file to measure again."""
    path = RUNS / f"{name}.json"
    if not path.is_file():
        result = json.dumps(measure(), indent=1)
        with atomic_path(path) as temporary:
            temporary.write_text(result, encoding="utf-8")
    return json.loads(path.read_text(encoding="utf-8"))
