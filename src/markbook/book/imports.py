"""Adding files to the book. Whatever they hold, the teacher's marks, comments and edits stay."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from markbook import formats
from markbook.book.layout import text_frame
from markbook.book.matching import Arrival, Facts, arrivals_in, pair_up, quiz_names, text_of
from markbook.book.schema import Answer, StoredQuestion
from markbook.book.store import Action, Book
from markbook.book.students import trace_of
from markbook.errors import InputError
from markbook.formats.responses import read_responses
from markbook.tables.columns import numbered
from markbook.tables.identifiers import text_key
from markbook.tables.responses import Responses, prepare_responses
from markbook.tables.table import Table
from markbook.tables.wording import count

_MARKED_HERE = """
SELECT DISTINCT answer FROM changes JOIN actions ON action = id
WHERE field = 'score' AND kind NOT IN ('import', 'undo') AND NOT undone
"""
_OUTCOMES = {
    "added": "Added {}.",
    "known": "The book already had {}.",
    "taken": "Took a new score from the file for {}.",
    "kept": "Your mark stands on {} for which the file has another score.",
    "rewritten": "The text has changed in {}. Any earlier mark is in the student's history; mark them again.",
    "deleted": "Left out {} by students whom you deleted from this book.",
}


def read_files(
    book: Book | None,
    files: Sequence[Path],
    questions: Path | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Responses:
    """The answers in `files` or, with none, the book's own, completed from `questions`."""
    if files:
        return read_responses(list(files), questions, columns, encoding, sheet)
    if questions is None or book is None or not book.answers:
        raise InputError("Give a file of answers as well.", file=questions)
    with book.lock:
        rows = [book.questions[answer.question].facts | answer.cells for answer in book.answers.values()]
        frame = text_frame(rows, book.settings["columns"]).drop("guessed_max", strict=False)
    return prepare_responses(Table(frame), formats.load(questions, kind="questions", encoding=encoding))


def add_responses(book: Book, responses: Responses) -> list[str]:
    """Merge them into the book, and say what happened."""
    facts, arrivals = arrivals_in(responses)
    outcomes: Counter[str] = Counter()
    with book.changing("import", reshapes=True) as action:
        said = _take_known_quiz_names(book, facts, arrivals)
        stored = {_name(question.facts): question for question in book.questions.values()}
        marked_here = {number for (number,) in book.query(_MARKED_HERE)}
        present, arriving = defaultdict(list), defaultdict(list)
        for answer in book.answers.values():
            present[answer.question].append(answer)
        for row, arrival in enumerate(arrivals):
            arriving[arrival.question].append(row)
        numbers, earlier = [], dict[int, Answer | None]()
        for at, new in enumerate(facts):
            if question := stored.get(_name(new)):
                rows, answers = [arrivals[row] for row in arriving[at]], present[question.id]
                _check_wording(responses, question, new, rows, answers)
                edits = _update_question(
                    action, question, new, any(one.id in marked_here for one in answers), said
                )
                earlier.update(zip(arriving[at], pair_up(rows, answers), strict=True))
                for row in arriving[at] if edits.get("scales_marks") else ():
                    arrivals[row] = arrivals[row].out_of(edits["max_score"])
            numbers.append(question.id if question else action.add("questions", facts=new))
        deleted = set(book.settings["deleted"])
        for row, arrival in enumerate(arrivals):
            if known := earlier.get(row):
                outcomes.update(_update_answer(action, known, arrival, known.id in marked_here))
            elif deleted and trace_of(arrival.student) in deleted:
                outcomes["deleted"] += 1
            else:
                _add_answer(action, numbers[arrival.question], arrival)
                outcomes["added"] += 1
        columns = [name for name in responses.table.frame.columns if name not in responses.table.earlier]
        before = book.settings["columns"]
        action.set_setting("columns", before, list(dict.fromkeys([*before, *columns])))
    counted = [(words, outcomes[code]) for code, words in _OUTCOMES.items()]
    return [words.format(count(number, "answer")) for words, number in counted if number] + said


def _take_known_quiz_names(book: Book, facts: list[Facts], arrivals: list[Arrival]) -> list[str]:
    names = quiz_names(facts, arrivals, book.questions, book.answers)
    for new in facts:
        quiz = new.pop("assessment", "")
        if name := names.get(quiz, quiz):
            new["assessment"] = name
    return [f"Took '{new}' to be the quiz '{old}' of this book." for new, old in names.items() if new and old]


def _name(facts: Facts) -> tuple[str, str]:
    return facts.get("assessment", ""), facts["question_id"]


def _check_wording(
    responses: Responses, question: StoredQuestion, new: Facts, rows: list[Arrival], answers: list[Answer]
) -> None:
    """A new wording with the same answers is a correction; with other answers it is another quiz's question."""
    wordings = {text_key(facts["question"]) for facts in (question.facts, new) if "question" in facts}
    texts = [{(row.student, text_of(row)) for row in part if text_of(row)} for part in (rows, answers)]
    if len(wordings) > 1 and 2 * len(texts[0] & texts[1]) < min(map(len, texts)):
        raise responses.table.error(
            f"Question {new['question_id']} is another question in this mark book. For another quiz, start"
            " another book with --book, or name the quiz in an 'assessment' column."
        )


def _update_question(
    action: Action, question: StoredQuestion, new: Facts, is_marked: bool, said: list[str]
) -> dict[str, Any]:
    """Gives the teacher's edits as they then stand."""
    replaced = {
        name
        for stem in ("reference", "distractor")
        if numbered(new, stem)
        for name in numbered(question.facts, stem)
    }
    facts = {name: cell for name, cell in question.facts.items() if name not in replaced} | new
    if "guessed_max" in question.facts:
        facts["guessed_max"] = max(facts["guessed_max"], question.facts["guessed_max"], key=float)
    if "max_score" in facts:
        facts.pop("guessed_max", None)
    before, after = (float(part.get("max_score") or part["guessed_max"]) for part in (question.facts, facts))
    edits = question.edits
    # A mark of 1 out of 1 must not become 1 out of 5 unasked.
    if before != after and "max_score" not in edits and is_marked:
        edits = edits | {"max_score": before, "scales_marks": True}
        said.append(
            f"You marked {new['question_id']} out of {before:g}, and that stays, although the file says"
            f" {after:g}. Edit the question to change its maximum and scale your marks."
        )
    action.set_question(question, facts=facts, edits=edits)
    return edits


def _given(new: Arrival) -> dict[str, Any]:
    if new.score is None:
        return {"source": None, "marker": None, "criteria": None, "in_bulk": False}
    return {"source": "file", "marker": None, "criteria": new.cells.get("criteria_given"), "in_bulk": False}


def _add_answer(action: Action, question: int, new: Arrival) -> None:
    values = {"student": new.student, "cells": new.cells, "score": new.score, "sampled": new.sampled}
    values |= _given(new)
    number = action.add("answers", question=question, comment=new.cells.get("comment", ""), **values)
    action.record("added", None, new.score, answer=number)


def _update_answer(action: Action, answer: Answer, new: Arrival, is_marked_here: bool) -> list[str]:
    if text_of(answer) and not text_of(new):  # An older download, from before the student handed it in.
        return ["known"]
    values: dict[str, Any] = {"student": new.student, "cells": answer.cells | new.cells}
    if answer.comment == answer.cells.get("comment", ""):
        values["comment"] = values["cells"].get("comment", "")
    if text_of(new) != text_of(answer):
        cells = {name: cell for name, cell in answer.cells.items() if name not in ("score", "state")}
        values |= {"cells": cells | new.cells, "score": new.score, "sampled": new.sampled, "checked": None}
        values |= _given(new)
        outcomes = ["rewritten"]
    elif new.score is None or new.score == answer.score:
        outcomes = ["known"]
    elif is_marked_here:
        outcomes = ["known", "kept"]
    else:
        values |= {"score": new.score, "sampled": new.sampled} | _given(new)
        outcomes = ["known", "taken"]
    action.set(answer, **values)
    return outcomes
