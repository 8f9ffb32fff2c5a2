"""`markbook results`."""

from pathlib import Path
from typing import Annotated

import typer

from markbook.cli import options
from markbook.cli.export import Attempt
from markbook.cli.output import aligned, check_outputs, finish, tell
from markbook.files import atomic_path
from markbook.notices import Phrase

Sources = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE|BOOK|FOLDER",
        help="Marked answers, mark books, or a folder of books.",
        show_default=False,
    ),
]
_MOST_SHOWN = 200


@options.reads_files
def results(
    files: Sources,
    output: options.Output = None,
    questions: options.Questions = None,
    attempt: Attempt = None,
    report: options.Report = None,
    as_json: options.Json = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Give each student's total in each test. An absence is empty, and no book is changed."""
    from markbook.api.results import result_of, term_of
    from markbook.formats.reading import Reading

    check_outputs(output, report, inputs=[*files, questions])
    term = term_of(files, attempt, questions, Reading(**reading))
    result = result_of(term)
    rows = [
        [student, *("-" if total is None else f"{total:g}" for total in totals)]
        for student, *totals in result.table.head(_MOST_SHOWN).iter_rows()
    ]
    lines = aligned(result.table.columns, rows)
    if more := result.table.height - len(rows):
        lines.append(Phrase("More students, whom -o writes to a file: {more:,}.", more=more))
    if report is not None:
        from markbook.course.pages import results_report

        page = results_report(term)
        with atomic_path(report) as temporary:
            temporary.write_text(page, encoding="utf-8")
    finish(result, lines, output=output, as_json=as_json)
    if report is not None:
        tell(Phrase("Wrote {path}", path=report))
