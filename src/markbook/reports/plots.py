"""The look of every plot, and its way into a page."""

import base64
import io
import warnings

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

BLUE, ORANGE, GREEN, RED, GREY = "#1f5fa8", "#c2610c", "#2b7a4b", "#b3261e", "#6b7280"

# Text stays text in the SVG, so the browser's fonts draw Chinese and Arabic; a dollar sign opens no formula.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "markbook", "text.parse_math": False}


def new_plot(xlabel: str = "", ylabel: str = "", *, size: tuple[float, float] = (6.4, 3.6)) -> Axes:
    axes = Figure(figsize=size, layout="constrained").add_subplot(xlabel=xlabel, ylabel=ylabel)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e5e7eb", linewidth=0.8)
    axes.set_axisbelow(True)
    return axes


def plot_image(axes: Axes, description: str) -> Markup:
    """The plot as an <img> that needs no other file."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    for text in figure.findobj(Text):
        text.set_parse_math(False)
    drawing = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    source = base64.b64encode(drawing.getvalue()).decode()
    return Markup('<img class="plot" alt="{}" src="data:image/svg+xml;base64,{}">').format(
        description, source
    )
