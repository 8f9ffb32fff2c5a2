"""Answers that arrive in a file, and which of the book's answers each of them is."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from markbook.book.schema import Answer, StoredQuestion
from markbook.tables.columns import question_columns
from markbook.tables.identifiers import text_key
from markbook.tables.responses import Responses
from markbook.tables.sampling import sampled_in

# An id made from a row's number shifts when a late submission is sorted in above it.
_ROW_NUMBER = re.compile(r"(?:^| ?\()row \d+\)?$")

Facts = dict[str, str]


@dataclass(frozen=True)
class Arrival:
    question: int  # An index into the file's questions.
    student: str | None
    cells: dict[str, str]
    score: float | None
    stated_maximum: float | None
    sampled: bool | None

    def out_of(self, maximum: float) -> "Arrival":
        """With its score moved to another scale, if the file says which it is on."""
        if self.score is None or self.stated_maximum is None:
            return self
        return replace(self, score=min(round(self.score * maximum / self.stated_maximum, 4), maximum))


def arrivals_in(responses: Responses) -> tuple[list[Facts], list[Arrival]]:
    frame = responses.table.frame.drop(responses.table.earlier, strict=False)
    shared = set(question_columns(frame.columns)) - {"max_score"}
    facts: list[Facts] = [{} for _ in responses.questions]
    arrivals, flags = [], sampled_in(responses).to_list()
    rows = responses.rows.select("question", "student_id", "score", "max_score").iter_rows()
    for row, (at, student, score, maximum), flag in zip(
        frame.iter_rows(named=True), rows, flags, strict=True
    ):
        cells = {name: cell for name, cell in row.items() if cell is not None and name not in shared}
        cells.pop("score", None)
        if score is not None:
            cells["score"] = repr(score)
        facts[at] = {name: row[name].strip() for name in shared if (row[name] or "").strip()} | facts[at]
        if "max_score" in cells:
            facts[at]["max_score"] = repr(responses.questions[at].max_score)
        stated = maximum if "max_score" in cells else None
        arrivals.append(Arrival(at, student, cells, score, stated, None if score is None else flag))
    for known, question in zip(facts, responses.questions, strict=True):
        if "max_score" not in known:
            known["guessed_max"] = repr(question.max_score)
    return facts, arrivals


def quiz_names(
    facts: Sequence[Facts],
    arrivals: Sequence[Arrival],
    questions: Mapping[int, StoredQuestion],
    answers: Mapping[int, Answer],
) -> dict[str, str]:
    """The book's name for each quiz that arrives under another: a download is named after its file."""
    old, new = defaultdict(set), defaultdict(set)
    for answer in answers.values():
        known = questions[answer.question].facts
        old[known.get("assessment", "")].add(_signature(known, answer))
    for arrival in arrivals:
        known = facts[arrival.question]
        new[known.get("assessment", "")].add(_signature(known, arrival))
    return {
        name: other
        for name in new.keys() - old.keys()
        for other in sorted(old.keys() - new.keys())
        if _is_same_quiz(new[name], old[other])
    }


def _signature(facts: Facts, row: Answer | Arrival) -> tuple[str, str, str, str]:
    return facts["question_id"], text_key(facts.get("question", "")), person(row.student), text_of(row)


def _is_same_quiz(new: set[tuple[str, str, str, str]], old: set[tuple[str, str, str, str]]) -> bool:
    """Either most answers are the same, or other students answered the very same questions."""
    if 2 * len(new & old) > min(len(new), len(old)):
        return True
    asked, asked_before = ({row[:2] for row in rows} for rows in (new, old))
    is_worded = all(len(text) > 12 for _, text in asked)  # Not a label such as "Question 1".
    return is_worded and asked <= asked_before and not {row[2] for row in new} & {row[2] for row in old}


def pair_up(arrivals: Sequence[Arrival], answers: Sequence[Answer]) -> list[Answer | None]:
    """For each arrival at one question, the answer in the book that it repeats or replaces."""
    found: list[Answer | None] = [None] * len(arrivals)
    free = {answer.id: answer for answer in answers}
    has_attempts = all(any(map(_attempt, rows)) for rows in (arrivals, answers))
    attempt = _attempt if has_attempts else lambda row: ""
    likenesses: list[Callable[[Answer | Arrival], Hashable]] = [
        lambda row: (person(row.student), attempt(row), text_of(row)),
        lambda row: (person(row.student), attempt(row)) if person(row.student) else object(),
    ]
    for likeness in likenesses:
        waiting = defaultdict(list)
        for answer in reversed(free.values()):
            waiting[likeness(answer)].append(answer)
        for at, arrival in enumerate(arrivals):
            if found[at] is None and (same := waiting.get(likeness(arrival))):
                found[at] = free.pop(same.pop().id)
    return found


def person(student: str | None) -> str:
    return _ROW_NUMBER.sub("", student or "")


def text_of(row: Answer | Arrival) -> str:
    return " ".join(row.cells.get("answer", "").split())


def _attempt(row: Answer | Arrival) -> str:
    return row.cells.get("attempt", "").strip().removesuffix(".0") or row.cells.get("time", "").strip()
