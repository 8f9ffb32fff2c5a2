"""`markbook review`."""

import os
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from markbook.cli import options
from markbook.cli.output import printable
from markbook.progress import show_progress

Sources = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="FILE|BOOK",
        help="Answers to mark, a mark book, or both. With none, upload them in the page.",
        show_default=False,
    ),
]
BookPath = Annotated[
    Path | None,
    typer.Option(
        "--book",
        metavar="PATH",
        help="The mark book to make or add to. By default it is beside the first file.",
    ),
]
Port = Annotated[
    int,
    typer.Option(
        "--port", metavar="N", min=0, max=65535, help="By default, any free one.", show_default=False
    ),
]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Only print the address.")]
Model = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="DIR",
        help='A folder made by `markbook train`, or "default". The book remembers it.',
    ),
]
MaxError = Annotated[
    float | None,
    typer.Option(
        "--max-error", metavar="P", help="As for `grade`: 0.05 unless given. The book remembers it."
    ),
]


@options.reads_files
def review(
    sources: Sources = None,
    book: BookPath = None,
    questions: options.Questions = None,
    port: Port = 0,
    no_browser: NoBrowser = False,
    max_error: MaxError = None,
    model: Model = None,
    *,
    reading: options.Reading,
) -> None:
    """Mark in the browser, a question at a time, while the model learns from each mark."""
    from markbook.api.review import open_book
    from markbook.server.app.address import listen

    address = listen(port)
    with address.listener:
        opened, notes = open_book(
            sources or [],
            book,
            questions=questions,
            model=model,
            max_error=max_error,
            **reading,
        )
        with closing(opened), suppress(KeyboardInterrupt):
            print(address.url, flush=True)
            for line in [*notes, f"Every mark is saved at once in {opened.path}. Press Ctrl+C to stop."]:
                print(printable(line), file=sys.stderr)
            if not no_browser:
                _open_browser(address.url)
            from markbook.server.app.app import serve

            show_progress(False)  # The page shows it.
            serve(opened, address, notes)
    # The grader's thread may be inside a network, and tearing Python down around it can abort.
    sys.stderr.flush()
    os._exit(0)


def _open_browser(url: str) -> None:
    import threading
    import webbrowser

    # Some browsers do not return until they are closed.
    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
