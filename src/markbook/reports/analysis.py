"""The page that `analyze --report` writes. It needs nothing but the result."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl
from markupsafe import Markup

from markbook.measurement import flags
from markbook.measurement.analysis import DETAILED_QUESTIONS
from markbook.measurement.irt.curves import ItemCurve
from markbook.notices import Phrase, Plural, on_page, series
from markbook.reports.page import render_page
from markbook.reports.plots import BLUE, GREY, ORANGE, RED, name_points, new_plot, plot_image
from markbook.result import Result
from markbook.tables.cells import shorten
from markbook.tables.identifiers import name_to_show

_LISTED_QUESTIONS = 1000
_PLOTTED_QUESTIONS = 3000
_NAMED_POINTS = 12
_ABILITIES = np.linspace(-3, 3, 31)
_FAULTS = "probably_miskeyed|negative_discrimination"
_DOUBTS = "too_hard|too_easy|low_discrimination|differs_by_group"
_GROUP_STYLES = 5


def render_report(result: Result) -> str:
    """One self-contained HTML page, worst questions first."""
    summary = result.summary
    answered = result.table.head(summary["questions"])
    table = answered[flags.worst_first(answered)]
    groups = summary.get("groups") or {"students": {}, "curves": []}
    group_curves = _by_question(groups["curves"])
    rows = table.head(_LISTED_QUESTIONS).to_dicts()
    options, curves = _by_question(summary["options"]), _by_question(summary["curves"])
    several = len(summary["assessments"]) > 1
    for row in rows:
        key = (row.get("assessment"), row["question_id"])
        name = name_to_show(row["question_id"], row.get("question"))
        row["page"] = {
            "label": f"{name} ({key[0]})" if several and key[0] else name,
            "tags": flags.labels_of(row),
            "options": options[key],
            "observed": [(point["rest"], point["facility"]) for point in curves[key]],
            "groups": _group_curves(group_curves[key], list(groups["students"])),
            "model": model_curve(row) if summary["irt"] else [],
        }
    sized = Plural("{name} ({number:,} student)", "{name} ({number:,} students)")
    return render_page(
        "analysis.html",
        summary=summary,
        rows=rows,
        detailed=DETAILED_QUESTIONS,
        to_check=table["flags"].str.contains(f"{_FAULTS}|{_DOUBTS}").sum(),
        groups=summary.get("groups"),
        group_sizes=series(
            Phrase(sized, name=shorten(name), number=n) for name, n in groups["students"].items()
        ),
        class_summaries=summary["class_summaries"],
        scatter=_scatter(table),
        limits=flags,
    )


def _by_question(entries: list[dict[str, Any]]) -> dict[tuple[Any, Any], list[dict[str, Any]]]:
    grouped = defaultdict(list)
    for entry in entries:
        grouped[entry["assessment"], entry["question_id"]].append(entry)
    return grouped


def model_curve(row: dict[str, Any]) -> list[tuple[float, float]]:
    """The expected share of the marks, with both axes running from 0 to 1."""
    if (curve := ItemCurve.of(row)) is None:
        return []
    return list(
        zip(np.linspace(0, 1, len(_ABILITIES)).tolist(), curve.expected(_ABILITIES).tolist(), strict=True)
    )


def _group_curves(points: list[dict[str, Any]], groups: list[str]) -> list[dict[str, Any]]:
    """A line for each group, which keeps its colour from question to question."""
    return [
        {"group": group, "style": number % _GROUP_STYLES, "points": line}
        for number, group in enumerate(groups)
        if len(line := [(point["total"], point["facility"]) for point in points if point["group"] == group])
        > 1
    ]


def _scatter(table: pl.DataFrame) -> Markup | None:
    points = table.drop_nulls(["difficulty", "discrimination"])
    if points.is_empty():
        return None
    # An even sample of the ranking keeps the page of a large bank small, and its picture true.
    points = points.gather_every(-(-points.height // _PLOTTED_QUESTIONS))
    axes = new_plot(Phrase("Difficulty (share of the marks lost)"), Phrase("Discrimination"), size=(7.5, 4))
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.axhline(flags.LOW_DISCRIMINATION, color=GREY, linewidth=0.8, linestyle=":")
    for edge in (1 - flags.TOO_EASY, 1 - flags.TOO_HARD):
        axes.axvline(edge, color=GREY, linewidth=0.8, linestyle=":")
    faulty, doubtful = pl.col("flags").str.contains(_FAULTS), pl.col("flags").str.contains(_DOUBTS)
    few = pl.col("flags").str.contains("too_few_responses")
    for label, which, colour, marker in (
        (Phrase("Works"), ~faulty & ~doubtful & ~few, BLUE, "o"),
        (Phrase("Worth a look"), doubtful & ~faulty, ORANGE, "s"),
        (Phrase("Check the key"), faulty, RED, "X"),
        (Phrase("Too few responses"), few, GREY, "."),
    ):
        if (some := points.filter(which)).height:
            size = 45 if points.height < 200 else 8
            x, y = some["difficulty"].to_numpy(), some["discrimination"].to_numpy()
            axes.scatter(x, y, size, colour, marker=marker, label=on_page(label), linewidths=0)
    axes.set_xlim(-0.02, 1.02)
    axes.margins(y=0.1)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)
    named = points if points.height <= _NAMED_POINTS else points.filter(faulty | doubtful)
    if points.height < 200 and named.height:
        rows = named.head(_NAMED_POINTS).to_dicts()
        name_points(axes, [(_short_name(row), row["difficulty"], row["discrimination"]) for row in rows])
    return plot_image(axes, Phrase("Each question's discrimination against its difficulty"))


def _short_name(row: dict[str, Any]) -> str:
    return "".join(
        filter(str.isprintable, shorten(name_to_show(row["question_id"], row.get("question")), 16))
    )
