"""The service described in OpenAPI 3.1."""

from typing import Any

from markbook import __version__
from markbook.server.service import limits
from markbook.server.service.refusal import TABLES
from markbook.server.service.routes import ROUTES, Route
from markbook.tables.columns import QUESTION_COLUMNS, RESPONSE_COLUMNS

Json = dict[str, Any]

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
    503: "The service is stopping, or a pretrained model could not be loaded.",
}
_KEYS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


def openapi(*, needs_key: bool) -> Json:
    health = {
        "operationId": "health",
        "summary": "Whether the service is up",
        "description": "It needs no key, and answers while work runs. `queue` counts the requests in hand.",
        "security": [],
        "responses": {"200": _json("Health", "It is up."), "403": _json("Error", REFUSALS[403])},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Markbook", "version": __version__, "description": DESCRIPTION},
        "security": [{name: []} for name in _KEYS] if needs_key else [],
        "paths": {
            **{route.path: {"post": _operation(route)} for route in ROUTES},
            "/health": {"get": health},
        },
        "components": {"schemas": _schemas(), "securitySchemes": _KEYS},
    }


def _operation(route: Route) -> Json:
    body = _json(f"{route.verb.title()}Request", f"Up to {route.most_rows:,} rows.")
    body["content"]["application/json"]["example"] = route.example
    return {
        "operationId": route.verb,
        "summary": route.summary,
        "description": route.description,
        "requestBody": {"required": True, **body},
        "responses": {
            "200": _json("Result", "The table and its summary."),
            **{str(status): _json("Error", meaning) for status, meaning in REFUSALS.items()},
        },
    }


def _schemas() -> Json:
    cell, sentences = _named("Cell"), _list({"type": "string"})
    question = dict.fromkeys((*QUESTION_COLUMNS, "reference_2", "distractor_1", "distractor_2"), cell)
    summary = {
        "version": {"type": "integer"},
        "command": {"type": "string"},
        "notes": sentences,
        "warnings": sentences,
    }
    error = {
        "error": {"type": "string", "description": "A sentence for people. Its wording may change."},
        "table": {"enum": [*TABLES, None], "description": "The list that is at fault."},
        "row": {"type": ["integer", "null"], "description": "The place in that list, counted from 1."},
        "column": {"type": ["string", "null"], "description": "The key, as you spelt it."},
    }
    health = {"status": {"type": "string"}, "version": {"type": "string"}, "queue": {"type": "integer"}}
    schemas = {
        "Cell": {"type": ["string", "number", "boolean", "null"]},
        "QuestionRow": _row(question),
        "ResponseRow": _row(dict.fromkeys(RESPONSE_COLUMNS, cell) | question),
        "Result": _whole({"rows": _list(_row({})), "summary": _named("Summary")}),
        "Summary": {**_whole(summary), "additionalProperties": True},
        "Error": _whole(error),
        "Health": _whole(health),
    }
    for route in ROUTES:
        schemas[route.options.__name__] = route.options.model_json_schema()
        schemas[f"{route.verb.title()}Request"] = _request(route)
    return schemas


def _request(route: Route) -> Json:
    row = _named("ResponseRow" if route.takes_questions else "QuestionRow")
    parts = {"rows": {**_list(row), "minItems": 1, "maxItems": route.most_rows}}
    if route.takes_questions:
        parts["questions"] = {**_list(_named("QuestionRow")), "maxItems": limits.ROWS}
    parts["options"] = _named(route.options.__name__)
    return {"type": "object", "properties": parts, "required": ["rows"], "additionalProperties": False}


def _row(columns: Json) -> Json:
    return {"type": "object", "properties": columns, "additionalProperties": _named("Cell")}


def _whole(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _list(item: Json) -> Json:
    return {"type": "array", "items": item}


def _named(schema: str) -> Json:
    return {"$ref": f"#/components/schemas/{schema}"}


def _json(schema: str, description: str) -> Json:
    return {"description": description, "content": {"application/json": {"schema": _named(schema)}}}
