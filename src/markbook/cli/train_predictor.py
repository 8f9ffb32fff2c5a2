"""`markbook train predictor`."""

from typing import Annotated

import typer

from markbook.cli import options
from markbook.cli.output import finish
from markbook.notices import Phrase, Plural


@options.reads_files
def train_predictor(
    files: options.Files,
    output: options.ModelOutput,
    method: Annotated[str, typer.Option(metavar="M", help=options.PREDICTOR_METHODS)] = "default",
    settings: options.PredictorSettings = None,
    encoder: options.Encoder = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Fit a difficulty predictor and save it. If it is interrupted, the same command resumes it."""
    from markbook.api.predict import train_predictor as run

    chosen = options.settings_map(settings)
    result = run(files, output=output, method=method, seed=seed, encoder=encoder, settings=chosen, **reading)
    lines = [
        Phrase(
            Plural(
                "Fitted the {method} predictor on {number:,} labelled question.",
                "Fitted the {method} predictor on {number:,} labelled questions.",
            ),
            method=method,
            number=result.summary["labelled"],
        ),
        *(skill["verdict"] for skill in result.summary["validation"]),
        Phrase("To use it: markbook predict FILE --model {folder}", folder=output),
    ]
    finish(result, lines, as_json=as_json, written=output)
