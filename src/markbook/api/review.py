"""From what was named on the command line to an open book that holds it."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from markbook.book import imports, sheets
from markbook.book.doubts import Undecided
from markbook.book.preview import ImportReport
from markbook.book.questions import merge_questions, question_named, remove_question
from markbook.book.schema import SUFFIX, books_among
from markbook.book.store import Book
from markbook.book.undoing import undo_import
from markbook.errors import InputError
from markbook.formats.reading import AS_GUESSED, Reading
from markbook.grading.acceptance.policy import check_max_error
from markbook.judge import judge_of

UNNAMED = Path(f"marks{SUFFIX}")
_NONE = Path("none")
TRUSTS = ("estimate", "bound", "none")


def open_book(
    sources: Sequence[Path],
    path: Path | None = None,
    *,
    questions: Path | None = None,
    reading: Reading = AS_GUESSED,
    model: str | None = None,
    max_error: float | None = None,
    trust: str | None = None,
    start_from: Sequence[Path] = (),
    opinion: str | None = None,
    judge: str | None = None,
    judge_model: str | None = None,
    decide: Mapping[str, str] | None = None,
) -> tuple[Book, list[str]]:
    """The book, and what there is to say about the files added to it. Bad input leaves no new book behind.

    The book keeps the settings for next time. The model "default" goes back to the shipped one, and "none"
    turns off the opinion, the judge or the earlier books.
    """
    path, files, must_exist = _book_and_files(sources, path)
    settings = _settings(model, max_error, trust, opinion, judge, judge_model)
    for earlier in start_from:
        if earlier != _NONE:
            Book(earlier.expanduser(), read_only=True).close()
    is_new = not must_exist and not path.exists()
    if is_new:
        settings.setdefault("trust", "estimate" if max_error is None else "bound")
    with ExitStack() as on_failure:
        if is_new:
            on_failure.callback(path.unlink, missing_ok=True)
        book = on_failure.enter_context(closing(Book(path, create=not must_exist)))
        said: list[str] = []
        if files or questions:
            report, said = _add(book, path, files, questions, reading, decide, opinion=opinion)
            said = [*report.sentences(), *said]
        else:
            _check_opinion(opinion, book.settings["columns"])
        book.configure(**settings)
        said += _start_from(book, start_from, has_files=bool(files))
        on_failure.pop_all()
    return book, said


def preview_import(
    sources: Sequence[Path],
    path: Path | None = None,
    *,
    questions: Path | None = None,
    reading: Reading = AS_GUESSED,
    decide: Mapping[str, str] | None = None,
) -> list[str]:
    """What adding the files would do. Nothing is added, and no book is made."""
    path, files, must_exist = _book_and_files(sources, path)
    with TemporaryDirectory(prefix="markbook-") as folder:
        stand_in = path if must_exist or path.exists() else Path(folder, path.name)
        with closing(Book(stand_in, create=not must_exist)) as book:
            report, said = _add(book, path, files, questions, reading, decide, is_preview=True)
    undecided = [doubt for doubt in report.doubts if doubt.chosen is None]
    last = str(Undecided(undecided)) if undecided else "Nothing was changed."
    return [*report.lines(), *report.sentences(only_left_out=True), *said, last]


def change_book(
    sources: Sequence[Path],
    path: Path | None = None,
    *,
    undo: bool = False,
    merge: Sequence[str] | None = None,
    remove: str | None = None,
    decide: Mapping[str, str] | None = None,
) -> str:
    """Undo the latest import, merge one question into another, or remove one. Says what was done."""
    path, files, _ = _book_and_files(sources, path)
    if files or undo + bool(merge) + (remove is not None) != 1:
        raise InputError("Name a mark book alone, and make one change to it at a time.")
    with closing(Book(path)) as book:
        if undo:
            return undo_import(book, None, decide)
        numbers = [question_named(book, name) for name in merge or [remove or ""]]
        titles = [book.layout.questions[number].title for number in numbers]
        if merge:
            merge_questions(book, *numbers)
            return f"Merged '{titles[0]}' into '{titles[1]}'."
        remove_question(book, *numbers)
        return f"Removed '{titles[0]}'. It can be put back in the app, under Add files."


def _book_and_files(sources: Sequence[Path], path: Path | None) -> tuple[Path, list[Path], bool]:
    """Also whether the book was named among the sources, and so must exist."""
    named = books_among(sources)
    files = [source for source in sources if source.expanduser() not in named]
    if len({book.resolve() for book in [*named, *filter(None, [path])]}) > 1:
        raise InputError("Name one mark book at a time.")
    for file in files:
        if not file.expanduser().exists():
            raise InputError("There is no such file.", file=file)
    path = named[0] if named else path or (files[0].expanduser().with_suffix(SUFFIX) if files else UNNAMED)
    return path, files, bool(named)


def _settings(
    model: str | None,
    max_error: float | None,
    trust: str | None,
    opinion: str | None,
    judge: str | None,
    judge_model: str | None,
) -> dict[str, object]:
    settings: dict[str, object] = {}
    if max_error is not None:
        check_max_error(max_error)
        settings["max_error"] = max_error
    if trust is not None:
        if trust not in TRUSTS:
            raise InputError(f"The trust is one of {', '.join(TRUSTS)}, not '{trust}'.")
        settings["trust"] = trust
    if model == "default":
        settings["model"] = None
    elif model is not None:
        from markbook.api.grade import Grader

        Grader.load(model)
        settings["model"] = str(Path(model).resolve())
    if "none" not in (opinion or "none", judge or "none"):
        raise InputError("Give one second opinion: either a column with --opinion, or a model with --judge.")
    if opinion is not None:
        settings |= (
            {"opinion": None}
            if opinion == "none"
            else {"opinion": opinion, "judge": None, "judge_model": None}
        )
    if judge == "none":
        settings |= dict.fromkeys(("judge", "judge_model", "judge_agreed"))
    elif judge_of(judge, judge_model):
        settings |= {"judge": judge, "judge_model": judge_model, "opinion": None}
    return settings


def _add(
    book: Book,
    path: Path,
    files: list[Path],
    questions: Path | None,
    reading: Reading,
    decide: Mapping[str, str] | None,
    *,
    opinion: str | None = None,
    is_preview: bool = False,
) -> tuple[ImportReport, list[str]]:
    first = sheets.first_sheet([file.expanduser() for file in files], reading)
    columns = reading.columns
    recalled = sheets.recall(path, first) if first and not columns else {}
    responses = imports.read_files(book, files, questions, replace(reading, columns=columns or recalled))
    _check_opinion(opinion, [*book.settings["columns"], *responses.table.frame.columns])
    settings = (
        {"column_roles": sheets.with_choice(book.settings["column_roles"], first, columns)}
        if first and columns
        else {}
    )
    names = [file.name for file in [*files, *filter(None, [questions])]]
    report = imports.run_import(
        book, responses, decide, is_preview=is_preview, names=names, settings=settings
    )
    return report, [*responses.table.warnings, *[sheets.REMEMBERED] * bool(recalled), *responses.table.notes]


def _start_from(book: Book, paths: Sequence[Path], *, has_files: bool) -> list[str]:
    """New questions may repeat those of the books that it already starts from."""
    from markbook.review.earlier import start_from

    if paths:
        return start_from(book, [path for path in paths if path != _NONE])
    with suppress(InputError):  # The page says so if one of them is missing.
        return start_from(book, list(map(Path, book.settings["earlier"]))) if has_files else []
    return []


def _check_opinion(opinion: str | None, columns: Sequence[str]) -> None:
    if opinion not in (None, "none", *columns):
        raise InputError(f"There is no column '{opinion}' to take as the opinion.")
