"""Tests written on paper, as the book holds them: stacks of scans, a script for each student, and their pages.

An answer's `scan` cell names its script and question. Its picture is not stored, but cut from the pages by their
regions. Pages stay in the file, and only one script's are in memory at a time.
"""

import json
import re
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, NamedTuple

from markbook.book.schema import Answer, Conflict, Database
from markbook.book.store import Book
from markbook.notices import Notice, Remedy
from markbook.paper.values import Box, Page, Region

KIND = "scans"  # Of every action on them.

_SCAN = re.compile(r"script (\d{1,9}), question (.+)", re.DOTALL)
_GONE = Notice("script_gone", "These scans are no longer in the mark book.")


@dataclass
class Stack:
    """Scans that were added together. `facts` in the file is all of it but the id."""

    id: int
    title: str
    questions: dict[str, int]  # The book's question for each `question_id`.
    size: int | None  # Pages a student. None where each file is one student's.
    digests: list[str]  # Of its files, so that none is added twice.
    files: list[str]  # Where they are, until they have been read.
    pages: int
    read: int = 0
    boxes: list[Region] | None = None  # On its question paper, if it has one.
    are_boxes_checked: bool = False


@dataclass
class Script:
    id: int
    stack: int
    answers: dict[str, int]  # By `question_id`.
    corrected: list[str] = field(default_factory=list)  # The questions whose text is the teacher's own.
    is_named: bool = False  # She has confirmed whose it is.
    version: int = 0

    @property
    def label(self) -> str:
        """Its `student_id` until it is named, unless it was a file of its own."""
        return f"Script {self.id}"


@dataclass
class Leaf:
    """A page in its place."""

    id: int
    script: int
    regions: list[Region]
    is_edited: bool = False  # The regions are the teacher's, and are not found afresh.


class OpenScript(NamedTuple):
    script: Script
    leaves: list[Leaf]
    pages: list[Page]

    @property
    def regions(self) -> list[Region]:
        return [replace(one, page=at) for at, leaf in enumerate(self.leaves) for one in leaf.regions]


def scan_cell(script: int, question_id: str) -> str:
    return f"script {script}, question {question_id}"


def scan_of(answer: Answer) -> tuple[int, str] | None:
    """Its script and `question_id`. A cell that came in a file may name another book's."""
    found = _SCAN.fullmatch(answer.cells.get("scan", ""))
    return (int(found[1]), found[2]) if found else None


def stacks(book: Book) -> list[Stack]:
    found = (Stack(number, **_loaded(facts)) for number, facts in book.query("SELECT id, facts FROM stacks"))
    return list(found)


def stack_numbered(book: Book, number: int) -> Stack:
    for stack in stacks(book):
        if stack.id == number:
            return stack
    raise Conflict(_GONE)


def paper_of(book: Book, stack: int) -> bytes | None:
    return next((paper for (paper,) in book.query("SELECT paper FROM stacks WHERE id = ?", stack)), None)


def scripts_of(book: Book, stack: int) -> list[Script]:
    rows = book.query("SELECT id, facts FROM scripts WHERE stack = ? ORDER BY id", stack)
    return [Script(number, stack, **_loaded(facts)) for number, facts in rows]


def script_numbered(book: Book, number: int) -> Script | None:
    rows = book.query("SELECT stack, facts FROM scripts WHERE id = ?", number)
    return next((Script(number, stack, **_loaded(facts)) for stack, facts in rows), None)


def script_of(book: Book, answer: Answer) -> tuple[Script, str] | None:
    """With the answer's `question_id` there."""
    number, question_id = scan_of(answer) or (0, "")
    script = script_numbered(book, number)
    return (script, question_id) if script and script.answers.get(question_id) == answer.id else None


def leaves_of(book: Book, script: int) -> list[Leaf]:
    rows = book.query("SELECT id, facts FROM pages WHERE script = ? ORDER BY id", script)
    return [Leaf(number, script, **_loaded(facts)) for number, facts in rows]


def open_script(book: Book, number: int, version: int | None = None) -> OpenScript:
    """Its pages come without their pictures. `version` is the one that the teacher was shown."""
    if (script := script_numbered(book, number)) is None:
        raise Conflict(_GONE)
    if version not in (None, script.version):
        template = "This script has changed since you opened it. Your change was not saved."
        raise Conflict(Notice("script_changed", template))
    readings = book.query("SELECT reading FROM pages WHERE script = ? ORDER BY id", number)
    return OpenScript(script, leaves_of(book, number), [Page.from_json(text) for (text,) in readings])


def picture_of_page(book: Book, leaf: int) -> bytes:
    return next((picture for (picture,) in book.query("SELECT picture FROM pages WHERE id = ?", leaf)), b"")


def unfinished(book: Book) -> list[Notice]:
    """What marks that leave the book now would lack."""
    held = stacks(book)
    scripts = [script for stack in held for script in scripts_of(book, stack.id)]
    strays = {
        script.id
        for script in scripts
        for leaf in leaves_of(book, script.id)
        if any(region.kind == "stray" for region in leaf.regions)
    }
    first = ((script, book.answers.get(min(script.answers.values()))) for script in scripts)
    remedy = Remedy("See Paper in `markbook review`.", "See Paper.")
    found = [
        Notice(
            "pages_unread",
            "Scanned pages that have not been read, and whose students are missing: {count:,}.",
            remedy,
            count=sum(stack.pages - stack.read for stack in held),
        ),
        Notice(
            "scripts_with_strays",
            "Scripts with writing that fits nowhere, and so has earned nothing: {count:,}.",
            remedy,
            count=len(strays),
        ),
        Notice(
            "scripts_unnamed",
            "Scripts that have a number but no student yet: {count:,}.",
            remedy,
            count=sum(bool(answer and answer.student == script.label) for script, answer in first),
        ),
    ]
    return [notice for notice in found if notice.parameters["count"]]


def add_page(database: Database, script: int, page: Page) -> Leaf:
    leaf = Leaf(0, script, [])
    values = {"facts": facts_of(leaf), "reading": page.to_json(), "picture": page.picture}
    return replace(leaf, id=database.add("pages", script=script, **values))


def save(database: Database, record: Stack | Script | Leaf, **columns: Any) -> None:
    table = {Stack: "stacks", Script: "scripts", Leaf: "pages"}[type(record)]
    database.update(table, record.id, {"facts": facts_of(record), **columns})


def facts_of(record: Stack | Script | Leaf) -> dict[str, Any]:
    names = [one.name for one in fields(record) if one.name not in ("id", "stack", "script")]
    return {name: value for name, value in asdict(record).items() if name in names}


def _loaded(facts: str) -> dict[str, Any]:
    return json.loads(facts, object_hook=_as_region)


def _as_region(found: dict[str, Any]) -> Any:
    if not isinstance(found.get("box"), list):
        return found
    found["box"] = Box(*found["box"])
    return Region(**found)
