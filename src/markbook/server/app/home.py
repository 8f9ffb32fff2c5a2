"""The app of `markbook open`: the course's page at the root, and each book's beneath it. So too under /example."""

import re
import threading

from fastapi.concurrency import run_in_threadpool
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from markbook.errors import InputError
from markbook.notices import Notice
from markbook.server.app.address import Address
from markbook.server.app.app import COURSE_ROUTERS, ROUTERS
from markbook.server.app.course_state import CourseState
from markbook.server.app.guard import Guard, refusal
from markbook.server.app.home_state import HomeState
from markbook.server.app.language import Speaking
from markbook.server.app.model_routes import recall_source
from markbook.server.app.pages import page_app
from markbook.server.hosting import web_server
from markbook.server.running import Claim

_PATH = re.compile(r"(/example(?=/))?(?:/books/(\w+)(?=/))?(.*)", re.DOTALL)
_GONE = Notice("book_gone", "This test is no longer in the course. Go back to All tests.")


class Home:
    def __init__(self, state: HomeState) -> None:
        self._state = state
        self._for_course, self._for_books = page_app(COURSE_ROUTERS, "course"), page_app(ROUTERS, "alone")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_example, key, path = _PATH.findall(scope["path"])[0]
        course = self._state.example if is_example else self._state.course
        scope = {**scope, "home": self._state, "course": course, "path": path}
        with course.in_use():
            answerer = await run_in_threadpool(self._in_book, course, key, scope) if key else self._for_course
            await answerer(scope, receive, send)

    def _in_book(self, course: CourseState, key: str, scope: Scope) -> ASGIApp:
        try:
            if (path := course.book_at(key)) is None:
                raise InputError(_GONE)
            if (scope["method"], scope["path"]) == ("POST", "/api/leave"):
                course.leave(path)
                return Response(status_code=204)
            scope["book"] = course.opened(path)
        except InputError as error:
            if scope["path"] == "/":  # The course's page says what is wrong with the book.
                return RedirectResponse(f"../../?{scope['query_string'].decode('latin-1')}")
            return refusal(404, error.on_page())
        return self._for_books


def serve(claim: Claim, address: Address, language: str | None = None) -> None:
    """Until the teacher quits."""
    recall_source()
    state = HomeState(claim, address.url)
    server = web_server(
        Speaking(Guard(Home(state), address.token, address.port), language), seconds_to_stop=2
    )

    def tidy() -> None:
        while not state.quitting.wait(1):
            for course in state.courses:
                course.tidy()
        server.should_exit = True

    threading.Thread(target=tidy, name="tidier", daemon=True).start()
    try:
        server.run([address.listener])
    finally:
        state.claim.withdraw()
        for course in state.courses:
            course.close()
