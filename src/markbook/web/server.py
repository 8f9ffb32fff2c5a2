"""Running the app until she stops it."""

from markbook.book.store import Book
from markbook.hosting.running import web_server
from markbook.web.address import Address
from markbook.web.app import make_app
from markbook.web.session import Session


def serve(book: Book, address: Address, notes: list[str]) -> None:
    session = Session(book, notes)
    server = web_server(make_app(session, address.token, address.port), seconds_to_stop=2)
    session.background.start()
    try:
        server.run([address.listener])
    finally:
        session.background.stop()
