"""Differential item functioning: questions that are harder for one group of students at equal ability.

Students are matched on their total, and each group is compared with the largest, the reference. A right-or-wrong
question gets the Mantel-Haenszel odds ratio on ETS's delta scale. One with part marks gets the standardised mean
difference. Both get Mantel's test, of which Mantel and Haenszel's is the case of two scores.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.special import chdtrc, ndtri

from markbook.errors import InputError
from markbook.notices import Notice, Plural, Remedy
from markbook.tables.cells import shorten
from markbook.tables.wording import listing

# With fewer students of either group on a question, it gets figures but no class and no flag.
FEWEST_STUDENTS = 100
MOST_GROUPS = 100
SIGNIFICANCE = 0.05
# Where classes B and C begin, in deltas and in standard deviations.
_DELTA_CLASSES, _SMD_CLASSES = (1.0, 1.5), (0.17, 0.25)
# Totals are matched to a hundredth of the marks on offer, which is exact for whole marks out of 100 or fewer.
_STRATA = 100
_MOST_PURIFICATIONS = 3
_FEW_QUESTIONS = 10
_POINTS_A_CURVE, _STUDENTS_A_POINT, _MOST_CURVES = 5, 5, 4


@dataclass(frozen=True)
class GroupComparison:
    """`comparisons` has a row for each question and group but the reference; `strata` has the sums behind them."""

    sizes: dict[str, int]  # The reference comes first.
    comparisons: pl.DataFrame
    strata: pl.DataFrame
    notes: list[str]
    warnings: list[str]

    def worst(self, questions: int) -> pl.DataFrame:
        """The table's columns: for each question, the comparison of the gravest class."""
        order = ["class", pl.col("smd").abs(), "group"]
        worst = self.comparisons.sort(order, descending=True, nulls_last=True).unique(
            "question", keep="first"
        )
        every = pl.select(question=pl.int_range(questions, dtype=pl.UInt32))
        return every.join(worst, on="question", how="left", maintain_order="left").select(
            "harder_for", pl.col("group", "class", "delta", "smd", "p").name.prefix("dif_")
        )

    def curves(self, questions: list[int]) -> pl.DataFrame:
        """Facility in bands of the total, for the largest groups and any for which a question differs."""
        n = pl.col("n")
        differing = self.comparisons.filter(pl.col("harder_for").is_not_null()).select("question", "group")
        strata = self.strata.filter(pl.col("question").is_in(questions))
        largest = pl.col("group").is_in(list(self.sizes)[:_MOST_CURVES])
        strata = pl.concat(
            [strata.filter(largest), strata.filter(~largest).join(differing, on=["question", "group"])]
        ).sort("stratum")
        bands = (n.sum() // _STUDENTS_A_POINT).clip(1, _POINTS_A_CURVE)
        band = ((n.cum_sum() - n / 2) / n.sum() * bands).floor().over("question", "group")
        return (
            strata.filter(n.sum().over("question", "group") >= 2 * _STUDENTS_A_POINT)
            .group_by("question", "group", band=band)
            .agg(
                n.sum(),
                total=(n * pl.col("stratum")).sum() / n.sum() / _STRATA,
                facility=pl.col("x").sum() / n.sum(),
            )
            .sort("question", "group", "band")
            .drop("band")
        )


def compare_groups(
    marks: pl.DataFrame, assessments: pl.Series, column: str, error: Callable[..., InputError]
) -> GroupComparison:
    """`marks` has `row`, `sitting`, `question`, `score`, `max_score`, `share` and `group`."""
    marks, sizes, notes = _with_groups(marks, column, error)
    reference, warnings = next(iter(sizes)), list[str]()
    # A question that differs would bias the total that the others are matched on, so it is taken out of it.
    suspect: set[int] = set()
    for _ in range(1 + _MOST_PURIFICATIONS):
        strata = _stratify(marks, suspect)
        comparisons = _classified(_mantel(strata, reference), reference)
        if suspect == (suspect := _suspects(comparisons, assessments)):
            break
    if small := [f"{name} ({size})" for name, size in sizes.items() if size < FEWEST_STUDENTS]:
        template = (
            "These groups in '{column}' are too small to judge, so no question is flagged for them: {names}."
            " It takes {fewest} students in each of two groups."
        )
        warnings.append(
            Notice("groups_too_small", template, column=column, names=listing(small), fewest=FEWEST_STUDENTS)
        )
    large = [name for name, size in sizes.items() if size >= FEWEST_STUDENTS]
    if len(large) > 1:
        judged = comparisons.filter(pl.col("class").is_not_null())["question"].n_unique()
        if unjudged := marks["question"].n_unique() - judged:
            template = Plural(
                "Groups were not judged on {number:,} question: fewer than {fewest} students of a group have "
                "marks on it and on others, or all had the same mark.",
                "Groups were not judged on {number:,} questions: fewer than {fewest} students of a group have "
                "marks on it and on others, or all had the same mark.",
            )
            warnings.append(Notice("groups_not_judged", template, number=unjudged, fewest=FEWEST_STUDENTS))
        if suspect and marks.height < _FEW_QUESTIONS * sum(sizes.values()):
            template = (
                "With under {fewest} questions a student, the total is a rough guide to ability. If one "
                "group is much stronger, a fair question may be flagged."
            )
            warnings.append(Notice("total_is_rough", template, fewest=_FEW_QUESTIONS))
    return GroupComparison(sizes, comparisons, strata, notes, warnings)


def _with_groups(
    marks: pl.DataFrame, column: str, error: Callable[..., InputError]
) -> tuple[pl.DataFrame, dict[str, int], list[str]]:
    """A student's group may stand on any of their rows. Spellings that differ only in case are one group."""
    group, key = pl.col("group"), pl.col("group").str.to_lowercase()
    named = marks.drop_nulls("group").group_by("sitting", "group").agg(pl.col("row").min()).sort("row")
    named = named.with_columns(group.first().over(key)).unique(
        ["sitting", "group"], keep="first", maintain_order=True
    )
    if (second := named.filter(~pl.col("sitting").is_first_distinct())).height:
        template = "This student has '{group}' in '{column}', but another group in an earlier row."
        remedy = Remedy("--by takes a column that describes the student.")
        notice = Notice("two_groups", template, remedy, group=shorten(second["group"][0]), column=column)
        raise error(notice, second["row"][0])
    sizes = dict(named.group_by("group").len().sort("len", "group", descending=[True, False]).rows())
    if not 2 <= len(sizes) <= MOST_GROUPS:
        template = "It takes 2 to {most} groups of marked students to compare, and '{column}' has {found:,}."
        raise error(Notice("number_of_groups", template, most=MOST_GROUPS, column=column, found=len(sizes)))
    nameless = marks["sitting"].n_unique() - named.height
    template = Plural(
        "Left out of the comparison of groups: {number:,} student with no '{column}'.",
        "Left out of the comparison of groups: {number:,} students with no '{column}'.",
    )
    note = Notice("students_without_group", template, number=nameless, column=column)
    return marks.drop("group").join(named.drop("row"), on="sitting"), sizes, [note] if nameless else []


def _stratify(marks: pl.DataFrame, suspect: set[int]) -> pl.DataFrame:
    """Sums of the share earned, x, by question, group and total. A question always counts in its own total."""
    is_anchor, x = ~pl.col("question").is_in(suspect), pl.col("share")

    def total(name: str) -> pl.Expr:
        return (pl.col(name) * is_anchor).sum().over("sitting") + pl.col(name) * ~is_anchor

    stratum = (total("score") / total("max_score") * _STRATA + 0.5 + 1e-9).floor()
    return (
        marks.with_columns(stratum=stratum)
        .filter(total("max_score") > pl.col("max_score"))
        .group_by("question", "group", "stratum")
        .agg(n=pl.len().cast(pl.Int64), x=x.sum(), xx=(x * x).sum(), partial=((x != 0) & (x != 1)).any())
    )


def _mantel(strata: pl.DataFrame, reference: str) -> pl.DataFrame:
    """The statistics of each focal group against the reference. Negative means harder for the focal group."""
    strata = strata.with_columns(
        pl.col("partial").any().over("question"), size=pl.col("n").sum().over("question", "group")
    )
    is_reference = pl.col("group") == reference
    theirs = strata.filter(is_reference).select(
        "question", "stratum", m="n", their_size="size", y="x", yy="xx"
    )
    n, x, xx, m, y, yy = (pl.col(name).cast(pl.Float64) for name in ("n", "x", "xx", "m", "y", "yy"))
    both = n + m
    # The four cells of a stratum's table are y and m - y for the reference, and x and n - x for the focal group.
    r, s = y * (n - x) / both, (m - y) * x / both
    p, q = (y + n - x) / both, (m - y + x) / both
    excess = (x - n * (x + y) / both).sum().abs()
    variance = (n * m * (both * (xx + yy) - (x + y) ** 2) / (both**2 * (both - 1))).sum()
    # Robins, Breslow and Greenland's variance of the log odds ratio.
    log_variance = (
        (p * r).sum() / r.sum() ** 2
        + (p * s + q * r).sum() / (r.sum() * s.sum())
        + (q * s).sum() / s.sum() ** 2
    ) / 2
    within = xx.sum() - x.sum() ** 2 / n.sum() + yy.sum() - y.sum() ** 2 / m.sum()
    is_binary = ~pl.col("partial").first()
    has_odds = is_binary & (r.sum() > 0) & (s.sum() > 0)
    found = (
        strata.filter(~is_reference)
        .join(theirs, on=["question", "stratum"])
        .sort("question", "group", "stratum")
        .group_by("question", "group", maintain_order=True)
        .agg(
            n=pl.col("size").first(),
            n_reference=pl.col("their_size").first(),
            delta=pl.when(has_odds).then(-2.35 * (r.sum() / s.sum()).log()),
            delta_se=pl.when(has_odds).then(2.35 * log_variance.sqrt()),
            smd=pl.when(within > 1e-9).then(
                (x - n * y / m).sum() / n.sum() / (within / (both.sum() - 2)).sqrt()
            ),
            chi_square=pl.when(variance > 1e-12).then((excess - 0.5 * is_binary).clip(0) ** 2 / variance),
        )
    )
    return found.with_columns(p=pl.Series(chdtrc(1, found["chi_square"].to_numpy()), nan_to_null=True))


def _classified(found: pl.DataFrame, reference: str) -> pl.DataFrame:
    """ETS's classes: A is negligible, B moderate and C large. A question's groups share its chance of a false flag."""
    enough = (pl.min_horizontal("n", "n_reference") >= FEWEST_STUDENTS) & pl.col("p").is_not_null()
    level = found.select(SIGNIFICANCE / enough.sum().over("question").clip(1)).to_series()
    delta, smd = pl.col("delta").abs(), pl.col("smd").abs().fill_null(np.inf)
    beyond_one = (delta - _DELTA_CLASSES[0]) / pl.col("delta_se") > pl.Series(-ndtri(level.to_numpy()))
    is_moderate = pl.coalesce(delta >= _DELTA_CLASSES[0], smd > _SMD_CLASSES[0]) & (pl.col("p") < level)
    is_large = pl.coalesce((delta >= _DELTA_CLASSES[1]) & beyond_one, smd > _SMD_CLASSES[1])
    letter = pl.when(~is_moderate).then(pl.lit("A")).when(is_large).then(pl.lit("C")).otherwise(pl.lit("B"))
    behind = pl.when(pl.coalesce("delta", "smd") < 0).then("group").otherwise(pl.lit(reference))
    return found.with_columns(
        pl.when(enough).then(letter).alias("class"), harder_for=pl.when(enough, is_moderate).then(behind)
    )


def _suspects(comparisons: pl.DataFrame, assessments: pl.Series) -> set[int]:
    """The flagged questions, the most different first, up to under half of each assessment."""
    sizes: dict[Any, int] = dict(assessments.value_counts().rows())
    flagged = comparisons.drop_nulls("harder_for").group_by("question").agg(pl.col("chi_square").max())
    room, chosen = {name: (size - 1) // 2 for name, size in sizes.items()}, set()
    for question in flagged.sort("chi_square", "question", descending=True)["question"]:
        if room[assessments[question]]:
            room[assessments[question]] -= 1
            chosen.add(question)
    return chosen
