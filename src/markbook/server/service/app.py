"""The routes and the pages that describe them, behind the gate."""

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from markbook import __version__
from markbook.server.service.docs_page import docs_page
from markbook.server.service.gate import Gate
from markbook.server.service.models import Models
from markbook.server.service.openapi import openapi
from markbook.server.service.queueing import Queue
from markbook.server.service.refusal import Refusal, refused
from markbook.server.service.routes import ROUTES


def make_app(models: Models, key: str | None) -> ASGIApp:
    """No framework reads the body: it would read numbers as floats, and check sizes only afterwards."""
    queue, description = Queue(models), openapi(needs_key=key is not None)
    routes, docs = {route.path: route for route in ROUTES}, docs_page(description)
    pages = {
        "/": lambda: RedirectResponse("docs"),
        "/docs": lambda: HTMLResponse(docs),
        "/openapi.json": lambda: JSONResponse(description),
        "/health": lambda: JSONResponse({"status": "ok", "version": __version__, "queue": queue.length}),
    }

    async def respond(request: Request) -> Response:
        path = request.scope["path"]
        if path not in routes and path not in pages:
            raise Refusal(404, "There is no such route. /docs lists them.")
        methods = ["POST"] if path in routes else ["GET", "HEAD"]
        if request.method not in methods:
            return refused(Refusal(405, f"This route takes {methods[0]}."), {"Allow": ", ".join(methods)})
        if path in pages:
            return pages[path]()
        return Response(await queue.answer(routes[path], request), media_type="application/json")

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        response = await respond(Request(scope, receive))
        await response(scope, receive, send)

    return Gate(app, key)
