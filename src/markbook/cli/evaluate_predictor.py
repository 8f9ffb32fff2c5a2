"""`markbook evaluate predictor`."""

from typing import Annotated, Any, Literal

import typer

from markbook.cli import options, predictor_options
from markbook.cli.output import aligned, check_outputs, finish
from markbook.errors import InputError


def evaluate_predictor(
    files: options.Files,
    output: options.Output = None,
    method: Annotated[
        str, typer.Option(metavar="NAME,NAME", help=f"One or more of: {predictor_options.METHOD_HELP}")
    ] = "default",
    leave_out: Annotated[
        Literal["courses", "questions"] | None,
        typer.Option(help="What is hidden in turn. Default: courses, if several have labels."),
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(min=2, metavar="N", help="The most folds. Default: 10 of courses, 5 of questions."),
    ] = None,
    report: options.Report = None,
    as_json: options.Json = False,
    settings: predictor_options.Settings = None,
    encoder: predictor_options.Encoder = None,
    seed: options.Seed = 0,
    column: options.Columns = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """See how well difficulty is predicted on your own labels, beside the constant and question length."""
    from markbook.verbs.evaluate_predictor import evaluate_predictor as run

    check_outputs(output, report)
    if output is not None and output.resolve() in {path.resolve() for path in files}:
        raise InputError("The figures would replace your questions. Choose another name.", file=output)
    result = run(
        files,
        methods=[name.strip() for name in method.split(",") if name.strip()],
        leave_out=leave_out,
        folds=folds,
        seed=seed,
        encoder=encoder,
        settings=predictor_options.settings_map(settings),
        columns=options.column_map(column),
        encoding=encoding,
        sheet=sheet,
    )
    if report is not None:
        from markbook.reports.prediction import write_evaluation

        write_evaluation(result, report)
    summary = result.summary
    rows = [
        [
            row["method"],
            *(_figure(row, name) for name in ("rmse", "mae", "spearman")),
            f"{row['coverage']:.0%}",
        ]
        for row in summary["methods"]
    ]
    lines = [
        f"{summary['labelled']:,} labels; {summary['left_out']} were left out in {summary['folds']} folds.",
        "",
        *aligned(["method", "RMSE", "MAE", "Spearman within a course", "in 80% interval"], rows),
        "",
        *(f"{row['method']}: {row['verdict']}." for row in summary["methods"] if row["method"] != "constant"),
        "Brackets hold 95% intervals.",
    ]
    finish(result, lines, output=output, as_json=as_json, report=report)


def _figure(row: dict[str, Any], name: str) -> str:
    values = [row[name], row[f"{name}_low"], row[f"{name}_high"]]
    return "-" if None in values else "{:.3f} ({:.3f} to {:.3f})".format(*values)
