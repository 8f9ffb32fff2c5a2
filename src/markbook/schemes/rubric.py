"""What answers are marked by: a reading's criteria, what they add up to, and what is still in doubt."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import cast

from markbook.notices import Notice, series
from markbook.schemes.reading import GUIDANCE, NUMBERED, GuidanceKind, Row, SchemeReading, Spelling

_NUMBERS = re.compile(r"[0-9]{1,3}(?:\.0)?(?:[\s;,；，、+]+[0-9]{1,3})*[;,]?")
_SAME_CRITERION = 0.6  # The share of their characters that two wordings have in common.


@dataclass(frozen=True)
class Criterion:
    number: int  # It is kept through edits, so numbers may have gaps.
    text: str
    value: float
    phrases: tuple[str, ...]  # Any one of them meets it.
    is_described: bool = False  # It says what an answer must do, and so gives no words to look for.
    is_stated: bool = True  # Its phrases are what an answer must say: "explains that ice is less dense".
    sentences: tuple[int, int] | None = None  # The fewest and the most, if it is about length.
    comment: str = ""  # For students who miss it.
    lowest: float | None = None  # Of a level's band, whose top is `value`. None if it is no level.
    needs: tuple[int, ...] = ()  # Without these it earns nothing.


@dataclass(frozen=True)
class Guidance:
    """Answers to allow, to ignore (they earn nothing) or to reject (they also cancel the criterion)."""

    kind: GuidanceKind
    text: str
    phrases: tuple[str, ...]
    criteria: tuple[int, ...] = ()  # Empty if the scheme does not show which it is about.


@dataclass(frozen=True)
class Pool:
    """Criteria that are not simply added: only the best `most` count, or `bands` gives the mark."""

    members: tuple[int, ...]
    most: int
    bands: tuple[float, ...] = ()  # The mark for none of them, one, and so on up to `most`.


@dataclass(frozen=True)
class Rubric:
    reading: SchemeReading
    question: str
    references: tuple[str, ...]
    maximum: float
    criteria: tuple[Criterion, ...]
    pools: tuple[Pool, ...] = ()
    guidance: tuple[Guidance, ...] = ()
    is_confirmed: bool = False  # By the teacher. Otherwise this is a draft.
    notes: tuple[Notice, ...] = ()  # What a draft assumed, and where it disagrees with its text.

    def __hash__(self) -> int:
        return hash((self.reading.scheme, self.maximum))

    @cached_property
    def numbers(self) -> tuple[int, ...]:
        return tuple(one.number for one in self.criteria)

    @property
    def next_number(self) -> int:
        """The first that no criterion has had."""
        return 1 + max([0, *self.numbers, *(number for step in self.reading.replaced for number in step.old)])

    @property
    def spelling(self) -> Spelling:
        return self.reading.spelling

    @property
    def is_exact(self) -> bool:
        """Whether every mark is a sum of criteria."""
        return not self.reading.part_marks and all(one.lowest is None for one in self.criteria)

    @cached_property
    def total(self) -> float:
        """What the criteria can add up to, whatever the maximum."""
        return self._sum(self.numbers)

    @cached_property
    def doubts(self) -> tuple[Notice, ...]:
        """Why no mark may be automatic. Confirming settles all but a row not understood, and a total too low."""
        doubts = [meaning_of(row) for row in self.reading.rows_of("unclear")]
        apart = self.total - self.maximum
        if self.criteria and (apart < -0.011 or (apart > 0.011 and not self.is_confirmed)):
            doubts.append(mismatch(self.total, self.maximum))
        return (*doubts, *self.notes)

    @property
    def remarks(self) -> tuple[Notice, ...]:
        """All that the scheme says beside its criteria, for a marker to read."""
        return tuple(meaning_of(row) for row in self.reading.rows if row.kind not in NUMBERED)

    def place(self, number: int) -> int:
        """A criterion's index in `criteria`."""
        return self.numbers.index(number)

    def criterion(self, number: int) -> Criterion:
        return self.criteria[self.place(number)]

    def level_of(self, mark: float) -> Criterion | None:
        """The level whose band holds the mark, if the scheme is one set of levels."""
        levels = self.criteria if len(self.parts) == 1 else ()
        return next(
            (one for one in levels if one.lowest is not None and one.lowest <= mark <= one.value), None
        )

    def carried(self, old: "Rubric", ticks: Collection[int]) -> tuple[int, ...] | None:
        """Ticks given under `old`, in this scheme's numbers. None if they cannot be told in them."""
        if not self.is_confirmed:
            places = counterparts(old, self)
            return tuple(sorted(map(places.__getitem__, ticks))) if set(ticks) <= set(places) else None
        # A program may send a reading that is numbered afresh.
        worded = {one.text: one.number for one in self.criteria}
        moved = {
            one.number: worded[one.text]
            for one in old.criteria
            if one.text in worded
            and one.number in self.numbers
            and self.criterion(one.number).text != one.text
        }
        return self.current([moved.get(number, number) for number in ticks])

    def current(self, ticks: Collection[int]) -> tuple[int, ...] | None:
        """Ticks after the reading's splits, joins and deletions. None for an unknown one, or half of a join."""
        met = set(ticks)
        for step in self.reading.replaced:
            if step.old and met >= set(step.old):
                met = met - set(step.old) | set(step.new)
        return tuple(sorted(met)) if met <= set(self.numbers) else None

    @cached_property
    def parts(self) -> tuple[Pool, ...]:
        """The pools, and each other criterion as a pool of one. Members come most valuable first."""
        pooled = {number for pool in self.pools for number in pool.members}
        alone = [Pool((number,), 1) for number in self.numbers if number not in pooled]
        return tuple(
            Pool(tuple(sorted(pool.members, key=lambda number: -self.value(number))), pool.most, pool.bands)
            for pool in sorted([*self.pools, *alone], key=lambda pool: min(map(self.place, pool.members)))
        )

    @property
    def is_all_or_nothing(self) -> bool:
        """Whether there are marks only for meeting every criterion."""
        first, *others = self.parts
        return (
            not others
            and first.most == len(first.members)
            and (first.most == 1 or set(first.bands[:-1]) == {0})
        )

    @property
    def is_holistic(self) -> bool:
        """Whether it describes a right answer as a whole, and so gives examples more than words to look for."""
        return self.is_all_or_nothing and any(criterion.is_described for criterion in self.criteria)

    @property
    def whole_answers(self) -> tuple[str, ...]:
        """Phrases that earn full marks by themselves."""
        earning: list[tuple[tuple[int, ...], tuple[str, ...]]]
        earning = [((one.number,), one.phrases) for one in self.criteria if not one.is_described]
        earning += [(one.criteria, one.phrases) for one in self.guidance if one.kind == "allow"]
        return tuple(text for met, texts in earning if self.points(met) >= self.maximum for text in texts)

    def value(self, number: int) -> float:
        return self.criterion(number).value

    def points(self, met: Collection[int]) -> float:
        """The mark that these criteria earn."""
        return min(self._sum(met), self.maximum)

    def _sum(self, met: Collection[int]) -> float:
        earning, total = set(met), 0.0
        while barred := {one.number for one in self.criteria if not earning >= set(one.needs)} & earning:
            earning -= barred
        for pool in self.parts:
            counted = [number for number in pool.members if number in earning][: pool.most]
            total += pool.bands[len(counted)] if pool.bands else sum(map(self.value, counted))
        return round(total, 6)

    def missed(self, met: Collection[int]) -> tuple[int, ...]:
        """The criteria that could still have added to the mark."""
        if self.points(met) >= self.maximum:
            return ()
        found = []
        for pool in self.parts:
            counted = [number for number in pool.members if number in met][: pool.most]
            least = self.value(counted[-1]) if len(counted) == pool.most else 0.0
            found += [number for number in pool.members if number not in met and self.value(number) > least]
        return tuple(sorted(found))


def rubric_from(
    reading: SchemeReading, maximum: float | None = None, question: str = "", references: tuple[str, ...] = ()
) -> Rubric:
    """If the question's maximum is no longer the reading's, the values are scaled to it."""
    if maximum and (scale := maximum / reading.maximum) != 1:
        rows = tuple(
            replace(
                row,
                value=row.value * scale,
                lowest=row.lowest * scale,
                bands=tuple(one * scale for one in row.bands),
            )
            for row in reading.rows
        )
        reading = replace(reading, maximum=maximum, rows=rows)
    conditions = reading.rows_of("condition")
    criteria = tuple(
        Criterion(
            row.number,
            row.text,
            row.value,
            row.wordings or (row.text,),
            is_described=row.style != "words",
            is_stated=row.style != "described",
            sentences=row.sentences,
            comment=row.comment,
            lowest=row.lowest if row.kind == "level" else None,
            needs=tuple(one for rule in conditions if row.number in rule.criteria for one in rule.needs),
        )
        for row in reading.rows_of(*NUMBERED)
    )
    pools = [Pool(row.criteria, row.most, row.bands) for row in reading.rows_of("limit")]
    pools += [Pool(tuple(row.number for row in ladder), 1) for ladder in ladders(reading.rows)]
    guidance = tuple(
        Guidance(cast(GuidanceKind, row.kind), row.text, row.wordings, row.criteria)
        for row in reading.rows_of(*GUIDANCE)
        if row.wordings
    )
    if content := [row.text for row in reading.rows_of("indicative")]:
        references = (*references, ". ".join(content))  # Together, an example of a full answer.
    return Rubric(reading, question, references, reading.maximum, criteria, tuple(pools), guidance)


def ladders(rows: Iterable[Row]) -> list[list[Row]]:
    """The sets of levels, of each of which an answer reaches one. A band that comes again starts the next."""
    found: list[list[Row]] = []
    for row in (row for row in rows if row.kind == "level"):
        if not found or any(one.value == row.value or one.lowest == row.lowest for one in found[-1]):
            found.append([])
        found[-1].append(row)
    return found


def counterparts(old: Rubric, new: Rubric) -> dict[int, int]:
    """The number in `new` of each criterion of `old` that is still worded much as it was."""
    pairs = sorted(
        (
            -1.0
            if one.text == other.text
            else -SequenceMatcher(None, one.text[:200], other.text[:200]).ratio(),
            abs(at - place),
            one.number,
            other.number,
        )
        for at, one in enumerate(old.criteria)
        for place, other in enumerate(new.criteria)
    )
    found: dict[int, int] = {}
    for unlike, _, before, after in pairs:
        if -unlike >= _SAME_CRITERION and before not in found and after not in found.values():
            found[before] = after
    return found


def numbered_after(old: Rubric, new: Rubric) -> SchemeReading:
    """`new`'s reading. Criteria that `old` had keep their numbers and comments, and the rest get unused numbers."""
    places = {after: before for before, after in counterparts(old, new).items()}
    comments = {before: old.criterion(before).comment for before in places.values()}
    places |= {one: at for at, one in enumerate(sorted(set(new.numbers) - set(places)), old.next_number)}
    rows = tuple(
        replace(
            row,
            number=places.get(row.number, 0),
            criteria=tuple(map(places.__getitem__, row.criteria)),
            needs=tuple(map(places.__getitem__, row.needs)),
            comment=row.comment or comments.get(places.get(row.number, 0), ""),
        )
        for row in new.reading.rows
    )
    return replace(new.reading, rows=rows, replaced=old.reading.replaced)


def mismatch(total: float, maximum: float) -> Notice:
    return Notice(
        "scheme_total",
        "The scheme comes to {total:g}, but the question is out of {maximum:g}.",
        total=round(total, 2),
        maximum=maximum,
    )


def meaning_of(row: Row) -> Notice:
    """A row in a sentence."""
    kind = row.kind if not row.bands else "bands" if any(row.bands[:-1]) else "all"
    match kind:
        case "criterion":
            template = "Criterion {number}, worth {value:g}: {wordings}."
        case "level":
            template = "A level, from {lowest:g} to {value:g}: {text}."
        case "allow":
            template = "Allow: {text}."
        case "ignore":
            template = "Ignore: {text}."
        case "reject":
            template = "Do not accept: {text}."
        case "limit":
            template = "Of criteria {criteria}, any {most} count."
        case "bands":
            template = "Criteria {criteria} earn {bands} as more of them are met."
        case "all":
            template = "Criteria {criteria} earn {top:g} only if {most} of them are met."
        case "condition":
            template = "Criterion {criteria} counts only with {needs}."
        case "indicative":
            template = "Indicative content: {text}."
        case "note":
            template = "Note: {text}."
        case "unclear":
            template = "“{text}” was not understood."
    return Notice(
        f"scheme_{kind}",
        template,
        text=row.text.rstrip(".。:："),
        number=row.number,
        value=round(row.value, 2),
        lowest=round(row.lowest, 2),
        wordings=" / ".join(f"“{text}”" for text in row.wordings or (row.text,)),
        criteria=series(map(str, row.criteria)),
        needs=series(map(str, row.needs)),
        most=row.most,
        top=round(max(row.bands, default=0), 2),
        bands=series(f"{round(band, 2):g}" for band in row.bands[1:]),
    )


def read_numbers(text: str | None) -> tuple[int, ...] | None:
    """The criteria in a cell such as `1;3`. `0` and `none` are no criterion; None if it is no such list."""
    text = (text or "").strip()
    if text.lower() in ("", "none", "无"):
        return ()
    if not _NUMBERS.fullmatch(text):
        return None
    return tuple(sorted({int(number) for number in re.findall(r"\d+", text)} - {0}))


def write_numbers(numbers: Iterable[int]) -> str:
    return ";".join(map(str, sorted(numbers)))
