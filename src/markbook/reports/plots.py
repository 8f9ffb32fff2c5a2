"""The look of every plot, and its way into a page. Phrases given here are worded; matplotlib would not word one."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from markbook.notices import on_page
from markbook.translation import language_tag

BLUE, ORANGE, GREEN, RED, GREY = "#1f5fa8", "#c2610c", "#2b7a4b", "#b3261e", "#6b7280"

# Text stays text in the SVG, so the browser's fonts draw Chinese and Arabic; a dollar sign opens no formula.
# matplotlib needs no such font: it leaves a full square of room for each glyph that it lacks.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "markbook", "text.parse_math": False}


def new_plot(xlabel: str = "", ylabel: str = "", *, size: tuple[float, float] = (6.4, 3.6)) -> Axes:
    axes = Figure(figsize=size, layout="constrained").add_subplot()
    axes.set(xlabel=on_page(xlabel), ylabel=on_page(ylabel))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e5e7eb", linewidth=0.8)
    axes.set_axisbelow(True)
    return axes


def name_points(axes: Axes, points: list[tuple[str, float, float]]) -> None:
    """Put each name at the first corner of its point where it is inside the plot and clear of all else, if any is."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    with _styled():
        figure.draw_without_rendering()
        taken = [
            Bbox([place, place]).padded(4) for place in axes.transData.transform([one[1:] for one in points])
        ]
        for name, x, y in points:
            for right, up in ((5, 4), (-5, 4), (5, -11), (-5, -11)):
                side = "left" if right > 0 else "right"
                text = axes.annotate(
                    name,
                    (x, y),
                    (right, up),
                    textcoords="offset points",
                    ha=side,
                    fontsize=8,
                    in_layout=False,
                )
                box = text.get_window_extent()
                if axes.bbox.x0 <= box.x0 and box.x1 <= axes.bbox.x1 and not box.count_overlaps(taken):
                    taken.append(box)
                    break
                text.remove()


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        yield


def plot_image(axes: Axes, description: str) -> Markup:
    """The plot as an <img> that needs no other file."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    for text in figure.findobj(Text):
        text.set_parse_math(False)
    drawing = io.BytesIO()
    with _styled():
        figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    opening = f'<svg xml:lang="{language_tag()}" '.encode()  # Chooses among CJK fonts.
    source = base64.b64encode(drawing.getvalue().replace(b"<svg ", opening, 1)).decode()
    return Markup('<img class="plot" alt="{}" src="data:image/svg+xml;base64,{}">').format(
        on_page(description), source
    )
