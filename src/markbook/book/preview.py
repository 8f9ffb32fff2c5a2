"""What was read from the files, shown before any of it goes into the book."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from markbook.errors import InputError
from markbook.formats.opening import open_file
from markbook.formats.sheet import Sheet
from markbook.tables.cells import shorten
from markbook.tables.responses import Responses

MAPPABLE = (
    "answer",
    "question_id",
    "question",
    "student_id",
    "student_name",
    "email",
    "score",
    "max_score",
    "reference",
)
_ROWS, _QUESTIONS = 6, 12


def preview(responses: Responses) -> dict[str, Any]:
    rows, table = responses.rows, responses.table
    sizes = Counter(rows["question"])
    first = rows.head(_ROWS).select("question", "student_id", "answer", "score").iter_rows()
    read_from = {name: name for name in table.frame.columns if table.text(name).count()}
    for origin in table.origins:
        read_from |= origin.headers
    return {
        "answers": rows.height,
        "marked": rows["score"].count(),
        "students": rows["student_id"].drop_nulls().n_unique(),
        "question_count": len(responses.questions),
        "questions": [
            {
                "label": question.title,
                "text": question.text,
                "reference": next(iter(question.references), ""),
                "maximum": question.max_score,
                "answers": sizes[at],
            }
            for at, question in enumerate(responses.questions[:_QUESTIONS])
        ],
        "rows": [
            [responses.questions[at].title, student, shorten(text, 200), score]
            for at, student, text, score in first
        ],
        "read_from": {name: read_from[name] for name in MAPPABLE if name in read_from},
        "notes": table.notes,
        "warnings": table.warnings,
    }


def headers_of(files: Sequence[Path], encoding: str | None, sheet: str | None) -> list[str]:
    """The headers to choose from, which are needed most when the files could not be understood."""
    headers: list[str] = []
    for path in files:
        with suppress(InputError):
            if isinstance(opened := open_file(path, encoding, sheet, ()), Sheet):
                headers += opened.headers
    return list(dict.fromkeys(filter(None, headers)))
