"""Running the app until she stops it."""

import sys

import uvicorn

from markbook.book.store import Book
from markbook.web.address import Address
from markbook.web.app import make_app
from markbook.web.session import Session

# A request gives up the interpreter at each read, write and query. With the usual 5 ms, it would wait that long
# each time for the grader's thread.
_SWITCH_INTERVAL = 0.0003  # seconds


def serve(book: Book, address: Address, notes: list[str]) -> None:
    session = Session(book, notes)
    app = make_app(session, address.token, address.port)
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # Each address holds the token.
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_keep_alive=60,
        timeout_graceful_shutdown=2,
    )
    sys.setswitchinterval(_SWITCH_INTERVAL)
    session.background.start()
    try:
        uvicorn.Server(config).run([address.listener])
    finally:
        session.background.stop()
