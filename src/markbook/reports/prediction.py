"""The reports of `predict` and `evaluate predictor`."""

from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator
from rich.cells import set_cell_size

from markbook.notices import Phrase, on_page
from markbook.reports.evaluation_words import labels_held_out
from markbook.reports.page import render_page
from markbook.reports.plots import BLUE, GREY, ORANGE, new_plot, plot_image
from markbook.reports.prediction_rows import course_rows, digits_for, is_piloted, worth_sentence
from markbook.result import Result
from markbook.text.cleaning import clean
from markbook.text.collation import name_key

COURSES_SHOWN, QUESTIONS_SHOWN, POINTS_PLOTTED = 20, 100, 120
# The column `drivers` names them in English, for programs.
_DRIVERS = {
    str(name): name
    for name in (
        Phrase("amount to read"),
        Phrase("the answer"),
        Phrase("the options"),
        Phrase("word rarity"),
        Phrase("numbers and formulas"),
        Phrase("sentence form"),
        Phrase("topic"),
        Phrase("wording"),
        Phrase("opinion"),
    )
}


def render_report(result: Result) -> str:
    courses = list(course_rows(result))
    sections = [_section(course, rows, result.summary["scale"]) for course, rows in courses[:COURSES_SHOWN]]
    context = {"summary": result.summary, "digits": digits_for(result.summary), "courses": len(courses)}
    worth = worth_sentence(result.summary) if is_piloted(result.summary) else None
    return render_page("prediction.html", sections=sections, piloted=worth, **context)


def render_evaluation(result: Result) -> str:
    methods = result.summary["methods"]
    plots = [
        _comparison(methods, "rmse", Phrase("RMSE (lower is better)")),
        _comparison(methods, "spearman", Phrase("Spearman within a course (higher is better)")),
    ]
    courses = sorted(result.summary["courses"], key=lambda row: name_key(row["course"]))
    return render_page(
        "predictor_evaluation.html",
        summary=result.summary,
        setup=labels_held_out(result.summary),
        courses=courses,
        plots=plots,
    )


def _section(course: dict[str, Any], rows: list[dict[str, Any]], scale: list[float]) -> dict[str, Any]:
    half = QUESTIONS_SHOWN // 2
    shown = rows if len(rows) <= QUESTIONS_SHOWN else rows[:half] + rows[-half:]
    drivers = [_drivers(row["drivers"]) for row in shown]
    strongest = max((abs(value) for parts in drivers for _, _, value in parts), default=0) or 1

    def place(value: float) -> float:
        return round(100 * (value - scale[0]) / (scale[1] - scale[0] or 1), 1)

    questions = [
        row
        | {
            "text": clean(row["question"] or "")[:400],
            "places": [place(row[name]) for name in ("low", "predicted", "high")],
            "drivers": [
                (name, text, value > 0, round(3 * abs(value) / strongest, 2)) for name, text, value in parts
            ],
        }
        for row, parts in zip(shown, drivers, strict=True)
    ]
    ranked = [row for row in rows if row["rank"] is not None]
    plots = [_intervals(ranked)] if ranked else []
    plots += [_similarity(course["similarity"])] if course["similarity"] else []
    return course | {"rows": questions, "ranked": len(rows), "is_ordered": bool(ranked), "plots": plots}


def _drivers(cell: str | None) -> list[tuple[str, str, float]]:
    pairs = (part.rpartition(" ") for part in (cell or "").split("; ") if part)
    return [(_DRIVERS.get(name, name), number, float(number)) for name, _, number in pairs]


def _intervals(rows: list[dict[str, Any]]) -> Markup:
    places = np.unique(np.linspace(0, len(rows) - 1, POINTS_PLOTTED).round().astype(int))
    low, predicted, high = ([rows[place][name] for place in places] for name in ("low", "predicted", "high"))
    axes = new_plot(Phrase("Rank (1 is hardest)"), Phrase("Difficulty"), size=(5.2, 3.0))
    axes.vlines(
        places + 1, low, high, color=BLUE, alpha=0.3, linewidth=2, label=on_page(Phrase("80% interval"))
    )
    axes.plot(places + 1, predicted, "o", color=BLUE, markersize=3.5, label=on_page(Phrase("Estimate")))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    return plot_image(axes, Phrase("Each question's predicted difficulty and 80% interval, hardest first"))


def _similarity(similarity: dict[str, float]) -> Markup:
    axes = new_plot(Phrase("Similarity in vocabulary to each labelled course"), size=(5.2, 3.0))
    names = [set_cell_size(name, 24).rstrip() or on_page(Phrase("(no course)")) for name in similarity]
    axes.bar_label(
        axes.barh(range(len(names)), list(similarity.values()), 0.6, color=GREY), fmt="%.2f", padding=3
    )
    axes.set_yticks(range(len(names)), names)
    axes.set(xlim=(min(0, 1.5 * min(similarity.values())), 1.1), ylim=(max(len(names), 3) - 0.5, -0.5))
    return plot_image(axes, Phrase("How similar each labelled course is to this one"))


def _comparison(methods: list[dict[str, Any]], name: str, label: str) -> Markup:
    axes = new_plot(label, size=(5.2, 1.2 + 0.35 * len(methods)))
    for place, row in enumerate(methods):
        if None not in (row[name], row[f"{name}_low"]):
            colour = ORANGE if row["method"] == "constant" else BLUE
            axes.hlines(place, row[f"{name}_low"], row[f"{name}_high"], color=colour)
            axes.plot(row[name], place, "o", color=colour)
    axes.set_yticks(range(len(methods)), [row["method"] for row in methods])
    axes.set_ylim(len(methods) - 0.5, -0.5)
    return plot_image(axes, Phrase("{measure} of each method, with its 95% interval", measure=label))
