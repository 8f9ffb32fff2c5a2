"""A mark scheme as it was understood: its criteria, what they add up to, and how each line was read."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from markbook.notices import Notice

Kind = Literal["allow", "ignore", "reject"]
Role = Literal["criterion", "rule", "allow", "ignore", "reject", "comment", "note", "unclear"]
Spelling = Literal["usual", "phonetic", "exact"]

KINDS = ("allow", "ignore", "reject")

MOST_CRITERIA = 50
MOST_PHRASES = 500
LONGEST_SCHEME = 20_000  # characters

_NUMBERS = re.compile(r"[0-9]{1,3}(?:\.0)?(?:[\s;,；，、+]+[0-9]{1,3})*[;,]?")


@dataclass(frozen=True)
class Criterion:
    number: int  # From 1, in the order written.
    text: str
    value: float
    phrases: tuple[str, ...]  # Any one of them meets it.
    is_described: bool = False  # It says what an answer must do, and so gives no words to look for.
    is_stated: bool = True  # Its phrases are what an answer must say: "explains that ice is less dense".
    sentences: tuple[int, int] | None = None  # The fewest and the most, if it is about length.
    comment: str = ""  # For students who miss it.
    lowest: float | None = None  # Of a level's band, whose top is `value`. None for a point.
    end: int = 0  # Where its words end in the scheme.
    value_span: tuple[int, int] | None = None  # Where its value stands, if it has one of its own.


@dataclass(frozen=True)
class Guidance:
    """Answers to allow, to ignore (they earn nothing) or to reject (they also cancel the criterion)."""

    kind: Kind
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
class SchemeLine:
    start: int
    end: int
    text: str
    role: Role
    meaning: str  # A sentence for the teacher.
    criteria: tuple[int, ...] = ()


@dataclass(frozen=True)
class Rubric:
    text: str
    question: str
    references: tuple[str, ...]
    maximum: float
    total: float | None  # What the scheme itself says that it is out of.
    criteria: tuple[Criterion, ...]
    pools: tuple[Pool, ...] = ()
    guidance: tuple[Guidance, ...] = ()
    spelling: Spelling = "usual"
    is_exact: bool = True  # Otherwise it leaves room for part of a criterion's value.
    lines: tuple[SchemeLine, ...] = ()
    notes: tuple[str, ...] = ()  # What was assumed.
    is_confirmed: bool = False  # By the teacher. Otherwise this is the parser's draft.

    def __hash__(self) -> int:
        return hash((self.text, self.maximum))

    @property
    def numbers(self) -> tuple[int, ...]:
        return tuple(one.number for one in self.criteria)

    @property
    def doubts(self) -> tuple[Notice, ...]:
        """Why no mark may be automatic."""
        return tuple(
            Notice("scheme_not_understood", "“{text}” was not understood.", text=text)
            for text in self.unclear
        )

    @property
    def remarks(self) -> tuple[str, ...]:
        """All that the scheme says beside its criteria, for a marker to read."""
        return tuple(line.text for line in self.lines if line.role not in ("criterion", "comment"))

    def place(self, number: int) -> int:
        """A criterion's index in `criteria`. Numbers have gaps once a scheme has been edited."""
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
        places = {
            one.number: new.number for one in old.criteria for new in self.criteria if new.text == one.text
        }
        return tuple(sorted(places[one] for one in ticks)) if set(ticks) <= set(places) else None

    @property
    def unclear(self) -> tuple[str, ...]:
        return tuple(line.text for line in self.lines if line.role == "unclear")

    @cached_property
    def parts(self) -> tuple[Pool, ...]:
        """The pools, and each other criterion as a pool of one. Members come most valuable first."""
        pooled = {number for pool in self.pools for number in pool.members}
        alone = [Pool((number,), 1) for number in self.numbers if number not in pooled]
        return tuple(
            Pool(tuple(sorted(pool.members, key=lambda number: -self.value(number))), pool.most, pool.bands)
            for pool in sorted([*self.pools, *alone], key=lambda pool: min(pool.members))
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
        total = 0.0
        for pool in self.parts:
            counted = [number for number in pool.members if number in met][: pool.most]
            total += pool.bands[len(counted)] if pool.bands else sum(map(self.value, counted))
        return round(min(total, self.maximum), 6)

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


def marks(value: float) -> str:
    return f"{round(value, 2):g} mark{'' if value == 1 else 's'}"
