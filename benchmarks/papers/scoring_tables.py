"""The scoring paper's tables, in Markdown, and its plot."""

from dataclasses import replace
from itertools import product

from markbook.reports.plots import BLUE, ORANGE
from papers.page import Plots, table
from papers.plots import gains, panels
from papers.resampling import judged
from papers.scoring_figures import METRICS, PARTS, Figures
from papers.scoring_runs import SETS, folds_of

TESTS = list(product(SETS, PARTS))
TITLES = [f"{SETS[data]}, {part}" for data, part in TESTS]
NAMES = {
    "constant": "Constant",
    "lsa": "LSA",
    "word-cosine": "Word-vector cosine",
    "printed-no-attention": "Paper's model, no attention",
    "printed-attention": "Paper's model",
    "no-attention": "Our head, no attention",
    "attention": "Our head",
    "default": "Default grader",
    "transformer": "Transformer",
}
COMPARISONS = {
    "Paper's model over LSA (claim: 24)": ("printed-attention", "lsa"),
    "Paper's model over the cosine (claim: 15)": ("printed-attention", "word-cosine"),
    "Cosine over LSA (claim: 11)": ("word-cosine", "lsa"),
    "Attention over none (claim: 6)": ("printed-attention", "printed-no-attention"),
    "Attention over none, with our head": ("attention", "no-attention"),
    "Our head over LSA": ("attention", "lsa"),
    "Our head over the paper's": ("attention", "printed-attention"),
    "Paper's model over the constant": ("printed-attention", "constant"),
    "Default grader over the paper's model": ("default", "printed-attention"),
    "Default grader over our head": ("default", "attention"),
}
# Each of the product's defaults, and what could take its place.
DEFAULTS = {
    "Default grader over our head": ("default", "attention"),
    "Default grader over the cosine": ("default", "word-cosine"),
    "Default grader over the transformer": ("default", "transformer"),
    "Our head over the paper's": ("attention", "printed-attention"),
    "Attention over none, with our head": ("attention", "no-attention"),
    "Our head over the cosine": ("attention", "word-cosine"),
    "Our head over the transformer": ("attention", "transformer"),
}


def tables(figures: Figures) -> dict[str, str]:
    beside = {
        f"Transformer over {NAMES[other].lower()}": ("transformer", other)
        for other in ("attention", "default")
    }
    return {
        **{f"tables 1 and 2, {name}": accuracy(figures, data) for data, name in SETS.items()},
        "gains in MAE": compared(figures, COMPARISONS | beside, "MAE"),
        "graders on validation": compared(replace(figures, validation=True), DEFAULTS, "MSE"),
    }


def _shared(figures: Figures, data: str, *graders: str) -> Figures:
    """The figures on those folds that all of the graders were run on."""
    folds = min(figures.folds, *(folds_of(data, grader, figures.full) for grader in graders))
    return replace(figures, folds=folds)


def accuracy(figures: Figures, data: str) -> str:
    def row(grader: str, on: Figures) -> list[str]:
        name = NAMES[grader] + (", first fold" if on != figures else "")
        return [name, *(on.of(data, part, grader, metric).text() for part in PARTS for metric in METRICS)]

    rows = [row(grader, figures) for grader in NAMES if grader != "transformer"]
    fewer = _shared(figures, data, "transformer")
    beside = ("constant", "attention", "default") if fewer != figures else ()
    rows += [row(grader, fewer) for grader in ("transformer", *beside)]
    return table(
        [SETS[data], *(f"{part.capitalize()}, {metric}" for part in PARTS for metric in METRICS)], rows
    )


def compared(figures: Figures, comparisons: dict[str, tuple[str, str]], metric: str) -> str:
    rows = [
        [
            name,
            *(
                judged(_shared(figures, data, *pair).gain(data, part, *pair, metric), 0)
                for data, part in TESTS
            ),
        ]
        for name, pair in comparisons.items()
    ]
    return table([f"Gain in {metric}, %", *TITLES], rows)


def plots(figures: Figures) -> Plots:
    plot, row = panels(TITLES, 3.4, sharex=True, sharey=True)
    graders = [grader for grader in NAMES if grader != "constant"]
    for axes, (data, part) in zip(row, TESTS, strict=True):
        found = {
            NAMES[name]: _shared(figures, data, name).gain(data, part, name, "constant") for name in graders
        }
        gains(axes, found, {NAMES["printed-attention"]: ORANGE, NAMES["default"]: BLUE})
    plot.suptitle("MAE below the constant's, in %, with 95% intervals. Further right is better")
    return {"graders": plot}
