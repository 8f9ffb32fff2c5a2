"""Self-contained HTML reports and their plots."""

import os
from importlib import import_module

from markbook.files import atomic_path
from markbook.result import Result

# Imported on use: each loads matplotlib, and its own half of the product.
_PAGES = {
    "agreement": ("agreement", "render_report"),
    "analyze": ("analysis", "render_report"),
    "grade": ("grading", "render_report"),
    "predict": ("prediction", "render_report"),
    "evaluate grader": ("grading", "render_evaluation"),
    "evaluate predictor": ("prediction", "render_evaluation"),
}


def render(result: Result) -> str:
    """The page of whichever command made `result`."""
    module, function = _PAGES[result.summary["command"]]
    return getattr(import_module(f"{__name__}.{module}"), function)(result)


def write_report(result: Result, path: str | os.PathLike[str]) -> None:
    page = render(result)
    with atomic_path(path) as temporary:
        temporary.write_text(page, encoding="utf-8")
