"""The page that `analyze --report` writes. It needs nothing but the result."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl
from markupsafe import Markup

from markbook.measurement import flags
from markbook.measurement.analysis import DETAILED_QUESTIONS
from markbook.reports.page import render_page
from markbook.reports.plots import BLUE, GREY, ORANGE, RED, new_plot, plot_image
from markbook.result import Result
from markbook.tables.cells import shorten
from markbook.tables.identifiers import name_to_show

_LISTED_QUESTIONS = 1000
_PLOTTED_QUESTIONS = 3000
_NAMED_POINTS = 12
_ABILITIES = np.linspace(-3, 3, 31)
_FAULTS = "probably_miskeyed|negative_discrimination"
_DOUBTS = "too_hard|too_easy|low_discrimination"


def render_report(result: Result) -> str:
    """One self-contained HTML page, worst questions first."""
    summary = result.summary
    table = result.table[flags.worst_first(result.table)]
    rows = table.head(_LISTED_QUESTIONS).to_dicts()
    options, curves = _by_question(summary["options"]), _by_question(summary["curves"])
    several = len(summary["assessments"]) > 1
    for row in rows:
        key = (row.get("assessment"), row["question_id"])
        name = name_to_show(row["question_id"], row.get("question"))
        row["page"] = {
            "label": f"{name} ({key[0]})" if several and key[0] else name,
            "tags": [flags.LABELS[code] for code in row["flags"].split(";") if code],
            "options": options[key],
            "observed": [(point["rest"], point["facility"]) for point in curves[key]],
            "model": model_curve(row) if summary["irt"] else [],
        }
    return render_page(
        "analysis.html",
        summary=summary,
        rows=rows,
        detailed=DETAILED_QUESTIONS,
        to_check=table["flags"].str.contains(f"{_FAULTS}|{_DOUBTS}").sum(),
        facility=(table["facility"] * table["n"]).sum() / summary["marks"] if summary["marks"] else None,
        scatter=_scatter(table),
        limits=flags,
    )


def _by_question(entries: list[dict[str, Any]]) -> dict[tuple[Any, Any], list[dict[str, Any]]]:
    grouped = defaultdict(list)
    for entry in entries:
        grouped[entry["assessment"], entry["question_id"]].append(entry)
    return grouped


def model_curve(row: dict[str, Any]) -> list[tuple[float, float]]:
    """The expected level as a share of the top one, with both axes running from 0 to 1."""
    if row["irt_a"] is None or row["irt_b"] is None:
        return []
    steps = [step for name, step in row.items() if name.startswith("irt_step_") and step is not None]
    rises = row["irt_a"] * np.subtract.outer(_ABILITIES, steps or [row["irt_b"]])
    logits = np.pad(rises.cumsum(axis=1), ((0, 0), (1, 0)))
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    expected = weights @ np.linspace(0, 1, weights.shape[1]) / weights.sum(axis=1)
    return list(zip(np.linspace(0, 1, len(_ABILITIES)).tolist(), expected.tolist(), strict=True))


def _scatter(table: pl.DataFrame) -> Markup | None:
    points = table.drop_nulls(["difficulty", "discrimination"])
    if points.is_empty():
        return None
    # An even sample of the ranking keeps the page of a large bank small, and its picture true.
    points = points.gather_every(-(-points.height // _PLOTTED_QUESTIONS))
    axes = new_plot("Difficulty (share of the marks lost)", "Discrimination", size=(9, 4))
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.axhline(flags.LOW_DISCRIMINATION, color=GREY, linewidth=0.8, linestyle=":")
    for edge in (1 - flags.TOO_EASY, 1 - flags.TOO_HARD):
        axes.axvline(edge, color=GREY, linewidth=0.8, linestyle=":")
    faulty, doubtful = pl.col("flags").str.contains(_FAULTS), pl.col("flags").str.contains(_DOUBTS)
    few = pl.col("flags").str.contains("too_few_responses")
    for label, which, colour, marker in (
        ("Works", ~faulty & ~doubtful & ~few, BLUE, "o"),
        ("Worth a look", doubtful & ~faulty, ORANGE, "s"),
        ("Check the key", faulty, RED, "X"),
        ("Too few responses", few, GREY, "."),
    ):
        if (some := points.filter(which)).height:
            size = 45 if points.height < 200 else 8
            x, y = some["difficulty"].to_numpy(), some["discrimination"].to_numpy()
            axes.scatter(x, y, size, colour, marker=marker, label=label, linewidths=0)
    if points.height < 200:
        named = points if points.height <= _NAMED_POINTS else points.filter(faulty | doubtful)
        places = [
            (name_to_show(row["question_id"], row.get("question")), row["difficulty"], row["discrimination"])
            for row in named.head(_NAMED_POINTS).to_dicts()
        ]
        for name, x, y in places:
            text = "".join(filter(str.isprintable, shorten(name, 16)))
            # A name goes on the left where it would run into a neighbour.
            is_crowded = any(
                0 < other - x < 0.01 * len(text) and abs(level - y) < 0.04 for _, other, level in places
            )
            offset, side = ((-5, 4), "right") if is_crowded else ((5, 4), "left")
            axes.annotate(text, (x, y), offset, textcoords="offset points", ha=side, fontsize=8)
    axes.set_xlim(-0.02, 1.02)
    axes.margins(y=0.1)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)
    return plot_image(axes, "Each question's discrimination against its difficulty")
