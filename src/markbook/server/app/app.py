"""The routes, the page and its files, behind the guard."""

from importlib.resources import files

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp

from markbook.book.schema import BookError, Conflict
from markbook.errors import InputError
from markbook.server.app import finish_routes, import_routes, marking_routes, student_routes
from markbook.server.app.guard import UPLOAD_MEGABYTES, Guard
from markbook.server.app.state import AppState

_TYPES = {"js": "text/javascript", "css": "text/css"}


def make_app(state: AppState, token: str, port: int) -> ASGIApp:
    app = FastAPI(openapi_url=None)
    app.state.state = state
    for routes in (marking_routes, import_routes, student_routes, finish_routes):
        app.include_router(routes.router)
    static = {
        file.name: file.read_text(encoding="utf-8")
        for file in (files("markbook.server.app") / "static").iterdir()
    }
    page = static.pop("page.html").replace("{token}", token).replace("{limit}", str(UPLOAD_MEGABYTES))

    @app.get("/")
    async def home() -> HTMLResponse:
        return HTMLResponse(page)

    @app.get("/static/{name}")
    async def static_file(name: str) -> Response:
        if name not in static:
            return JSONResponse({"error": "There is no such file."}, 404)
        return Response(static[name], media_type=_TYPES[name.rpartition(".")[2]])

    @app.exception_handler(InputError)
    async def refused(request: Request, error: InputError) -> JSONResponse:
        status = 409 if isinstance(error, Conflict) else 503 if isinstance(error, BookError) else 400
        return JSONResponse({"error": str(error)}, status)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return JSONResponse({"error": f"{first['loc'][-1]}: {first['msg']}."}, 422)

    @app.exception_handler(UnicodeEncodeError)
    async def half_a_character(request: Request, error: UnicodeEncodeError) -> JSONResponse:
        return JSONResponse({"error": "This text holds a broken character. Nothing was changed."}, 400)

    return Guard(app, token, port)
