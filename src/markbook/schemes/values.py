"""What each criterion of a draft is worth, where the scheme and the maximum leave that to be worked out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from markbook.notices import Notice
from markbook.schemes.rubric import Pool, mismatch


@dataclass
class StatedPool:
    """How the scheme says that some criteria add up. Criteria outside any list have one of these too."""

    members: list[int] = field(default_factory=list)
    count: int | None = None  # Any so many.
    each: float | None = None
    total: float | None = None
    needs_all: bool = False
    bands: dict[int, float] = field(default_factory=dict)  # From so many criteria up; 0 stands for all.

    @property
    def slots(self) -> int:
        return min(self.count or len(self.members), len(self.members))

    def update(self, other: "StatedPool") -> None:
        self.count, self.each = other.count or self.count, other.each or self.each
        self.total, self.needs_all = other.total or self.total, other.needs_all or self.needs_all
        self.bands |= other.bands


class Valuation(NamedTuple):
    values: dict[int, float]
    pools: list[Pool]
    maximum: float
    part_marks: bool
    notes: list[Notice]  # What was assumed, and may be wrong.


def valued(
    stated: Sequence[float | None],
    lists: Sequence[StatedPool],
    maximum: float | None,
    total: float | None,
    is_prose: bool,
) -> Valuation:
    """`stated` has each criterion's own value, if it has one, and `total` is what the scheme says it is out of."""
    values, pools = {number: value or 0.0 for number, value in enumerate(stated, 1)}, list[Pool]()
    lists = [one for one in lists if one.members]
    open_lists = [one for one in lists if not _settle(one, values, pools, maximum)]
    unstated = [number for number, value in values.items() if not value]
    known = _reach(values, pools)
    slots = sum(min(one.slots, sum(number in unstated for number in one.members)) for one in open_lists)
    is_prose_alone = is_prose and not known and not any(one.count for one in lists)
    maximum = maximum or total or (1.0 if is_prose_alone else float(known + slots or 1))
    notes, part_marks = [], False
    if unstated:
        each = (maximum - known) / slots
        is_round, is_counted = each >= 1 and (2 * each).is_integer(), all(one.count for one in open_lists)
        if known or is_round or (each < 1 < maximum and not is_prose):
            each = each if is_round or (each > 1 and known) else 1.0
            part_marks = each > 1 and not any(one.count for one in open_lists)
            is_assumed = each % 1 != 0 or (not is_counted and (known > 0 or each != 1))
        else:
            unit = 1.0 if float(maximum).is_integer() else maximum
            bands = [
                math.floor(each * count / unit + (0.5 if each > 1 else 1e-9)) * unit for count in range(slots)
            ]
            pools, part_marks = [Pool(tuple(unstated), slots, (*bands, maximum))], True
            is_assumed = not (maximum == 1 and (is_prose or is_counted))
        values |= dict.fromkeys(unstated, each)
        if is_assumed and len(values) > 1:
            template = "A criterion with no value is taken to be worth {value:g}."
            notes.append(Notice("scheme_value_assumed", template, value=round(each, 2)))
    # Criteria worth more than the maximum are capped, as examiners do. Otherwise they are scaled to it.
    reach = _reach(values, pools)
    out_of = min(reach, total or reach)
    if out_of and (out_of < maximum - 1e-4 or max(values.values()) > maximum):
        scale = maximum / out_of
        notes += [mismatch(out_of, maximum), Notice("scheme_scaled", "Its values are scaled to the maximum.")]
        values = {number: value * scale for number, value in values.items()}
        pools = [Pool(pool.members, pool.most, tuple(band * scale for band in pool.bands)) for pool in pools]
    return Valuation(values, pools, float(maximum), part_marks, notes)


def _settle(one: StatedPool, values: dict[int, float], pools: list[Pool], maximum: float | None) -> bool:
    """Fill in what one list says of itself. False if some of its values depend on the maximum."""
    members, slots = tuple(one.members), one.slots
    if one.needs_all and not one.total:
        one.total = max(values[number] for number in members) or maximum or 1.0
    bands = {min(count or len(members), len(members)): value for count, value in one.bands.items()}
    if one.total and (one.needs_all or (one.count and one.total < slots and not one.each)):
        bands = {slots: one.total}
    if bands and max(bands.values()):
        most = max(bands)
        steps = [
            max([0.0, *(value for at, value in bands.items() if at <= count)]) for count in range(most + 1)
        ]
        values |= dict.fromkeys(members, steps[-1] / most)
        pools.append(Pool(members, most, tuple(steps)))
        return True
    each = one.each or (max(1.0, one.total / slots) if one.total else 0.0)
    values |= {number: values[number] or each for number in members}
    if one.total and not one.count and each:
        slots = min(slots, math.ceil(one.total / min(values[number] for number in members)))
    if slots < len(members):
        pools.append(Pool(members, slots))
    return all(values[number] for number in members)


def _reach(values: dict[int, float], pools: list[Pool]) -> float:
    pooled = {number for pool in pools for number in pool.members}
    alone = sum(value for number, value in values.items() if number not in pooled)
    best = [sorted((values[number] for number in pool.members), reverse=True)[: pool.most] for pool in pools]
    return round(alone + sum(map(sum, best)), 6)
