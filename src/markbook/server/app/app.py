"""Running the app: its routes, its page and the page's files, behind the guard."""

import json
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from jinja2 import FileSystemLoader
from starlette.types import ASGIApp

from markbook.book.schema import BookError, Conflict
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.reports.templating import environment
from markbook.server.app import (
    finish_routes,
    import_routes,
    marking_routes,
    paper_routes,
    scheme_routes,
    settings_routes,
    student_routes,
)
from markbook.server.app.address import Address
from markbook.server.app.guard import SCAN_MEGABYTES, UPLOAD_MEGABYTES, Guard, page_headers, refusal
from markbook.server.app.language import Speaking, language_of_page
from markbook.server.app.state import AppState
from markbook.server.app.team import lead_routes, marker_routes
from markbook.server.app.team.gate import TeamGate
from markbook.server.hosting import web_server

# A marker reaches none of these.
ROUTERS = [
    marking_routes.router,
    scheme_routes.router,
    settings_routes.router,
    import_routes.router,
    student_routes.router,
    finish_routes.router,
    paper_routes.router,
]
TEAM_ROUTERS = [lead_routes.router, marker_routes.router]
_STATIC = Path(__file__).with_name("static")
_TYPES = {".js": "text/javascript", ".css": "text/css"}


def serve(book: Book, address: Address, notes: list[str]) -> None:
    """Until the teacher stops it."""
    # Asked afresh at each start: the book may have come from someone else, with an address of theirs in it.
    book.configure(judge_agreed=None)
    state = AppState(book, notes)
    team = address.team
    tls = {"ssl_certfile": team.certificate, "ssl_keyfile": team.key} if team else {}
    server = web_server(make_app(state, address), seconds_to_stop=2, **tls)
    state.background.is_for_team = bool(team)
    state.background.start()
    state.reader.start()
    try:
        server.run([address.listener])
    finally:
        state.reader.stop()
        state.background.stop()


def make_app(state: AppState, address: Address) -> ASGIApp:
    if not address.team:
        return Speaking(Guard(_app(state, ROUTERS, "alone"), address.token, address.port))
    for_lead = _app(state, [*ROUTERS, lead_routes.router], "lead")
    for_markers = _app(state, [marker_routes.router], "marker")
    for_lead.state.address = address

    @for_markers.exception_handler(404)
    @for_markers.exception_handler(405)
    async def not_theirs(request: Request, error: Exception) -> JSONResponse:
        return refusal(403, Notice("lead_only", "Only the lead can do that."))

    return Speaking(TeamGate(for_lead, for_markers, state.book, address))


def _app(state: AppState, routers: list[APIRouter], role: Literal["alone", "lead", "marker"]) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.state = state
    for router in routers:
        app.include_router(router)
    static = {
        path.relative_to(_STATIC).as_posix(): path.read_bytes()
        for path in sorted(_STATIC.rglob("*"))
        if path.suffix in _TYPES and (role != "alone" or path.parent.name != "team")
    }
    template = environment(FileSystemLoader(_STATIC)).get_template("page.html")
    sheets = [name for name in static if name.endswith(".css")]

    @app.get("/")
    async def home(request: Request) -> HTMLResponse:
        # A module's imports cannot carry the token themselves, so the page tells the browser to add it to each.
        token = quote(request.query_params["token"], safe="")
        modules = {
            f"./static/{name}": f"./static/{name}?token={token}" for name in static if name.endswith(".js")
        }
        import_map = json.dumps({"imports": modules})
        page = template.render(
            token=token,
            limit=UPLOAD_MEGABYTES,
            scan_limit=SCAN_MEGABYTES,
            import_map=import_map,
            sheets=sheets,
            role=role,
            language=language_of_page(),
        )
        return HTMLResponse(page, headers=page_headers(import_map))

    @app.get("/static/{name:path}")
    async def static_file(name: str) -> Response:
        if name not in static:
            return refusal(404, Notice("no_such_page", "There is no such file."))
        return Response(static[name], media_type=_TYPES[Path(name).suffix])

    @app.exception_handler(InputError)
    async def refused(request: Request, error: InputError) -> JSONResponse:
        status = 409 if isinstance(error, Conflict) else 503 if isinstance(error, BookError) else 400
        return JSONResponse({"error": error.on_page()}, status)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return JSONResponse({"error": f"{first['loc'][-1]}: {first['msg']}."}, 422)

    @app.exception_handler(UnicodeEncodeError)
    async def half_a_character(request: Request, error: UnicodeEncodeError) -> JSONResponse:
        notice = Notice("broken_character", "This text holds a broken character. Nothing was changed.")
        return refusal(400, notice)

    return app
