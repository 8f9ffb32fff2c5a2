"""What the service says of itself: the schemas that FastAPI builds /openapi.json from, and the page at /docs."""

import json
from typing import Any, Literal

from fastapi import FastAPI
from pydantic import BaseModel, ConfigDict, Field, RootModel, create_model
from pydantic.json_schema import models_json_schema

from markbook.reports.page import render_page
from markbook.server.service import limits
from markbook.server.service.routes import ROUTES, Route
from markbook.tables.columns import QUESTION_COLUMNS, RESPONSE_COLUMNS

DESCRIPTION = (
    "Each route takes `rows`, optionally `questions` and `options`, and returns `rows` and `summary`: the table "
    "and the `--json` summary that the command of that name gives. A row is an object whose cells are text, "
    "numbers, booleans or null, and rows need not have the same keys. Cells are read as text, as a file's are, "
    "so ids and your own columns come back as text. No request changes the reply to another."
)
REFUSALS = {
    400: "The body is not JSON in UTF-8.",
    401: "The API key is missing or wrong.",
    403: "The service has no API key, and the request came by another host name or from another site's page.",
    408: f"The body took over {limits.BODY_SECONDS} seconds, or paused for {limits.SILENT_SECONDS}.",
    413: f"Over {limits.BODY_BYTES // limits.MEGABYTE} MB, the route's rows, {limits.COLUMNS:,} different keys "
    f"or {limits.CELLS:,} cells; or the reply would be over {limits.REPLY_BYTES // limits.MEGABYTE} MB.",
    415: "The Content-Type is not `application/json`, or the body is compressed.",
    422: "A row, a column or an option cannot be used.",
    429: f"The queue already holds {limits.REQUESTS} requests. Wait for `Retry-After` seconds.",
    502: "The service's judge cannot be reached, or refuses its key or its model's name.",
    503: "The service is stopping, or a pretrained model could not be loaded.",
    504: "The request was not done within the service's time limit.",
}
_KEYS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}
_SCHEMA = "#/components/schemas/{model}"

# Generated clients take their types' names from these models. No request or reply passes through one.
_Cell = create_model("Cell", __base__=RootModel[str | float | bool | None])
_Summary = create_model(
    "Summary",
    __config__=ConfigDict(extra="allow"),
    version=(int, ...),
    command=(str, ...),
    notes=(list[str], ...),
    warnings=(list[str], ...),
)
_Result = create_model("Result", rows=(list[dict[str, _Cell]], ...), summary=(_Summary, ...))  # type: ignore[valid-type]
_Table: Any = Literal["rows", "questions"] | None
_Error = create_model(
    "Error",
    error=(str, Field(description="A sentence for people. Its wording may change.")),
    table=(_Table, Field(description="The list that is at fault.")),
    row=(int | None, Field(description="The place in that list, counted from 1.")),
    column=(str | None, Field(description="The key, as you spelt it.")),
)
_Health = create_model("Health", status=(str, ...), version=(str, ...), queue=(int, ...))


def _row(name: str, *columns: str) -> Any:
    cell = {"$ref": _SCHEMA.format(model="Cell")}
    cells = {"properties": dict.fromkeys(columns, cell), "additionalProperties": cell}
    return create_model(name, __config__=ConfigDict(json_schema_extra=lambda schema: schema.update(cells)))


def _request(route: Route) -> type[BaseModel]:
    def rows(row: Any, **bounds: Any) -> tuple[Any, Any]:
        return list[row], Field(**bounds)

    parts = {
        "rows": rows(
            _ResponseRow if route.takes_questions else _QuestionRow, min_length=1, max_length=route.most_rows
        ),
        "questions": rows(_QuestionRow, default_factory=list, max_length=limits.ROWS),
        "options": (route.options, ... if route.needs_options else Field(default_factory=route.options)),
    }
    if not route.takes_questions:
        del parts["questions"]
    return create_model(f"{route.verb.title()}Request", __config__=ConfigDict(extra="forbid"), **parts)  # type: ignore[call-overload]


_QUESTION = (
    *QUESTION_COLUMNS,
    "topic",
    "reference_2",
    "distractor_1",
    "distractor_2",
    "tolerance",
    "key_reading",
    "scheme_reading",
)
_QuestionRow, _ResponseRow = (
    _row("QuestionRow", *_QUESTION),
    _row("ResponseRow", *RESPONSE_COLUMNS, *_QUESTION),
)

HEALTH: dict[str, Any] = {
    "operation_id": "health",
    "summary": "Whether the service is up",
    "description": "It needs no key, and answers while work runs. `queue` counts the requests in hand.",
    "response_model": _Health,
    "response_description": "It is up.",
    "responses": {403: {"model": _Error, "description": REFUSALS[403]}},
    "openapi_extra": {"security": []},
}


def operation(route: Route) -> dict[str, Any]:
    """The keywords that describe a route to FastAPI."""
    schema = {"$ref": _SCHEMA.format(model=f"{route.verb.title()}Request")}
    body = {
        "required": True,
        "description": f"Up to {route.most_rows:,} rows.",
        "content": {"application/json": {"schema": schema, "example": route.example}},
    }
    return {
        "operation_id": route.verb,
        "summary": route.summary,
        "description": route.description,
        "response_model": _Result,
        "response_description": "The table and its summary.",
        "responses": {status: {"model": _Error, "description": text} for status, text in REFUSALS.items()},
        "openapi_extra": {"requestBody": body},
    }


def describe(app: FastAPI, *, needs_key: bool) -> dict[str, Any]:
    """The app's OpenAPI description, completed with what FastAPI never sees: the bodies and the gate's key."""
    description = app.openapi()
    _, bodies = models_json_schema(
        [(_request(route), "validation") for route in ROUTES], ref_template=_SCHEMA
    )
    description["components"]["schemas"] |= bodies["$defs"]
    description["components"]["securitySchemes"] = _KEYS
    description["security"] = [{name: []} for name in _KEYS] if needs_key else []
    return description


def docs_page(description: dict[str, Any]) -> str:
    """The usual viewers of OpenAPI fetch their scripts from other hosts, and this page has none."""
    schemas = description["components"]["schemas"]
    return render_page(
        "service.html",
        introduction=description["info"]["description"],
        needs_key=bool(description["security"]),
        routes=[(route, _options(schemas[route.options.__name__]), _example(route)) for route in ROUTES],
        health=description["paths"]["/health"]["get"],
        error=schemas["Error"]["properties"],
        refusals=REFUSALS,
    )


def _options(schema: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Each option's name, default and meaning."""
    rows = []
    for name, option in schema["properties"].items():
        choices = [f"`{choice}`" for kind in option.get("anyOf", [option]) for choice in kind.get("enum", [])]
        meaning = option["description"] + (f" One of {', '.join(choices)}." if choices else "")
        default = "required" if name in schema.get("required", ()) else json.dumps(option.get("default"))
        rows.append((name, default, meaning))
    return rows


def _example(route: Route) -> str:
    """With a line for each row."""
    parts = []
    for name, part in route.example.items():
        if isinstance(part, list):
            parts.append(f'  "{name}": [\n' + ",\n".join(f"    {json.dumps(row)}" for row in part) + "\n  ]")
        else:
            parts.append(f'  "{name}": {json.dumps(part)}')
    return "{\n" + ",\n".join(parts) + "\n}"
