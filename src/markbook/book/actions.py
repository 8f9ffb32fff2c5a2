"""One thing that a marker does to the book: a transaction, and its lines in the history."""

import getpass
import json
import secrets
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from markbook.book.schema import Answer, Database, StoredQuestion, as_json
from markbook.book.standing import STANDING_FIELDS, Mark, Marks, by_markers, marks_of, standing_marks
from markbook.notices import Phrase, as_data

_PLAYING_BACK = ("undo", "restore")
# In these a score is only carried or scaled. In any other action it is the action's marker who gives it.
_CARRYING = ("import", "edit", "scheme", "merge", "keep")
_TOLD = ("score", "source", "marker", "criteria")  # What the history tells of the mark that stands.
# A change to these does not outdate an open page.
_UNSEEN = {"exported", "declined", "drawn", "aliases", "moderation"}


class Action:
    def __init__(
        self,
        database: Database,
        questions: Mapping[int, StoredQuestion],
        kind: str,
        model: str,
        tab: str,
        marker: str | None,
    ) -> None:
        self.database, self.marker, self._kind = database, marker, kind
        stored = json.dumps(as_data(model)) if isinstance(model, Phrase) else model
        self._row = {"kind": kind, "model": stored, "tab": tab, "marker": marker}
        self._id: int | None = None
        self._questions = dict(questions)
        self.answers: dict[int, Answer] = {}
        self.settings: dict[str, Any] = {}

    @property
    def has_changes(self) -> bool:
        return self._id is not None

    def set(self, answer: Answer, suggested: float | None = None, **values: Any) -> None:
        """`marks` replaces all of the answer's marks. `score` gives the marker's own, or with None takes it away.

        A mark's other fields go with the score or, without one, to the marks that stand. The lead's score is a
        decision on the others' marks and on any flag.
        """
        answer = self.answers.get(answer.id, answer)
        of_mark = {field: values.pop(field) for field in STANDING_FIELDS if field in values}
        if "marks" in values or self._kind in _PLAYING_BACK:  # What stands then follows from the marks.
            after = answer.with_marks(marks_of(values.get("marks", answer.marks)))
        else:
            after = answer.with_marks(self._marks(answer, of_mark, values.get("comment")))
        if self._kind not in _PLAYING_BACK:
            is_own = of_mark.get("score") is not None and not (self.marker or of_mark.get("source"))
            if is_own and self._kind not in _CARRYING:
                values = self._decision(answer) | values
            if after.is_disputed != answer.is_disputed and after.source != "teacher":
                values["apart"] = after.is_disputed  # No equal answer's mark may settle it.
            if self.marker and after.marks != answer.marks:
                values["comment"] = _markers_comment(answer, after)
        values = {
            field: value
            for field, value in (values | {"marks": after.marks}).items()
            if value != getattr(answer, field)
        }
        after = replace(after, **values)
        for field in (*values, *_TOLD):
            old, new = getattr(answer, field), getattr(after, field)
            if old != new:
                self.record(field, old, new, answer=answer.id, suggested=suggested)
        if values.keys() - _UNSEEN:
            values["version"] = answer.version + 1
        if "marks" in values:
            self.database.put_marks(answer.id, values.pop("marks"))
        if values:
            self.database.update("answers", answer.id, values)
            self.answers[answer.id] = replace(after, **values)

    def set_question(self, question: StoredQuestion, **values: Any) -> None:
        values = {field: value for field, value in values.items() if value != getattr(question, field)}
        for field, value in values.items():
            self.record(field, getattr(question, field), value, question=question.id)
        if values:
            self.database.update("questions", question.id, values | {"version": question.version + 1})
            self._questions[question.id] = replace(question, **values)

    def set_setting(self, name: str, old: Any, new: Any) -> None:
        if new != old:
            self.record(name, old, new)
            self.database.put_setting(name, new)
            self.settings[name] = new

    def record(self, field: str, old: Any, new: Any, **about: Any) -> None:
        if self._id is None:
            time, stamp = datetime.now(UTC).isoformat(timespec="seconds"), secrets.token_hex(8)
            who = self.marker or _account()
            self._id = self.database.add("actions", time=time, who=who, stamp=stamp, **self._row)
        old, new = (as_json(field, value) for value in (old, new))
        self.database.add("changes", action=self._id, field=field, old=old, new=new, **about)

    def _decision(self, answer: Answer) -> dict[str, Any]:
        """What was set apart to wait for the lead goes back among its equals, where her mark teaches the model."""
        notes, is_waiting = {}, answer.is_disputed or "flags" in answer.notes
        if by_markers(answer.marks) and "before_deciding" not in answer.notes:
            maximum, own = self._questions[answer.question].maximum, answer.marks[0]
            notes["before_deciding"] = own.score / maximum if maximum and own.source == "teacher" else None
        values = {"moderation": answer.noted("flags", "again", **notes)} if notes or is_waiting else {}
        return values | ({"apart": False} if is_waiting else {})

    def _marks(self, answer: Answer, fields: dict[str, Any], comment: str | None) -> Marks:
        mine = Mark(0, "marker", self.marker) if self.marker else Mark(0, comment=answer.comment)
        if fields.get("source"):  # Another's mark is being handed on.
            mine = Mark(0, fields["source"], fields.get("marker"))
        own = tuple(mark for mark in answer.marks if mark.giver == mine.giver)
        in_view = own if self.marker else standing_marks(answer.marks)
        said: dict[str, Any] = {} if comment is None else {"comment": comment}
        if "score" not in fields or self._kind in _CARRYING:
            marks = (replace(mark, **fields) if mark in in_view else mark for mark in answer.marks)
            marks = (replace(mark, **said) if mark.giver == mine.giver else mark for mark in marks)
            return marks_of(mark for mark in marks if mark.score is not None)
        if fields["score"] is None:  # The lead may also strike out what a file or a platform gave.
            gone = own or [mark for mark in in_view if mark.is_imported]
            return marks_of(mark for mark in answer.marks if mark not in gone)
        kept: dict[str, Any] = {"edition": self._questions[answer.question].edition}
        for old in in_view[:1]:  # Criteria that were ticked for another score no longer hold.
            kept |= {"sampled": old.sampled, "in_bulk": old.in_bulk}
            kept |= {"criteria": old.criteria if old.score == fields["score"] else None}
            kept |= {"comment": old.comment} if own else {}
        return marks_of([*answer.marks, replace(mine, **kept | fields | said)])


def _markers_comment(before: Answer, after: Answer) -> str:
    """A colleague's comment reaches the student only while their mark stands, and never replaces the lead's."""
    old, new = (
        next((mark.comment for mark in standing_marks(one.marks) if mark.comment), "")
        for one in (before, after)
    )
    return new if before.comment in ("", old) and before.source != "teacher" else before.comment


def _account() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "teacher"
