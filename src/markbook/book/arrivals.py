"""The answers in files that are being added, cut into parts: one marker's rows of one quiz in one file."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from markbook.book.schema import Answer
from markbook.book.standing import Source
from markbook.tables.columns import question_columns
from markbook.tables.headers import header_key
from markbook.tables.responses import Responses
from markbook.tables.sampling import sampled_in
from markbook.tables.times import take_apart

_MARKER_HEADERS = ("marker", "markedby", "grader", "gradedby", "评卷人", "阅卷人")
_COPY = re.compile(r"(?i)(?:\s*\(\d{1,3}\)|[\s_-]+copy(?: \d+)?)+$")

Facts = dict[str, str]


@dataclass(frozen=True)
class Arrival:
    question: int  # An index into the files' questions.
    student: str | None
    cells: dict[str, str]
    score: float | None
    stated_maximum: float | None
    sampled: bool | None
    source: Source
    marker: str | None
    is_signed: bool  # The file names the marker, who is otherwise known by the file's name.

    def out_of(self, maximum: float) -> "Arrival":
        """With its score moved to another scale, if the file says which it is on."""
        if self.score is None or not self.stated_maximum:
            return self
        return replace(self, score=round(self.score * maximum / self.stated_maximum, 4))


Row = Answer | Arrival


@dataclass
class FilePart:
    file: int
    file_name: str
    quiz: str
    has_answers: bool  # A Grades download has marks only.
    questions: dict[int, Facts] = field(default_factory=dict)
    arrivals: list[Arrival] = field(default_factory=list)


def parts_of(responses: Responses) -> list[FilePart]:
    facts, table = facts_of(responses), responses.table
    frame = table.frame.drop(table.earlier, strict=False)
    shared = set(question_columns(frame.columns)) - {"max_score", "topic"}  # These may differ by row.
    files = [at for at, origin in enumerate(table.origins) for _ in origin.rows] or [0] * frame.height
    names = [Path(origin.file or "").name for origin in table.origins] or [""]
    rows = responses.rows.select("question", "student_id", "score", "max_score").with_columns(
        sampled=sampled_in(responses),
        by_platform=table.numbers("platform_score") == pl.col("score"),
        marker=table.text(marker_column(frame.columns)),
        file=pl.Series(files),
    )
    # A marker column that merely says who marked which rows does not cut a file up.
    has_second_marks = (
        rows.filter(pl.col("student_id").is_not_null())
        .select((pl.col("marker").n_unique().over("file", "question", "student_id") > 1).any())
        .item()
    )
    parts: dict[tuple[int, str, str | None], FilePart] = {}
    for row, read in zip(frame.iter_rows(named=True), rows.iter_rows(), strict=True):
        at, student, score, maximum, sampled, by_platform, marker, file = read
        cells = {name: cell for name, cell in row.items() if cell is not None and name not in shared}
        cells.pop("score", None)
        if score is not None:
            cells["score"] = repr(score)
        quiz = facts[at].get("assessment", "")
        key = (file, quiz, marker if has_second_marks else None)
        if key not in parts:
            parts[key] = FilePart(file, names[file], quiz, "answer" in frame.columns)
        parts[key].questions[at] = facts[at]
        parts[key].arrivals.append(
            Arrival(
                at,
                student,
                cells,
                score,
                maximum if "max_score" in cells else None,
                None if score is None else sampled,
                "platform" if by_platform else "file",
                None if by_platform else (marker or "").strip() or names[file] or None,
                bool(marker),
            )
        )
    return list(parts.values())


def marker_column(columns: Iterable[str]) -> str:
    return next((name for name in columns if header_key(name) in _MARKER_HEADERS), "")


def facts_of(responses: Responses) -> list[Facts]:
    frame = responses.table.frame.drop(responses.table.earlier, strict=False)
    names = question_columns(frame.columns)
    first = pl.DataFrame([responses.rows["question"].alias("at"), *map(responses.table.text, names)])
    first = first.group_by("at").agg(pl.all().drop_nulls().first()).sort("at").drop("at")
    facts = [{name: cell for name, cell in row.items() if cell} for row in first.iter_rows(named=True)]
    for known, question in zip(facts, responses.questions, strict=True):
        known["max_score" if "max_score" in known else "guessed_max"] = repr(question.max_score)
    return facts


def text_of(row: Row) -> str:
    return plain_text(row.cells.get("answer", ""))


def plain_text(text: str) -> str:
    """Saving a file again may change its spacing and how its accents are encoded, which rewrites no answer."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def without_copy_number(name: str) -> str:
    """A browser saves a second download as `quiz (1)`."""
    return _COPY.sub("", name)


class Starts:
    """When attempts began, to the minute. A date such as 02/03 has two readings, and other text stands for itself."""

    def __init__(self, rows: Iterable[Row]) -> None:
        times = sorted({row.cells["time"] for row in rows if row.cells.get("time", "").strip()})
        readings = (
            take_apart(pl.Series(times, dtype=pl.String)).select("day_first", "month_first").rows()
            if times
            else []
        )
        self._minutes = {
            time: tuple(dict.fromkeys(int(moment // 60e6) for moment in moments if moment is not None))
            for time, moments in zip(times, readings, strict=True)
        }

    def minutes(self, row: Row) -> tuple[int, ...]:
        return self._minutes.get(row.cells.get("time", ""), ())

    def of(self, row: Row) -> tuple[int | str, ...]:
        """Empty if the row has no time."""
        return self.minutes(row) or tuple(filter(None, [row.cells.get("time", "").strip()]))
