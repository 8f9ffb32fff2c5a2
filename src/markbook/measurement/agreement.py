"""How far markers agree with each other, and which of them is harsher or more lenient than the rest.

A marker's leniency is the mean, over the answers that others marked too, of their mark less the others' mean. One
who is out of line makes every partner look out of line the other way. So the clearest case is flagged first, and
the rest are then compared without that marker.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import isclose, nan, sqrt
from statistics import NormalDist, fmean
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from markbook.metrics import Interval, bias, exact_agreement, qwk
from markbook.text.collation import name_key

LEAD, MODEL = "Lead", "Markbook"
LEVEL = 0.99  # High, because the figures are looked at again after every mark.
FEWEST_TO_FLAG = 8  # answers
LEAST_TO_FLAG = 0.1  # of the maximum
_USUAL_SPREAD = 0.2  # Counted as one more difference, so that a few equal ones are not taken for certainty.


class Rated(NamedTuple):
    """One answer, with each marker's own mark as a share of the maximum."""

    wording: Hashable  # The same for equal answers to one question. Together they are one piece of evidence.
    shares: Mapping[str, float]


@dataclass(frozen=True)
class MarkerFigures:
    marker: str
    n: int  # Different answers that they share with the people they are compared with.
    exact: Interval
    leniency: Interval
    n_with_lead: int
    from_lead: Interval  # The mean size of the difference.
    flag: Literal["harsh", "lenient"] | None

    def flat(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for name, value in vars(self).items():
            names = (name, f"{name}_low", f"{name}_high")
            found |= dict(zip(names, value, strict=True)) if isinstance(value, Interval) else {name: value}
        return found


def pairs_of(rated: Iterable[Rated]) -> list[tuple[str, str, int, float, float, float]]:
    """For each two markers who share an answer: their names, `n`, `exact`, `difference` and `qwk`."""
    shared = defaultdict(list)
    for _, shares in rated:
        for a, b in combinations(sorted(shares, key=_place), 2):
            shared[a, b].append((shares[a], shares[b]))
    rows = []
    for a, b in sorted(shared, key=lambda pair: tuple(map(_place, pair))):
        x, y = np.array(shared[a, b]).T
        rows.append((a, b, len(x), exact_agreement(x, y), bias(y, x), qwk(x, y)))
    return rows


def markers_of(rated: Sequence[Rated]) -> list[MarkerFigures]:
    """Each is compared with the people who are in line. The model is compared with them too, and they never with it."""
    names = sorted({name for one in rated for name in one.shares}, key=_place)
    shared = [one for one in rated if len(one.shares) > 1]
    flagged = out_of_line(shared)
    found = []
    for name in names:
        others = flagged.get(name) or set(names) - flagged.keys() - {MODEL}
        same = _compared(shared, name, others, lambda gap: abs(gap) < 1e-6)
        gaps, sizes = _compared(shared, name, others), _compared(shared, name, {LEAD}, abs)
        leniency, far = _within(_mean(gaps), -1), _within(_mean(sizes), 0)
        flag: Any = ("harsh" if leniency.value < 0 else "lenient") if name in flagged else None
        found.append(MarkerFigures(name, len(gaps), _proportion(same), leniency, len(sizes), far, flag))
    return found


def out_of_line(rated: Sequence[Rated]) -> dict[str, set[str]]:
    """Each flagged marker, with the people they were compared with. The lead is the standard, and never flagged.

    Two who have only each other to go by are both flagged, since nothing says which of them is right.
    """
    people = {name for one in rated for name in one.shares} - {MODEL}
    flagged: dict[str, set[str]] = {}
    while True:
        clearness = {name: _clearness(_compared(rated, name, people)) for name in people - {LEAD}}
        if (most := max(clearness.values(), default=0.0)) <= 1:
            return flagged
        flagged |= {name: people for name, value in clearness.items() if isclose(value, most)}
        people = people - flagged.keys()


def surely_out_of_line(rated: Sequence[Rated]) -> set[str]:
    """Less those who were flagged only against each other."""
    flagged = out_of_line(rated)
    return {
        name
        for name, others in flagged.items()
        if _compared(rated, name, {other for other in others if flagged.get(other) != others})
    }


def _compared(
    rated: Iterable[Rated], name: str, others: Collection[str], measure: Callable[[float], float] = float
) -> list[float]:
    """For each different answer, the mean `measure` of the marker's mark less another's."""
    found = defaultdict(list)
    for wording, shares in rated:
        if name in shares:
            for other in shares.keys() - {name}:
                if other in others:
                    found[wording].append(measure(shares[name] - shares[other]))
    return list(map(fmean, found.values()))


def _clearness(gaps: list[float]) -> float:
    """Above 1 if the difference is large enough to matter, and its interval leaves out 0."""
    if len(gaps) < FEWEST_TO_FLAG:
        return 0.0
    mean = _mean(gaps)
    return abs(mean.value) / (mean.high - mean.value) if abs(mean.value) >= LEAST_TO_FLAG else 0.0


def _mean(values: list[float]) -> Interval:
    """With Student's interval."""
    if (n := len(values)) < 2:
        return Interval(values[0] if values else nan, nan, nan)
    mean = fmean(values)
    variance = (sum((value - mean) ** 2 for value in values) + _USUAL_SPREAD**2) / n
    margin = float(stdtrit(n, (1 + LEVEL) / 2)) * sqrt(variance / n)
    return Interval(mean, mean - margin, mean + margin)


def _within(found: Interval, least: float) -> Interval:
    return Interval(found.value, max(found.low, least), min(found.high, max(found.value, 1.0)))


def _proportion(values: list[float]) -> Interval:
    """With Wilson's interval."""
    if not values:
        return Interval(nan, nan, nan)
    n, share, z = len(values), fmean(values), NormalDist().inv_cdf((1 + LEVEL) / 2)
    middle, margin = n * share + z**2 / 2, z * sqrt(n * share * (1 - share) + z**2 / 4)
    return Interval(share, (middle - margin) / (n + z**2), (middle + margin) / (n + z**2))


def _place(name: str) -> tuple[object, ...]:
    return name != LEAD, name == MODEL, name_key(name), name
