"""The web server, set up to answer promptly while another thread marks."""

import sys
from typing import Any

import uvicorn
from starlette.types import ASGIApp

# A request gives up the interpreter at each read, write and query. With the usual 5 ms, it would wait that long
# each time for the grader's thread.
_SWITCH_INTERVAL = 0.0003  # seconds


def web_server(app: ASGIApp, *, seconds_to_stop: int, **settings: Any) -> uvicorn.Server:
    sys.setswitchinterval(_SWITCH_INTERVAL)
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # An address may hold a token, or a student's text.
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_keep_alive=60,
        timeout_graceful_shutdown=seconds_to_stop,
        **settings,
    )
    return uvicorn.Server(config)
