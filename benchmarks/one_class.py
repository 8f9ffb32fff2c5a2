"""The work that Markbook saves in one ordinary class, and whether the error that it states is true.

    python benchmarks/one_class.py [estimate] [bound] [groups] [weeks] [stated] [opinion]

Results are kept in benchmarks/runs, class by class, so an interrupted run goes on where it stopped.
"""

import sys
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from grading import REFITTED, model_for
from harness import RUNS, classes_of, data_set, khans_classes, remembered, ten_classes
from simulated_teacher import by_groups, by_priority, described, in_the_app

Run = Callable[[pl.DataFrame], dict[str, Any]]
MOST_CLASSES = 8  # of a set
PACES = (1, 2, 3)  # marks that the teacher gives before the model has learnt again
RECORDED = ("OpenAI o4 Mini", "GPT-4o", "Llama 3.1 8b")


def app(rows: pl.DataFrame, **options: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        return in_the_app(rows, Path(folder, "class.markbook"), **options)


def each(name: str, classes: Mapping[Any, pl.DataFrame], run: Run) -> list[dict[str, Any]]:
    return [remembered(f"one-class/{name}/{key}", partial(run, rows)) for key, rows in classes.items()]


def in_order(trust: str, every: int) -> list[dict[str, Any]]:
    return each(f"{trust}-app-{every}", ten_classes(), partial(app, trust=trust, every=every))


def both_orders(trust: str) -> None:
    """A slight change in the order moves the share wrong by a point, so the app is followed at several paces."""
    paces = [in_order(trust, every) for every in PACES]
    for every, runs in zip(PACES, paces, strict=True):
        print(f"{trust}, app, learning every {every}: {described(runs)}")
    listed = each(f"{trust}-priority", ten_classes(), partial(by_priority, trust=trust))
    for order, turns in (("app", paces), ("priority", [listed])):
        for name, part in (("all", slice(None)), ("Mohler", slice(6)), ("SciEntsBank", slice(6, None))):
            print(f"{trust}, {order}, {name}: {described([run for runs in turns for run in runs[part]])}")


def groups() -> None:
    """An action is a screen confirmed, or one of its suggestions corrected."""
    runs = each("groups", ten_classes(), partial(app, way=by_groups, every=1, trust="none"))
    for name in ("corrections", "exact_corrections"):
        actions = np.mean([(run["screens"] + run[name]) / run["answers"] for run in runs])
        print(f"groups, with {name}: {actions:.3f} actions an answer")
    print(f"    screens alone: {np.mean([run['screens'] / run['answers'] for run in runs]):.3f}", flush=True)


def weeks() -> None:
    """Mohler's assignments 2 to 6, each starting from the books of those before."""
    classes = {name: rows for name, rows in ten_classes().items() if name.startswith("mohler")}
    books, runs = [], []
    for name, rows in classes.items():
        path = RUNS / "one-class" / "weeks" / f"{name}.markbook"

        def run(rows: pl.DataFrame = rows, path: Path = path) -> dict[str, Any]:
            path.unlink(missing_ok=True)
            return in_the_app(rows, path, trust="estimate", earlier=list(books))

        runs.append(remembered(f"one-class/weeks/{name}", run))
        books.append(str(path))
    print(f"from earlier weeks: {described(runs[1:])}")
    print(f"from nothing: {described(in_order('estimate', 3)[1:6])}", flush=True)


def cut_into_classes(name: str) -> dict[int, pl.DataFrame]:
    """Of the rows that the prior has not seen: every question's first 30 answers, then its next 30, and so on."""
    rows = data_set(f"answers/{name}")
    if "split" in rows.columns and name not in REFITTED:
        rows = rows.filter(pl.col("split").is_in(["unseen_domains", "unseen_questions"]))
    place = pl.col("draw").cast(int).rank("ordinal").over("question_id")
    turns = (rows.filter(place > 30 * turn) for turn in range(MOST_CLASSES))
    classes = [one for rest in turns if rest.height for one in classes_of(rest)]
    return dict(
        enumerate([one for one in classes if one.height >= 20 * one["question_id"].n_unique()][:MOST_CLASSES])
    )


def stated() -> None:
    for name in ("mohler", "scientsbank", "beetle", "cesa_zh", "khan", "saf_de", "asap", "ads_zh", "stita"):

        def run(rows: pl.DataFrame, name: str = name) -> dict[str, Any]:
            return app(rows, every=6, trust="estimate", model=model_for(name))

        print(f"{name}: {described(each(f'stated-{name}', cut_into_classes(name), run))}", flush=True)


def opinion() -> None:
    recorded = data_set("recordings/khan")
    ids = data_set("answers/khan").select("answer_id")
    opinions = {name: recorded.filter(model=name).select("answer_id", second="run_1") for name in RECORDED}
    opinions["random"] = ids.with_columns(second=np.random.default_rng(0).integers(2, size=ids.height))
    opinions["inverted"] = opinions[RECORDED[0]].with_columns(1 - pl.col("second").cast(float))
    for name, given in {"none": None, **opinions}.items():
        classes = [rows if given is None else rows.join(given, on="answer_id") for rows in khans_classes()]
        options = {"trust": "estimate", "opinion": None if given is None else "second"}
        runs = each(f"opinion-{name}-app", dict(enumerate(classes)), partial(app, every=4, **options))
        print(f"{name}: {described(runs)}", flush=True)


PARTS = {
    "estimate": partial(both_orders, "estimate"),
    "bound": partial(both_orders, "bound"),
    "groups": groups,
    "weeks": weeks,
    "stated": stated,
    "opinion": opinion,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
