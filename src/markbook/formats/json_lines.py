"""JSON: an object a line, or one list of objects."""

import json
import re
from collections.abc import Iterator

import polars as pl

from markbook.errors import InputError
from markbook.formats.frames import JSON_DECODER, from_records
from markbook.formats.registry import FileFormat, InputFile, OutputFile
from markbook.formats.sheet import Sheet
from markbook.notices import Notice

_SUFFIXES = (".jsonl", ".ndjson", ".json")


def recognises(source: InputFile) -> bool:
    return source.suffix in _SUFFIXES or bool(re.match(r'\s*(\[\s*)?\{\s*"', source.text[:1000]))


def read(source: InputFile) -> Sheet:
    text, file = source.text, source.name
    is_list = text.lstrip().startswith("[")
    records, rows = [], []
    for row, line in enumerate([text] if is_list else re.split(r"\r\n?|\n", text), start=1):
        try:
            if line.strip():
                records.append(JSON_DECODER.decode(line))
                rows.append(row)
        except json.JSONDecodeError as error:
            raise InputError(
                Notice(
                    "bad_json",
                    "This is not valid JSON ({msg}). Each line must be one whole object.",
                    msg=error.msg,
                ),
                file=file,
                row=row + error.lineno - 1,
            ) from None
        except RecursionError:
            raise InputError(
                Notice("json_too_deep", "The JSON is nested too deeply."), file=file, row=row
            ) from None
    return from_records(records[0], file) if is_list else from_records(records, file, rows)


def write(frames: Iterator[pl.DataFrame], output: OutputFile) -> None:
    if output.suffix == ".json":
        return pl.concat(frames).write_json(output.temporary)
    with output.temporary.open("wb") as out:
        for frame in frames:
            frame.write_ndjson(out)


FORMAT = FileFormat(recognises=recognises, read=read, is_text=True, suffixes=_SUFFIXES, write=write)
