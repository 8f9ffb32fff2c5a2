"""The language of a request: as chosen on the page, else as the app was started, else the browser's."""

from typing import Any

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from markbook.notices import Phrase, on_page
from markbook.translation import (
    best_language,
    catalogue,
    current_language,
    language_tag,
    languages,
    messages,
    speaking,
)

_COOKIE = "markbook-language"
_OWN_NAME = Phrase("English")  # Each catalogue gives its own language's name.


class Speaking:
    def __init__(self, app: ASGIApp, language: str | None = None) -> None:
        self._app, self._language = app, language

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        browsers = (tag.partition(";")[0] for tag in request.headers.get("accept-language", "").split(","))
        with speaking(best_language(request.cookies.get(_COOKIE), self._language, *browsers)):
            await self._app(scope, receive, send)


def language_of_page() -> dict[str, Any]:
    """What static/language.js needs. A page may run no formula, so it is given the plural form of each number."""
    form = getattr(catalogue(), "plural", lambda number: int(number != 1))
    names = {}
    for language in languages():
        with speaking(language):
            names[language] = on_page(_OWN_NAME)
    return {
        "tag": language_tag(),
        "code": current_language(),
        "names": names,
        "cookie": _COOKIE,
        "messages": messages(),
        "forms": [form(number) for number in range(200)],
    }
