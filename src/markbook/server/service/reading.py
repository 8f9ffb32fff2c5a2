"""From a request to a function's arguments. Rows are read by the reader of JSON files.

FastAPI is not given the body: it would read numbers as floats, and check sizes only afterwards.
"""

import asyncio
import json
from dataclasses import dataclass
from typing import Any

import polars as pl
from fastapi import Request
from fastapi.datastructures import Headers
from pydantic import ValidationError

from markbook.errors import InputError
from markbook.formats.frames import JSON_DECODER, JsonNumber, from_records
from markbook.formats.sheet import Sheet
from markbook.notices import Notice
from markbook.server.service import limits
from markbook.server.service.refusal import Refusal
from markbook.server.service.routes import Route, RouteOptions
from markbook.tables.cells import shorten

# The hook changes nothing, but as it is Python code, /health gets a turn while a large body is decoded.
_DECODER = json.JSONDecoder(
    parse_float=JSON_DECODER.parse_float,
    parse_int=JSON_DECODER.parse_int,
    parse_constant=JSON_DECODER.parse_constant,
    object_hook=lambda record: record,
)


@dataclass(frozen=True)
class Call:
    """A request as the arguments of its route's function."""

    route: Route
    rows: Sheet
    keywords: dict[str, Any]
    size: int  # The characters of its distinct cells, and a few for each row. Equal texts are read only once.


def check_headers(headers: Headers) -> None:
    # A browser lets any page post a form or plain text anywhere, but not JSON.
    if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        template = "Send JSON, with the header `Content-Type: application/json`."
        raise Refusal(415, Notice("body_not_json", template))
    if headers.get("content-encoding", "identity").lower() != "identity":
        template = "Send the body uncompressed, without a Content-Encoding."
        raise Refusal(415, Notice("body_compressed", template))
    _check_size(int(headers.get("content-length", 0)))


async def receive_body(request: Request) -> bytearray:
    """Counted as it arrives, since a chunked body states no length."""
    body, chunks = bytearray(), request.stream()
    try:
        async with asyncio.timeout(limits.BODY_SECONDS):
            while chunk := await asyncio.wait_for(anext(chunks), limits.SILENT_SECONDS):
                body += chunk
                _check_size(len(body))
    except TimeoutError:
        template = "A body must arrive within {seconds} seconds, with no pause of over {pause}."
        raise Refusal(
            408,
            Notice("body_too_slow", template, seconds=limits.BODY_SECONDS, pause=limits.SILENT_SECONDS),
        ) from None
    return body


def _check_size(size: int) -> None:
    if size > limits.BODY_BYTES:
        template = "A body is limited to {most} MB. Send fewer rows at a time."
        raise Refusal(
            413,
            Notice("body_too_large", template, most=limits.BODY_BYTES // limits.MEGABYTE),
        )


def read_call(route: Route, body: bytes | bytearray) -> Call:
    parts = _decode(body)
    if not isinstance(parts, dict) or "rows" not in parts:
        template = 'The body must be an object with rows, like {{"rows": [{{"answer": "…"}}]}}.'
        raise InputError(Notice("body_without_rows", template))
    for name in parts:
        if name not in ("rows", "questions", "options"):
            template = "The body may hold rows, questions and options, but not '{name}'."
            raise InputError(Notice("body_unknown_part", template, name=shorten(name)))
    keywords = _read_options(parts.get("options"), route.options)
    rows = _sheet(parts["rows"], "rows", route.most_rows)
    if route.row_for_row and rows.cells.height < len(parts["rows"]):
        # A file's empty row is skipped, but here each later result would then pass for the row before it.
        empty = min(set(range(1, len(parts["rows"]) + 1)) - set(rows.rows))
        template = "Every cell is empty. Give the row a question_id."
        raise InputError(Notice("body_empty_row", template), file="rows", row=empty)
    if parts.get("questions") not in (None, []):
        if not route.takes_questions:
            template = "Here all the questions go in rows."
            raise InputError(Notice("questions_go_in_rows", template), file="questions")
        keywords["questions"] = _sheet(parts["questions"], "questions", limits.ROWS)
    return Call(
        route, rows, keywords, _size(rows) + (_size(keywords["questions"]) if "questions" in keywords else 0)
    )


def _size(sheet: Sheet) -> int:
    texts = (column.cast(pl.String).unique().str.len_chars().sum() for column in sheet.cells)
    return int(sum(texts)) + 10 * sheet.cells.height


def _decode(body: bytes | bytearray) -> object:
    # Each value takes some hundred bytes once decoded, so a flood of tiny ones is counted first.
    if sum(map(body.count, (b",", b"[", b"{"))) > limits.CELLS:
        template = "A body is limited to {most:,} values. Send fewer rows at a time."
        raise Refusal(413, Notice("body_too_many_values", template, most=limits.CELLS))
    try:
        return _DECODER.decode(body.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        template = "The body is not UTF-8, from byte {byte}."
        raise Refusal(400, Notice("body_not_utf8", template, byte=error.start + 1)) from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, character {error.colno}"
        template = "The body is not valid JSON ({cause}: {place})."
        raise Refusal(400, Notice("body_bad_json", template, cause=error.msg, place=place)) from None
    except RecursionError:
        template = "The JSON is nested too deeply. A cell holds no list or object."
        raise InputError(Notice("body_too_deep", template)) from None


def _sheet(records: object, table: str, most_rows: int) -> Sheet:
    if not isinstance(records, list):
        template = "This must be a list of objects, one for each row."
        raise InputError(Notice("rows_not_list", template), file=table)
    if len(records) > most_rows:
        template = "There are {found:,} rows, and the limit is {most:,}."
        raise Refusal(413, Notice("body_too_many_rows", template, found=len(records), most=most_rows), table)
    headers: set[str] = set()
    for row, record in enumerate(records, start=1):
        if not isinstance(record, dict):
            continue  # `from_records` refuses it.
        for header, cell in record.items():
            if isinstance(cell, list | dict):
                template = "A cell holds text, a number, true, false or null, but no list or object."
                message = Notice("cell_not_plain", template)
                raise InputError(message, file=table, row=row, column=shorten(header))
        headers.update(record)
        if len(headers) > limits.COLUMNS:
            template = "There are more different keys than the limit of {most:,}."
            raise Refusal(413, Notice("body_too_many_keys", template, most=limits.COLUMNS), table)
    if len(headers) * len(records) > limits.CELLS:
        template = "Rows times different keys is past the limit of {most:,}."
        raise Refusal(413, Notice("body_too_many_cells", template, most=limits.CELLS), table)
    return from_records(records, table)


def _read_options(given: object, kind: type[RouteOptions]) -> dict[str, Any]:
    """The verb's keywords. An option that is null is left to its default."""
    if not isinstance(given, dict | None):
        template = '`options` must be an object, such as {{"columns": {{"answer": "My key"}}}}.'
        raise InputError(Notice("options_not_object", template))
    for name in given or {}:
        if name not in kind.model_fields:
            known = ", ".join(kind.model_fields)
            template = "There is no option '{name}' here. The options are: {known}."
            raise InputError(Notice("unknown_option", template, name=shorten(name), known=known))
    values = {name: _plain(value) for name, value in (given or {}).items() if value is not None}
    try:
        return kind.model_validate(values).model_dump(exclude_unset=True)
    except ValidationError as error:
        first = error.errors()[0]
        template = "options.{name}: {cause}."
        raise InputError(Notice("bad_option", template, name=first["loc"][0], cause=first["msg"])) from None


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {key: _number(one) for key, one in value.items()}
    return _number(value)


def _number(value: object) -> object:
    if not isinstance(value, JsonNumber):
        return value
    number = float(value)
    return int(number) if number.is_integer() else number
