"""The `markbook` command and its subcommands."""

import io
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from markbook import __version__
from markbook.cli.output import printable
from markbook.errors import InputError
from markbook.progress import show_progress

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
train = typer.Typer(no_args_is_help=True, help="Fit a model on your own labels and save it.")
evaluate = typer.Typer(no_args_is_help=True, help="Cross-validate on your own labels, beside baselines.")
app.add_typer(train, name="train")
app.add_typer(evaluate, name="evaluate")

for group, name, module in [
    (app, "grade", "grade"),
    (app, "review", "review"),
    (app, "analyze", "analyze"),
    (app, "predict", "predict"),
    (app, "convert", "convert"),
    (app, "export", "export"),
    (app, "example", "example"),
    (app, "cache", "cache"),
    (app, "install-parsers", "install_parsers"),
    (train, "grader", "train_grader"),
    (train, "predictor", "train_predictor"),
    (evaluate, "grader", "evaluate_grader"),
    (evaluate, "predictor", "evaluate_predictor"),
]:
    if find_spec(f"markbook.cli.{module}"):
        group.command(name)(getattr(import_module(f"markbook.cli.{module}"), module))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"markbook {__version__}")
        raise typer.Exit


@app.callback()
def _markbook(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Mark short written answers, measure how hard questions were, and predict how hard new ones will be."""


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Chinese on a console that cannot show it.
    show_progress()
    try:
        app(arguments, prog_name="markbook")
    except InputError as error:
        print(printable(f"Error: {error}"), file=sys.stderr)
        sys.exit(2)
    finally:
        show_progress(False)
