"""`markbook train predictor`."""

from pathlib import Path
from typing import Annotated

import typer

from markbook.cli import options, predictor_options
from markbook.cli.output import finish


def train_predictor(
    files: options.Files,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The model folder to write.")],
    method: Annotated[str, typer.Option(metavar="NAME", help=predictor_options.METHOD_HELP)] = "default",
    as_json: options.Json = False,
    settings: predictor_options.Settings = None,
    encoder: predictor_options.Encoder = None,
    seed: options.Seed = 0,
    column: options.Columns = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Fit a difficulty predictor and save it. If it is interrupted, the same command resumes it."""
    from markbook.tables.wording import count
    from markbook.verbs.predictor import DifficultyPredictor
    from markbook.verbs.train_predictor import train_predictor as run

    chosen = predictor_options.settings_map(settings)
    predictor = DifficultyPredictor(method=method, seed=seed, encoder=encoder, settings=chosen)
    result = run(
        files, predictor, output=output, columns=options.column_map(column), encoding=encoding, sheet=sheet
    )
    lines = [
        f"Fitted the {method} predictor on {count(result.summary['labelled'], 'labelled question')}.",
        *(skill["verdict"] for skill in result.summary["validation"]),
        f"To use it: markbook predict FILE --model {output}",
    ]
    finish(result, lines, output=None, as_json=as_json)
