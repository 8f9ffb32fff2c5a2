"""The service as a web server."""

import uvicorn

from markbook.server.hosting import web_server
from markbook.server.service import limits
from markbook.server.service.app import make_app
from markbook.server.service.models import Models


def make_server(models: Models, key: str | None) -> uvicorn.Server:
    return web_server(make_app(models, key), seconds_to_stop=limits.SECONDS_TO_STOP, log_config=None)
