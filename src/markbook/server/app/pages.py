"""An app of one page: its routes, its HTML and the files that it loads, and how it refuses."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from jinja2 import FileSystemLoader

from markbook.book.details import details_of
from markbook.book.schema import BookError, Conflict
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.reports.templating import environment
from markbook.server.app.guard import SCAN_MEGABYTES, UPLOAD_MEGABYTES, page_headers, refusal
from markbook.server.app.language import language_of_page

Role = Literal["course", "alone", "lead", "marker"]

_STATIC = Path(__file__).with_name("static")
_TYPES = {".js": "text/javascript", ".css": "text/css"}


def page_app(routers: Sequence[APIRouter], role: Role) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    for router in routers:
        app.include_router(router)
    static = {
        path.relative_to(_STATIC).as_posix(): path.read_bytes()
        for path in sorted(_STATIC.rglob("*"))
        if path.suffix in _TYPES and (role in ("lead", "marker") or path.parent.name != "team")
    }
    name = "course.html" if role == "course" else "page.html"
    template = environment(FileSystemLoader(_STATIC)).get_template(name)
    sheets = [name for name in static if name.endswith(".css")]

    @app.get("/")
    def home(request: Request) -> HTMLResponse:
        # A module's imports cannot carry the token themselves, so the page tells the browser to add it to each.
        token = quote(request.query_params["token"], safe="")
        modules = {
            f"./static/{name}": f"./static/{name}?token={token}" for name in static if name.endswith(".js")
        }
        import_map = json.dumps({"imports": modules})
        state = request.scope.get("book")
        page = template.render(
            test_name=state and details_of(state.book).of_test("").get("name"),
            token=token,
            limit=UPLOAD_MEGABYTES,
            scan_limit=SCAN_MEGABYTES,
            import_map=import_map,
            sheets=sheets,
            role=role,
            course=request.scope.get("course"),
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
