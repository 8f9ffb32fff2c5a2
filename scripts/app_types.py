"""Write the page's types, static/views.d.ts, from the response models of the app's routes. `make lint` runs this."""

import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from markbook.server.app import app

_PLAIN = {"integer": "number", "number": "number", "string": "string", "boolean": "boolean", "null": "null"}


def declarations() -> str:
    routers = [*app.ROUTERS, *app.TEAM_ROUTERS, *app.COURSE_ROUTERS]
    replies = [getattr(route, "response_model", None) for router in routers for route in router.routes]
    adapters = [(at, "serialization", TypeAdapter(reply)) for at, reply in enumerate(replies) if reply]
    _, found = TypeAdapter.json_schemas(adapters)
    lines = [f"type {_name(name)} = {_type(schema)};" for name, schema in sorted(found["$defs"].items())]
    return "\n".join(["// Written by scripts/app_types.py.", *lines, ""])


def _name(name: str) -> str:
    return name.rpartition("/")[2].removesuffix("View")


def _type(schema: Any) -> str:
    match schema:
        case {"$ref": name}:
            return _name(name)
        case {"const": value}:
            return json.dumps(value)
        case {"enum": values}:
            return " | ".join(map(json.dumps, values))
        case {"anyOf": options}:
            return " | ".join(map(_type, options))
        case {"prefixItems": items}:
            return f"[{', '.join(map(_type, items))}]"
        case {"items": item}:
            return f"Array<{_type(item)}>"
        case {"properties": fields}:
            optional = fields.keys() - schema.get("required", ())
            lines = (f"  {name}{'?' * (name in optional)}: {_type(one)};\n" for name, one in fields.items())
            return f"{{\n{''.join(lines)}}}"
        case {"type": "object"}:
            return f"Record<string, {_type(schema.get('additionalProperties'))}>"
        case {"type": kind}:
            return _PLAIN[kind]
    return "any"


if __name__ == "__main__":
    Path(app.__file__).with_name("static").joinpath("views.d.ts").write_text(declarations(), encoding="utf-8")
