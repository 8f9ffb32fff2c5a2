"""Who may talk to the app: only a page that has the token, at the app's own address."""

import base64
import hashlib
import secrets
from urllib.parse import parse_qs

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from markbook.notices import Notice, on_page
from markbook.server.hosting import is_from_here, with_safe_headers

UPLOAD_MEGABYTES = 50
SCAN_MEGABYTES = 1000

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; frame-src 'self';"
    " img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# Reports carry their own styles and pictures, and never a script.
REPORT_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'; sandbox"
    )
}


def page_headers(script: str) -> dict[str, str]:
    """The one inline script of a page, such as its import map, is allowed by its hash."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return {"Content-Security-Policy": POLICY.replace("script-src", f"script-src 'sha256-{digest}'")}


class Guard:
    """The token is no cookie, because a browser sends this address's cookies to any other port on it."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token, self._port = app, token.encode(), port

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._refusal(scope) or self._app
        await answer(scope, receive, with_safe_headers(send, POLICY))

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if not is_from_here(headers, self._port):
            return refusal(
                403, Notice("not_from_here", "Markbook answers only its own page, on this computer.")
            )
        token = parse_qs(scope["query_string"].decode("latin-1")).get("token", [""])[0]
        if not secrets.compare_digest(token.encode(), self._token):
            template = (
                "This address is incomplete or out of date, as it is new at each start. Open Markbook again."
            )
            return refusal(403, Notice("wrong_token", template))
        return too_large(headers, megabytes_for(scope["path"]))


def megabytes_for(path: str) -> int:
    return SCAN_MEGABYTES if path.endswith("/api/paper/stacks") else UPLOAD_MEGABYTES


def too_large(headers: Headers, megabytes: int) -> JSONResponse | None:
    if "transfer-encoding" in headers:
        return refusal(411, Notice("no_length", "A request must state its length."))
    if int(headers.get("content-length", 0)) > megabytes * 2**20:
        template = "Uploads are limited to {megabytes} MB. Add the answers in smaller files."
        return refusal(413, Notice("upload_too_large", template, megabytes=megabytes))
    return None


def refusal(status: int, why: str) -> JSONResponse:
    return JSONResponse({"error": on_page(why)}, status)
