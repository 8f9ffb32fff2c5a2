"""From what was named on the command line to an open book that holds it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from markbook.api.grade import Grader
from markbook.book import imports
from markbook.book.schema import SUFFIX, books_among
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.grading.policy import check_max_error

UNNAMED = Path(f"marks{SUFFIX}")


def open_book(
    sources: Sequence[Path],
    path: Path | None = None,
    *,
    questions: Path | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    model: str | None = None,
    max_error: float | None = None,
) -> tuple[Book, list[str]]:
    """The book, and what there is to say about the files added to it. Bad input leaves no new book behind.

    The book keeps `model` and `max_error` for next time; the model "default" goes back to the shipped one.
    """
    named = books_among(sources)
    files = [source for source in sources if source.expanduser() not in named]
    if len({book.resolve() for book in [*named, *filter(None, [path])]}) > 1:
        raise InputError("Name one mark book at a time.")
    settings: dict[str, object] = {}
    if max_error is not None:
        check_max_error(max_error)
        settings["max_error"] = max_error
    if model == "default":
        settings["model"] = None
    elif model is not None:
        Grader.load(model)
        settings["model"] = str(Path(model).resolve())
    responses = imports.read_files(None, files, questions, columns, encoding, sheet) if files else None
    path = named[0] if named else path or (files[0].with_suffix(SUFFIX) if files else UNNAMED)
    if questions and not files and not path.exists():
        raise InputError("Give a file of answers as well.", file=questions)
    if not path.exists():
        settings["trust"] = "estimate" if max_error is None else "bound"
    book = Book(path, create=not named)
    try:
        if questions and not files:
            responses = imports.read_files(book, [], questions, encoding=encoding)
        said = (
            []
            if responses is None
            else [*imports.add_responses(book, responses), *responses.table.warnings, *responses.table.notes]
        )
        book.configure(**settings)
    except InputError:
        book.close()
        raise
    return book, said
