"""The look of the papers' plots: panels side by side, and figures drawn with their intervals."""

from collections.abc import Mapping, Sequence

import matplotlib.figure
from matplotlib.axes import Axes

from markbook.reports.plots import GREY
from papers.resampling import Figure


def panels(
    labels: Sequence[str], height: float, **sharing: bool
) -> tuple[matplotlib.figure.Figure, list[Axes]]:
    """A panel for each label of an x axis."""
    plot = matplotlib.figure.Figure(figsize=(10, height), layout="constrained")
    row = list(plot.subplots(1, len(labels), **sharing))
    for axes, label in zip(row, labels, strict=True):
        axes.set_xlabel(label)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e5e7eb", linewidth=0.8)
        axes.set_axisbelow(True)
    return plot, row


def gains(axes: Axes, figures: Mapping[str, Figure], colours: Mapping[str, str]) -> None:
    """A row for each figure, from the top, beside a line at 0."""
    axes.axvline(0, color="black", linewidth=0.8)
    for place, (name, figure) in enumerate(figures.items()):
        axes.plot(figure.interval, [-place] * 2, color=colours.get(name, GREY))
        axes.plot(figure.value, -place, "o", color=colours.get(name, GREY))
    axes.set_yticks([-place for place in range(len(figures))], list(figures))
    axes.locator_params(axis="x", nbins=5)
