"""The STAN paper's plots."""

from dataclasses import replace

import matplotlib.figure

from markbook.reports.plots import BLUE, GREEN, GREY, ORANGE
from papers import stan_plan as plan
from papers.page import Plots
from papers.plots import gains, panels
from papers.stan_figures import WHOLE_TARGET, Figures
from papers.stan_tables import title


def plots(figures: Figures) -> Plots:
    return {
        "methods": methods(figures),
        "pseudo-labels": pseudo_labels(figures),
        "similarity": similarity(replace(figures, parts=WHOLE_TARGET)),
    }


def methods(figures: Figures) -> matplotlib.figure.Figure:
    labels = ["MAE below the constant's", "RMSE below the constant's", "Spearman"]
    plot, row = panels(labels, 4, sharey=True)
    pairs, names = plan.TABLE_PAIRS, [name for name in plan.TABLE_METHODS if name != "constant"]
    colours = {"stan": ORANGE, "default": BLUE}
    for axes, metric in zip(row[:2], ("MAE", "RMSE"), strict=True):
        gains(axes, {name: figures.gain(pairs, name, "constant", metric) for name in names}, colours)
    gains(row[2], {name: figures.of(pairs, name, "Spearman") for name in names}, colours)
    plot.suptitle("Mean of the four CJEval tasks, with 95% intervals. Further right is better")
    return plot


def pseudo_labels(figures: Figures) -> matplotlib.figure.Figure:
    plot, row = panels(["Training step"] * len(plan.ABLATION_PAIRS), 3.4)
    lines = {
        "plain": ("Plain", BLUE),
        "enhanced": ("With readability", ORANGE),
        "constant": ("Constant", GREY),
    }
    for axes, pair in zip(row, plan.ABLATION_PAIRS, strict=True):
        steps = figures.steps(pair)
        errors = [figures.pseudo_label_errors(pair, [step]) for step in steps]
        for name, (label, colour) in lines.items():
            found = [error[name] for error in errors]
            axes.plot(steps, [figure.value for figure in found], color=colour, label=label)
            lows, highs = zip(*(figure.interval for figure in found), strict=True)
            axes.fill_between(steps, lows, highs, color=colour, alpha=0.12, linewidth=0)
        axes.set_title(title(pair))
    row[0].set_ylabel("MAE of the pseudo-labels")
    plot.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return plot


def similarity(figures: Figures) -> matplotlib.figure.Figure:
    plot, row = panels(["Similarity of the two courses"] * 3, 3.8)
    targets = dict.fromkeys(pair.target for pair in plan.SIMILARITY_PAIRS)
    for target, colour, marker in zip(targets, (BLUE, ORANGE, GREEN), "os^", strict=True):
        pairs = [pair for pair in plan.SIMILARITY_PAIRS if pair.target == target]
        places = [figures.similarity(pair) for pair in pairs]
        columns = [
            [figures.of([pair], "stan", "MAE") for pair in pairs],
            [figures.of([pair], "stan", "RMSE") for pair in pairs],
            [figures.gain([pair], "stan", "constant", "RMSE") for pair in pairs],
        ]
        for axes, found in zip(row, columns, strict=True):
            axes.vlines(places, *zip(*(figure.interval for figure in found), strict=True), color=colour)
            axes.plot(places, [figure.value for figure in found], marker, color=colour, label=f"To {target}")
    for axes, name in zip(row, ("STAN's MAE", "STAN's RMSE", "RMSE below the constant's"), strict=True):
        axes.set_title(name)
    row[2].axhline(0, color="black", linewidth=0.8)
    plot.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return plot
