"""Around every request: the check of access, a reply in our shape whatever goes wrong, and a line in the log.

Whoever has the API key may call or, if there is none, a program on this computer. The log holds nothing that came
in a request, not even inside an exception's message.
"""

import asyncio
import faulthandler
import hashlib
import logging
import os
import secrets
import sys
import time
import traceback
from contextlib import suppress
from http import HTTPMethod
from typing import Any

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from markbook.encoders.pretrained import ModelError
from markbook.errors import InputError
from markbook.judge import JudgeError
from markbook.notices import Notice
from markbook.server.hosting import is_from_here, with_safe_headers
from markbook.server.service import limits
from markbook.server.service.refusal import Refusal, refused
from markbook.server.service.routes import ROUTES

log = logging.getLogger("markbook.service")

# They hold nothing private, and neither a health probe nor a browser's address bar can send a key.
_OPEN_PATHS = ("/", "/health", "/docs", "/openapi.json")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'"
_PATHS = {*_OPEN_PATHS, *(route.path for route in ROUTES)}


class Gate:
    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self._app, self._key = app, key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, headers = time.monotonic(), Headers(scope=scope)
        exchange = _Exchange(headers, receive, with_safe_headers(send, _POLICY))
        try:
            _check_access(scope["path"], headers, self._key)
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
        template = "A pretrained model could not be loaded. The service's log says why."
        return Refusal(503, Notice("service_model_failed", template))
    if isinstance(error, JudgeError):
        log.error("%s", error)  # It names the judge's address and model, and nothing from the request.
        template = "The service's judge cannot be used. The service's log says why."
        return Refusal(502, Notice("service_judge_failed", template))
    if isinstance(error, InputError):
        return error
    if isinstance(error, asyncio.CancelledError):
        template = "The service is stopping. Nothing was kept, so send the request again."
        return Refusal(503, Notice("service_stopping", template))
    log.error("A request failed.\n%s", _whereabouts(error))
    template = "Markbook failed on this request. The service's log says where."
    return Refusal(500, Notice("service_failed", template))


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


def _check_access(path: str, headers: Headers, key: str | None) -> None:
    """With a key, any Host will do: a proxy passes on its own, and another site's page does not know the key."""
    if key is None:
        if not is_from_here(headers):
            raise Refusal(
                403,
                Notice(
                    "not_from_here",
                    "Without an API key, the service answers only programs on this computer, at 127.0.0.1 or"
                    " localhost, and no other site's page.",
                ),
            )
    elif path not in _OPEN_PATHS and not _has_key(headers, key):
        template = "Send the service's API key, as `Authorization: Bearer KEY` or `X-API-Key: KEY`."
        raise Refusal(401, Notice("api_key_missing", template))


def _has_key(headers: Headers, key: str) -> bool:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    offered = [token if scheme.lower() == "bearer" else "", headers.get("x-api-key", "")]
    return any(secrets.compare_digest(_digest(one.strip()), _digest(key)) for one in offered)


def _digest(key: str) -> bytes:
    """Digests are all as long, so the time taken does not tell the key's length either."""
    return hashlib.sha256(key.encode()).digest()


def _whereabouts(error: BaseException | None) -> str:
    """Where an exception and its causes were raised, and their kinds. Their messages may quote an answer."""
    parts, seen = [], set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        parts.append("".join(traceback.format_tb(error.__traceback__)) + type(error).__name__)
        error = error.__cause__ or error.__context__
    return "\nwhich came from\n".join(parts)


class _Discreet(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        return _whereabouts(ei[1])


def take_over_stderr() -> None:
    """Leave stderr to the log alone: a library's warning, or a panic in its Rust code, may quote an answer."""
    sys.stderr.flush()
    stream = os.fdopen(os.dup(2), "w", errors="backslashreplace")
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    faulthandler.enable(stream)  # A crash still says where it happened.
    handler = logging.StreamHandler(stream)
    handler.setFormatter(_Discreet("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    for logger in (log, logging.getLogger("uvicorn")):
        logger.addHandler(handler)
        logger.propagate = False
    log.setLevel(logging.INFO)
