"""What a file changes in a student, a question or an answer that the book already has."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from markbook.book.arrivals import Arrival, Facts, Row, text_of, without_copy_number
from markbook.book.identity import bare_key, identifiers_of, plain_identifier
from markbook.book.markers import with_other_marks
from markbook.book.matching import title_of, wording_of
from markbook.book.schema import Answer, StoredQuestion
from markbook.tables.cells import shorten
from markbook.tables.columns import IDENTIFIER_COLUMNS, PLATFORM_COLUMNS, numbered

# All that was said of an answer's old text. It stays in the history.
_OF_THE_OLD_TEXT = {"apart": False, "in_bulk": False} | dict.fromkeys(
    ("checked", "drawn", "declined", "other_marks")
)
_OF_THE_FILES_MARK = ("score", "state", "criteria_given")


def is_nameless(row: Row) -> bool:
    return not bare_key(row.student or "") and not identifiers_of(row)


def merged_identity(
    row: Arrival, answers: Sequence[Answer], taken: Collection[str | None]
) -> tuple[Facts, list[list[str]] | None]:
    """The cells that say who a student is, and their former identifiers. An older download brings none back."""
    held = {column: value for answer in answers for column, value in identifiers_of(answer).items()}
    aliases = next((answer.aliases for answer in answers if answer.aliases), [])
    name = next((name for answer in answers if (name := answer.cells.get("student_name"))), None)
    held |= {"student_name": name} if name else {}
    arriving = identifiers_of(row)
    arriving |= {"student_name": name} if (name := row.cells.get("student_name")) else {}
    former = {(column, plain_identifier(value)) for column, value in aliases}
    for column, value in arriving.items():
        if column not in held:
            held[column] = value
        elif (column, plain_identifier(value)) not in {*former, (column, plain_identifier(held[column]))}:
            aliases, held[column] = [*aliases, [column, held[column]]], value
    old = answers[0].student if answers else None
    ids = [held[column] for column in ("student_id", *IDENTIFIER_COLUMNS) if column in held]
    is_former = any(value == bare_key(old or "") for _, value in aliases)
    is_kept = old and (old.casefold() in map(str.casefold, ids) or not (ids or is_former))
    keys = [old] if is_kept else [held.get("student_id"), row.student, *ids]
    stem = bare_key(row.student or "")
    spares = (f"{stem} (row {number})" if stem else f"row {number}" for number in count(2))
    key = next((key for key in keys if key and (key == old or key not in taken)), old)
    return held | {"student_id": key or next(key for key in spares if key not in taken)}, aliases or None


def with_identity(cells: dict[str, str], identity: Facts) -> dict[str, str]:
    """Where a table tells students apart by another column, `student_id` is not added without need."""
    told_by = next((cells[name] for name in ("email", "platform_id", "student_name") if name in cells), None)
    merged = cells | identity
    if "student_id" not in cells and told_by == identity.get("student_id") == next(
        (merged[name] for name in ("email", "platform_id", "student_name") if name in merged), None
    ):
        merged.pop("student_id", None)
    return merged


def identified(row: Arrival, identity: Facts) -> Arrival:
    return replace(row, student=identity.get("student_id"), cells=with_identity(row.cells, identity))


def may_be_a_namesake(rows: Sequence[Arrival], found: Sequence[Answer | None]) -> bool:
    """Known by name alone, and with none of the same answers."""
    texts = [(text_of(new), text_of(old)) for new, old in zip(rows, found, strict=True) if old]
    texts = [pair for pair in texts if all(pair)]
    is_by_name = rows[0].student and not identifiers_of(rows[0]) and not is_nameless(rows[0])
    return bool(is_by_name and len(texts) > 1) and all(new != old for new, old in texts)


def merged_question(
    question: StoredQuestion, new: Facts, is_marked: bool
) -> tuple[Facts, dict[str, Any], list[str]]:
    """Its facts, the teacher's edits as they then stand, and anything to say. It keeps its id and its quiz."""
    old = question.facts
    new = {name: cell for name, cell in new.items() if name not in ("assessment", "question_id")}
    if wording_of(old) and not wording_of(new):
        new.pop("question", None)
    replaced = {
        name for stem in ("reference", "distractor") if numbered(new, stem) for name in numbered(old, stem)
    }
    facts = {name: cell for name, cell in old.items() if name not in replaced} | new
    if "guessed_max" in old:
        facts["guessed_max"] = max(facts["guessed_max"], old["guessed_max"], key=float)
    if "max_score" in facts:
        facts.pop("guessed_max", None)
    before, after = maximum_in(old), maximum_in(facts)
    # A mark of 1 out of 1 must not become 1 out of 5 unasked.
    if before == after or "max_score" in question.edits or not is_marked:
        return facts, question.edits, []
    said = (
        f"You marked {title_of(facts)} out of {before:g}, and that stays, although the file says"
        f" {after:g}. Edit the question to change its maximum and scale your marks."
    )
    return facts, question.edits | {"max_score": before, "scales_marks": True}, [said]


def maximum_in(facts: Facts) -> float:
    return float(facts.get("max_score") or facts["guessed_max"])


def question_change(old: Facts, new: Facts) -> str | None:
    """What a teacher would notice of it."""
    changes = []
    if old.get("question") != new.get("question"):
        changes.append(f"now reads '{shorten(new.get('question', ''), 120)}'")
    if maximum_in(old) != maximum_in(new):
        changes.append(f"is out of {maximum_in(new):g}, not {maximum_in(old):g}")
    if {old[name] for name in numbered(old, "reference")} != {
        new[name] for name in numbered(new, "reference")
    }:
        changes.append("has other references")
    if old.get("scheme") != new.get("scheme"):
        changes.append("has another mark scheme")
    return f"{title_of(old)} {' and '.join(changes)}" if changes else None


def regraded(row: Arrival) -> Arrival:
    """The platform's marks for a question stay set aside, also those of a later download."""
    if row.source == "platform":
        row.cells["replaced_score"] = row.cells.pop("platform_score")
        for name in ("score", "state"):
            row.cells.pop(name, None)
        return replace(row, score=None, source="file")
    return row


def given(row: Arrival) -> dict[str, Any]:
    """The row's mark as an answer's fields."""
    if row.score is None:
        return dict.fromkeys(("score", "sampled", "source", "marker", "criteria"))
    values = {"score": row.score, "sampled": row.sampled, "source": row.source, "marker": row.marker}
    return values | {"criteria": row.cells.get("criteria_given")}


def completed(answer: Answer, row: Arrival) -> dict[str, Any]:
    """For the book's own row, read again with a table of questions. That may settle or set aside a platform's mark."""
    is_platforms = answer.source == "platform" or (answer.source is None and row.source == "platform")
    is_changed = row.cells.get("score") != answer.cells.get("score")
    return {"cells": row.cells} | (given(row) if is_platforms and is_changed else {})


def updated(
    answer: Answer, row: Arrival, has_answers: bool, *, is_together: bool
) -> tuple[dict[str, Any], str, str | None]:
    """The answer's new fields, what became of its text, and what of its mark.

    `is_together` says that another file of the same import has the answer too.
    """
    was, now = answer.cells.get("state"), row.cells.get("state")
    is_older = (has_answers and text_of(answer) and not text_of(row)) or (
        now == "unfinished" and was not in (now, None)
    )
    if is_older:  # A download from before the student handed it in.
        return {}, "known", None
    new = {name: cell for name, cell in row.cells.items() if name != "attempt"}
    is_rewritten = has_answers and (text_of(row), new.get("attachments")) != (
        text_of(answer),
        answer.cells.get("attachments") if "state" in new else new.get("attachments"),
    )
    # A download with marks says all that the platform holds. One without them says nothing of it.
    has_marks = "max_score" in new and not new.keys().isdisjoint(PLATFORM_COLUMNS)
    dropped = (
        *_OF_THE_FILES_MARK,
        "comment",
        "attachments",
        "platform_score",
        "replaced_score",
    ) * is_rewritten
    dropped += tuple(PLATFORM_COLUMNS) * has_marks
    if not (is_rewritten or has_marks or row.score is not None or was in ("unfinished", "not_shown")) and was:
        new.pop("state", None)
    cells = {name: cell for name, cell in answer.cells.items() if name not in dropped} | new
    if is_rewritten:
        values = {"cells": cells, "comment": cells.get("comment", "")} | _OF_THE_OLD_TEXT | given(row)
        return (
            values,
            "rewritten",
            "cleared" if answer.score is not None else "new" if row.score is not None else None,
        )
    mark, outcome = _marks(answer, row, is_together)
    values = {"cells": cells} | mark
    if answer.comment == answer.cells.get("comment", "") and outcome != "conflict":
        values["comment"] = cells.get("comment", "")
    return values, "known", outcome


def _marks(answer: Answer, row: Arrival, is_together: bool) -> tuple[dict[str, Any], str | None]:
    """The teacher's mark outranks a marker's in a file, and that the platform's."""
    if row.score is None:
        is_set_aside = answer.source == "platform" and "replaced_score" in row.cells
        return (given(row), "cleared") if is_set_aside else ({}, None)
    if row.source == "platform":
        if row.score == answer.score:
            return {}, "known"
        if answer.source in ("teacher", "file") or answer.other_marks:
            return {}, "kept"
        return given(row), "new" if answer.score is None else "taken"
    marker = row.marker or "a file"
    is_own = answer.source == "file" and _is_one_marker(answer.marker, row.marker) and not is_together
    others = answer.other_marks or {}
    if not others and (is_own or answer.source in (None, "platform")):
        if row.score == answer.score:
            return {}, "known"
        return given(row), "new" if answer.score is None else "taken"
    marker = next((name for name in others if not is_together and _is_one_marker(name, marker)), marker)
    if others.get(marker, {}).get("score") == row.score or (row.score == answer.score and not others):
        return {}, "known"
    marks = with_other_marks(
        answer, marker, row.score, row.cells.get("criteria_given"), row.cells.get("comment", "")
    )
    if answer.source == "teacher":
        return {"other_marks": marks}, "known" if row.score == answer.score else "kept"
    if len({mark["score"] for mark in marks.values()}) == 1:
        return given(row) | {"other_marks": marks, "apart": False}, "taken"
    # Of two files with no marker's name, given one after the other, the later is most often a correction.
    if not is_together and answer.score is not None and not row.is_signed:
        return given(row) | {"other_marks": marks}, "conflict"
    return given(replace(row, score=None)) | {"other_marks": marks, "apart": True}, "conflict"


def _is_one_marker(one: str | None, other: str | None) -> bool:
    """A file's marker is its name, which a second download changes a little."""
    return (
        None in (one, other)
        or len({without_copy_number(str(name).rsplit(".", 1)[0]) for name in (one, other)}) == 1
    )


def mark_change(where: str, outcome: str, answer: Answer, row: Arrival) -> str | None:
    old, new = ("no mark" if score is None else f"{score:g}" for score in (answer.score, row.score))
    words = {
        "taken": f"{old} becomes {new}",
        "cleared": f"{old} becomes {new}",
        "kept": f"{old} stands, though the file has {new}",
        "conflict": f"{new} from {row.marker}"
        + f", but {old} from {answer.marker}" * (answer.score is not None),
    }
    return f"{where}: {words[outcome]}" if outcome in words else None
