"""The marks given to one answer, and which of them stands.

The lead's mark stands over all others. Without one, the markers' marks stand if they agree, and nothing does if
they differ. A platform's mark stands only where no person has given one. The order of giving counts for nothing.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

# The lead, who is the teacher of a book that has no other marker; a colleague in the app; a marker in a file.
Source = Literal["teacher", "marker", "file", "platform"]
Giver = tuple[int, str]

_RANKS = {"teacher": 0, "marker": 1, "file": 1, "platform": 2}
_UNMARKED = dict.fromkeys(("score", "source", "marker", "criteria", "sampled", "edition")) | {
    "in_bulk": False
}
STANDING_FIELDS = tuple(_UNMARKED)


@dataclass(frozen=True)
class Mark:
    score: float
    source: Source = "teacher"
    marker: str | None = None  # A colleague's or a file's name.
    criteria: str | None = None  # As in `criteria_given`.
    comment: str = ""
    edition: int = 0  # That of the question, when the mark was given or last looked at.
    sampled: bool | None = None  # Why it was marked: drawn at random, doubtful, or (None) by choice.
    in_bulk: bool = False  # Confirmed in a batch, and so no test of the model.

    @property
    def giver(self) -> Giver:
        return giver_of(self.source, self.marker)

    @property
    def is_imported(self) -> bool:
        return self.source in ("file", "platform")


Marks = tuple[Mark, ...]


def giver_of(source: Source, marker: str | None) -> Giver:
    """Each has one mark for an answer. A name is one marker, in the app and in a file alike."""
    return _RANKS[source], (marker or "").casefold()


def marks_of(given: Iterable[Mark | Mapping[str, Any]]) -> Marks:
    """The last of each giver's, the highest in rank first. The history holds them as mappings."""
    marks = (one if isinstance(one, Mark) else Mark(**one) for one in given)
    return tuple(mark for _, mark in sorted({mark.giver: mark for mark in marks}.items()))


def carried(marks: Marks, old: int, new: int) -> Marks:
    """Those given against one edition of a question, as if given against another."""
    return tuple(replace(mark, edition=new) if mark.edition == old else mark for mark in marks)


def by_markers(marks: Marks) -> Marks:
    """Neither the lead's nor a platform's."""
    return tuple(mark for mark in marks if mark.source in ("marker", "file"))


def standing_marks(marks: Marks) -> Marks:
    first = tuple(mark for mark in marks if mark.giver[0] == marks[0].giver[0])
    return first if len({mark.score for mark in first}) == 1 else ()


def standing_fields(marks: Marks) -> dict[str, Any]:
    """What an answer shows of its marks. Markers who agree on a score may have ticked different criteria."""
    if not (standing := standing_marks(marks)):
        return _UNMARKED
    ticked = {mark.criteria for mark in standing} - {None}
    fields = {name: getattr(standing[0], name) for name in STANDING_FIELDS}
    return fields | {"criteria": ticked.pop() if len(ticked) == 1 else None}
