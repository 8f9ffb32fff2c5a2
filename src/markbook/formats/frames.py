"""Tables whose cells have types already: data frames, and records such as JSON's."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from markbook.errors import InputError
from markbook.formats import limits
from markbook.formats.sheet import Sheet
from markbook.notices import Notice
from markbook.tables.cells import as_text


def from_polars(frame: pl.DataFrame, file: str | None = None) -> Sheet:
    return _sheet(file, frame.columns, [_as_text(column) for column in frame], range(1, frame.height + 1))


def from_pandas(frame: Any) -> Sheet:
    frame = _with_named_index(frame)
    columns = [_pandas_text(column) for _, column in frame.items()]
    return _sheet(None, [str(name) for name in frame.columns], columns, range(1, len(frame) + 1))


def _with_named_index(frame: Any) -> Any:
    if all(name is None for name in frame.index.names):
        return frame
    return frame.reset_index(drop=any(name in frame.columns for name in frame.index.names))


def _pandas_text(column: Any) -> pl.Series:
    """Cell by cell where needed, since a column of objects may mix numbers and text."""
    if column.dtype.kind in "fiub" and hasattr(column.dtype, "isnative"):
        return _as_text(pl.Series(column.to_numpy()))
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    return _texts(None if missing else value for value, missing in pairs)


def columns_of(frame: Any) -> dict[str, tuple[pl.Series, Any]]:
    """Each column of a polars or pandas frame, or a list of dictionaries, as it is read and as it is."""
    if isinstance(frame, pl.DataFrame):
        return {column.name: (_as_text(column), column) for column in frame}
    if hasattr(frame, "itertuples"):
        return {
            str(name): (_pandas_text(column), column) for name, column in _with_named_index(frame).items()
        }
    if not isinstance(frame, list | tuple) or not all(isinstance(record, Mapping) for record in frame):
        raise InputError(
            Notice(
                "not_a_frame",
                "Expected a data frame or a list of dictionaries, not {type}.",
                type=type(frame).__name__,
            )
        )
    values = {
        key: [record.get(key) for record in frame] for key in {key for record in frame for key in record}
    }
    return {str(key): (_texts(column), column) for key, column in values.items()}


def like(model: Any, frame: pl.DataFrame, taken: Mapping[str, tuple[Any, pl.Series]]) -> Any:
    """`frame` as the kind of table that `model` is. `taken` replaces columns by rows of one of `model`'s."""
    if isinstance(model, pl.DataFrame):
        return frame.with_columns(**{name: column.gather(rows) for name, (column, rows) in taken.items()})
    data: dict[str, Any] = frame.to_dict(as_series=False)
    if hasattr(model, "itertuples"):
        for name, (column, rows) in taken.items():
            data[name] = column.array.take(rows.fill_null(-1).to_numpy(), allow_fill=True)
        return type(model)(data)
    for name, (column, rows) in taken.items():
        data[name] = [None if row is None else column[row] for row in rows]
    return [dict(zip(data, values, strict=True)) for values in zip(*data.values(), strict=True)]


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
            raise InputError(
                Notice("row_not_an_object", 'Each row must be an object, like {{"answer": "…"}}.'),
                file=file,
                row=row,
            )
    headers = list(dict.fromkeys(key for record in records for key in record))
    if len(headers) > limits.COLUMNS or len(headers) * len(records) > limits.CELLS:
        raise InputError(
            Notice("too_many_cells", "The table is past the limit of {cells:,} cells.", cells=limits.CELLS),
            file=file,
        )
    try:
        columns = [_texts(record.get(header) for record in records) for header in headers]
        return _sheet(file, _texts(headers).to_list(), columns, rows)
    except RecursionError:
        raise InputError(Notice("json_too_deep", "The JSON is nested too deeply."), file=file) from None


def _sheet(file: str | None, headers: list[str], columns: list[pl.Series], rows: Iterable[int]) -> Sheet:
    if not headers:
        raise InputError(Notice("empty_table", "The table is empty."), file=file)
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
