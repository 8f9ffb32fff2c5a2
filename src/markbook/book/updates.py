"""What a file changes in a student, a question or an answer that the book already has."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from markbook.book.arrivals import Arrival, Facts, Row, text_of, without_copy_number
from markbook.book.identity import TELLING, bare_key, identifiers_of, plain_identifier
from markbook.book.matching import title_of, wording_of
from markbook.book.schema import Answer, StoredQuestion
from markbook.book.standing import Mark, Marks, by_markers, giver_of, marks_of
from markbook.notices import Notice, Phrase, Remedy, series
from markbook.schemes.rubric import Rubric, read_numbers, write_numbers
from markbook.tables.cells import shorten
from markbook.tables.columns import IDENTIFIER_COLUMNS, PLATFORM_COLUMNS, numbered
from markbook.tables.wording import together

# All that was said of an answer's old text. It stays in the history.
_OF_THE_OLD_TEXT = {"apart": False, "checked": None, "drawn": None, "declined": None, "moderation": None}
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


def may_be_a_namesake(rows: Sequence[Arrival], answers: Sequence[Answer]) -> bool:
    """Whether the work of one who is known by name alone fails to show that they gave these answers to the quiz."""
    asked = {row.question for row in rows} & {answer.question for answer in answers}
    new, old = (
        {(row.question, text) for row in side if row.question in asked and (text := text_of(row))}
        for side in (rows, answers)
    )
    is_own = any(len(text.encode()) >= TELLING for _, text in new & old)
    return bool(new and old) and not is_own and 2 * len(new & old) <= min(len(new), len(old))


def merged_question(
    question: StoredQuestion, new: Facts, is_marked: bool
) -> tuple[Facts, dict[str, Any], list[Notice]]:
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
    about = {"question": title_of(facts), "before": before, "after": after}
    advice = "Edit the question to change its maximum and scale your marks."
    remedy = Remedy(advice, advice)
    if "max_score" not in facts:
        guessed = Notice(
            "guessed_maximum_rose",
            "The file has a mark of {after:g} for {question}, which was guessed to be out of {before:g}. It is now"
            " guessed to be out of {after:g}, and your marks keep their points.",
            remedy,
            **about,
        )
        return facts, question.edits, [guessed]
    kept = Notice(
        "maximum_kept",
        "You marked {question} out of {before:g}, and that stays, although the file says {after:g}.",
        remedy,
        **about,
    )
    return facts, question.edits | {"max_score": before, "scales_marks": True}, [kept]


def maximum_in(facts: Facts) -> float:
    return float(facts.get("max_score") or facts["guessed_max"])


def question_change(old: Facts, new: Facts) -> str | None:
    """What a teacher would notice of it."""
    changes = []
    if old.get("question") != new.get("question"):
        changes.append(Phrase("now reads '{text}'", text=shorten(new.get("question", ""), 120)))
    if maximum_in(old) != maximum_in(new):
        changes.append(Phrase("is out of {new:g}, not {old:g}", new=maximum_in(new), old=maximum_in(old)))
    if {old[name] for name in numbered(old, "reference")} != {
        new[name] for name in numbered(new, "reference")
    }:
        changes.append(Phrase("has other references"))
    if old.get("scheme") != new.get("scheme"):
        changes.append(Phrase("has another mark scheme"))
    return (
        Phrase("{question} {changes}", question=title_of(old), changes=together(changes)) if changes else None
    )


def regraded(row: Arrival) -> Arrival:
    """The platform's marks for a question stay set aside, also those of a later download."""
    if row.source == "platform":
        row.cells["replaced_score"] = row.cells.pop("platform_score")
        for name in ("score", "state"):
            row.cells.pop(name, None)
        return replace(row, score=None, source="file")
    return row


def given(row: Arrival, edition: int) -> Marks:
    """The row's mark, if it has one."""
    if row.score is None:
        return ()
    criteria, comment = row.cells.get("criteria_given"), row.cells.get("comment", "")
    return (Mark(row.score, row.source, row.marker, criteria, comment, edition, row.sampled),)


def reticked(mark: Mark, old: Rubric | None, new: Rubric | None) -> Mark:
    met = new.carried(old, read_numbers(mark.criteria) or ()) if mark.criteria and old and new else None
    is_whole = new and met is not None and abs(new.points(met) - mark.score) < 1e-4
    return replace(mark, criteria=write_numbers(met or ()) or "0" if is_whole else None)


def completed(answer: Answer, row: Arrival, edition: int) -> dict[str, Any]:
    """For the book's own row, read again with a table of questions. That may settle or set aside a platform's mark."""
    if row.cells.get("score") == answer.cells.get("score"):
        return {"cells": row.cells}
    platforms = given(row, edition) if row.source == "platform" else ()
    return {"cells": row.cells, "marks": (*_peoples(answer), *platforms)}


def updated(
    answer: Answer, row: Arrival, edition: int, has_answers: bool
) -> tuple[dict[str, Any], str, str | None]:
    """The answer's new fields, what became of its text, and what of its mark."""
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
        values = {"cells": cells, "comment": cells.get("comment", ""), "marks": given(row, edition)}
        return (
            values | _OF_THE_OLD_TEXT,
            "rewritten",
            "cleared" if answer.score is not None else "new" if row.score is not None else None,
        )
    marks = _marks(answer, row, edition)
    outcome = _outcome(answer, answer.with_marks(marks), row)
    values = {"cells": cells, "marks": marks}
    if answer.comment == answer.cells.get("comment", ""):  # Where markers differ, their comments wait too.
        values["comment"] = "" if answer.with_marks(marks).is_disputed else cells.get("comment", "")
    return values, "known", outcome


def under_its_marker(answer: Answer, row: Arrival, taken: Collection[str | None]) -> Arrival:
    """`taken` are the markers that this import has met on the answer: files given together replace no mark.

    A file with no `marker` column is known by its name, which a second download changes a little.
    """
    if row.source != "file" or row.score is None:
        return row
    marker = row.marker
    if not row.is_signed:
        known = [one.marker for one in by_markers(answer.marks) if one.marker not in taken]
        alike = (name for name in known if None in (name, marker) or _stem(name) == _stem(marker))
        marker = marker if marker in known else next(alike, marker)
    elif any(one.giver == giver_of("file", marker) and one.score == row.score for one in answer.marks):
        return row
    names = (marker if at == 1 else f"{marker or 'a file'} ({at})" for at in count(1))
    return replace(row, marker=next(name for name in names if name not in taken))


def _stem(file: str | None) -> str:
    return without_copy_number((file or "").rsplit(".", 1)[0])


def _peoples(answer: Answer) -> Marks:
    return tuple(mark for mark in answer.marks if mark.source != "platform")


def _marks(answer: Answer, row: Arrival, edition: int) -> Marks:
    """A file replaces only what the same marker gave in a file before."""
    for new in given(row, edition):
        old = next((mark for mark in answer.marks if mark.giver == new.giver), None)
        if not old or (
            old.is_imported and (old.score != new.score or new.criteria not in (None, old.criteria))
        ):
            return marks_of([*answer.marks, new])
    return _peoples(answer) if row.score is None and "replaced_score" in row.cells else answer.marks


def _outcome(before: Answer, after: Answer, row: Arrival) -> str | None:
    if row.score is None:
        return "cleared" if before.score != after.score else None
    if after.is_disputed:
        return "conflict"
    if after.score != row.score:
        return "kept" if after.source == "teacher" else "outranked"
    return "known" if before.score == row.score else "new" if before.score is None else "taken"


def mark_change(where: str, outcome: str, answer: Answer, row: Arrival, marks: Marks) -> str | None:
    old, new = (Phrase("no mark") if score is None else f"{score:g}" for score in (answer.score, row.score))
    if outcome in ("taken", "cleared"):
        return Phrase("{where}: {old} becomes {new}", where=where, old=old, new=new)
    if outcome in ("kept", "outranked"):
        return Phrase("{where}: {old} stands, though the file has {new}", where=where, old=old, new=new)
    if outcome != "conflict":
        return None
    each = (
        Phrase(
            "{score:g} from {marker}" if mark.marker else "{score:g} from a file",
            score=mark.score,
            marker=mark.marker,
        )
        for mark in by_markers(marks)
    )
    return Phrase("{where}: {message}", where=where, message=series(each))
