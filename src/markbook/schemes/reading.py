"""A mark scheme as a table of rows: what the teacher edits and confirms, and the JSON in `scheme_reading`.

The fields' names here are the stored format.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import MISSING, dataclass, fields
from hashlib import sha256
from typing import Any, ClassVar, Literal

from markbook.errors import InputError
from markbook.notices import Notice

GuidanceKind = Literal["allow", "ignore", "reject"]
RowKind = Literal["criterion", "level", GuidanceKind, "limit", "condition", "indicative", "note", "unclear"]
Spelling = Literal["usual", "phonetic", "exact"]

GUIDANCE = ("allow", "ignore", "reject")
NUMBERED = ("criterion", "level")

MOST_CRITERIA = 50
MOST_PHRASES = 500
HIGHEST_NUMBER = 999
LONGEST_READING = 200_000  # characters
TOO_LARGE = Notice(
    "scheme_too_large",
    "A mark scheme may have {criteria} criteria, and {phrases} phrases in all.",
    criteria=MOST_CRITERIA,
    phrases=MOST_PHRASES,
)


class _Stored:
    # A misspelt field must not pass for an absent one, and the app is sent every field.
    __pydantic_config__: ClassVar = {"extra": "forbid", "json_schema_serialization_defaults_required": True}


@dataclass(frozen=True)
class Row(_Stored):
    kind: RowKind
    text: str = ""  # Students see a criterion's or a level's.
    number: int = 0  # A criterion's or a level's, for good.
    value: float = 0.0  # A criterion's marks, or the top of a level's band.
    lowest: float = 0.0  # The bottom of a level's band.
    wordings: tuple[str, ...] = ()  # What is looked for in an answer. Students never see them.
    criteria: tuple[int, ...] = ()  # Those that guidance, a limit or a condition is about.
    most: int = 0  # How many of a limit's criteria count.
    bands: tuple[float, ...] = ()  # In place of their values: the mark for none, one, and so on up to `most`.
    needs: tuple[int, ...] = ()  # Without these, a condition's criteria earn nothing.
    comment: str = ""  # For students who miss the criterion.
    # A criterion gives an answer's words, reports them ("explains that...") or describes the answer.
    style: Literal["words", "reported", "described"] = "words"
    sentences: tuple[int, int] | None = None  # The fewest and the most, for a criterion about length.


@dataclass(frozen=True)
class Replacement(_Stored):
    """A split, a join or a deletion. An answer that met all of `old` meets all of `new`."""

    old: tuple[int, ...]
    new: tuple[int, ...] = ()


@dataclass(frozen=True)
class SchemeReading(_Stored):
    version: Literal[1]
    scheme: str  # `digest_of` the text that it is a reading of.
    maximum: float  # What the values are out of.
    rows: tuple[Row, ...]
    spelling: Spelling = "usual"
    part_marks: bool = False  # Whether an answer may get part of a criterion's value.
    replaced: tuple[Replacement, ...] = ()  # In order.

    def rows_of(self, *kinds: str) -> list[Row]:
        return [row for row in self.rows if row.kind in kinds]


def digest_of(scheme: str) -> str:
    """Spacing is left out, since spreadsheets and browsers change line endings."""
    return sha256(" ".join(scheme.split()).encode(errors="replace")).hexdigest()[:16]


def write_reading(reading: SchemeReading) -> str:
    def stated(record: Any) -> dict[str, Any]:
        values = ((field, getattr(record, field.name)) for field in fields(record))
        return {one.name: value for one, value in values if one.default is MISSING or value != one.default}

    return json.dumps(reading, default=stated, ensure_ascii=False)


def read_reading(text: str) -> SchemeReading:
    from pydantic import TypeAdapter, ValidationError  # Slow to import, and most runs have no reading.

    if len(text) > LONGEST_READING:
        raise InputError(TOO_LARGE)
    try:
        return checked(TypeAdapter(SchemeReading).validate_json(text))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            Notice(
                "scheme_reading_malformed",
                "This is not a mark scheme's reading, as the summary gives one. At {place}: {cause}.",
                place=".".join(["reading", *map(str, first["loc"])]),
                cause=first["msg"],
            )
        ) from None


def checked(reading: SchemeReading) -> SchemeReading:
    """The reading, if it can be marked by."""
    for fault in faults_in(reading):
        raise InputError(fault)
    return reading


def faults_in(reading: SchemeReading) -> Iterator[Notice]:
    sizes = [sum(len(row.wordings) for row in reading.rows), len(reading.rows), len(reading.replaced)]
    sizes += [len(row.criteria) + len(row.needs) for row in reading.rows]
    if len(reading.rows_of(*NUMBERED)) > MOST_CRITERIA or max(sizes) > MOST_PHRASES:
        yield TOO_LARGE
    if not 0 < reading.maximum < math.inf:
        yield Notice("scheme_maximum", "A mark scheme's maximum must be above 0.")
    numbers = [row.number for row in reading.rows_of(*NUMBERED)]
    gone = {number for step in reading.replaced for number in step.old}
    limited = [row.number for row in reading.rows_of("level")]
    limited += [number for row in reading.rows_of("limit") for number in row.criteria]
    for at, row in enumerate(reading.rows, 1):
        if row.kind in NUMBERED:
            if not 0 < row.number <= HIGHEST_NUMBER or numbers.count(row.number) > 1 or row.number in gone:
                yield Notice("scheme_row_number", "Row {row} needs a number of its own, up to 999.", row=at)
            if not all(text.strip() for text in (row.text, *row.wordings)):
                yield Notice("scheme_row_empty", "Row {row} needs some words.", row=at)
            if not 0 < row.value < math.inf or not 0 <= row.lowest <= row.value:
                yield Notice(
                    "scheme_row_value", "Row {row} needs marks above 0, with the lower first.", row=at
                )
        if unknown := {*row.criteria, *row.needs} - set(numbers):
            template = "Row {row} names criterion {number}, and there is none."
            yield Notice("scheme_row_unknown", template, row=at, number=min(unknown))
        if row.kind in GUIDANCE and not all(map(str.strip, row.wordings)):
            yield Notice("scheme_row_empty", "Row {row} needs some words.", row=at)
        if row.kind == "limit":
            if not 0 < row.most <= len(row.criteria):
                template = "Row {row} must count at least one criterion, and no more than it names."
                yield Notice("scheme_row_limit", template, row=at)
            if any(limited.count(number) > 1 for number in row.criteria):
                template = "Row {row} names a level, or a criterion that is already limited."
                yield Notice("scheme_row_overlap", template, row=at)
            is_rising = list(row.bands) == sorted(row.bands) and all(map(math.isfinite, row.bands))
            if row.bands and not (len(row.bands) == row.most + 1 and row.bands[0] == 0 and is_rising):
                template = (
                    "Row {row} needs {count} marks that never fall, one for each number of criteria met."
                )
                yield Notice("scheme_row_bands", template, row=at, count=row.most)
        if row.kind == "condition" and not (
            row.criteria and row.needs and {*row.needs}.isdisjoint(row.criteria)
        ):
            yield Notice(
                "scheme_row_condition", "Row {row} must name a criterion, and another that it needs.", row=at
            )
