"""Putting scans into the book, to be read later, and taking them out again."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

import polars as pl

from markbook.book import scans
from markbook.book.arrivals import Facts, facts_of
from markbook.book.planned import planned_table
from markbook.book.scans import Stack
from markbook.book.schema import read_questions
from markbook.book.store import Action, Book
from markbook.errors import InputError
from markbook.notices import Notice, Phrase, Remedy, on_page
from markbook.paper.question_paper import open_paper, propose_boxes
from markbook.paper.scans import Listing, list_scans
from markbook.review.scripts.answers import questions_of
from markbook.tables.columns import question_columns
from markbook.tables.questions import prepare_questions
from markbook.tables.responses import prepare_responses
from markbook.tables.table import Table

SCRIPT_PAGES = 60  # One script is in memory at a time.
MOST_QUESTIONS = 200
PAPER_MEGABYTES = 30

_ONE_STACK = Remedy(
    "If it is a stack of scripts, say how many pages each student has with --pages.",
    "If it is a stack of scripts, say how many pages each student has.",
)


def add_scans(
    book: Book,
    files: Sequence[Path],
    questions: Table | None = None,
    *,
    size: int | None = None,
    paper: Path | None = None,
    are_temporary: bool = False,
) -> list[Notice]:
    """Make a stack of the files that the book does not have yet. Nothing is read: that is `Reader`'s job.

    Without `questions` they are more scripts of the latest test, on its paper, or the first of a planned one.
    Files that `are_temporary` are moved beside the book until they have been read.
    """
    if size is not None and not 1 <= size <= SCRIPT_PAGES:
        raise InputError(Notice("bad_pages", "A student has from 1 to {most} pages.", most=SCRIPT_PAGES))
    listing, earlier = list_scans([file.expanduser() for file in files]), scans.stacks(book)
    known = {digest for stack in earlier for digest in stack.digests}
    digests = {path: _digest(path) for path in dict.fromkeys(scan.path for scan in listing.scans)}
    if not (new := [path for path, digest in digests.items() if digest not in known]):
        _follow_moved_files(book, {digest: path for path, digest in digests.items()}, are_temporary)
        return [Notice("scans_known", "These scans are in the book already.")]
    if questions is None and not earlier:
        questions = planned_table(book)
    if questions is None and not earlier:
        remedy = Remedy("Give them with --questions.", "Choose a file of questions, or type them.")
        raise InputError(Notice("scans_need_questions", "Scans need their questions.", remedy))
    asked, warnings = _facts_in(questions) if questions else ([], [])
    pdf = _read_paper(paper) if paper else None if questions else scans.paper_of(book, earlier[-1].id)
    blank = open_paper(pdf, str(paper or "")) if pdf else None
    pages = Listing([scan for scan in listing.scans if scan.path in new], [])
    if size is None:
        _check_one_student_each(pages, min(SCRIPT_PAGES, 2 * len(blank.pages) + 2) if blank else SCRIPT_PAGES)
    with ExitStack() as on_failure:
        kept = _keep(book, new, on_failure) if are_temporary else new
        with book.changing(scans.KIND, reshapes=True) as action:
            # A student's own file may bear their name.
            title = new[0].stem if size and len(new) == 1 and len(pages.scans) >= 2 * size else ""
            name = title or (paper.stem if paper else on_page(Phrase("On paper")))
            numbers = _add_questions(book, action, asked, name) if asked else earlier[-1].questions
            paths = [str(path.absolute()) for path in kept]
            stack = Stack(0, title, numbers, size, [digests[path] for path in new], paths, len(pages.scans))
            if blank:
                same = (one for one in earlier[::-1] if one.questions == numbers)
                twin = next((one for one in same if scans.paper_of(book, one.id) == pdf), None)
                stack.boxes = twin.boxes if twin else propose_boxes(blank, questions_of(book, stack))
                stack.are_boxes_checked = bool(twin and twin.are_boxes_checked)
            action.database.add("stacks", facts=scans.facts_of(stack), paper=pdf)
            columns = [
                "student_id",
                "student_name",
                "question_id",
                "question",
                "answer",
                "scan",
                "scan_doubt",
            ]
            action.database.put_setting("columns", list(dict.fromkeys([*book.settings["columns"], *columns])))
            action.record("pages", None, stack.pages)
        on_failure.pop_all()
    template = "Pages to read: {pages:,}. You can start marking as soon as the first script is read."
    return [Notice("scans_added", template, pages=stack.pages), *listing.warnings, *warnings]


def remove_stack(book: Book, number: int) -> None:
    """With its answers and their marks, and the questions that nothing else answers."""
    with book.changing(scans.KIND, reshapes=True) as action:
        stack, database = scans.stack_numbered(book, number), action.database
        for script in scans.scripts_of(book, number):
            for answer in script.answers.values():
                database.execute("DELETE FROM answers WHERE id = ?", (answer,))
        database.execute("DELETE FROM stacks WHERE id = ?", (number,))
        shared = {question for other in scans.stacks(book) for question in other.questions.values()}
        for question in set(stack.questions.values()) - shared:
            if not book.query("SELECT 1 FROM answers WHERE question = ? LIMIT 1", question):
                database.execute("DELETE FROM changes WHERE question = ?", (question,))
                database.execute("DELETE FROM questions WHERE id = ?", (question,))
        action.record("pages", stack.pages, None)
    discard_uploads(book, stack.files)


def discard_uploads(book: Book, files: Sequence[str]) -> None:
    """Only the copies that were kept beside the book. The teacher's own files are never touched."""
    waiting = _waiting_room(book)
    for folder in {Path(file).parent.parent for file in files}:
        if folder.parent == waiting and folder.name != "..":
            shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        waiting.rmdir()


def _waiting_room(book: Book) -> Path:
    return book.path.absolute().with_name(f"{book.path.name}.unread")


def _keep(book: Book, files: list[Path], on_failure: ExitStack) -> list[Path]:
    try:
        _waiting_room(book).mkdir(mode=0o700, exist_ok=True)
        folder = Path(mkdtemp(dir=_waiting_room(book)))
        kept = [folder / str(at) / file.name for at, file in enumerate(files)]
        on_failure.callback(discard_uploads, book, list(map(str, kept)))
        for file, place in zip(files, kept, strict=True):
            place.parent.mkdir()
            shutil.move(file, place)
    except OSError as error:
        template = "The scans could not be kept beside the mark book: {reason}."
        raise InputError(Notice("scans_not_kept", template, reason=error.strerror)) from error
    return kept


def _follow_moved_files(book: Book, given: dict[str, Path], are_temporary: bool) -> None:
    """So that giving the same files again carries on with a stack that had lost them."""
    for stack in scans.stacks(book):
        if given.keys() >= set(stack.digests) and not all(Path(file).exists() for file in stack.files):
            with ExitStack() as on_failure, book.changing(scans.KIND) as action:
                files = [given[digest] for digest in stack.digests]
                files = _keep(book, files, on_failure) if are_temporary else files
                scans.save(action.database, replace(stack, files=[str(file.absolute()) for file in files]))
                on_failure.pop_all()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_paper(path: Path) -> bytes:
    if not path.expanduser().is_file():
        raise InputError(Notice("no_such_file", "There is no such file."), file=path)
    if path.expanduser().stat().st_size > PAPER_MEGABYTES * 2**20:
        template = "A blank question paper may be at most {most} MB."
        raise InputError(Notice("paper_too_large", template, most=PAPER_MEGABYTES), file=path)
    return path.expanduser().read_bytes()


def _check_one_student_each(listing: Listing, most: int) -> None:
    [((path, _), pages)] = Counter((scan.path, scan.name) for scan in listing.scans).most_common(1)
    if pages > most:
        template = "This has {pages:,} pages, which is too many for one student."
        raise InputError(Notice("script_too_long", template, _ONE_STACK, pages=pages), file=path)


def _facts_in(table: Table) -> tuple[list[Facts], list[Notice]]:
    """As an import of typed answers to these questions would store them."""
    table = prepare_questions(table).table
    if not 0 < table.frame.height <= MOST_QUESTIONS:
        template = "A test on paper has from 1 to {most} questions."
        raise table.error(Notice("too_many_questions", template, most=MOST_QUESTIONS))
    if table.text("question_id").is_duplicated().any():
        template = "Each question on paper needs a number of its own. Give one test's questions."
        raise table.error(Notice("numbers_repeat", template), column="question_id")
    frame = table.frame.select(question_columns(table.frame.columns)).with_columns(answer=pl.lit("-"))
    return facts_of(prepare_responses(Table(frame))), [
        one for one in table.warnings if isinstance(one, Notice)
    ]


def _add_questions(book: Book, action: Action, asked: list[Facts], name: str) -> dict[str, int]:
    """Another class's scripts go under the same questions. Any other test gets a name of its own."""
    held = read_questions(book.database).values()
    names = ("question_id", "question")
    for quiz in dict.fromkeys(one.quiz for one in held):
        own = {tuple(map(one.facts.get, names)): one.id for one in held if one.quiz == quiz}
        is_named_so = asked[0].get("assessment", quiz) == quiz
        if is_named_so and all(
            facts.get("question") and tuple(map(facts.get, names)) in own for facts in asked
        ):
            return {facts["question_id"]: own[tuple(map(facts.get, names))] for facts in asked}
    stem, taken = asked[0].get("assessment") or (name if held else ""), {one.quiz for one in held}
    quiz = next(
        one for one in (stem, *(f"{stem} ({n})" for n in range(2, len(taken) + 3))) if one not in taken
    )
    numbers = {}
    for facts in asked:
        facts = {name: cell for name, cell in (facts | {"assessment": quiz}).items() if cell}
        numbers[facts["question_id"]] = action.database.add("questions", facts=facts)
    return numbers
