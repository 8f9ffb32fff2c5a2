"""The `markbook` command and its subcommands."""

import io
import sys
from typing import Annotated

import typer

from markbook import __version__
from markbook.cli.analyze import analyze
from markbook.cli.cache import cache
from markbook.cli.convert import convert
from markbook.cli.evaluate_grader import evaluate_grader
from markbook.cli.evaluate_predictor import evaluate_predictor
from markbook.cli.example import example
from markbook.cli.export import export
from markbook.cli.grade import grade
from markbook.cli.install_parsers import install_parsers
from markbook.cli.output import printable
from markbook.cli.predict import predict
from markbook.cli.review import review
from markbook.cli.train_grader import train_grader
from markbook.cli.train_predictor import train_predictor
from markbook.errors import InputError
from markbook.progress import show_progress

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
train = typer.Typer(no_args_is_help=True, help="Fit a model on your own labels and save it.")
evaluate = typer.Typer(no_args_is_help=True, help="Cross-validate on your own labels, beside baselines.")
app.add_typer(train, name="train")
app.add_typer(evaluate, name="evaluate")

for command in (grade, review, analyze, predict, convert, export, example, cache, install_parsers):
    app.command()(command)
train.command("grader")(train_grader)
train.command("predictor")(train_predictor)
evaluate.command("grader")(evaluate_grader)
evaluate.command("predictor")(evaluate_predictor)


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
