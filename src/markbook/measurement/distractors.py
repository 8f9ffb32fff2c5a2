"""Distractor analysis: who chose each option, and whether the strong students dispute the key."""

import numpy as np
import polars as pl

from markbook.measurement.log import TOO_LONG

# A question with more distinct answers than this is dropped at once, which bounds memory on free text.
_MOST_ANSWERS = 64
# Where the type is not given, answers are taken for options if there are this few, each with one mark.
_MOST_GUESSED_OPTIONS = 10
_FEWEST_CHOOSERS = 5
_ONE_SIDED_Z = 1.645
_HEALTHY_DISCRIMINATION = 0.2

_SCHEMA = pl.Schema(
    {"question": pl.UInt32(), "answer": pl.String()}
    | dict.fromkeys(["n", "x", "xx", "pairs", "r", "rr"], pl.Float64())
)


class OptionSums:
    """Sums for each (question, answer); x is the share earned and r the result on the other questions."""

    def __init__(self, questions: int) -> None:
        self._sums = [pl.DataFrame(schema=_SCHEMA)]
        self._free_text = np.zeros(questions, bool)

    def add(self, marks: pl.DataFrame) -> None:
        if "answer" not in marks.columns:
            return
        x, r = pl.col("share"), pl.col("rest").fill_nan(None)
        wanted = marks.filter(~self._free_text[marks["question"].to_numpy()]).drop_nulls("answer")
        sums = wanted.group_by("question", "answer").agg(
            n=pl.len(), x=x.sum(), xx=(x * x).sum(), pairs=r.count(), r=r.sum(), rr=(r * r).sum()
        )
        self._sums.append(sums.cast(_SCHEMA))
        if sum(part.height for part in self._sums[1:]) > max(1_000_000, self._sums[0].height):
            self._merge()

    def _merge(self) -> pl.DataFrame:
        sums = pl.concat(self._sums).group_by("question", "answer").sum()
        free = (pl.len() > _MOST_ANSWERS) | (pl.col("answer") == TOO_LONG).any()
        self._free_text[sums.group_by("question").agg(free=free).filter("free")["question"].to_numpy()] = True
        self._sums = [sums.filter(~self._free_text[sums["question"].to_numpy()])]
        return self._sums[0]

    def table(self, questions: pl.DataFrame) -> pl.DataFrame:
        """A row for each option of each question that is, or looks like, a choice question."""
        answer, n, pairs = pl.col("answer"), pl.col("n"), pl.col("pairs")
        letter = pl.when(answer.str.contains("^[a-h]$")).then(answer.str.to_uppercase()).otherwise(answer)
        sums = self._merge().group_by("question", letter).sum()
        sums = sums.with_columns(stated=(questions["type"] == "choice").gather(sums["question"]))
        distinct = (answer != "").sum()
        one_mark_each = (pl.col("xx") / n - (pl.col("x") / n) ** 2 < 1e-9).all()
        looks_like_choice = distinct.is_between(2, _MOST_GUESSED_OPTIONS) & (n.sum() >= 3 * distinct)
        is_choice = (pl.col("stated").any() & (distinct > 0)) | (looks_like_choice & one_mark_each)
        sums = sums.filter(is_choice.over("question"))

        def total(name: str) -> pl.Expr:
            return pl.col(name).sum().over("question")

        chosen, mean = pairs / total("pairs"), total("r") / total("pairs")
        variance = total("rr") / total("pairs") - mean**2
        gap = pl.col("r") / pairs - mean
        credit = pl.col("x") / n
        table = sums.with_columns(
            chosen=n / total("n"),
            credit=credit,
            key=(credit > 0) & (credit >= credit.max().over("question") - 1e-9),
            mean_rest=pl.col("r") / pairs,
            discrimination=pl.when(variance > 1e-12, chosen < 1).then(
                (gap * (chosen / (1 - chosen) / variance).sqrt()).clip(-1, 1)
            ),
        ).fill_nan(None)
        table = table.with_columns(disputes_key=_disputes_key().fill_null(False), n=n.cast(pl.Int64))
        columns = ["n", "chosen", "credit", "key", "mean_rest", "discrimination", "disputes_key"]
        table = table.select("question", answer.alias("option"), *columns)
        table = pl.concat([table, _unchosen(table, questions)], how="diagonal_relaxed")
        return table.sort("question", pl.col("option") == "", "option")


def _disputes_key() -> pl.Expr:
    """The wrong option, if any, that behaves as a key should, where the key itself does not."""
    r, key = pl.col("discrimination"), pl.col("key")

    def of_key(name: str) -> pl.Expr:
        return pl.col(name).filter(key).max().over("question")

    beyond_chance = (
        r.arctanh() * (pl.col("pairs").sum().over("question") - 3).sqrt().fill_nan(0) > _ONE_SIDED_Z
    )
    return (
        ~key
        & (pl.col("answer") != "")
        & (pl.col("pairs") >= _FEWEST_CHOOSERS)
        & beyond_chance
        & (r == r.max().over("question"))
        & (of_key("discrimination").fill_null(0) < _HEALTHY_DISCRIMINATION)
        & (pl.col("mean_rest") > of_key("mean_rest").fill_null(0))
    )


def _unchosen(table: pl.DataFrame, questions: pl.DataFrame) -> pl.DataFrame:
    """The listed options that nobody chose, where answers are given as their text and not as letters."""
    texts = questions.select(pl.col(r"^(reference(_\d+)?|distractor_\d+)$").cast(pl.String).str.strip_chars())
    if not texts.width:
        return table.clear()
    listed = texts.with_row_index("question").unpivot(index="question", value_name="option")
    listed = listed.filter(pl.col("option") != "").unique(["question", "option"], keep="first")
    by_text = table.join(listed, on=["question", "option"], how="semi")
    unchosen = listed.join(by_text, on="question", how="semi").join(
        table, on=["question", "option"], how="anti"
    )
    key = pl.col("variable").str.starts_with("reference")
    return unchosen.select("question", "option", n=0, chosen=0.0, key=key, disputes_key=False)
