"""`markbook evaluate predictor`."""

from typing import Annotated, Literal

import typer

from markbook.cli import options
from markbook.cli.output import aligned, check_outputs, finish, with_interval
from markbook.cli.predict import Opinion, Students
from markbook.notices import Phrase


@options.reads_files
def evaluate_predictor(
    files: options.Files,
    output: options.Output = None,
    method: Annotated[
        str, typer.Option(metavar="M,M", help=f"One or more of: {options.PREDICTOR_METHODS}")
    ] = "default",
    hold_out: Annotated[
        Literal["courses", "questions"] | None,
        typer.Option(
            help="Hide whole courses, or some questions of each. Default: courses, if several have labels."
        ),
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(min=2, metavar="N", help="The most folds. Default: 10 of courses, 5 of questions."),
    ] = None,
    opinion: Opinion = None,
    judge: options.Judge = None,
    judge_model: options.JudgeModel = None,
    students: Students = None,
    report: options.Report = None,
    settings: options.PredictorSettings = None,
    encoder: options.Encoder = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Measure how well difficulty is predicted on your own labels, beside the constant and question length."""
    from markbook.api.evaluate_predictor import evaluate_predictor as run
    from markbook.reports.evaluation_words import labels_held_out

    check_outputs(output, report, inputs=files)
    result = run(
        files,
        methods=options.method_list(method),
        hold_out=hold_out,
        folds=folds,
        seed=seed,
        encoder=encoder,
        settings=options.settings_map(settings),
        opinion=opinion,
        judge=judge,
        judge_model=judge_model,
        students=students,
        **reading,
    )
    summary = result.summary
    rows = [
        [
            row["method"],
            *(with_interval(row, name, 3) for name in ("rmse", "mae", "spearman")),
            f"{row['coverage']:.0%}",
        ]
        for row in summary["methods"]
    ]
    lines = [
        labels_held_out(summary),
        "",
        *aligned(
            [Phrase("method"), "RMSE", "MAE", Phrase("Spearman within a course"), Phrase("in 80% interval")],
            rows,
        ),
        "",
        *(Phrase("{method}: {verdict}.", **row) for row in summary["methods"] if row["method"] != "constant"),
        Phrase("Brackets hold 95% intervals."),
    ]
    finish(result, lines, output=output, as_json=as_json, report=report)
