"""`markbook open`."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from markbook.cli.review import NoBrowser, Port, open_browser
from markbook.progress import show_progress


def open_course(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER")], port: Port = 0, no_browser: NoBrowser = False
) -> None:
    """Open the home page for a folder of mark books."""
    from markbook.server.app.address import listen

    address = listen(port)
    with address.listener, suppress(KeyboardInterrupt):
        print(address.url, flush=True)
        if not no_browser:
            open_browser(address.url)
        from markbook.server.app.home import serve

        show_progress(False)
        folder.mkdir(parents=True, exist_ok=True)
        serve(folder.resolve(), address)
    os._exit(0)
