"""Tables whose cells have types already: data frames, and records such as JSON's."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from markbook.errors import InputError
from markbook.formats import limits
from markbook.formats.sheet import Sheet
from markbook.tables.cells import as_text


def from_polars(frame: pl.DataFrame, file: str | None = None) -> Sheet:
    return _sheet(file, frame.columns, [_as_text(column) for column in frame], range(1, frame.height + 1))


def from_pandas(frame: Any) -> Sheet:
    """Cell by cell where needed, since a column of objects may mix numbers and text."""
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(drop=any(name in frame.columns for name in frame.index.names))
    columns = []
    for _, column in frame.items():
        if column.dtype.kind in "fiub" and hasattr(column.dtype, "isnative"):
            columns.append(_as_text(pl.Series(column.to_numpy())))
        else:
            pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
            columns.append(_texts(None if missing else value for value, missing in pairs))
    return _sheet(None, [str(name) for name in frame.columns], columns, range(1, len(frame) + 1))


class JsonNumber(str):
    """A JSON number as it was written, so that the id 11.10 does not become 11.1."""

    __slots__ = ()


def _constant(name: str) -> str | None:
    return None if name == "NaN" else name


JSON_DECODER = json.JSONDecoder(parse_float=JsonNumber, parse_int=JsonNumber, parse_constant=_constant)


def from_records(records: Sequence[Any], file: str | None, rows: Sequence[int] | None = None) -> Sheet:
    """Dictionaries, such as those that `JSON_DECODER` gives. Without `rows`, they are numbered from 1."""
    rows = range(1, len(records) + 1) if rows is None else rows
    for row, record in zip(rows, records, strict=True):
        if not isinstance(record, Mapping):
            raise InputError('Each row must be an object, like {"answer": "…"}.', file=file, row=row)
    headers = list(dict.fromkeys(key for record in records for key in record))
    if len(headers) > limits.COLUMNS or len(headers) * len(records) > limits.CELLS:
        raise InputError(f"The table is past the limit of {limits.CELLS:,} cells.", file=file)
    try:
        columns = [_texts(record.get(header) for record in records) for header in headers]
        return _sheet(file, _texts(headers).to_list(), columns, rows)
    except RecursionError:
        raise InputError("The JSON is nested too deeply.", file=file) from None


def _sheet(file: str | None, headers: list[str], columns: list[pl.Series], rows: Iterable[int]) -> Sheet:
    if not headers:
        raise InputError("The table is empty.", file=file)
    cells = pl.DataFrame({str(i): column.replace("", None) for i, column in enumerate(columns)})
    sheet = Sheet(file, [header.strip() for header in headers], cells, pl.Series(rows, dtype=pl.Int64))
    return sheet.keep(cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series())


def _as_text(column: pl.Series) -> pl.Series:
    is_plain = not column.dtype.is_nested() and column.dtype not in (pl.Object, pl.Binary, pl.Duration)
    return as_text(column) if is_plain else _texts(column.to_list())


def _texts(values: Iterable[object]) -> pl.Series:
    texts = [value if value is None or isinstance(value, str) else _text(value) for value in values]
    try:
        return pl.Series(texts, dtype=pl.String)
    except (UnicodeError, TypeError):  # half an emoji, left by a program that cut the text short
        mended = [text and text.encode(errors="replace").decode() for text in texts]
        return pl.Series(mended, dtype=pl.String)


def _text(value: object) -> str | None:
    if isinstance(value, float):
        return None if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, bool | list | dict):
        return json.dumps(_plain(value), ensure_ascii=False, default=str)
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)  # pandas' missing values


def _plain(value: object) -> object:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return json.loads(value[:4000]) if isinstance(value, JsonNumber) else value
