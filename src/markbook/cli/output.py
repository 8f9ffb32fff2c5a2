"""What every command does with its result: write the table, and say what happened."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from markbook.errors import InputError
from markbook.files import check_not_input, check_writable, is_same
from markbook.notices import Notice
from markbook.result import Result

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text from a file must not be able to steer the terminal."""
    return _CONTROL.sub("\ufffd", text)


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
        print(printable(note), file=sys.stderr)
    for warning in result.summary.get("warnings", []):
        print(printable(f"Warning: {warning}"), file=sys.stderr)
    if as_json:
        print(json.dumps(result.summary, indent=2, allow_nan=False))
    else:
        for line in lines:
            print(printable(line))
    sys.stdout.flush()  # Keeps the order where both streams go to one file.
    for path in filter(None, (output, written, report)):
        print(printable(f"Wrote {path}"), file=sys.stderr)


def figure(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:z.{digits}f}"


def with_interval(row: Mapping[str, Any], name: str, digits: int = 2) -> str:
    """`row[name]`, followed by its `_low` and `_high` if it has them."""
    value, low, high = (row[name + end] for end in ("", "_low", "_high"))
    interval = "" if None in (value, low, high) else f" ({figure(low, digits)} to {figure(high, digits)})"
    return figure(value, digits) + interval


def aligned(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """A small table as lines of text."""
    from rich.cells import cell_len

    cells = [header, *rows]
    widths = [max(cell_len(row[index]) for row in cells) for index in range(len(header))]
    return [
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    ]
