"""Running the app until she stops it."""

from markbook.book.store import Book
from markbook.server.app.address import Address
from markbook.server.app.app import make_app
from markbook.server.app.state import AppState
from markbook.server.hosting import web_server


def serve(book: Book, address: Address, notes: list[str]) -> None:
    state = AppState(book, notes)
    server = web_server(make_app(state, address.token, address.port), seconds_to_stop=2)
    state.background.start()
    try:
        server.run([address.listener])
    finally:
        state.background.stop()
