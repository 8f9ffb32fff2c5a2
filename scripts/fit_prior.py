"""Fit the difficulty prior that ships with Markbook: `python scripts/fit_prior.py DATA`.

DATA is the folder that holds questions/naep.csv, tal_en.csv and tal_zh.csv. No test split is read.
"""

import sys
from pathlib import Path

import polars as pl

from markbook.difficulty import storage
from markbook.difficulty.default.experts import BlendConfig
from markbook.difficulty.fitting import Fitter
from markbook.difficulty.loading import read_bank
from markbook.difficulty.model import DifficultyModel
from markbook.difficulty.prior import SHIPPED, as_prior

# TAL has ten times NAEP's questions, all in maths, and its levels were not measured on students.
# A sample makes each of its two languages one course among five.
TAL_QUESTIONS = 280

CREDIT = """\
Fitted by scripts/fit_prior.py on:

- NAEP released questions in history, economics and reading (public domain): U.S. Department of Education,
  National Center for Education Statistics; collected by Säuberli, Frassinelli and Plank (2025).
- A sample of the training splits of TAL-SCQ5K, in English and Chinese (MIT licence): TAL Education Group."""


def training_questions(data: Path) -> pl.DataFrame:
    def read(name: str) -> pl.DataFrame:
        return pl.read_csv(data / "questions" / f"{name}.csv", infer_schema=False)

    parts = [read("naep")]
    for name in ("tal_en", "tal_zh"):
        tal = read(name)
        # Some stems are in both splits.
        tested = tal.filter(pl.col("split") == "test")["question"].implode()
        tal = tal.filter(pl.col("split") == "train", ~pl.col("question").is_in(tested))
        tal = tal.unique("question", keep="first", maintain_order=True)
        tal = tal.gather_every(tal.height // TAL_QUESTIONS).head(TAL_QUESTIONS)
        parts.append(tal.with_columns(course=pl.lit(name)))
    return pl.concat(parts, how="diagonal")


def fit_prior(questions: pl.DataFrame) -> DifficultyModel:
    return as_prior(Fitter(read_bank(questions).bank, config=BlendConfig().for_any_course()).fit())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    prior = fit_prior(training_questions(Path(sys.argv[1])))
    storage.save(prior, SHIPPED, credit=CREDIT)
    print(prior.validation[0]["verdict"])
