"""The routes of each page, and the app of `markbook review`, which serves one book behind the guard."""

from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp

from markbook.book.store import Book
from markbook.notices import Notice
from markbook.server.app import (
    bank_routes,
    finish_routes,
    home_routes,
    import_routes,
    marking_routes,
    model_routes,
    paper_routes,
    results_routes,
    scheme_routes,
    settings_routes,
    student_routes,
    term_routes,
)
from markbook.server.app.address import Address
from markbook.server.app.guard import Guard, refusal
from markbook.server.app.language import Speaking
from markbook.server.app.pages import Role, page_app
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
    model_routes.router,
    results_routes.router,
]
TEAM_ROUTERS = [lead_routes.router, marker_routes.router]
COURSE_ROUTERS = [home_routes.router, model_routes.router, term_routes.router, bank_routes.router]


def serve(book: Book, address: Address, notes: list[str], language: str | None = None) -> None:
    """Until the teacher stops it."""
    model_routes.recall_source()
    state = AppState(book, notes)
    team = address.team
    tls = {"ssl_certfile": team.certificate, "ssl_keyfile": team.key} if team else {}
    server = web_server(make_app(state, address, language), seconds_to_stop=2, **tls)
    state.background.is_for_team = bool(team)
    state.start()
    try:
        server.run([address.listener])
    finally:
        state.stop()


def make_app(state: AppState, address: Address, language: str | None = None) -> ASGIApp:
    if not address.team:
        return Speaking(Guard(_app(state, ROUTERS, "alone"), address.token, address.port), language)
    for_lead = _app(state, [*ROUTERS, lead_routes.router], "lead")
    for_markers = _app(state, [marker_routes.router], "marker")
    for_lead.state.address = address

    @for_markers.exception_handler(404)
    @for_markers.exception_handler(405)
    async def not_theirs(request: Request, error: Exception) -> JSONResponse:
        return refusal(403, Notice("lead_only", "Only the lead can do that."))

    return Speaking(TeamGate(for_lead, for_markers, state.book, address), language)


def _app(state: AppState, routers: list[APIRouter], role: Role) -> FastAPI:
    app = page_app(routers, role)
    app.state.state = state
    return app
