"""Who is asking, in a team: the lead, a marker, or nobody.

A link's secret follows a #, and the entry page trades it for two halves. A proxy may log the token that is in each
address, and another program on the host may be sent the cookie, but a request needs both.
"""

import secrets
from urllib.parse import urlsplit

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from markbook.book.store import Book
from markbook.measurement.agreement import LEAD
from markbook.notices import Notice, on_page
from markbook.review.team.roster import halves_of, lock_of, roster_of
from markbook.server.app.address import Address
from markbook.server.app.guard import POLICY, megabytes_for, page_headers, refusal, too_large
from markbook.server.hosting import is_from_here, with_safe_headers
from markbook.server.listener import is_loopback
from markbook.translation import language_tag

BLIND = "/blind"  # Below it the lead is served as a marker, and sees nobody's marks.

_MARKERS_MEGABYTES = 1
_NO_LINK = Notice("no_link", "Open your personal link. If it no longer works, ask the lead for a new one.")
_ENTER = """
async function enter() {
  const link = new URLSearchParams(location.hash.slice(1)).get("link");
  const reply = link && (await fetch("enter", { method: "POST", headers: { "Markbook-Link": link } }));
  if (reply && reply.ok) location.replace("?token=" + (await reply.json()).token);
  else document.querySelector("main").hidden = false;
}
addEventListener("hashchange", enter);
addEventListener("load", enter);
"""
_ENTRY = Markup("""<!doctype html><html lang="{language}"><meta charset="utf-8"><title>Markbook</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
<script>{script}</script><main hidden><h1>Markbook</h1><p>{words}</p></main></html>""")


class TeamGate:
    def __init__(self, for_lead: ASGIApp, for_markers: ASGIApp, book: Book, address: Address) -> None:
        self._for_lead, self._for_markers, self._book = for_lead, for_markers, book
        self._port, self._base = address.port, urlsplit(address.base)
        self._leads_lock = lock_of(*halves_of(address.token))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._answerer(Request(scope))(scope, receive, with_safe_headers(send, POLICY))

    def _answerer(self, request: Request) -> ASGIApp:
        scope, path = request.scope, request.scope["path"]
        if not self._is_safe(request):
            template = "Markbook answers only its own page, at the address that the lead gave you."
            return refusal(403, Notice("wrong_address", template))
        if (request.method, path) == ("POST", "/enter"):
            return self._enter(request.headers.get("markbook-link", ""))
        token = request.query_params.get("token", "")
        name = self._whose(token, request.cookies.get(self._cookie(token), ""))
        if name is None:
            if (request.method, path) == ("GET", "/"):
                page = _ENTRY.format(language=language_tag(), script=Markup(_ENTER), words=on_page(_NO_LINK))
                return HTMLResponse(page, 403 if token else 200, page_headers(_ENTER))
            return refusal(403, _NO_LINK)
        if name == LEAD and not path.startswith(f"{BLIND}/"):
            return too_large(request.headers, megabytes_for(path)) or self._for_lead
        scope.update(marker=name, path=path.removeprefix(BLIND) if name == LEAD else path)
        return too_large(request.headers, _MARKERS_MEGABYTES) or self._for_markers

    def _is_safe(self, request: Request) -> bool:
        """A proxy on another computer must say that it was reached over HTTPS."""
        headers = request.headers
        if self._base.scheme == "http":
            return is_from_here(headers, self._port)
        is_local = request.client is not None and is_loopback(request.client.host)
        scheme = "https" if is_local else request.scope["scheme"]
        origins = None, f"https://{self._base.netloc}", f"https://{headers.get('host', '').lower()}"
        return headers.get("x-forwarded-proto", scheme) == "https" and headers.get("origin") in origins

    def _enter(self, secret: str) -> Response:
        token, cookie = halves_of(secret)
        if self._whose(token, cookie) is None:
            return refusal(403, _NO_LINK)
        reply, is_https = JSONResponse({"token": token}), self._base.scheme == "https"
        reply.set_cookie(
            self._cookie(token),
            cookie,
            path=self._base.path,
            secure=is_https,
            httponly=True,
            samesite="strict",
        )
        return reply

    def _whose(self, token: str, cookie: str) -> str | None:
        given = " ".join(lock_of(token, cookie)).encode(errors="replace")
        for name, lock in {**roster_of(self._book).links, LEAD: self._leads_lock}.items():
            if lock and secrets.compare_digest(given, " ".join(lock).encode()):
                return name
        return None

    def _cookie(self, token: str) -> str:
        """One a person, so that people can share a browser. The lead's link is new at each start."""
        return f"markbook-{self._port if token == self._leads_lock[0] else token[:8]}"
