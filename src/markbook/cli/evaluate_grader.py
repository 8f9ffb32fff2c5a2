"""`markbook evaluate grader`."""

from typing import Annotated, Any, Literal

import typer

from markbook.cli import options
from markbook.cli.output import aligned, check_outputs, finish, with_interval
from markbook.notices import Phrase, sentences


@options.reads_files
def evaluate_grader(
    files: options.Files,
    output: options.Output = None,
    questions: options.Questions = None,
    report: options.Report = None,
    method: Annotated[
        str,
        typer.Option(
            metavar="M,M",
            help="One or more of: default, attention, transformer, no-attention, lsa, word-cosine.",
        ),
    ] = "default",
    by: Annotated[
        str, typer.Option(metavar="COLUMN", help="Split the figures by this column, or by length.")
    ] = "length",
    hold_out: Annotated[
        Literal["answers", "questions"],
        typer.Option(help="Hide some answers to each question, or whole questions."),
    ] = "answers",
    folds: Annotated[
        int | None,
        typer.Option(
            min=2, metavar="N", help="The most folds. Default: 10, or 3 with a method that must be trained."
        ),
    ] = None,
    max_error: options.MaxError = 0.05,
    trust: options.Trust = "bound",
    opinion: options.Opinion = None,
    judge: options.Judge = None,
    judge_model: options.JudgeModel = None,
    encoder: options.Encoder = None,
    nli: options.Nli = None,
    settings: options.GraderSettings = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Measure how well a grader agrees with your own marks, beside each question's mean mark."""
    from markbook.api.evaluate_grader import evaluate_grader as run

    check_outputs(output, report, inputs=[*files, questions])
    result = run(
        files,
        questions=questions,
        methods=options.method_list(method),
        folds=folds,
        hold_out=hold_out,
        by=by,
        max_error=max_error,
        trust=trust,
        opinion=opinion,
        judge=judge,
        judge_model=judge_model,
        encoder=encoder,
        nli=nli,
        settings=options.settings_map(settings),
        seed=seed,
        **reading,
    )
    finish(result, _lines(result.summary), output=output, as_json=as_json, report=report)


def _lines(summary: dict[str, Any]) -> list[str]:
    from markbook.reports.evaluation_words import error_scale, marks_held_out

    overall = summary["methods"]
    names = {
        "rmse": "RMSE",
        "mae": "MAE",
        "pearson": "Pearson",
        "qwk": "QWK",
        "exact": Phrase("exact agreement"),
        "bias": Phrase("bias"),
    }
    shares = {
        "wrong": Phrase("wrong"),
        "automatic": Phrase("automatic"),
        "wrong_of_automatic": Phrase("wrong, of those"),
    }
    rows = [[label, *(with_interval(row, name) for row in overall)] for name, label in names.items()]
    rows += [
        [label, *("-" if row[name] is None else f"{row[name]:.1%}" for row in overall)]
        for name, label in shares.items()
    ]
    groups = [
        [row["group"], row["method"], str(row["n"]), with_interval(row, "rmse"), with_interval(row, "bias")]
        for row in summary["groups"]
    ]
    return [
        marks_held_out(summary),
        sentences([error_scale(summary), Phrase("A positive bias is more generous than you.")]),
        "",
        *aligned(["", *(row["method"] for row in overall)], rows),
        "",
        *aligned([summary["by"], Phrase("method"), "n", "RMSE", names["bias"]], groups),
    ]
