"""What was read from the files and what it would change, shown before any of it goes into the book."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any

from markbook.book.doubts import Doubt
from markbook.notices import Notice
from markbook.tables.cells import shorten
from markbook.tables.identifiers import name_to_show
from markbook.tables.responses import Responses
from markbook.tables.wording import count, listing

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
    "scheme",
)
_ROWS, _QUESTIONS = 6, 12
_MOST_LISTED, _MOST_PRINTED = 200, 10
_SENTENCES = {
    ("answers", "new"): "Added {answers}.",
    ("answers", "known"): "The book already had {answers}.",
    ("marks", "taken"): "Took a new score from the file for {answers}.",
    ("marks", "kept"): "Your mark stands on {answers} for which the file has another score.",
    ("marks", "outranked"): "A marker's mark stands on {answers} for which the file has another score.",
    ("marks", "conflict"): "Markers differ on {answers}. Choose between their marks under Finish.",
    (
        "answers",
        "rewritten",
    ): "The text has changed in {answers}. Any earlier mark is in the student's history; mark them again.",
    ("answers", "deleted"): "Left out {answers} by students whom you deleted from this book.",
    ("answers", "unanswered"): "Left out the marks for {answers} that the book does not have. Add the answers"
    " first, or give both files together.",
    ("questions", "unanswered"): "Left out the marks for questions that the book does not have: {named}.",
    ("questions", "removed"): "Left out the questions that you removed from this book: {named}.",
}
_COLUMNS = {
    "new": ("new",),
    "known": ("known", "kept", "outranked"),
    "rewritten": ("rewritten", "taken", "cleared", "conflict"),
    "left out": ("deleted", "removed", "unanswered"),
}
_DETAILS = {
    ("marks", "cleared"): "Marks that no longer stand",
    ("marks", "conflict"): "Marks on which markers differ",
    ("marks", "taken"): "Marks that the file replaces",
    ("marks", "kept"): "Your marks that stand against the file's",
    ("marks", "outranked"): "Markers' marks that stand against the file's",
    ("answers", "rewritten"): "Answers with another text",
    ("questions", "rewritten"): "Questions that changed",
    ("students", "rewritten"): "Students with another name, id or address",
    ("questions", "new"): "New questions",
    ("students", "new"): "New students",
    ("attempts", "new"): "New attempts",
}


class ImportReport:
    """What an import did or would do. Each thing is counted once, under the most telling outcome that it had."""

    def __init__(self, doubts: list[Doubt]) -> None:
        self.doubts, self.has_changes = doubts, False
        self.said: list[str] = []
        self.warnings: list[str] = []
        self.maxima: dict[int, float] = {}  # The book's, for each of the files' questions.
        self._things: defaultdict[str, dict[Hashable, tuple[str, str | None]]] = defaultdict(dict)

    def count(
        self, kind: str, outcome: str, thing: Hashable = None, label: str | None = None, *, times: int = 1
    ) -> None:
        things = self._things[kind]
        for key in [thing] if thing is not None else [object() for _ in range(times)]:
            if key not in things or things[key][0] == "known" or outcome == "conflict":
                things[key] = outcome, label

    def forget(self, kind: str, thing: Hashable) -> None:
        self._things[kind].pop(thing, None)

    def tally(self, kind: str) -> Counter[str]:
        return Counter(outcome for outcome, _ in self._things[kind].values())

    def labels(self, kind: str, outcome: str) -> list[str]:
        return [label for found, label in self._things[kind].values() if found == outcome and label]

    def sentences(self, *, only_left_out: bool = False) -> list[str]:
        said = []
        for (kind, outcome), words in _SENTENCES.items():
            if (number := self.tally(kind)[outcome]) and (
                outcome in _COLUMNS["left out"] or not only_left_out
            ):
                named = listing(self.labels(kind, outcome))
                said.append(Notice(f"{kind}_{outcome}", words, answers=count(number, "answer"), named=named))
        return said + list(dict.fromkeys(self.said))

    def table(self) -> list[dict[str, Any]]:
        """A row each for students, questions, attempts, answers and marks."""
        rows = []
        for kind in ("students", "questions", "attempts", "answers", "marks"):
            tally = self.tally(kind)
            row = {name: sum(tally[outcome] for outcome in outcomes) for name, outcomes in _COLUMNS.items()}
            if tally:
                rows.append({"kind": kind, **row})
        return rows

    def details(self) -> list[dict[str, Any]]:
        """Who and what is behind the figures."""
        found = [(title, self.labels(*key)) for key, title in _DETAILS.items()]
        return [
            {"title": title, "count": len(labels), "items": labels[:_MOST_LISTED]}
            for title, labels in found
            if labels
        ]

    def lines(self) -> list[str]:
        """The table and its details, for a terminal."""
        lines = []
        for row in self.table():
            figures = ", ".join(f"{row[name]:,} {name}" for name in _COLUMNS if row[name])
            lines.append(f"{row['kind'].capitalize()}: {figures}.")
        for one in self.details():
            lines += [f"{one['title']}:", *(f"  {item}" for item in one["items"][:_MOST_PRINTED])]
            lines += [f"  and {one['count'] - _MOST_PRINTED:,} more"] * (one["count"] > _MOST_PRINTED)
        return lines


def preview(responses: Responses, report: ImportReport | None = None) -> dict[str, Any]:
    rows, table = responses.rows, responses.table
    sizes = Counter(rows["question"])
    students = table.text("student_name").fill_null(rows["student_id"])
    first = rows.select("question", students, "answer", "score").head(_ROWS).iter_rows()
    titles = [name_to_show(question.id, question.text) for question in responses.questions]
    read_from = {name: name for name in table.frame.columns if table.text(name).count()}
    for origin in table.origins:
        read_from |= origin.headers
    return {
        "has_answers": "answer" in table.frame.columns,
        "answers": rows.height,
        "marked": rows["score"].count(),
        "students": rows["student_id"].drop_nulls().n_unique(),
        "question_count": len(responses.questions),
        "questions": [
            {
                "title": titles[at],
                "text": question.text,
                "reference": next(iter(question.references), ""),
                "maximum": report.maxima.get(at, question.max_score) if report else question.max_score,
                "answers": sizes[at],
            }
            for at, question in enumerate(responses.questions[:_QUESTIONS])
        ],
        "rows": [[titles[at], student, shorten(text, 200), score] for at, student, text, score in first],
        "read_from": {name: read_from[name] for name in MAPPABLE if name in read_from},
        "notes": table.notes,
        "warnings": table.warnings,
    }
