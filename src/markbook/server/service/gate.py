"""Around every request: the check of access, a reply in our shape whatever goes wrong, and a line in the log."""

import asyncio
import time
from contextlib import suppress
from http import HTTPMethod

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from markbook.encoders.pretrained import ModelError
from markbook.errors import InputError
from markbook.server.hosting import with_safe_headers
from markbook.server.service import limits
from markbook.server.service.access import OPEN_PATHS, check_access
from markbook.server.service.log import log, whereabouts
from markbook.server.service.refusal import Refusal, refused
from markbook.server.service.routes import ROUTES

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'"
_PATHS = {*OPEN_PATHS, *(route.path for route in ROUTES)}


class Gate:
    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self._app, self._key = app, key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, headers = time.monotonic(), Headers(scope=scope)
        exchange = _Exchange(headers, receive, with_safe_headers(send, _POLICY))
        try:
            check_access(scope["path"], headers, self._key)
            await self._app(scope, exchange.receive, exchange.send)
        except ClientDisconnect:
            pass
        except BaseException as error:  # A panic in polars is no Exception.
            if exchange.status is None:
                await refused(_explained(error))(scope, exchange.receive, exchange.send)
        if (scope["path"], exchange.status) != ("/health", 200):
            # The client chose these two, so they are logged only if they are known words.
            method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "?"
            path = scope["path"] if scope["path"] in _PATHS else "?"
            log.info("%s %s %s %.3fs", method, path, exchange.status or "abandoned", time.monotonic() - start)


def _explained(error: BaseException) -> InputError:
    if isinstance(error, ModelError):
        log.error("%s", error)  # It names the server's folders, and nothing from the request.
        return Refusal(503, "A pretrained model could not be loaded. The service's log says why.")
    if isinstance(error, InputError):
        return error
    if isinstance(error, asyncio.CancelledError):
        return Refusal(503, "The service is stopping. Nothing was kept, so send the request again.")
    log.error("A request failed.\n%s", whereabouts(error))
    return Refusal(500, "Markbook failed on this request. The service's log says where.")


class _Exchange:
    """Notes the reply's status, and lets a client finish sending a body that was refused unread.

    Most clients look for a reply only then. If the connection closed first, they would see a broken pipe.
    """

    def __init__(self, headers: Headers, receive: Receive, send: Send) -> None:
        self._receive, self._send = receive, send
        self._unread = "transfer-encoding" in headers or int(headers.get("content-length", 0)) > 0
        self.status: int | None = None

    async def receive(self) -> Message:
        message = await self._receive()
        self._unread = message.get("more_body", False)
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
        elif self._unread and self.status != 408:
            await self._send({**message, "more_body": True})
            with suppress(TimeoutError):
                async with asyncio.timeout(limits.SILENT_SECONDS):
                    while self._unread:
                        await self.receive()
            message = {"type": "http.response.body"}
        await self._send(message)
