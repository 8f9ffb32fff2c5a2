"""What each criterion is worth, where the scheme and the question's maximum leave that to be worked out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from markbook.schemes.rubric import Criterion, Pool, Rubric, marks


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

    @property
    def sentence(self) -> str:
        parts = [f"{count or 'all'} met earns {value:g}" for count, value in self.bands.items()]
        parts += [f"any {self.count} count{'s' * (self.count == 1)}"] if self.count else []
        parts += ["all are needed"] if self.needs_all else []
        parts += [f"each is worth {marks(self.each)}"] if self.each else []
        parts += [f"together they earn at most {marks(self.total)}"] if self.total else []
        return f"Of the criteria, {', '.join(parts)}."

    def update(self, other: "StatedPool") -> None:
        self.count, self.each = other.count or self.count, other.each or self.each
        self.total, self.needs_all = other.total or self.total, other.needs_all or self.needs_all
        self.bands |= other.bands


def valued(
    rubric: Rubric, stated: Sequence[float | None], lists: Sequence[StatedPool], maximum: float | None
) -> Rubric:
    """`rubric` with its values, pools and maximum. `stated` has each criterion's own value, if it has one."""
    values, pools = dict(enumerate(stated, 1)), list[Pool]()
    lists = [one for one in lists if one.members]
    open_lists = []
    for one in lists:
        if not _settle(one, values, pools, maximum):
            open_lists.append(one)
    unstated = [number for number, value in values.items() if value is None]
    known = _with(rubric, values, pools, math.inf).points(set(values) - set(unstated))
    slots = sum(min(one.slots, sum(number in unstated for number in one.members)) for one in open_lists)
    total = rubric.total or (known + slots if known or any(one.count for one in lists) else None)
    maximum = maximum or total or (1.0 if _is_prose(rubric.criteria) else float(slots or 1))
    notes, is_exact = [], rubric.is_exact
    if unstated:
        each = (maximum - known) / slots
        is_round = each >= 1 and (2 * each).is_integer()
        if known or is_round or (each < 1 < maximum and not _is_prose(rubric.criteria)):
            each = each if is_round or (each > 1 and known) else 1.0
            values |= dict.fromkeys(unstated, each)
            is_exact &= each <= 1 or any(one.count for one in open_lists)
            if len(values) > 1 and not all(one.count for one in open_lists):
                notes.append(f"A criterion with no value is taken to be worth {marks(each)}.")
        else:
            values |= dict.fromkeys(unstated, each)
            unit = 1.0 if float(maximum).is_integer() else maximum
            bands = [
                math.floor(each * count / unit + (0.5 if each > 1 else 1e-9)) * unit for count in range(slots)
            ]
            pools, is_exact = [Pool(tuple(unstated), slots, (*bands, maximum))], False
            if slots > 1:
                notes.append(_bands_sentence(pools[0]))
    rubric = replace(_with(rubric, values, pools, math.inf), is_exact=is_exact)
    return replace(_within(rubric, float(maximum), notes), total=total)


def _settle(
    one: StatedPool, values: dict[int, float | None], pools: list[Pool], maximum: float | None
) -> bool:
    """Fill in what one list says of itself. False if some of its values depend on the maximum."""
    members, slots = tuple(one.members), one.slots
    if one.needs_all and not one.total:
        one.total = max(values[number] or 0.0 for number in members) or maximum or 1.0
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
    each = one.each or (max(1.0, one.total / slots) if one.total else None)
    values |= {number: values[number] or each for number in members}
    if one.total and not one.count and each:
        slots = min(slots, math.ceil(one.total / min(values[number] or each for number in members)))
    if slots < len(members):
        pools.append(Pool(members, slots))
    return all(values[number] for number in members)


def _within(rubric: Rubric, maximum: float, notes: list[str]) -> Rubric:
    """Criteria worth more than the maximum are capped, as examiners do. Otherwise they are scaled to it."""
    reach = rubric.points(rubric.numbers)
    out_of = min(reach, rubric.total or reach)
    is_too_large = any(criterion.value > maximum for criterion in rubric.criteria)
    if out_of and (out_of < maximum - 1e-4 or is_too_large):
        factor = maximum / out_of
        notes.append(
            f"The scheme is out of {out_of:g} and the question out of {maximum:g}, so its values are scaled."
        )
        rubric = replace(
            rubric,
            criteria=tuple(replace(one, value=one.value * factor) for one in rubric.criteria),
            pools=tuple(
                replace(pool, bands=tuple(band * factor for band in pool.bands)) for pool in rubric.pools
            ),
        )
    elif reach > maximum + 1e-4:
        notes.append(f"The criteria add up to {reach:g}, and no answer gets more than {marks(maximum)}.")
    return replace(rubric, maximum=maximum, notes=(*rubric.notes, *notes))


def _with(rubric: Rubric, values: dict[int, float | None], pools: list[Pool], maximum: float) -> Rubric:
    criteria = tuple(replace(one, value=values[one.number] or 0.0) for one in rubric.criteria)
    return replace(rubric, criteria=criteria, pools=tuple(pools), maximum=maximum)


def _is_prose(criteria: Sequence[Criterion]) -> bool:
    return any(criterion.is_described for criterion in criteria)


def _bands_sentence(pool: Pool) -> str:
    if not any(pool.bands[:-1]):
        needed = "all the criteria" if pool.most == len(pool.members) else f"{pool.most} of the criteria"
        return f"An answer needs {needed} for {marks(pool.bands[-1])}."
    steps = ", ".join(f"{count} met earns {band:g}" for count, band in enumerate(pool.bands) if count)
    return f"The criteria share the marks: {steps}."
