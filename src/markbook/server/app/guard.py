"""Who may talk to the app: only a page that has the token, at the app's own address."""

import base64
import hashlib
import secrets
from urllib.parse import parse_qs

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from markbook.server.hosting import is_from_here, with_safe_headers

UPLOAD_MEGABYTES = 50

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; frame-src 'self';"
    " img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# Reports carry their own styles and pictures, and never a script.
REPORT_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'; sandbox"
    )
}


def page_headers(import_map: str) -> dict[str, str]:
    """An import map has to stand in the page. It is the one inline script allowed, by its hash."""
    digest = base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode()
    return {"Content-Security-Policy": _POLICY.replace("script-src", f"script-src 'sha256-{digest}'")}


class Guard:
    """The token is no cookie, because a browser sends this address's cookies to any other port on it."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token, self._port = app, token.encode(), port

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        answer = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await answer(scope, receive, with_safe_headers(send, _POLICY))

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        if not is_from_here(headers, self._port):
            return 403, "Markbook answers only its own page, on this computer."
        token = parse_qs(scope["query_string"].decode("latin-1")).get("token", [""])[0]
        if not secrets.compare_digest(token.encode(), self._token):
            return 403, "Open the whole address that `markbook review` printed. It is new at each start."
        if "transfer-encoding" in headers:
            return 411, "A request must state its length."
        if int(headers.get("content-length", 0)) > UPLOAD_MEGABYTES * 2**20:
            return (
                413,
                f"Uploads are limited to {UPLOAD_MEGABYTES} MB. Give larger files on the command line.",
            )
        return None
