"""The app of `markbook open`: the course's page at the root, and each book's beneath it."""

import re
from contextlib import AsyncExitStack
from pathlib import Path

from fastapi.concurrency import contextmanager_in_threadpool
from starlette.types import Receive, Scope, Send

from markbook.errors import InputError
from markbook.notices import Notice
from markbook.server.app.address import Address
from markbook.server.app.app import COURSE_ROUTERS, ROUTERS
from markbook.server.app.course_state import CourseState
from markbook.server.app.guard import Guard, refusal
from markbook.server.app.language import Speaking
from markbook.server.app.pages import page_app
from markbook.server.hosting import web_server

_BOOK = re.compile(r"/books/(\w+)(/.*)")


class Home:
    def __init__(self, course: CourseState) -> None:
        self._course = course
        self._for_course, self._for_books = page_app(COURSE_ROUTERS, "course"), page_app(ROUTERS, "alone")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        course = scope["course"] = self._course
        if not (found := _BOOK.fullmatch(scope["path"])):
            return await self._for_course(scope, receive, send)
        async with AsyncExitStack() as stack:
            try:
                if (path := course.book_at(found[1])) is None:
                    raise InputError(Notice("no_such_page", "There is no such file."))
                state = await stack.enter_async_context(contextmanager_in_threadpool(course.book(path)))
            except InputError as error:
                return await refusal(404, error.on_page())(scope, receive, send)
            await self._for_books({**scope, "book": state, "path": found[2]}, receive, send)


def serve(folder: Path, address: Address, language: str | None = None) -> None:
    """Until the teacher stops it."""
    course = CourseState(folder)
    app = Speaking(Guard(Home(course), address.token, address.port), language)
    try:
        web_server(app, seconds_to_stop=2).run([address.listener])
    finally:
        course.close()
