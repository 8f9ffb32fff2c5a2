"""`markbook open` and `markbook shortcut`."""

import locale
import os
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from markbook.cli.output import show, tell
from markbook.cli.review import NoBrowser, Port
from markbook.errors import InputError
from markbook.notices import Phrase
from markbook.progress import show_progress
from markbook.translation import best_language, speaking

Folder = Annotated[
    Path | None,
    typer.Argument(
        metavar="FOLDER",
        help="A folder of mark books. By default the one that you used last, or Markbook in your Documents.",
        show_default=False,
    ),
]
FromIcon = Annotated[bool, typer.Option("--from-icon", hidden=True)]


def open_course(
    folder: Folder = None,
    port: Port = 0,
    no_browser: NoBrowser = False,
    from_icon: FromIcon = False,
    *,
    language: str | None = None,
) -> None:
    """Open your course in the browser: its tests, results and question bank. If it is running, go to it."""
    from markbook.server.desktop import log_to_file, show_failure

    if not from_icon:
        return _open(folder, port, no_browser, language)
    try:
        log_to_file()
        _open(folder, port, no_browser, language)
    except Exception as error:
        traceback.print_exc()
        with speaking(best_language(language, locale.getlocale()[0])):
            show_failure(error.placed() if isinstance(error, InputError) else repr(error))
        sys.exit(2)


def _open(folder: Path | None, port: int, no_browser: bool, language: str | None) -> None:
    from markbook.server.app.address import listen
    from markbook.server.desktop import open_browser
    from markbook.server.preferences import usual_folder
    from markbook.server.running import Claim

    claim = Claim(folder or usual_folder())
    if running := claim.take():
        show(running)
        tell(Phrase("Markbook is already running for {folder}.", folder=str(claim.folder)))
        if not no_browser:
            open_browser(running).join(5)
        return
    address = listen(port)
    with address.listener, suppress(KeyboardInterrupt):
        claim.publish(address.url)
        show(address.url)
        template = "Your tests are kept in {folder}. To stop, press Quit in the page, or Ctrl+C."
        tell(Phrase(template, folder=str(claim.folder)))
        if not no_browser:
            open_browser(address.url)
        from markbook.server.app.home import serve

        show_progress(False)  # The page shows it.
        serve(claim, address, language)
    # A grader's thread may be inside a network, and tearing Python down around it can abort.
    sys.stderr.flush()
    os._exit(0)


def shortcut(*, language: str | None = None) -> None:
    """Put an icon on your desktop that does what `markbook open` does."""
    from markbook.server.desktop import make_icon

    show(Phrase("Wrote {path}", path=str(make_icon(language))))
