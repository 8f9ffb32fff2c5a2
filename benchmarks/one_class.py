"""The work that Markbook saves in one ordinary class, and whether the error that it states is true.

    python benchmarks/one_class.py [estimate] [bound] [groups] [weeks] [stated] [development] [opinion] [local]

Results are kept in benchmarks/runs, class by class, so an interrupted run goes on where it stopped.
"""

import os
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
Opinion = Callable[[pl.DataFrame], pl.Series]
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


def with_opinions(
    name: str, classes: list[pl.DataFrame], opinions: Mapping[str, Opinion], **options: Any
) -> None:
    for source, opinion_of in {"none": None, **opinions}.items():
        given = [rows.with_columns(second=opinion_of(rows)) if opinion_of else rows for rows in classes]
        run = partial(app, trust="estimate", opinion=opinion_of and "second", **options)
        # In two classes a slight change in the order moves the share marked by several points.
        paces = [
            each(f"opinion-{name}-{source}-{every}", dict(enumerate(given)), partial(run, every=every))
            for every in ((*PACES, 4) if len(classes) < 4 else (4,))
        ]
        print(f"{name}, {source}: {described([one for runs in paces for one in runs])}", flush=True)


def simulated(right: float) -> Opinion:
    """For questions out of 1: a marker who agrees with this share of the marks."""

    def opinion_of(rows: pl.DataFrame) -> pl.Series:
        slips = np.random.default_rng(rows["answer"].str.len_chars().sum()).random(rows.height) > right
        return (rows["score"].cast(float) - pl.Series(slips * 1.0)).abs()

    return opinion_of


def misreading(opinion_of: Opinion) -> Opinion:
    """The same, but sure and wrong throughout the class's last question."""

    def misread(rows: pl.DataFrame) -> pl.Series:
        is_last = rows["question_id"] == rows["question_id"][-1]
        return (1 - rows["score"].cast(float)).zip_with(is_last, opinion_of(rows))

    return misread


def looked_up(found: pl.DataFrame, *keys: str) -> Opinion:
    return lambda rows: rows.join(found, on=keys, how="left", maintain_order="left")["opinion"].cast(float)


def development() -> None:
    """Simulated opinions on classes from SciEntsBank's training split, on which the weighing of opinions was tried."""
    classes = classes_of(data_set("answers/scientsbank").filter(split="train"))[::6]
    opinions = {f"{right:.0%} right": simulated(right) for right in (0.96, 0.85, 0.5)}
    with_opinions("development", classes, opinions | {"misreading": misreading(simulated(0.96))})


def opinion() -> None:
    recorded = data_set("recordings/khan").select("model", "answer_id", opinion="run_1")
    opinions = {name: looked_up(recorded.filter(model=name), "answer_id") for name in RECORDED}
    others = {"random": simulated(0.5), "misreading": misreading(opinions[RECORDED[0]])}
    with_opinions("khan", khans_classes(), opinions | others)


def local() -> None:
    """A local model's opinions, from the folder that benchmarks/judge.py wrote and MARKBOOK_OPINIONS names."""
    for name in ("khan", "scientsbank", "ads_zh"):
        found = pl.read_csv(Path(os.environ["MARKBOOK_OPINIONS"], f"{name}.csv"), infer_schema=False)
        share = looked_up(found.select("question_id", "draw", "opinion"), "question_id", "draw")
        classes = khans_classes() if name == "khan" else [*cut_into_classes(name).values()][:2]
        opinions = {"local": lambda rows, share=share: share(rows) * rows["max_score"].cast(float)}
        with_opinions(name, classes, opinions, model=model_for(name))


PARTS = {
    "estimate": partial(both_orders, "estimate"),
    "bound": partial(both_orders, "bound"),
    "groups": groups,
    "weeks": weeks,
    "stated": stated,
    "development": development,
    "opinion": opinion,
    "local": local,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
