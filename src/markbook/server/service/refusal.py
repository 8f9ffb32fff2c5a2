"""The one shape of every reply that is not a result."""

import json
import re
from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from markbook.errors import InputError
from markbook.notices import Notice, Phrase, Remedy
from markbook.server.service import limits

TABLES = ("rows", "questions")
_NEED_COLUMNS = ("missing_column", "tied_columns")
_COMMAND_LINE = re.compile(r"(?<!\w)--?[a-z]|\bmarkbook [a-z]")
_NAME_COLUMN = Remedy('Say which key it is with the option "columns": {{"{name}": "My key"}}.')


class Refusal(InputError):
    """An error with a status of its own. Any other `InputError` is a 422."""

    def __init__(self, status: int, message: str, table: str | None = None) -> None:
        super().__init__(message, file=table)
        self.status = status


def refused(error: InputError, headers: Mapping[str, str] | None = None) -> Response:
    status = error.status if isinstance(error, Refusal) else 422
    table = error.file if error.file in TABLES else None
    body = {"error": _for_programs(error.placed()), "table": table, "row": error.row, "column": error.column}
    usual = {
        401: {"WWW-Authenticate": "Bearer"},
        408: {"Connection": "close"},
        429: {"Retry-After": str(limits.RETRY_SECONDS)},
        503: {"Retry-After": str(limits.RETRY_SECONDS)},
    }
    return Response(
        strict_json(body), status, {**usual.get(status, {}), **(headers or {})}, "application/json"
    )


def _for_programs(value: Any) -> Any:
    """In English, and without the remedies that name a flag or a command, which a caller does not have."""
    if not isinstance(value, Phrase):
        return value
    code, remedy = getattr(value, "code", ""), value.remedy
    if code in _NEED_COLUMNS:
        remedy = _NAME_COLUMN
    elif value.template and _COMMAND_LINE.search(remedy.command):
        remedy = Remedy()
    inner = {name: _for_programs(one) for name, one in value.parameters.items()}
    return Notice(code, value.template, remedy, **inner)


def strict_json(value: Any) -> bytes:
    """Half an emoji, which a message may quote from the request, becomes a question mark."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.encode(errors="replace")
