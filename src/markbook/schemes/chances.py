"""From the chance that each criterion is met to the chance of each mark, and back from a mark to its criteria.

Criteria are taken as independent. One pass over them, with the mark so far and the count in the pool as its state,
serves for any scheme, in time linear in the number of criteria. Arrays of chances are (answer, criterion).
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from markbook.schemes.rubric import Rubric

_SURE = 1e-4

State = tuple[float, int]  # The mark so far, and how many of the pool's criteria have counted.
Path = tuple[np.ndarray, np.ndarray]  # Its chance, and as bits the criteria that counted on the way.


def mark_chances(rubric: Rubric, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The marks that the criteria can add up to, in order, and (answer, mark) the chance of each."""
    paths = _paths(rubric, chances, lambda one, other: (one[0] + other[0], one[1]))
    marks = sorted(paths)
    return np.array(marks), np.stack([paths[mark][0] for mark in marks], axis=1)


def likeliest(rubric: Rubric, chances: np.ndarray, marks: np.ndarray) -> list[tuple[int, ...] | None]:
    """For each answer, the criteria most likely to be behind its mark. None if no criteria add up to that."""

    def better(one: Path, other: Path) -> Path:
        return np.maximum(one[0], other[0]), np.where(other[0] > one[0], other[1], one[1])

    paths, found = _paths(rubric, chances, better), list[tuple[int, ...] | None]()
    totals = np.array(list(paths))
    for row, mark in enumerate(marks.tolist()):
        nearest = float(totals[np.abs(totals - mark).argmin()])
        bits = int(paths[nearest][1][row])
        met = [number for at, number in enumerate(rubric.numbers) if bits >> at & 1 and nearest]
        adds_up = abs(rubric.points(met) - mark) < 0.0051
        found.append(_behind(rubric, met, chances[row]) if adds_up else None)
    return found


def given_marks(rubric: Rubric, chances: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """The chances once each answer's mark is known. A mark that no criteria add up to stands for the nearest."""
    chances = chances.clip(_SURE, 1 - _SURE)
    count, width = chances.shape
    forced = np.tile(chances, (width + 1, 1, 1))
    forced[np.arange(width), :, np.arange(width)] = 1.0
    totals, spread = mark_chances(rubric, forced.reshape(-1, width))
    nearest = np.abs(marks[:, None] - totals).argmin(1)
    of_mark = spread.reshape(width + 1, count, -1)[:, np.arange(count), nearest]
    return (chances * (of_mark[:-1] / np.maximum(of_mark[-1], 1e-300)).T).clip(0, 1)


def _paths(rubric: Rubric, chances: np.ndarray, merge: Callable[[Path, Path], Path]) -> dict[float, Path]:
    chances = chances.astype(float).clip(_SURE, 1 - _SURE)
    for at, one in enumerate(rubric.criteria):  # With a condition, the chance that it is met and counts.
        chances[:, at] *= chances[:, [rubric.place(number) for number in one.needs]].prod(1)
    totals: dict[float, Path] = {0.0: (np.ones(len(chances)), np.zeros(len(chances), np.int64))}

    def put(paths: dict[Any, Path], state: State | float, path: Path) -> None:
        paths[state] = merge(paths[state], path) if state in paths else path

    for pool in rubric.parts:
        states: dict[State, Path] = {(total, 0): path for total, path in totals.items()}
        for number in pool.members:
            chance, before, states = chances[:, rubric.place(number)], states, {}
            for (total, counted), (so_far, bits) in before.items():
                after = (total, counted)
                if counted < pool.most:
                    gain = (
                        pool.bands[counted + 1] - pool.bands[counted] if pool.bands else rubric.value(number)
                    )
                    after = (round(min(total + gain, rubric.maximum), 4), counted + 1)
                put(states, (total, counted), (so_far * (1 - chance), bits))
                put(states, after, (so_far * chance, bits | 1 << rubric.place(number)))
        totals = {}
        for (total, _), path in states.items():
            put(totals, total, path)
    return totals


def _behind(rubric: Rubric, met: list[int], chances: np.ndarray) -> tuple[int, ...]:
    """Without the least likely of those that are over a pool's count or the maximum, and so add nothing."""
    points = rubric.points(met)
    for number in sorted(met, key=lambda number: chances[rubric.place(number)]):
        [pool] = [pool for pool in rubric.parts if number in pool.members]
        is_over = sum(one in pool.members for one in met) > pool.most or (
            points >= rubric.maximum and not pool.bands
        )
        if is_over and rubric.points(set(met) - {number}) == points:
            met.remove(number)
    return tuple(sorted(met))
