"""Keeping other sites' pages, open in the user's browser, away from a server on this computer."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import Message, Send

from markbook.hosting.listener import is_loopback

_HOST = re.compile(r"(?:\[([^\]]+)\]|([^:]+))(?::([0-9]+))?")
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def is_from_here(headers: Headers, port: int | None = None) -> bool:
    """Host gives away a site that has pointed its own name at loopback, and Origin any other site's page.

    Without `port`, Host may name any, as it does at the far end of a tunnel.
    """
    host = headers.get("host", "").lower()
    parts = _HOST.fullmatch(host)
    if parts is None or not is_loopback(parts[1] or parts[2]):
        return False
    if port is not None and (parts[3] or "80") != str(port):
        return False
    return headers.get("origin", f"http://{host}") == f"http://{host}"


def with_safe_headers(send: Send, policy: str) -> Send:
    """`policy` is the Content-Security-Policy of each reply that has none of its own."""

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in {"Content-Security-Policy": policy, **_HEADERS}.items():
                headers.setdefault(name, value)
        await send(message)

    return sending
