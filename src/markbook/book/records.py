"""The book's questions and answers, as they are stored."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Any

from markbook.tables.columns import numbered, numbered_name

# Mark book 1: each table's columns, in the order of its record's fields. The history names changes by column
# too, so a stored name never changes.
QUESTION_COLUMNS = ("id", "facts", "edits", "version")
ANSWER_COLUMNS = (
    "id",
    "question",
    "student",
    "cells",
    "score",
    "sampled",
    "comment",
    "apart",
    "checked",
    "exported",
    "declined",
    "version",
)
_AS_JSON = ("facts", "edits", "cells", "exported")


@dataclass(frozen=True)
class StoredQuestion:
    id: int
    facts: dict[str, str]  # The question's columns in her files, and `guessed_max` if they gave no maximum.
    # `question`, `references`, `step`, `max_score` and whether that `scales_marks`. They outlast any import.
    edits: dict[str, Any]
    version: int

    @property
    def is_maximum_guessed(self) -> bool:
        return "max_score" not in self.facts and "max_score" not in self.edits

    def cells(self) -> dict[str, str | None]:
        """The question's columns, with her edits on top."""
        cells: dict[str, str | None] = dict(self.facts)
        cells.setdefault("max_score", cells.pop("guessed_max", None))
        for name, value in self.edits.items():
            if name == "references":
                cells |= dict.fromkeys([*numbered(cells, "reference"), *cells.keys() & {"tolerance"}])
                cells |= {numbered_name("reference", at): text for at, text in enumerate(value, start=1)}
            elif name != "scales_marks":
                cells[name] = None if value is None else str(value)
        return cells


@dataclass(frozen=True)
class Answer:
    id: int
    question: int
    student: str | None
    cells: dict[str, str]  # The row in her file, less the question's columns.
    score: float | None  # Her mark, and never the model's.
    sampled: bool | None  # Why it was marked: drawn at random, doubtful, or (None) her own choice.
    comment: str
    apart: bool  # Pulled out of its group.
    checked: float | None  # The automatic mark that her spot check tested.
    exported: dict[str, Any] | None  # The frozen mark, with what it rested on.
    declined: float | None  # A later automatic mark that she turned down in favour of the frozen one.
    version: int


def stored(field: str, value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if field in _AS_JSON and value is not None else value


def read_questions(database: sqlite3.Connection) -> dict[int, StoredQuestion]:
    return {row[0]: StoredQuestion(*row) for row in _rows(database, "questions", QUESTION_COLUMNS)}


def read_answers(database: sqlite3.Connection) -> dict[int, Answer]:
    return {row[0]: Answer(*row) for row in _rows(database, "answers", ANSWER_COLUMNS)}


def _rows(database: sqlite3.Connection, table: str, columns: tuple[str, ...]) -> list[list[Any]]:
    found = database.execute(f"SELECT {', '.join(columns)} FROM {table} ORDER BY id").fetchall()
    return [list(map(_restored, columns, row)) for row in found]


def _restored(field: str, value: Any) -> Any:
    if value is None:
        return None
    return json.loads(value) if field in _AS_JSON else bool(value) if field in ("sampled", "apart") else value
