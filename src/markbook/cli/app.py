"""The `markbook` command and its subcommands."""

import io
import sys
from typing import Annotated

import typer

from markbook import __version__
from markbook.cli import options
from markbook.cli.agreement import agreement
from markbook.cli.allocator import collect_garbage_seldom
from markbook.cli.analyze import analyze
from markbook.cli.assemble import assemble
from markbook.cli.cache import cache
from markbook.cli.convert import convert
from markbook.cli.evaluate_grader import evaluate_grader
from markbook.cli.evaluate_predictor import evaluate_predictor
from markbook.cli.example import example
from markbook.cli.export import export
from markbook.cli.feedback import feedback
from markbook.cli.grade import grade
from markbook.cli.install_parsers import install_parsers
from markbook.cli.open import open_course, shortcut
from markbook.cli.output import fail
from markbook.cli.predict import predict
from markbook.cli.results import results
from markbook.cli.review import review
from markbook.cli.serve import serve
from markbook.cli.train_grader import train_grader
from markbook.cli.train_predictor import train_predictor
from markbook.errors import InputError
from markbook.progress import show_progress

# Plain help and errors: the boxed ones show `--json <bool>`, and do not look like our own messages.
app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
train = typer.Typer(no_args_is_help=True, help="Fit a model on your own labels and save it.")
evaluate = typer.Typer(no_args_is_help=True, help="Cross-validate on your own labels, beside baselines.")
app.add_typer(train, name="train")
app.add_typer(evaluate, name="evaluate")

# The list of commands has room for about 55 characters each.
app.command("open", short_help="Open your course in the browser.")(open_course)
for command, purpose in (
    (grade, "Mark the answers that you have not."),
    (review, "Mark in the browser, while the model learns."),
    (results, "Give each student's total in each test."),
    (analyze, "Measure how hard each question was."),
    (agreement, "Measure how far markers agree."),
    (predict, "Predict how hard new questions will be."),
    (assemble, "Choose the questions of a test."),
    (convert, "Turn a download or a question bank into a table."),
    (export, "Write marks for Moodle's or Canvas's gradebook."),
    (feedback, "Write a feedback sheet for each student."),
    (serve, "Offer marking, results and more over HTTP."),
    (shortcut, "Put an icon for `markbook open` on your desktop."),
    (example, "Copy out an example class to try."),
    (cache, "Show or clear the cached features."),
    (install_parsers, "Download the parsers that STAN needs."),
):
    app.command(short_help=purpose)(command)
train.command("grader", short_help="Save a grader that has learnt from marked answers.")(train_grader)
train.command("predictor", short_help="Fit a difficulty predictor.")(train_predictor)
evaluate.command("grader", short_help="Compare a grader with your own marks.")(evaluate_grader)
evaluate.command("predictor", short_help="Compare predicted difficulty with your own labels.")(
    evaluate_predictor
)
options.add_language_flag(app)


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
    if arguments is None:
        collect_garbage_seldom()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Chinese on a console that cannot show it.
    show_progress()
    try:
        app(arguments, prog_name="markbook")
    except InputError as error:
        fail(error)
    finally:
        show_progress(False)
