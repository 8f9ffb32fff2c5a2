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


def remembered(name: str, measure: Callable[[], Any]) -> Any:
    """The JSON result of `measure`, kept in benchmarks/runs. Delete its file to measure again."""
    path = RUNS / f"{name}.json"
    if not path.is_file():
        result = json.dumps(measure(), indent=1)
        with atomic_path(path) as temporary:
            temporary.write_text(result, encoding="utf-8")
    return json.loads(path.read_text(encoding="utf-8"))
