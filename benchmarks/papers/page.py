"""The command line that both papers share, which puts tables and plots in results.md."""

import argparse
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import matplotlib.figure
from harness import ROOT, RUNS

from markbook.files import atomic_path

PAGE = ROOT / "benchmarks" / "papers" / "results.md"
Plots = Mapping[str, matplotlib.figure.Figure]


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--full", action="store_true", help="use the product's default sizes, which is slow")
    parser.add_argument("--write", action="store_true", help="put the tables and plots in results.md as well")
    return parser.parse_args()


def run_all(runs: Sequence[Any], result: Callable[[Any], dict[str, Any]]) -> None:
    seconds = 0.0
    for number, run in enumerate(runs, start=1):
        print(f"{number}/{len(runs)} {run.name}", file=sys.stderr, flush=True)
        seconds += result(run)["seconds"]
    print(f"{len(runs)} runs took {seconds / 60:.0f} minutes of processor time.")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def with_tables(page: str, tables: Mapping[str, str]) -> str:
    """The page with each table put under its `<!-- name -->` comment, in place of the one that is there."""
    for name, text in tables.items():
        marker = f"<!-- {name} -->\n"
        if marker not in page:
            raise SystemExit(f"{PAGE.name} has no line {marker.strip()} to put that table under.")
        before, after = page.split(marker)
        page = before + marker + text + "\n" + re.sub(r"\A(\|.*\n)*", "", after)
    return page


def publish(tables: Mapping[str, str], plots: Plots, write: bool) -> None:
    for name, text in tables.items():
        print(f"\n{name}\n\n{text}")
    folder = PAGE.parent if write else RUNS / "papers"
    for name, plot in plots.items():
        plot.savefig(folder / f"papers-{name}.png", dpi=110)
    print(f"\nThe plots are in {folder}.")
    if write:
        with atomic_path(PAGE) as temporary:
            temporary.write_text(with_tables(PAGE.read_text(encoding="utf-8"), tables), encoding="utf-8")
        print(f"Now check the verdicts in {PAGE.name} against its new tables.")
