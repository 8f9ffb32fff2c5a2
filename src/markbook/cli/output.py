"""What every command does with its result: write the table, and say what happened."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from markbook.errors import InputError
from markbook.files import check_not_input, check_writable, is_same
from markbook.notices import Notice, Phrase, on_command
from markbook.result import Result

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text from a file must not be able to steer the terminal."""
    return _CONTROL.sub("\ufffd", text)


def show(line: str) -> None:
    """Print a part of the result, in the command's language."""
    print(printable(on_command(line)), flush=True)  # Keeps the order where both streams go to one file.


def tell(line: str) -> None:
    """Print what is no part of the result, such as a note."""
    print(printable(on_command(line)), file=sys.stderr, flush=True)


def fail(error: InputError) -> NoReturn:
    tell(Phrase("Error: {message}", message=error.placed()))
    sys.exit(2)


def check_outputs(
    output: Path | None,
    report: Path | None = None,
    *,
    also: Path | None = None,
    inputs: Iterable[Path | None] = (),
    renewed: Iterable[Path] = (),
    reading: Mapping[str, Any] | None = None,
) -> None:
    """Refuse outputs that cannot be written, before the long work starts and before any is written.

    `also` is a second table. No output may replace another, or one of `inputs`. It may replace one of `renewed`:
    the files whose rows it keeps, as `grade`'s output does, if all that the file holds is read with `reading`.
    """
    from markbook.formats import check_output
    from markbook.formats.streaming import check_replaceable

    for table in filter(None, (output, also)):
        check_output(table)
    if report is not None:
        if report.suffix.lower() not in (".html", ".htm"):
            raise InputError(
                Notice("report_suffix", "A report is a web page: end its name in .html."), file=report
            )
        check_writable(report)
    written, inputs = list(filter(None, (output, also, report))), list(inputs)
    for at, path in enumerate(written):
        check_not_input(path, inputs)
        if any(is_same(path, other) for other in written[:at]):
            template = "Two outputs have this name. Choose another for one of them."
            raise InputError(Notice("outputs_share_name", template), file=path)
    if output and any(is_same(output, path.expanduser()) for path in renewed):
        check_replaceable(output, **(reading or {}))


def finish(
    result: Result,
    lines: Iterable[str],
    *,
    as_json: bool,
    output: Path | None = None,
    report: Path | None = None,
    written: Path | None = None,
    renewed: Iterable[Path] = (),
) -> None:
    """Write the table and the report, then print the summary: `lines` for people, or JSON.

    `written` is a file or folder that the command has written itself. `renewed` is as for `check_outputs`.
    """
    if output is not None:
        from markbook.formats import write_table

        write_table(result.table, output, renewed)
    if report is not None:
        from markbook.reports import write_report

        write_report(result, report)
    for note in result.summary.get("notes", []):
        tell(note)
    for warning in result.summary.get("warnings", []):
        tell(Phrase("Warning: {message}", message=warning))
    if as_json:
        print(json.dumps(on_command(result.summary), indent=2, allow_nan=False), flush=True)
    else:
        for line in lines:
            show(line)
    for path in filter(None, (output, written, report)):
        tell(Phrase("Wrote {path}", path=path))


def figure(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:z.{digits}f}"


def with_interval(row: Mapping[str, Any], name: str, digits: int = 2) -> str:
    """`row[name]`, followed by its `_low` and `_high` if it has them."""
    value, low, high = (row[name + end] for end in ("", "_low", "_high"))
    if None in (value, low, high):
        return figure(value, digits)
    value, low, high = (figure(one, digits) for one in (value, low, high))
    return Phrase("{value} ({low} to {high})", value=value, low=low, high=high)


def aligned(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """A small table as lines of text."""
    from rich.cells import cell_len

    cells = [[on_command(cell) for cell in row] for row in (header, *rows)]
    widths = [max(cell_len(row[index]) for row in cells) for index in range(len(header))]
    return [
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    ]
