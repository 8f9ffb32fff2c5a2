"""`markbook review`."""

import os
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from markbook.cli import options
from markbook.cli.convert import Pages, Paper
from markbook.cli.output import show, tell
from markbook.errors import InputError
from markbook.notices import Notice, Phrase, Remedy
from markbook.progress import show_progress

if TYPE_CHECKING:
    from markbook.book.store import Book
    from markbook.server.app.address import Address

Sources = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="FILE|BOOK",
        help="Answers or scans to mark, a mark book, or both. With none, upload them in the page.",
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
Trust = Annotated[
    str | None,
    typer.Option(
        "--trust",
        metavar="estimate|bound|none",
        help="What --max-error limits, or none to check every answer. A new book starts on the estimate,"
        " unless --max-error is given.",
    ),
]
StartFrom = Annotated[
    list[Path] | None,
    typer.Option(
        "--start-from", metavar="BOOK", help="An earlier mark book to learn from. Repeat it for several."
    ),
]
Preview = Annotated[bool, typer.Option("--preview", help="Say what adding the files would change, and stop.")]
Decide = Annotated[
    list[str] | None,
    typer.Option(
        "--decide", metavar="DOUBT=CHOICE", help="Settle what is doubtful, such as quiz=new or student=same."
    ),
]
UndoImport = Annotated[
    bool, typer.Option("--undo-import", help="Undo the latest import, merge or separation, and stop.")
]
Merge = Annotated[
    tuple[str, str] | None,
    typer.Option(
        "--merge-question", metavar="QUESTION INTO", help="Merge a question into another, and stop."
    ),
]
Remove = Annotated[
    str | None, typer.Option("--remove-question", metavar="QUESTION", help="Remove a question, and stop.")
]
MergeStudent = Annotated[
    tuple[str, str] | None,
    typer.Option("--merge-student", metavar="STUDENT INTO", help="Merge a student into another, and stop."),
]
SeparateStudent = Annotated[
    tuple[str, int] | None,
    typer.Option(
        "--separate-student",
        metavar="STUDENT N",
        help="Make a student's Nth sitting another student's, and stop. 0 lists the sittings.",
    ),
]

Team = Annotated[
    bool, typer.Option("--team", help="Also serve the book to markers, each by a personal link.")
]
Host = Annotated[
    str | None,
    typer.Option("--host", metavar="ADDRESS", help="With --team, where to listen. 0.0.0.0 is every network."),
]
Certificate = Annotated[
    Path | None, typer.Option("--certificate", metavar="PEM", help="With --team and --key, serve HTTPS.")
]
Key = Annotated[Path | None, typer.Option("--key", metavar="PEM", help="The certificate's private key.")]
PublicUrl = Annotated[
    str | None,
    typer.Option(
        "--public-url",
        metavar="URL",
        help="With --team, the HTTPS address that markers use, such as a proxy's.",
    ),
]


@options.reads_files
def review(
    sources: Sources = None,
    book: BookPath = None,
    questions: options.Questions = None,
    pages: Pages = None,
    paper: Paper = None,
    port: Port = 0,
    no_browser: NoBrowser = False,
    max_error: MaxError = None,
    model: Model = None,
    trust: Trust = None,
    start_from: StartFrom = None,
    opinion: options.Opinion = None,
    judge: options.Judge = None,
    judge_model: options.JudgeModel = None,
    preview: Preview = False,
    decide: Decide = None,
    undo_import: UndoImport = False,
    merge_question: Merge = None,
    remove_question: Remove = None,
    merge_student: MergeStudent = None,
    separate_student: SeparateStudent = None,
    team: Team = False,
    host: Host = None,
    certificate: Certificate = None,
    key: Key = None,
    public_url: PublicUrl = None,
    *,
    reading: options.ReadingFlags,
    language: str | None = None,
) -> None:
    """Mark in the browser, a question at a time, while the model learns from each mark."""
    from markbook.api.review import change_book, open_book, preview_import
    from markbook.formats.reading import Reading
    from markbook.server.app.address import TeamHosting, listen
    from markbook.server.desktop import open_browser

    decided = {
        name.strip(): choice.strip() for name, _, choice in (one.partition("=") for one in decide or [])
    }
    if undo_import or merge_question or merge_student or separate_student or remove_question is not None:
        if preview:
            raise InputError(Notice("preview_of_nothing", "", Remedy("--preview is for adding files.")))
        said = change_book(
            sources or [],
            book,
            undo=undo_import,
            merge=merge_question,
            remove=remove_question,
            merge_student=merge_student,
            separate_student=separate_student,
            decide=decided,
        )
        return show(said)
    if preview:
        lines = preview_import(
            sources or [], book, questions=questions, decide=decided, reading=Reading(**reading)
        )
        for line in lines:
            show(line)
        return
    if not team and (host or certificate or key or public_url):
        remedy = Remedy("--host, --certificate, --key and --public-url need --team.")
        raise InputError(Notice("hosting_without_team", "", remedy))
    address = listen(port, TeamHosting(host or "localhost", certificate, key, public_url) if team else None)
    with address.listener:
        opened, notes = open_book(
            sources or [],
            book,
            questions=questions,
            pages=pages,
            paper=paper,
            model=model,
            max_error=max_error,
            trust=trust,
            start_from=start_from or (),
            opinion=opinion,
            judge=judge,
            judge_model=judge_model,
            decide=decided,
            reading=Reading(**reading),
        )
        with closing(opened), suppress(KeyboardInterrupt):
            if team:
                address = _at_usual_port(opened, address, notes, is_chosen=bool(port))
            show(address.url)
            template = "Every mark is saved at once in {book}. Press Ctrl+C to stop."
            for line in [*notes, Phrase(template, book=str(opened.path))]:
                tell(line)
            if not no_browser:
                open_browser(address.url)
            from markbook.server.app.app import serve

            show_progress(False)  # The page shows it.
            serve(opened, address, notes, language)
    if opened.stopped:
        tell(opened.stopped.placed())
    # The grader's thread may be inside a network, and tearing Python down around it can abort.
    sys.stderr.flush()
    os._exit(bool(opened.stopped))


def _at_usual_port(book: "Book", address: "Address", notes: list[str], *, is_chosen: bool) -> "Address":
    """The markers' links name the port, so the book keeps it."""
    from markbook.review.team.roster import change_roster, roster_of

    usual = roster_of(book).port
    if usual and not is_chosen:
        address = address.moved_to(usual)
        if address.port != usual:
            template = "Port {old} is in use, so the markers' links now need {new} in its place."
            notes.append(Notice("team_port_changed", template, old=usual, new=address.port))
    change_roster(book, port=address.port)
    return address
