"""The service as a FastAPI app, and its web server."""

from collections.abc import Awaitable, Callable
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from markbook import __version__
from markbook.notices import Notice
from markbook.server.hosting import web_server
from markbook.server.service import limits
from markbook.server.service.description import DESCRIPTION, HEALTH, describe, docs_page, operation
from markbook.server.service.gate import Gate
from markbook.server.service.refusal import Refusal, refused
from markbook.server.service.routes import ROUTES, Route
from markbook.server.service.work import Models, RequestQueue


def make_server(models: Models, key: str | None, seconds: float | None = None) -> uvicorn.Server:
    """`seconds` is the time limit of a request, from when it has been read."""
    return web_server(make_app(models, key, seconds), seconds_to_stop=limits.SECONDS_TO_STOP, log_config=None)


def make_app(models: Models, key: str | None, seconds: float | None) -> FastAPI:
    app = FastAPI(
        title="Markbook",
        version=__version__,
        description=DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers={404: _no_such_route, 405: _wrong_method},
        telemetry={"tracing": False, "metrics": False, "logs": False},  # They would hold parts of requests.
    )
    app.add_middleware(Gate, key=key)
    queue = RequestQueue(models, seconds)

    def endpoint(route: Route) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            return Response(await queue.answer(route, request), media_type="application/json")

        return answer

    for route in ROUTES:
        app.post(route.path, **operation(route))(endpoint(route))

    @app.get("/health", **HEALTH)
    @app.head("/health", include_in_schema=False)
    async def health() -> dict[str, Any]:
        return {"status": "ok", "version": __version__, "queue": queue.length}

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def home() -> Response:
        return RedirectResponse("docs")

    @app.api_route("/docs", methods=["GET", "HEAD"], include_in_schema=False)
    async def docs() -> Response:
        return HTMLResponse(page)

    page = docs_page(describe(app, needs_key=key is not None))
    return app


async def _no_such_route(request: Request, error: Exception) -> Response:
    return refused(Refusal(404, Notice("no_such_route", "There is no such route. /docs lists them.")))


async def _wrong_method(request: Request, error: Any) -> Response:
    methods = ["POST"] if "POST" in error.headers["Allow"] else ["GET", "HEAD"]
    notice = Notice("wrong_method", "This route takes {method}.", method=methods[0])
    return refused(Refusal(405, notice), {"Allow": ", ".join(methods)})
