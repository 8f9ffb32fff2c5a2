"""The figures of difficulty.md: `python benchmarks/difficulty.py [cjeval few naep kvl unlabelled memory]`."""

import json
import resource
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from difficulty_choices import FEW, config_without, subjects, subjects_fitter
from harness import DATA, ROOT, data_set, remembered

import markbook
from markbook.difficulty.bank import Item, QuestionBank, rows_by
from markbook.difficulty.fitting import Fitter
from markbook.difficulty.loading import read_bank
from markbook.difficulty.model import Forecast
from markbook.difficulty.prior import from_prior
from markbook.metrics import bootstrap, rmse, spearman


def bank_of(frame: pl.DataFrame) -> QuestionBank:
    return read_bank(frame).bank


def _amount_to_read(item: Item) -> int:
    return len(item.stem + item.key) + sum(map(len, item.distractors))


def by_cell(
    bank: QuestionBank, rows: np.ndarray, forecast: Forecast, constant: float, keep: Any = None
) -> list[dict]:
    """The figures of each course and type among `rows`, or among those of them that `keep` marks."""
    found = []
    for _, at in rows_by(bank.cells[rows]):
        at = at if keep is None else at[keep[rows[at]]]
        truth, predicted = bank.labels[rows[at]], forecast.predicted[at]
        found.append(
            {
                "cell": " ".join(bank.items[rows[at[0]]].cell),
                "spearman": spearman(truth, predicted),
                "length": spearman(truth, [len(bank.items[row].stem) for row in rows[at]]),
                "load": spearman(truth, [_amount_to_read(bank.items[row]) for row in rows[at]]),
                "rmse": rmse(truth, predicted),
                "constant": rmse(truth, np.full(len(at), constant)),
                "coverage": float(np.mean((forecast.low[at] <= truth) & (truth <= forecast.high[at]))),
            }
        )
    return found


def show(title: str, cells: list[dict], *, each: bool = False) -> None:
    # A cell whose labels are all equal has no Spearman.
    table = pl.DataFrame(cells).fill_nan(None).group_by("cell", maintain_order=True).mean()
    mean = table.drop("cell").mean().row(0, named=True)
    print(
        f"{title}: Spearman {mean['spearman']:.3f} (stem's length {mean['length']:.3f}, "
        f"whole length {mean['load']:.3f}), RMSE {mean['rmse']:.4f} "
        f"against {mean['constant']:.4f} ({1 - mean['rmse'] / mean['constant']:.1%} lower), "
        f"coverage {mean['coverage']:.1%}",
        flush=True,
    )
    for name, *figures in table.rows() if each else []:
        print(f"  {name:18}", *(f"{key} {value:.3f}" for key, value in zip(mean, figures, strict=True)))


def _held_out(hidden: np.ndarray, rows: np.ndarray, constant: float) -> dict[str, list[dict]]:
    """The figures of `rows`, by a model whose very constants were chosen without their subject."""
    fitter = subjects_fitter()
    fitter.config = config_without(fitter.bank.items[rows[0]].course)
    model, figures = fitter.fit(hidden), partial(by_cell, fitter.bank, rows, constant=constant)
    forecast = fitter.forecast(model, rows)
    unseen = [replace(item, course="unseen") for item in fitter.bank.take(rows).items]
    return {
        "all rows": figures(forecast),
        "valid and test rows": figures(forecast, keep=(subjects()["split"] != "train").to_numpy()),
        "as a course not there at fitting": figures(model.forecast(unseen)),
    }


def cjeval() -> None:
    bank, runs = subjects_fitter().bank, []
    for course, rows in rows_by(bank.courses):
        measure = partial(_held_out, rows, rows, np.delete(bank.labels, rows).mean())
        runs.append(remembered(f"difficulty/cjeval-{bank.course_names[course]}", measure))
    for name in runs[0]:
        cells = [cell for run in runs for cell in run[name]]
        show(f"CJEval, subject left out, {name}", cells, each=name == "all rows")
    by_subject = [np.mean([cell["spearman"] for cell in run["all rows"]]) for run in runs]
    print(
        "Spearman, resampling subjects:", bootstrap(lambda found, _: np.mean(found), by_subject, by_subject)
    )


def few() -> None:
    """The left-out subject keeps FEW labels, all of the one type that is then scored."""
    bank, runs = subjects_fitter().bank, []
    for number, cell in rows_by(bank.cells):
        known = np.random.default_rng([0, cell[0]]).choice(cell, FEW, replace=False)
        hidden = np.setdiff1d(np.flatnonzero(bank.courses == bank.courses[cell[0]]), known)
        measure = partial(_held_out, hidden, np.setdiff1d(cell, known), bank.labels[known].mean())
        runs.append(remembered(f"difficulty/few-{number}", measure))
    show(f"CJEval with {FEW} labels", [cell for run in runs for cell in run["all rows"]])


def naep() -> None:
    sys.path.insert(0, str(ROOT / "scripts"))
    from fit_prior import fit_prior, training_questions

    fitter = Fitter(bank_of(data_set("questions/naep")))
    bank = fitter.bank

    def measure(rows: np.ndarray) -> dict[str, list[dict]]:
        constant = np.delete(bank.labels, rows).mean()
        others = training_questions(DATA).filter(pl.col("course") != bank.items[rows[0]].course)
        alone = Fitter(bank.hiding(rows).take(rows))
        prior = from_prior(alone.bank, alone.fit().courses, fit_prior(others))
        return {
            "fitted on the other two": by_cell(bank, rows, fitter.forecast(fitter.fit(rows), rows), constant),
            "the prior, refitted without it": by_cell(
                bank, rows, prior.forecast(alone.bank.items), others["difficulty"].cast(float).mean()
            ),
        }

    runs = [remembered(f"difficulty/naep-{c}", partial(measure, rows)) for c, rows in rows_by(bank.courses)]
    for name in runs[0]:
        show(f"NAEP, course left out, {name}", [cell for run in runs for cell in run[name]], each=True)


def kvl() -> None:
    def measure() -> dict[str, Any]:
        frame = data_set("questions/kvl").filter(
            pl.col("course") == "english_for_cn", pl.col("split") != "dev"
        )
        test = (frame["split"] == "test").to_numpy()
        truth = -frame["glmm"].cast(float).to_numpy()  # glmm is higher when easier.
        labels = pl.Series("difficulty", np.where(test, np.nan, truth), nan_to_null=True)
        table = markbook.predict(frame.with_columns(labels)).table.filter(test)
        inside = (table["low"].to_numpy() <= truth[test]) & (truth[test] <= table["high"].to_numpy())
        return {
            "rmse": bootstrap(rmse, truth[test], table["predicted"]),
            "constant": rmse(truth[test], np.full(test.sum(), truth[~test].mean())),
            "spearman": spearman(truth[test], table["predicted"]),
            "coverage": inside.mean(),
        }

    print("KVL, Chinese learners, train to test:", json.dumps(remembered("difficulty/kvl", measure)))


def unlabelled() -> None:
    """With no labels at all: the share of true difficulties inside the 80% interval, on every 20th of CJEval."""
    for name, every in (("smartpaper", 1), ("cjeval_zh", 20), ("naep", 1)):
        bank = data_set(f"questions/{name}").gather_every(every)
        found, truth = markbook.predict(bank.drop("difficulty")).table, bank["difficulty"].cast(float)
        inside, width = (
            truth.is_between(found["low"], found["high"]).mean(),
            (found["high"] - found["low"]).mean(),
        )
        errors = rmse(truth, found["predicted"]), rmse(truth, np.full(len(truth), 0.5))
        print(f"{name}: {inside:.0%} inside {width:.2f}; RMSE {errors[0]:.3f}, and {errors[1]:.3f} for 0.5")


def peak_memory(*flags: str) -> dict[str, float]:
    """`markbook predict` on all of CJEval, with physics unlabelled, in a process of its own."""
    unlabelled = pl.when(pl.col("course") != "physics").then("difficulty")
    with tempfile.TemporaryDirectory() as folder:
        data_set("questions/cjeval_zh").with_columns(difficulty=unlabelled).write_csv(f"{folder}/bank.csv")
        command = [sys.executable, "-m", "markbook", "predict", "bank.csv", "-o", "out.csv", *flags]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {"gigabytes": used.ru_maxrss / 2**20, "cpu_seconds": used.ru_utime + used.ru_stime}


def memory() -> None:
    print("The default on all of CJEval:", remembered("difficulty/memory", peak_memory))


if __name__ == "__main__":
    sections = {section.__name__: section for section in (cjeval, few, naep, kvl, unlabelled, memory)}
    for wanted in sys.argv[1:] or sections:
        sections[wanted]()
