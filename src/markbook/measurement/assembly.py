"""Choosing the questions of a test, as a 0-1 linear programme with a variable a question."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import LinearConstraint, milp

from markbook.errors import InputError
from markbook.measurement.irt.likelihood import Floats
from markbook.notices import Notice, Phrase, Plural, Remedy
from markbook.tables.wording import listing

Chosen = NDArray[np.bool_]

# A test this near to its target difficulty is on target.
ON_TARGET = 0.005
SECONDS_A_SEARCH = 30.0
_OPTIMAL, _INFEASIBLE = 0, 2


@dataclass(frozen=True, eq=False)
class SumLimit:
    """The chosen questions' `weights` add up to between `low` and `high`. Without a `topic`, they are marks."""

    topic: str
    weights: Floats
    low: float
    high: float

    @property
    def said(self) -> str:
        if self.high == np.inf:
            return Phrase("at least {amount}", amount=self.amount(self.low, self.low))
        return self.amount(self.low, self.high)

    def amount(self, low: float, high: float) -> str:
        span = f"{low:g}" if low == high else Phrase("{low} to {high}", low=f"{low:g}", high=f"{high:g}")
        if self.topic:
            return Phrase("{span} on topic '{topic}'", span=span, topic=self.topic)
        return Phrase(Plural("{span} mark", "{span} marks"), span=span, number=high)

    @property
    def step(self) -> float:
        """The totals of tests of one length differ by multiples of this; 0 if nothing of the kind is known."""
        rises = 100 * (self.weights - self.weights[0])
        is_regular = np.allclose(rises, rises.round(), rtol=0, atol=1e-9) and np.abs(rises).max() < 1e12
        return float(np.gcd.reduce(rises.round().astype(np.int64))) / 100 if is_regular else 0.0

    def lies_between_steps(self, count: int) -> bool:
        """As 25 marks do where each question has 2 or 4, which the solver would take minutes to prove."""
        if not (step := self.step):
            return False
        low, high = (np.array([self.low, self.high]) - count * self.weights[0]) / step
        return bool(np.ceil(low - 1e-6) > np.floor(high + 1e-6))


@dataclass
class NearDuplicates:
    """Questions whose unit `vectors` have a cosine above `most` may not both be chosen.

    A bank has too many pairs to list, so groups are found only around the questions that a search has chosen.
    """

    vectors: sparse.csr_array
    most: float
    groups: list[list[int]] = field(default_factory=list)

    @property
    def said(self) -> str:
        return Phrase("no near-duplicates (similarity above {most:g})", most=self.most)

    def found_in(self, chosen: Chosen) -> bool:
        """Whether two of these are too alike. If so, `groups` gains sets of which a test may hold only one."""
        rows = np.flatnonzero(chosen)
        clashing = rows[np.triu(self._alike(rows, rows), 1).any(axis=1)]
        for row in clashing:
            near = np.flatnonzero(self._alike(np.array([row]), slice(None))[0])
            alike, left = self._alike(near, near), near != row
            while left.any():
                members, fits = [int(np.searchsorted(near, row))], near != row
                while fits.any():
                    members.append(int(np.argmax(fits & left) if (fits & left).any() else np.argmax(fits)))
                    fits &= alike[members[-1]]
                    fits[members[-1]] = left[members[-1]] = False
                self.groups.append(near[members].tolist())
        return bool(len(clashing))

    def _alike(self, these: NDArray[np.intp], those: NDArray[np.intp] | slice) -> NDArray[np.bool_]:
        return (self.vectors[these] @ self.vectors[those].T).toarray() > self.most + 1e-9


Limit = SumLimit | NearDuplicates
Kind = TypeVar("Kind", SumLimit, NearDuplicates)


class Assembly:
    """`count` questions out of `size`, within `limits`. `proven` turns false if a search runs out of time."""

    def __init__(self, size: int, count: int, limits: Sequence[Limit]) -> None:
        self.size, self.count, self.limits, self.proven = size, count, list(limits), True

    def most_informative(self, information: Floats) -> Chosen:
        chosen = self._search(-information, self.limits)
        if chosen is None:
            raise self._conflict()
        return chosen

    def nearest_to(self, target: float, difficulty: Floats, variance: Floats, marks: Floats) -> Chosen:
        """Of the tests on target, the one whose questions are each expected to be nearest to it.

        If no test is on target, the nearest test. A test's difficulty is its questions' mean, weighted by marks.
        """
        off = marks * (difficulty - target)
        on_target = [
            SumLimit("", off - ON_TARGET * marks, -np.inf, 0),
            SumLimit("", off + ON_TARGET * marks, 0, np.inf),
        ]
        cost = (difficulty - target) ** 2 + variance
        if (chosen := self._search(cost, [*self.limits, *on_target])) is not None:
            return chosen
        if (chosen := self._search(cost, self.limits)) is None:
            raise self._conflict()
        sides = [self._nearest_on_side(sign * off, marks, chosen) for sign in (1, -1)]
        return min([chosen, *sides], key=lambda test: abs(off[test].sum()) / marks[test].sum())

    def _nearest_on_side(self, off: Floats, marks: Floats, start: Chosen) -> Chosen:
        """Minimise the ratio of `off` to `marks` where it is not negative, by Dinkelbach's method."""
        limits, best = [*self.limits, SumLimit("", off, 0, np.inf)], start
        while True:
            ratio = abs(off[best].sum()) / marks[best].sum()
            found = self._search(off - ratio * marks, limits)
            if found is None or off[found].sum() / marks[found].sum() >= ratio - 1e-9:
                return best
            best = found

    def _search(self, cost: Floats, limits: Sequence[Limit]) -> Chosen | None:
        """The cheapest test, or None if there is none."""
        sums = [SumLimit("", np.ones(self.size), self.count, self.count), *_of_kind(limits, SumLimit)]
        if any(limit.lies_between_steps(self.count) for limit in sums):
            return None
        rows = sparse.vstack([sparse.csr_array(limit.weights[None]) for limit in sums])
        fixed = LinearConstraint(rows, [limit.low for limit in sums], [limit.high for limit in sums])
        duplicates = _of_kind(limits, NearDuplicates)
        while True:
            found = milp(
                1000 * cost,  # The solver stops within an absolute gap.
                constraints=[fixed, *(self._one_of_each(one.groups) for one in duplicates if one.groups)],
                integrality=1,
                bounds=(0, 1),
                # On thousands of columns and a few rows, presolving takes far longer than solving.
                options={"mip_rel_gap": 1e-6, "time_limit": SECONDS_A_SEARCH, "presolve": False},
            )
            if found.status == _INFEASIBLE:
                return None
            if found.x is None:
                template = "No test was found in {seconds:g} seconds. Loosen a limit."
                raise InputError(Notice("no_test_in_time", template, seconds=SECONDS_A_SEARCH))
            self.proven &= found.status == _OPTIMAL
            if not any(one.found_in(found.x > 0.5) for one in duplicates):
                return found.x > 0.5

    def _one_of_each(self, groups: list[list[int]]) -> LinearConstraint:
        columns, ends = np.concatenate(groups), np.cumsum([0, *map(len, groups)])
        return LinearConstraint(
            sparse.csr_array((np.ones(len(columns)), columns, ends), (len(groups), self.size)), 0, 1
        )

    def _conflict(self) -> InputError:
        """Names limits that cannot hold together, and of which none is innocent."""
        needed = self.limits
        for limit in self.limits:
            others = [other for other in needed if other is not limit]
            if self._search(np.zeros(self.size), others) is None:
                needed = others
        blamed = (_of_kind(needed, SumLimit) or needed)[-1]
        others = [other for other in needed if other is not blamed]
        template = "No test of {count} questions can meet the limit of {limit} together with {others}."
        if not others:
            template = "No test of {count} questions can meet the limit of {limit}."
        beside = listing(other.said for other in others)
        unmet = Notice("limit_unmet", template, count=self.count, limit=blamed.said, others=beside)
        if isinstance(blamed, NearDuplicates):
            remedy = Remedy("Ask for fewer questions, or raise --max-similarity.")
            return InputError(Notice("too_alike", unmet.template, remedy, **unmet.parameters))
        tests = [self._search(sign * blamed.weights, others) for sign in (1, -1)]
        fewest, most = (blamed.weights[test].sum() for test in tests)
        template = "{unmet} Such a test can have {reach}."
        if fewest < most and blamed.step not in (0, 1):
            template = "{unmet} Such a test can have {reach}, in steps of {step:g}."
        reach = blamed.amount(fewest, most)
        return InputError(Notice("limit_out_of_reach", template, unmet=unmet, reach=reach, step=blamed.step))


def _of_kind(limits: Sequence[Limit], kind: type[Kind]) -> list[Kind]:
    return [limit for limit in limits if isinstance(limit, kind)]
