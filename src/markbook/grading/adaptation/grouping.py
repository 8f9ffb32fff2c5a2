"""Like answers in groups, so that the teacher can read several together and give them one mark."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from markbook.grading.scorer import Features

GROUP_SIZE = 8  # distinct answers: as many as can be compared at a glance
_ROUNDS = 3


def like_answers(features: Features, kinds: Sequence[Hashable]) -> list[list[int]]:
    """The rows of `features`, in as few groups as hold them, each of one kind. Like rows stand together."""
    vectors = np.hstack([features.meaning, 0.7 * features.spelling])
    of_kind = defaultdict(list)
    for row, kind in enumerate(kinds):
        of_kind[kind].append(row)
    return [group.tolist() for rows in of_kind.values() for group in _split(vectors, np.array(rows))]


def _split(vectors: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Two-means bisection, cut at the widest gap that costs no extra group."""
    if len(rows) <= GROUP_SIZE:
        return [rows]
    own = vectors[rows]
    pole = own[(own @ own.mean(0)).argmin()]
    place = own @ (pole - own[(own @ pole).argmin()])
    for _ in range(_ROUNDS):
        side = np.where(place > np.median(place), 1.0, -1.0).astype(own.dtype)
        place = own @ ((side - side.mean()) @ own)
    order = np.argsort(place.round(4), kind="stable")
    cuts, groups = np.arange(1, len(rows)), -(-len(rows) // GROUP_SIZE)
    before = -(-cuts // GROUP_SIZE)
    is_free = (before - (cuts - len(rows)) // GROUP_SIZE == groups) & (
        np.abs(2 * before - groups) <= 1 + groups // 2
    )
    cut = cuts[is_free][np.diff(place[order])[is_free].argmax()]
    return _split(vectors, rows[order[:cut]]) + _split(vectors, rows[order[cut:]])
