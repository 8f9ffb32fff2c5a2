"""Starting the app with no terminal: the icon on the desktop, and a page for what goes wrong before the app can."""

import os
import secrets
import sys
import threading
import time
import webbrowser
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from markbook.files import explained
from markbook.notices import Phrase, on_page
from markbook.server.listener import LOOPBACK
from markbook.server.preferences import own_folder

_SECONDS_SHOWN = 120


def open_browser(url: str) -> threading.Thread:
    """Some browsers do not return until they are closed."""
    thread = threading.Thread(target=webbrowser.open, args=(url,), daemon=True)
    thread.start()
    return thread


def make_icon(language: str | None = None) -> Path:
    """It runs this very Python, so it needs nothing on the PATH."""
    import pyshortcuts

    python = Path(sys.executable)
    with explained(own_folder()):
        made = pyshortcuts.make_shortcut(
            f"-m markbook open --from-icon{f' --language {language}' if language else ''}",
            name="Markbook",
            description=on_page(Phrase("Mark tests and follow your course")),
            icon=str(_picture(own_folder() / f"icon.{pyshortcuts.ico_ext[-1]}")),
            working_dir=str(own_folder()),  # Python would import from her home folder.
            terminal=False,
            # The library quotes it only on Windows, where pythonw is the one without a console.
            executable=str(python.with_name("pythonw.exe")) if os.name == "nt" else f'"{python}"',
        )
    return Path(made.desktop_dir, made.target)


def _picture(path: Path) -> Path:
    from PIL import Image, ImageDraw

    picture = Image.new("RGBA", (1024, 1024))
    pen = ImageDraw.Draw(picture)
    pen.rounded_rectangle((32, 32, 992, 992), 240, "#1d5c54")
    pen.line([(256, 544), (448, 736), (768, 288)], "white", 120, joint="curve")
    picture.resize((256, 256)).save(path)
    return path


def log_to_file() -> None:
    """An icon's output goes nowhere, or to a log that others may read, and the app's address is a secret."""
    sys.stdout = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
    sys.stderr = (own_folder() / "log.txt").open("w", 1, "utf-8", "backslashreplace")


def show_failure(why: str) -> None:
    """In the browser, from a server that needs nothing but Python, and that stops once the page has been read."""
    title, path, was_read = (
        on_page(Phrase("Markbook could not start")),
        f"/{secrets.token_urlsafe()}",
        threading.Event(),
    )
    page = f"<!doctype html><meta charset=utf-8><title>{title}</title><h1>{title}</h1><p>{escape(on_page(why))}</p>"

    class FailurePage(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if self.path != path:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(page.encode(errors="replace"))
            was_read.set()

        def log_message(self, format: str, *args: object) -> None:
            """There may be nowhere to log to."""

    with ThreadingHTTPServer((LOOPBACK, 0), FailurePage) as server:
        open_browser(f"http://{LOOPBACK}:{server.server_port}{path}")
        server.timeout, deadline = 0.2, time.monotonic() + _SECONDS_SHOWN
        while not was_read.is_set() and time.monotonic() < deadline:
            server.handle_request()
