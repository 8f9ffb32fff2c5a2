"""From what was named on the command line to an open book that holds it."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from markbook.api.book_settings import check_opinion, checked, configure
from markbook.book import imports, sheets, students
from markbook.book.doubts import Decisions, Undecided
from markbook.book.incoming import read_files
from markbook.book.preview import ImportReport
from markbook.book.questions import merge_questions, question_named, remove_question
from markbook.book.schema import SUFFIX, books_among
from markbook.book.store import Book
from markbook.book.undoing import undo_import
from markbook.errors import InputError
from markbook.formats.reading import AS_GUESSED, Reading
from markbook.formats.responses import read_questions
from markbook.notices import Notice, Remedy
from markbook.paper.kinds import are_scans
from markbook.tables.responses import Responses

UNNAMED = Path(f"marks{SUFFIX}")


def open_book(
    sources: Sequence[Path],
    path: Path | None = None,
    *,
    questions: Path | None = None,
    pages: int | None = None,
    paper: Path | None = None,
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
    turns off the opinion, the judge or the earlier books. Scans are only listed: the app reads them.
    """
    path, files, must_exist = _book_and_files(sources, path)
    scans = [file for file in files if are_scans([file.expanduser()])]
    files = [file for file in files if file not in scans]
    if (pages is not None or paper) and not scans:
        raise InputError(Notice("no_scans_given", "", Remedy("--pages and --paper are for scans.")))
    given = {"max_error": max_error, "trust": trust, "judge_model": judge_model}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    for name, value, off in (
        ("model", model, "default"),
        ("opinion", opinion, "none"),
        ("judge", judge, "none"),
    ):
        if value is not None:
            settings[name] = None if value == off else value
    if start_from:
        settings["earlier"] = [earlier for earlier in start_from if earlier != Path("none")]
    is_new = not must_exist and not path.exists()
    if is_new:
        settings.setdefault("trust", "estimate" if max_error is None else "bound")
    with ExitStack() as on_failure:
        if is_new:
            on_failure.callback(path.unlink, missing_ok=True)
        book = on_failure.enter_context(closing(Book(path, create=not must_exist)))
        settings, said = checked(settings, book.settings), []
        if files or (questions and not scans):
            responses, report = add_files(
                book, files, questions, reading, decide, opinion=settings.get("opinion")
            )
            said = [*report.sentences(), *responses.table.warnings, *responses.table.notes]
        if scans:
            from markbook.review.scripts.adding import add_scans

            said += add_scans(
                book, scans, read_questions(questions, reading.encoding), size=pages, paper=paper
            )
        said += configure(book, settings)
        on_failure.pop_all()
    return book, list(dict.fromkeys(said))


def add_files(
    book: Book,
    files: Sequence[Path],
    questions: Path | None = None,
    reading: Reading = AS_GUESSED,
    decide: Mapping[str, str] | None = None,
    *,
    is_preview: bool = False,
    opinion: str | None = None,
    beside: Path | None = None,
) -> tuple[Responses, ImportReport]:
    """What was read and what it changed, for the command line and the app alike.

    The table's notes and warnings are made true of the book. `opinion` is a column that must be there, and
    `beside` the place of a book that is yet to be made, whose neighbours may know how to read the files.
    """
    if are_scans(files):
        remedy = Remedy("They have no preview: leave out --preview.", "Add them under Paper.")
        raise InputError(Notice("scans_as_table", "These are scans.", remedy))
    reading, settings, notes = sheets.settle(
        beside or book.path, book.settings["column_roles"], files, reading
    )
    decisions = Decisions(decide)
    responses = read_files(book, files, questions, reading, decisions)
    table = responses.table
    check_opinion(opinion, [*book.settings["columns"], *table.frame.columns])
    names = [file.name for file in [*files, *filter(None, [questions])]]
    report = imports.run_import(
        book, responses, decisions, is_preview=is_preview, names=names, settings=settings
    )
    table.notes[:] = [*notes, *filter(_holds_in_a_book, table.notes)]
    table.warnings[:] = [*filter(_holds_in_a_book, table.warnings), *report.warnings]
    if book.settings["earlier"] and not is_preview:  # New questions may repeat theirs.
        with suppress(InputError):  # The page says so if one of them is missing.
            table.notes.extend(configure(book, {"earlier": book.settings["earlier"]}))
    return responses, report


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
            responses, report = add_files(
                book, files, questions, reading, decide, is_preview=True, beside=path
            )
    said = [*responses.table.warnings, *responses.table.notes]
    undecided = [doubt for doubt in report.doubts if doubt.chosen is None]
    last = str(Undecided(undecided)) if undecided else Notice("only_previewed", "Nothing was changed.")
    return [*report.lines(), *report.sentences(only_left_out=True), *said, last]


def change_book(
    sources: Sequence[Path],
    path: Path | None = None,
    *,
    undo: bool = False,
    merge: Sequence[str] | None = None,
    remove: str | None = None,
    merge_student: Sequence[str] | None = None,
    separate_student: tuple[str, int] | None = None,
    decide: Mapping[str, str] | None = None,
) -> str:
    """Undo the latest import, merge or remove questions, or merge or separate students. Says what was done."""
    path, files, _ = _book_and_files(sources, path)
    if files or sum(map(bool, (undo, merge, remove is not None, merge_student, separate_student))) != 1:
        raise InputError(Notice("one_change", "Name a mark book alone, and make one change to it at a time."))
    with closing(Book(path)) as book:
        if undo:
            return undo_import(book, None, decide)
        if merge_student:
            return students.merge_students(
                book, *(students.student_named(book, name) for name in merge_student)
            )
        if separate_student:
            name, sitting = separate_student
            return students.separate_student(book, students.student_named(book, name), sitting)
        numbers = [question_named(book, name) for name in merge or [remove or ""]]
        titles = [book.layout.questions[number].title for number in numbers]
        if merge:
            merge_questions(book, *numbers)
            return Notice("questions_merged", "Merged '{one}' into '{into}'.", one=titles[0], into=titles[1])
        remove_question(book, *numbers)
        template = "Removed '{question}'. It can be put back in the app, under Add files."
        return Notice("question_removed", template, question=titles[0])


def _book_and_files(sources: Sequence[Path], path: Path | None) -> tuple[Path, list[Path], bool]:
    """Also whether the book was named among the sources, and so must exist."""
    named = books_among(sources)
    files = [source for source in sources if source.expanduser() not in named]
    if len({book.resolve() for book in [*named, *filter(None, [path])]}) > 1:
        raise InputError(Notice("several_books", "Name one mark book at a time."))
    for file in files:
        if not file.expanduser().exists():
            raise InputError(Notice("no_such_file", "There is no such file."), file=file)
    path = named[0] if named else path or (files[0].expanduser().with_suffix(SUFFIX) if files else UNNAMED)
    return path, files, bool(named)


def _holds_in_a_book(said: str) -> bool:
    """The reader guesses a maximum from the file alone. The import says which the book does not know either."""
    return getattr(said, "code", None) != "maximum_guessed"
