"""`markbook train grader`."""

from typing import Annotated, Any

import typer

from markbook.cli import options
from markbook.cli.output import aligned, finish


@options.reads_files
def train_grader(
    files: options.Files,
    output: options.ModelOutput,
    questions: options.Questions = None,
    method: Annotated[
        str,
        typer.Option(
            metavar="M",
            help="default keeps what your marks teach the default grader; attention is far faster, for bulk"
            " marking; transformer learns verdicts too. Comparisons: no-attention, lsa, word-cosine.",
        ),
    ] = "default",
    label: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Have the transformer learn this column's verdicts too."),
    ] = None,
    encoder: options.Encoder = None,
    settings: options.GraderSettings = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Save a grader that has learnt from marked answers or a mark book. The same command resumes it."""
    from markbook.api.train_grader import train_grader as run
    from markbook.grading.fitting.config import GraderConfig

    config = GraderConfig(method, encoder, None, seed, options.settings_map(settings))
    result = run(files, config, output=output, questions=questions, label=label, **reading)
    lines = [*_lines(result.summary), f"To use it: markbook grade FILE --model {output}"]
    finish(result, lines, as_json=as_json, written=output)


def _lines(summary: dict[str, Any]) -> list[str]:
    from markbook.grading.scorers.trained.card import table
    from markbook.tables.wording import count

    questions = count(summary["questions"], "question")
    if "validation" not in summary:
        return [f"Kept {count(summary['answers'], 'mark')} on {questions}."]
    header, *rows = table(summary["validation"])
    return [
        f"Trained the {summary['method']} grader on {summary['answers']:,} answers to {questions}.",
        "",
        *aligned(header, rows),
        "",
        "Errors are in shares of the maximum mark; the constant gives everyone the mean mark.",
        "They are estimates, not bounds.",
    ]
