"""Books of formats 1 and 2: bringing one up to date, and the copy of the old file that is kept beside it."""

import json
import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from glob import escape
from itertools import count, groupby
from pathlib import Path
from typing import Any

from markbook.book.layout import question_of
from markbook.book.recovery import scratch_database
from markbook.book.schema import (
    SUFFIX,
    TABLES,
    VERSION,
    Answer,
    BookError,
    Database,
    StoredQuestion,
    as_json,
    books_among,
    connect,
    create_tables,
    explained,
    rows_of,
    version_of,
)
from markbook.book.standing import Mark, Marks, Source, marks_of, standing_marks
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.schemes.parser import released_numbers, rubric_of
from markbook.schemes.rubric import read_numbers, write_numbers
from markbook.tables.columns import set_aside
from markbook.tables.questions import Question

_COPY = ".format-"
_OLD_TABLES = ("settings", "questions", "answers", "actions", "changes")
# In format 1 a column of one of these names was the user's own, and meant nothing to Markbook.
_NEW_NAMES = (
    "scheme",
    "criteria_given",
    "regrade",
    "adjustment",
    "platform_total",
    "platform_slot",
    "replaced_score",
    "quiz_decimals",
)
# An answer held one mark in these columns of its own. Format 1 had only the first two.
_OF_THE_MARK = ("score", "sampled", "source", "marker", "criteria", "in_bulk", "other_marks")
_QUOTATION = re.compile(r"Nearest answer that you marked: “.*” \((.*?)\)\.", re.DOTALL)

Row = dict[str, Any]


def migrate(database: Database, path: Path) -> Database:
    """The copy is whole before the book changes, and the book changes in one transaction: a kill loses nothing."""
    if version_of(database) == VERSION:
        return database
    if not (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)):
        return migrated_in_memory(database, path)
    try:
        database.execute("BEGIN IMMEDIATE")
        if (version := version_of(database)) < VERSION:  # Another process may have been quicker.
            old = database.serialize()
            _convert(database)
            copies = [database.settings().get("old_copy"), _keep_copy(path.resolve(), old, version).name]
            database.put_setting("old_copies", list(filter(None, copies)))
            database.execute("DELETE FROM settings WHERE name = 'old_copy'")
        database.execute("COMMIT")
    except BaseException:
        database.close()
        raise
    return database


def migrated_in_memory(database: Database, path: Path) -> Database:
    """For a book that is only to be read."""
    with closing(database):
        database.execute("BEGIN")
        database.execute("SELECT count(*) FROM settings")  # Takes the lock, or says that it cannot be had.
        database.backup(memory := scratch_database())
    if version_of(memory) < VERSION:
        _convert(memory)
    memory.execute("PRAGMA query_only = ON")
    return memory


def copies_of(path: Path, recorded: Collection[str]) -> set[Path]:
    path = path.resolve()
    paths = {*path.parent.glob(f"{escape(path.name)}{_COPY}*")}
    paths |= {path.with_name(Path(name).name) for name in recorded}
    return {one for one in paths - {path} if one.exists()}


def copies_in(folder: Path) -> set[Path]:
    return set(folder.resolve().glob(f"*{SUFFIX}{_COPY}*"))


@contextmanager
def old_copies(path: Path, recorded: Collection[str]) -> Iterator[list[Database]]:
    """The copies beside the book, locked. What is done to them is kept only if the block succeeds."""
    with ExitStack() as stack:
        copies = {}
        for copy in books_among(sorted(copies_of(path, recorded))):
            with explained(copy):
                copies[copy] = stack.enter_context(closing(connect(copy)))
                copies[copy].execute("BEGIN EXCLUSIVE")
        yield list(copies.values())
        for copy, database in copies.items():
            with explained(copy):
                database.execute("COMMIT")


def delete_from_copy(
    copy: Database, answers: Collection[int], traces: list[Any], key_traces: list[str]
) -> None:
    """As the release that wrote the copy would, and from the reasons that quote a classmate."""
    for answer in answers:
        copy.execute("DELETE FROM answers WHERE id = ?", (answer,))
    traces = key_traces if version_of(copy) == 1 else [one for one in traces if "sitting" not in one]
    copy.put_setting("deleted", [*copy.settings().get("deleted", []), *traces])
    copy.create_function("unquoted", 1, lambda text: text and json.dumps(_unquoted(json.loads(text))))
    copy.execute("UPDATE answers SET exported = unquoted(exported)")
    copy.execute("UPDATE changes SET old = unquoted(old), new = unquoted(new) WHERE field = 'exported'")


def _convert(database: Database) -> None:
    """Read the old tables, and write what they hold into new ones."""
    version = version_of(database)
    try:
        old = {table: rows_of(database, table) for table in _OLD_TABLES}
        last_ids = database.execute("SELECT name, seq FROM sqlite_sequence").fetchall()
        if version == 1:
            _set_own_columns_aside(old)
        _complete_records(old)
        _give_marks_their_rows(old)
    except (json.JSONDecodeError, KeyError, TypeError) as error:
        raise sqlite3.DatabaseError(str(error)) from error
    for table in reversed(_OLD_TABLES):
        database.execute(f"DROP TABLE {table}")
    create_tables(database)
    for table in TABLES:
        for row in old.get(table, ()):
            database.add(table, **row)
    database.execute("DELETE FROM sqlite_sequence")
    database.executemany("INSERT INTO sqlite_sequence VALUES (?, ?)", last_ids)
    if version == 1:
        database.put_setting("trust", "bound")


def _set_own_columns_aside(old: dict[str, list[Row]]) -> None:
    for setting in (row for row in old["settings"] if row["name"] == "columns"):
        columns = json.loads(setting["value"])
        aside = {name: set_aside(name, columns) for name in _NEW_NAMES if name in columns}
        setting["value"] = json.dumps([aside.get(name, name) for name in columns])
        for answer in old["answers"]:
            answer["cells"] = {aside.get(name, name): cell for name, cell in answer["cells"].items()}


def _complete_records(old: dict[str, list[Row]]) -> None:
    """Format 1 kept one hash of a deleted student's key, and no line for the questions that an import added."""
    for setting in (row for row in old["settings"] if row["name"] == "deleted"):
        traces = json.loads(setting["value"])
        setting["value"] = json.dumps([{"keys": [one]} if isinstance(one, str) else one for one in traces])
    asked = {row["id"]: row["question"] for row in old["answers"]}
    added = [line for line in old["changes"] if line["field"] == "added"]
    recorded = {line["question"] for line in added}
    for line in added:
        if (question := asked.get(line["answer"])) and question not in recorded:
            recorded.add(question)
            old["changes"].append(line | {"answer": None, "question": question, "new": "null"})


def _give_marks_their_rows(old: dict[str, list[Row]]) -> None:
    """The history gains a line for each change to an answer's marks, so that it can still be undone."""
    actions = {row["id"]: row for row in old["actions"]}
    questions = {row["id"]: StoredQuestion(**row) for row in old["questions"]}
    history = defaultdict(list)
    for line in old["changes"]:
        history[line["answer"]].append(line)
        if line["field"] == "exported":
            line |= {end: as_json("exported", _frozen(json.loads(line[end]))) for end in ("old", "new")}
    old["marks"], ticks = [], _Ticks(questions)
    for answer in old["answers"]:
        state = {field: answer.pop(field, None) for field in _OF_THE_MARK}
        state["other_marks"] = json.loads(state["other_marks"] or "null")
        marks: Marks | None = None
        for action, then, is_imported in _states(state, history[answer["id"]], actions):
            given = _marks(then, answer, questions[answer["question"]], is_imported)
            renumbered = (
                replace(one, criteria=ticks.today(answer, one.criteria, one.score)) for one in given
            )
            before, marks = marks, tuple(renumbered)
            if before not in (None, marks):
                change = {"old": as_json("marks", before), "new": as_json("marks", marks)}
                old["changes"].append({"action": action, "answer": answer["id"], "field": "marks", **change})
        old["marks"] += [{"answer": answer["id"], **vars(mark)} for mark in marks or ()]
        answer["apart"] |= bool(marks and not standing_marks(marks))
        frozen = answer["exported"] = _frozen(answer["exported"])
        for name in ("criteria_given", "criteria_met"):
            if frozen and frozen.get(name):
                frozen[name] = ticks.today(answer, frozen[name], frozen["mark"])
    lines = (line for line in old["changes"] if line["field"] != "other_marks")
    old["changes"] = sorted(lines, key=lambda line: line["action"])


class _Ticks:
    """Format 2 numbered a scheme's criteria as it then read them."""

    def __init__(self, questions: dict[int, StoredQuestion]) -> None:
        self._questions = questions
        self._asked: dict[int, Question] = {}

    def today(self, answer: Row, criteria: str | None, score: float) -> str | None:
        """None where today's criteria would not come to the score, which then stays as a plain total."""
        number = answer["question"]
        if not (criteria and self._questions[number].cells().get("scheme")):
            return criteria
        try:
            if number not in self._asked:
                bare = Answer(answer["id"], number, answer["student"], answer["cells"])
                self._asked[number] = question_of(self._questions[number], bare)
            places, rubric = released_numbers(self._asked[number]), rubric_of(self._asked[number])
        except InputError:
            return None
        ticked = read_numbers(criteria) or ()
        met = [places[one] for one in ticked if one in places]
        is_whole = rubric and len(met) == len(ticked) and abs(rubric.points(met) - score) < 1e-4
        return write_numbers(met) or "0" if is_whole else None


def _states(last: Row, lines: list[Row], actions: dict[int, Row]) -> Iterator[tuple[int, Row, bool]]:
    """An answer's mark at first and after each action, and whether an import had given it.

    Format 1 kept no source, but an import never gave the teacher's own mark.
    """
    steps = [(number, list(own)) for number, own in groupby(lines, lambda line: line["action"])]
    states = [last]
    for _, own in reversed(steps):
        undone = {line["field"]: json.loads(line["old"]) for line in reversed(own) if line["field"] in last}
        states.append(states[-1] | undone)
    is_imported = True
    yield 0, states.pop(), is_imported
    for number, own in steps:
        kind = actions[number]["kind"]
        is_given = kind not in ("undo", "restore", "edit", "merge") and not actions[number]["undone"]
        if is_given and any(line["field"] in ("score", "source") for line in own):
            is_imported = kind == "import"
        yield number, states.pop(), is_imported and not (actions[number]["undone"] and kind != "import")


def _marks(state: Row, answer: Row, question: StoredQuestion, is_imported: bool) -> Marks:
    sampled = None if state["sampled"] is None else bool(state["sampled"])
    marks = [
        Mark(one["score"], "file", marker, one["criteria"], one["comment"], question.edition, sampled)
        for marker, one in (state["other_marks"] or {}).items()
        if one["score"] is not None
    ]
    source: Source = state["source"] or "teacher"
    if source == "teacher" and is_imported:  # A download's rows have a state, and more.
        cells = answer["cells"]
        is_download = "state" in cells and cells.keys() & {"quiz_max", "platform_id", "username", "time"}
        source = "platform" if is_download else "file"
    if state["score"] is not None and not (source == "file" and marks):
        marker = state["marker"] if state["source"] == "file" else None
        comment = answer["comment"] if source == "teacher" else answer["cells"].get("comment", "")
        how = question.edition, sampled, bool(state["in_bulk"])
        marks.append(Mark(state["score"], source, marker, state["criteria"], comment, *how))
    elif state["score"] is not None and all(mark.score != state["score"] for mark in marks):
        # An edit has since scaled the mark that stood, and only that.
        marks = [
            Mark(state["score"], "file", state["marker"], state["criteria"], "", question.edition, sampled)
        ]
    return marks_of(marks)


def _frozen(exported: Row | None) -> Row | None:
    """Its reason was a sentence, which is kept as the parameter of one code."""
    exported = _unquoted(exported)
    if exported and exported.get("reason"):
        return exported | {"reason": Notice("as_exported", "{text}", text=exported["reason"])}
    return exported


def _unquoted(exported: Row | None) -> Row | None:
    """A reason could quote a classmate, whose words must neither be mailed to another nor outlast their deletion."""
    if exported and isinstance(reason := exported.get("reason"), str):
        return exported | {"reason": _QUOTATION.sub(r"The nearest answer that you marked got \1.", reason)}
    return exported


def _keep_copy(path: Path, content: bytes, version: int) -> Path:
    """No file is overwritten. What an interrupted migration left is used again, so that no stray copy stays."""
    names = (path.with_name(f"{path.name}{_COPY}{version}{f'-{n}' if n > 1 else ''}") for n in count(1))
    partial = path.with_name(f".{path.name}.partial")
    try:
        copy = next(name for name in names if not name.exists() or name.read_bytes() == content)
        partial.touch(mode=0o600)
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.chmod(path.stat().st_mode & 0o666)
        return partial.replace(copy)
    except OSError as error:
        partial.unlink(missing_ok=True)
        notice = Notice(
            "copy_not_kept",
            "This mark book must be brought up to date, but a copy of it could not be kept: {error}. Nothing was"
            " changed.",
            error=error.strerror,
        )
        raise BookError(notice, file=path) from error
