"""`markbook train grader`."""

from typing import Annotated, Any

import typer

from markbook.cli import options
from markbook.cli.output import aligned, finish
from markbook.notices import Phrase, Plural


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
    lines = [
        *_lines(result.summary),
        Phrase("To use it: markbook grade FILE --model {folder}", folder=output),
    ]
    finish(result, lines, as_json=as_json, written=output)


def _lines(summary: dict[str, Any]) -> list[str]:
    from markbook.grading.scorers.trained.card import table

    questions = Phrase(Plural("{number:,} question", "{number:,} questions"), number=summary["questions"])
    if "validation" not in summary:
        return [
            Phrase(
                Plural("Kept {number:,} mark on {questions}.", "Kept {number:,} marks on {questions}."),
                number=summary["answers"],
                questions=questions,
            )
        ]
    header, *rows = table(summary["validation"])
    return [
        Phrase(
            "Trained the {method} grader on {answers:,} answers to {questions}.",
            **summary | {"questions": questions},
        ),
        "",
        *aligned(header, rows),
        "",
        Phrase("Errors are in shares of the maximum mark; the constant gives everyone the mean mark."),
        Phrase("They are estimates, not bounds."),
    ]
