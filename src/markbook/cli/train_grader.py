"""`markbook train grader`."""

from typing import Annotated, Literal

import typer

from markbook.cli import options
from markbook.cli.output import aligned, finish

Method = Literal["attention", "transformer", "no-attention", "lsa", "word-cosine"]


@options.reads_files
def train_grader(
    files: options.Files,
    output: options.ModelOutput,
    questions: options.Questions = None,
    method: Annotated[
        Method,
        typer.Option(
            metavar="M",
            help="attention is fast; transformer is accurate. Comparisons: no-attention, lsa, word-cosine.",
        ),
    ] = "attention",
    label: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Have the transformer learn this column's verdicts too."),
    ] = None,
    encoder: options.Encoder = None,
    settings: options.GraderSettings = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Train a grader on many marked answers. If it is interrupted, the same command resumes it."""
    from markbook.grading.trained.card import table
    from markbook.grading.trained.options import Options
    from markbook.tables.wording import count
    from markbook.training.settings import parse_settings
    from markbook.verbs.train_grader import train_grader as run

    chosen = parse_settings(Options, options.settings_map(settings), apart=("seed", "encoder"))
    result = run(
        files,
        output=output,
        method=method,
        questions=questions,
        label=label,
        encoder=encoder,
        seed=seed,
        **chosen,
        **reading,
    )
    summary = result.summary
    header, *rows = table(summary["validation"])
    size = f"{summary['answers']:,} answers to {count(summary['questions'], 'question')}"
    lines = [
        f"Trained the {method} grader on {size}.",
        "",
        *aligned(header, rows),
        "",
        "Errors are in shares of the maximum mark; the constant gives everyone the mean mark.",
        "They are estimates, not bounds.",
        f"To use it: markbook grade FILE --model {output}",
    ]
    finish(result, lines, as_json=as_json, written=output)
