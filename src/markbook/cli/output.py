"""What every command does with its result: write the table, and say what happened."""

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from markbook.errors import InputError
from markbook.result import Result

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text from a file must not be able to steer the terminal."""
    return _CONTROL.sub("\ufffd", text)


def check_outputs(output: Path | None, report: Path | None = None) -> None:
    """Refuse outputs that cannot be written before the long work starts, and before either is written."""
    from markbook.formats import check_output

    if output is not None:
        check_output(output)
    if report is not None:
        if report.suffix.lower() not in (".html", ".htm") or report.is_dir():
            raise InputError("a report is a web page: give a file name that ends in .html.", file=report)
        folder = next(parent for parent in report.resolve().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(
                f"cannot be written: {folder} is not a folder that you can write to.", file=report
            )


def finish(
    result: Result, lines: Iterable[str], *, output: Path | None, as_json: bool, report: Path | None = None
) -> None:
    """Write the table, then print the summary: `lines` for people, or JSON. The caller wrote `report`."""
    if output is not None:
        from markbook.formats import write_table

        write_table(result.table, output)
    for note in result.summary.get("notes", []):
        print(printable(note), file=sys.stderr)
    for warning in result.summary.get("warnings", []):
        print(printable(f"Warning: {warning}"), file=sys.stderr)
    if as_json:
        print(json.dumps(result.summary, indent=2, allow_nan=False))
    else:
        for line in lines:
            print(printable(line))
    for path in (output, report):
        if path is not None:
            print(printable(f"Wrote {path}"), file=sys.stderr)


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
