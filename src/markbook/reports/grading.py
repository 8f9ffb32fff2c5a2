"""The reports of `grade` and `evaluate grader`."""

from typing import Any

import polars as pl
from markupsafe import Markup
from matplotlib.ticker import PercentFormatter
from rich.cells import set_cell_size

from markbook import formats
from markbook.measurement.misconceptions import MOST_ROWS, class_summaries
from markbook.notices import Phrase, on_page, sentences
from markbook.reports import plots
from markbook.reports.evaluation_words import error_scale, marks_held_out
from markbook.reports.page import render_page
from markbook.result import Result
from markbook.tables.identifiers import name_to_show
from markbook.tables.responses import prepare_responses

_MOST_TO_REVIEW = 100
_MOST_GROUPS_PLOTTED = 20
MEASURES = {
    "rmse": "RMSE",
    "mae": "MAE",
    "pearson": "Pearson",
    "qwk": "QWK",
    "exact": Phrase("Exact agreement"),
    "bias": Phrase("Bias"),
}
_STATES = {
    "guessed": Phrase("A guess"),
    "confirmed": Phrase("Confirmed"),
    "borne_out": Phrase("Borne out by your marks"),
    "rejected": Phrase("Rejected"),
    "withdrawn": Phrase("A mark of yours goes against it"),
}


def render_report(result: Result) -> str:
    """It names no student, so that it can be shown to a colleague."""
    summary = result.summary
    waiting = result.table.filter(pl.col("priority").is_not_null()).sort("priority")
    names = {
        row["question_id"]: name_to_show(row["question_id"], row["question"])
        for row in summary["by_question"]
    }
    shown = waiting.select(
        "priority", "question_id", "answer", "mark", "confidence", "status", "reason", "sampled"
    )
    return render_page(
        "grading.html",
        summary=summary,
        measures=MEASURES,
        names=names,
        states=_STATES,
        questions=sorted(summary["by_question"], key=lambda row: -(row["difficulty"] or 0)),
        schemes=summary["schemes"],
        class_summaries=_class_summaries(result),
        to_review=shown.head(_MOST_TO_REVIEW).to_dicts(),
        waiting=waiting["priority"].max() or 0,
        agreement_plot=_agreement_plot(summary["agreement"]["pairs"]) if summary["agreement"] else None,
        curve_plot=_curve_plot(summary["curve"], summary["trust"]) if len(summary["curve"]) > 1 else None,
    )


def _class_summaries(result: Result) -> list[dict[str, Any]]:
    """Suggested marks count, as they do in a question's difficulty. Of a large table only a few rows are at hand."""
    if not result.table.height == result.summary["rows"] <= MOST_ROWS:
        return []
    return class_summaries(
        prepare_responses(formats.load(result.table, kind="responses")), include_review=True
    )


def render_evaluation(result: Result) -> str:
    return render_page(
        "grader_evaluation.html",
        summary=result.summary,
        measures=MEASURES,
        setup=sentences([marks_held_out(result.summary), error_scale(result.summary)]),
        plot=_bias_plot(result.summary),
    )


def _agreement_plot(pairs: list[dict[str, Any]]) -> Markup:
    axes = plots.new_plot(
        Phrase("Your mark"), Phrase("The model's mark, without seeing yours"), size=(5, 3.8)
    )
    axes.fill_between([-0.3, 1.3], [-0.5, 1.1], [-0.1, 1.5], color=plots.GREEN, alpha=0.1, linewidth=0)
    most = max(pair["n"] for pair in pairs)
    x, y, counts = ([pair[name] for pair in pairs] for name in ("teacher", "model", "n"))
    smallest, largest = (130, 700) if len(pairs) <= 30 else (12, 250)
    axes.scatter(
        x, y, [smallest + largest * n / most for n in counts], color=plots.BLUE, alpha=0.3, linewidths=0
    )
    if len(pairs) <= 30:
        for pair in pairs:
            axes.text(
                pair["teacher"], pair["model"], str(pair["n"]), ha="center", va="center_baseline", fontsize=9
            )
    axes.set(xlim=(-0.1, 1.1), ylim=(-0.12, 1.12))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return plots.plot_image(axes, Phrase("The model's marks against yours"))


def _curve_plot(curve: list[dict[str, float]], trust: dict[str, Any]) -> Markup:
    axes = plots.new_plot(
        Phrase("Share marked automatically, surest first"),
        Phrase("Share of those that are wrong"),
        size=(5, 3.8),
    )
    wrong = [point["wrong"] for point in curve]
    axes.plot(
        [point["automatic"] for point in curve],
        wrong,
        color=plots.BLUE,
        label=on_page(Phrase("On your marks")),
        clip_on=False,
    )
    axes.axhline(
        trust["max_error"], color=plots.ORANGE, linestyle="--", label=on_page(Phrase("Error allowed"))
    )
    if passed := trust["marks_above_threshold"]:
        chosen = passed / trust["marks_checked"], trust["wrong_above_threshold"] / passed
        axes.plot(
            *chosen,
            "o",
            color=plots.GREEN,
            markersize=9,
            label=on_page(Phrase("Point chosen")),
            clip_on=False,
        )
    axes.set(xlim=(0, 1), ylim=(0, min(1.02, 1.4 * max(*wrong, trust["max_error"], 0.02))))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False, loc="upper left")
    return plots.plot_image(axes, Phrase("Error against the share marked automatically"))


def _bias_plot(summary: dict[str, Any]) -> Markup:
    rows = [row for row in summary["methods"] + summary["groups"] if row["bias_low"] is not None]
    groups = list(dict.fromkeys(row["group"] for row in rows))[:_MOST_GROUPS_PLOTTED]
    methods = list(dict.fromkeys(row["method"] for row in rows))
    height = 1.3 + 0.22 * len(groups) * max(2, len(methods))
    axes = plots.new_plot(Phrase("Bias: above 0 is more generous than you"), size=(7.5, height))
    for at, method in enumerate(methods):
        own = [row for row in rows if row["method"] == method and row["group"] in groups]
        places = [groups.index(row["group"]) + 0.6 * (at + 0.5) / len(methods) - 0.3 for row in own]
        colour = plots.GREY if at == len(methods) - 1 else f"C{at}"
        axes.hlines(places, [row["bias_low"] for row in own], [row["bias_high"] for row in own], color=colour)
        axes.plot([row["bias"] for row in own], places, "o", color=colour, label=method)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(
        range(len(groups)),
        [set_cell_size(on_page(group or Phrase("All answers")), 32).rstrip() for group in groups],
    )
    axes.invert_yaxis()
    axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return plots.plot_image(axes, Phrase("Bias in each group, with 95% intervals"))
