"""`markbook agreement`."""

from pathlib import Path
from typing import Annotated

import typer

from markbook.cli import options
from markbook.cli.output import aligned, check_outputs, figure, finish, with_interval
from markbook.notices import Phrase

Sources = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE|BOOK",
        help="A mark book, a table with a row for each mark and a `marker` column, or a file for each marker.",
        show_default=False,
    ),
]


@options.reads_files
def agreement(
    files: Sources,
    output: options.Output = None,
    questions: options.Questions = None,
    report: options.Report = None,
    as_json: options.Json = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Measure how far markers agree, and find any who is harsher or more lenient than the rest."""
    from markbook.api.agreement import agreement as run

    check_outputs(output, report, inputs=[*files, questions])
    result = run(files, questions=questions, **reading)
    pairs = [[a, b, f"{n:,}", *map(figure, figures)] for a, b, n, *figures in result.table.iter_rows()]
    markers = [
        [
            one["marker"],
            f"{one['n']:,}",
            *(with_interval(one, name) for name in ("exact", "leniency")),
            one["flag"] or "",
        ]
        for one in result.summary["markers"]
    ]
    lines = [
        *aligned(result.table.columns, pairs),
        "",
        Phrase(
            "Each marker against the others, with {level:.0%} intervals. Equal answers count once.",
            level=result.summary["level"],
        ),
        *aligned(["marker", "n", "exact", "leniency", "flag"], markers),
    ]
    finish(result, lines, output=output, as_json=as_json, report=report)
