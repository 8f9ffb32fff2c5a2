"""What the review app and the service share: the web server's settings, and a guard against other sites' pages."""

import re
import sys
from typing import Any

import uvicorn
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Send

from markbook.server.listener import is_loopback

_HOST = re.compile(r"(?:\[([^\]]+)\]|([^:]+))(?::([0-9]+))?")
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

# A request gives up the interpreter at each read, write and query. With the usual 5 ms, it would wait that long
# each time for the grader's thread.
_SWITCH_INTERVAL = 0.0003  # seconds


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


def web_server(app: ASGIApp, *, seconds_to_stop: int, **settings: Any) -> uvicorn.Server:
    sys.setswitchinterval(_SWITCH_INTERVAL)
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # An address may hold a token, or a student's text.
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_keep_alive=60,
        timeout_graceful_shutdown=seconds_to_stop,
        **settings,
    )
    return uvicorn.Server(config)
