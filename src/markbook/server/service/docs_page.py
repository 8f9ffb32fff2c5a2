"""The page at /docs. The usual viewers of OpenAPI fetch their scripts from other hosts, and this has none."""

import json
from typing import Any

from markbook.reports.page import render_page
from markbook.server.service.openapi import REFUSALS
from markbook.server.service.routes import ROUTES, Route


def docs_page(description: dict[str, Any]) -> str:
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
        rows.append((name, json.dumps(option["default"]), meaning))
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
