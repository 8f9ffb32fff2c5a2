"""What was read from the files and what it would change, shown before any of it goes into the book."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any

from markbook.book.doubts import Doubt
from markbook.book.identity import key_words
from markbook.notices import Notice, Phrase, Plural
from markbook.tables.cells import shorten
from markbook.tables.identifiers import name_to_show
from markbook.tables.responses import Responses
from markbook.tables.wording import listing, tallied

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
    ("answers", "new"): Phrase(Plural("Added {number:,} answer.", "Added {number:,} answers."), number=0),
    ("answers", "known"): Phrase(
        Plural("The book already had {number:,} answer.", "The book already had {number:,} answers."),
        number=0,
    ),
    ("marks", "taken"): Phrase(
        Plural(
            "Took a new score from the file for {number:,} answer.",
            "Took a new score from the file for {number:,} answers.",
        ),
        number=0,
    ),
    ("marks", "kept"): Phrase(
        Plural(
            "Your mark stands on {number:,} answer for which the file has another score.",
            "Your mark stands on {number:,} answers for which the file has another score.",
        ),
        number=0,
    ),
    ("marks", "outranked"): Phrase(
        Plural(
            "A marker's mark stands on {number:,} answer for which the file has another score.",
            "A marker's mark stands on {number:,} answers for which the file has another score.",
        ),
        number=0,
    ),
    ("marks", "conflict"): Phrase(
        Plural(
            "Markers differ on {number:,} answer. Choose between their marks under Finish.",
            "Markers differ on {number:,} answers. Choose between their marks under Finish.",
        ),
        number=0,
    ),
    ("answers", "rewritten"): Phrase(
        Plural(
            "The text has changed in {number:,} answer. Any earlier mark is in the student's history; mark"
            " them again.",
            "The text has changed in {number:,} answers. Any earlier mark is in the student's history; mark"
            " them again.",
        ),
        number=0,
    ),
    ("answers", "deleted"): Phrase(
        Plural(
            "Left out {number:,} answer by students whom you deleted from this book.",
            "Left out {number:,} answers by students whom you deleted from this book.",
        ),
        number=0,
    ),
    ("answers", "unanswered"): Phrase(
        Plural(
            "Left out the marks for {number:,} answer that the book does not have. Add the answers first, or"
            " give both files together.",
            "Left out the marks for {number:,} answers that the book does not have. Add the answers first, or"
            " give both files together.",
        ),
        number=0,
    ),
    ("questions", "unanswered"): Phrase(
        "Left out the marks for questions that the book does not have: {named}.", named=""
    ),
    ("questions", "removed"): Phrase(
        "Left out the questions that you removed from this book: {named}.", named=""
    ),
}
_KINDS = {
    "students": Phrase("Students"),
    "questions": Phrase("Questions"),
    "attempts": Phrase("Attempts"),
    "answers": Phrase("Answers"),
    "marks": Phrase("Marks"),
}
_COLUMNS = {
    "new": ("new",),
    "known": ("known", "kept", "outranked"),
    "rewritten": ("rewritten", "taken", "cleared", "conflict"),
    "left out": ("deleted", "removed", "unanswered"),
}
_DETAILS = {
    ("marks", "cleared"): Phrase("Marks that no longer stand"),
    ("marks", "conflict"): Phrase("Marks on which markers differ"),
    ("marks", "taken"): Phrase("Marks that the file replaces"),
    ("marks", "kept"): Phrase("Your marks that stand against the file's"),
    ("marks", "outranked"): Phrase("Markers' marks that stand against the file's"),
    ("answers", "rewritten"): Phrase("Answers with another text"),
    ("questions", "rewritten"): Phrase("Questions that changed"),
    ("students", "rewritten"): Phrase("Students with another name, id or address"),
    ("questions", "new"): Phrase("New questions"),
    ("students", "new"): Phrase("New students"),
    ("attempts", "new"): Phrase("New attempts"),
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
                said.append(Notice(f"{kind}_{outcome}", words.template, number=number, named=named))
        return said + list(dict.fromkeys(self.said))

    def table(self) -> list[dict[str, Any]]:
        """A row each for students, questions, attempts, answers and marks."""
        rows = []
        for kind in _KINDS:
            tally = self.tally(kind)
            row = {name: sum(tally[outcome] for outcome in outcomes) for name, outcomes in _COLUMNS.items()}
            if tally:
                rows.append({"kind": kind, "title": _KINDS[kind], **row})
        return rows

    def details(self) -> list[dict[str, Any]]:
        """Who and what is behind the figures."""
        found = [(key[1], title, self.labels(*key)) for key, title in _DETAILS.items()]
        return [
            {"outcome": outcome, "title": title, "count": len(labels), "items": labels[:_MOST_LISTED]}
            for outcome, title, labels in found
            if labels
        ]

    def lines(self) -> list[str]:
        """The table and its details, for a terminal."""
        lines: list[str] = []
        for row in self.table():
            figures = [
                Phrase("{number:,} new", number=row["new"]),
                Phrase("{number:,} known", number=row["known"]),
                Phrase("{number:,} rewritten", number=row["rewritten"]),
                Phrase("{number:,} left out", number=row["left out"]),
            ]
            lines.append(Phrase("{kind}: {figures}.", kind=row["title"], figures=tallied(figures)))
        for one in self.details():
            items = one["items"][:_MOST_PRINTED]
            if more := one["count"] - len(items):
                items.append(Phrase("and {number:,} more", number=more))
            lines += [
                Phrase("{title}:", title=one["title"]),
                *(Phrase("  {item}", item=item) for item in items),
            ]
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
        "rows": [
            [titles[at], student and key_words(student), shorten(text, 200), score]
            for at, student, text, score in first
        ],
        "read_from": {name: read_from[name] for name in MAPPABLE if name in read_from},
        "notes": table.notes,
        "warnings": table.warnings,
    }
