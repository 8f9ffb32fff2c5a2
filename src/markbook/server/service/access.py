"""Who may call the service: whoever has the API key or, if there is none, a program on this computer."""

import hashlib
import secrets

from starlette.datastructures import Headers

from markbook.server.hosting import is_from_here
from markbook.server.service.refusal import Refusal

# They hold nothing private, and neither a health probe nor a browser's address bar can send a key.
OPEN_PATHS = ("/", "/health", "/docs", "/openapi.json")


def check_access(path: str, headers: Headers, key: str | None) -> None:
    """With a key, any Host will do: a proxy passes on its own, and another site's page does not know the key."""
    if key is None:
        if not is_from_here(headers):
            raise Refusal(
                403,
                "Without an API key, the service answers only programs on this computer, at 127.0.0.1 or "
                "localhost, and no other site's page.",
            )
    elif path not in OPEN_PATHS and not _has_key(headers, key):
        raise Refusal(401, "Send the service's API key, as `Authorization: Bearer KEY` or `X-API-Key: KEY`.")


def _has_key(headers: Headers, key: str) -> bool:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    offered = [token if scheme.lower() == "bearer" else "", headers.get("x-api-key", "")]
    return any(secrets.compare_digest(_digest(one.strip()), _digest(key)) for one in offered)


def _digest(key: str) -> bytes:
    """Digests are all as long, so the time taken does not tell the key's length either."""
    return hashlib.sha256(key.encode()).digest()
