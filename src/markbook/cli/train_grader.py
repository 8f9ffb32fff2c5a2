"""`markbook train grader`."""

from typing import Annotated, Any, Literal

import typer

from markbook.cli import options
from markbook.cli.output import aligned, finish

Method = Literal["default", "attention", "transformer", "no-attention", "lsa", "word-cosine"]


@options.reads_files
def train_grader(
    files: options.Files,
    output: options.ModelOutput,
    questions: options.Questions = None,
    method: Annotated[
        Method,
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
    reading: options.Reading,
) -> None:
    """Save a grader that has learnt from marked answers. If it is interrupted, the same command resumes it."""
    from markbook.grading.recipe import Recipe
    from markbook.grading.trained.options import Options
    from markbook.training.settings import parse_settings
    from markbook.verbs import train_grader as verbs

    given = options.settings_map(settings)
    shared: dict[str, Any] = {"output": output, "questions": questions, "label": label, **reading}
    if method == "default":
        result = verbs.keep_marks(files, Recipe(method, encoder, None, seed, given), **shared)
    else:
        chosen = parse_settings(Options, given, apart=("seed", "encoder"))
        result = verbs.train_grader(files, method=method, encoder=encoder, seed=seed, **chosen, **shared)
    lines = [*_lines(result.summary), f"To use it: markbook grade FILE --model {output}"]
    finish(result, lines, as_json=as_json, written=output)


def _lines(summary: dict[str, Any]) -> list[str]:
    from markbook.grading.trained.card import table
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
