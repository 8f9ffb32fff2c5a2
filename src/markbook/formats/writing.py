"""Writing a table in the format that its file name asks for."""

import os
from pathlib import Path

import polars as pl

from markbook.errors import InputError
from markbook.files import atomic_path
from markbook.formats.delimited import write_delimited
from markbook.formats.workbook import write_workbook

EXTENSIONS = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".json", ".parquet")


def check_output(path: str | os.PathLike[str]) -> None:
    """Refuse a name that cannot be written, before any long work is done."""
    path = Path(path)
    if path.is_dir():
        raise InputError("This is a folder. Name a file, such as marks.csv.", file=path)
    if path.suffix.lower() not in EXTENSIONS:
        raise InputError("The name must end in .csv, .tsv, .xlsx, .jsonl or .parquet.", file=path)
    if not path.parent.is_dir():
        raise InputError(f"The folder '{path.parent}' does not exist.", file=path)
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"You may not write in the folder '{path.parent}'.", file=path)


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write the whole file or, on any failure, leave what was there."""
    path = Path(path)
    check_output(path)
    extension = path.suffix.lower()
    with atomic_path(path) as temporary:
        if extension == ".xlsx":
            write_workbook(frame, temporary, path)
        elif extension == ".parquet":
            frame.write_parquet(temporary)
        elif extension == ".json":
            frame.write_json(temporary)
        elif extension in (".jsonl", ".ndjson"):
            frame.write_ndjson(temporary)
        else:
            write_delimited(frame, temporary, "\t" if extension == ".tsv" else ",")
