"""The order in which answers are worth the teacher's time, and the random sample mixed into it.

A file's `priority` is this order. The app takes the same order a question at a time. It needs only a few numbers
for each set of equal answers, so a platform's answers can be ordered together.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from hashlib import blake2b
from math import nan
from typing import Protocol

import numpy as np

FIRST_SAMPLE = 4  # random marks a question, which teach the model before its doubts are followed
SAMPLE_SHARE = 0.2  # of the distinct answers left after that
SAMPLE_IN_ALL = 350  # More would tighten the bound by less than it costs.
ROUND = 4  # further marks a question at a time, while the error has no bound
FAR_FROM_SURE = 4  # times the error allowed
NEARLY_SURE = 0.85

STANDING = np.dtype(
    [
        ("size", np.uint32),
        ("confidence", float),
        ("in_review", bool),
        ("can_check", bool),
        ("was_sampled", bool),
        ("source", np.uint8),
        ("has_scheme", bool),
        ("share", np.float32),  # Its suggested mark.
        ("question", np.uint32),  # Any number that tells it from the others.
        ("marks", np.uint32),  # Those on its question that test the model.
        ("taught", np.uint32),  # All those on its question.
        ("lot", np.uint64),  # Its place in the random order.
    ]
)


class Source(IntEnum):
    """What made a candidate's mark automatic."""

    NONE = 0
    MODEL = 1
    VALIDATION = 2
    COPY = 3  # of the teacher's mark on an equal answer
    RULE = 4
    SCAN = 5  # A copy or a rule, on text that was read from handwriting.


@dataclass(frozen=True)
class Candidate:
    """A set of equal, unmarked answers."""

    name: str  # The same in any order of rows.
    size: int
    confidence: float
    in_review: bool
    can_check: bool  # A mark on it would test the model, so it may be in the random sample.
    was_sampled: bool
    source: Source = Source.NONE
    has_scheme: bool = False
    share: float = nan


@dataclass(frozen=True)
class Selection:
    order: np.ndarray  # The candidates to mark, first first.
    is_sampled: np.ndarray  # For each candidate: whether it is in the random sample.
    is_due: np.ndarray  # For each candidate: whether it needs a mark however the others turn out.


class SelectionStrategy(Protocol):
    def select(self, candidates: np.ndarray) -> Selection:
        """From the `standings` of all the questions, end to end."""
        ...


def standings(candidates: Sequence[Candidate], question: int, marks: int, seed: int) -> np.ndarray:
    """For the candidates of one question, which has `marks` marks that test the model. Ties go by their order."""
    found = np.zeros(len(candidates), STANDING)
    for name in (one.name for one in fields(Candidate) if one.name != "name"):
        found[name] = [getattr(candidate, name) for candidate in candidates]
    found["question"], found["marks"], found["taught"] = question, marks, marks
    found["lot"] = [
        int.from_bytes(blake2b(f"{seed} {candidate.name}".encode(errors="replace"), digest_size=8).digest())
        for candidate in candidates
    ]
    return found


@dataclass(frozen=True)
class SampleAndDoubtful:
    """For a bound. Until the error is bounded, four answers in five are random; after that, one in three.

    The sample is random within each question, and takes the same share of each. After the first few, it leaves
    out answers that are far from sure, so that it is like the answers that may become automatic.
    """

    max_error: float
    is_bounded: bool
    more_marks: int = 0  # A guess at how many more would give a bound.

    def select(self, candidates: np.ndarray) -> Selection:
        in_review, can_check = candidates["in_review"], candidates["can_check"]
        is_hopeless = candidates["confidence"] < 1 - FAR_FROM_SURE * self.max_error
        is_early = _turns(candidates, can_check) < FIRST_SAMPLE
        can_draw = can_check & (is_early | ~(is_hopeless & in_review) | candidates["was_sampled"])
        sample, due = self._sample(candidates, can_draw)
        is_sampled, is_due = np.zeros((2, len(candidates)), bool)
        is_sampled[sample], is_due[due] = True, True
        doubtful = _by_worth(candidates, in_review & ~is_sampled)
        queues = [(doubtful, 2), (sample, 1)] if self.is_bounded else [(sample, 4), (doubtful, 1)]
        rounds = np.concatenate([np.arange(len(queue)) // count for queue, count in queues])
        order = np.concatenate([queue for queue, _ in queues])[np.argsort(rounds, kind="stable")]
        # The model's doubts wait for the first sample of every question. Once no sample is due, it has learnt what
        # it can, and whatever is in review needs a mark.
        is_needed = ~can_check | (is_hopeless & ~is_early[due].any()) | (not len(due))
        return Selection(order, is_sampled, is_due | (in_review & is_needed))

    def _sample(self, candidates: np.ndarray, can_draw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The random sample in its order, and the part of it that is due."""
        question, turns = _questions(candidates), _turns(candidates, can_draw)
        drawn = np.flatnonzero(can_draw)
        undecided = np.bincount(question, candidates["in_review"] & candidates["can_check"])
        if not len(drawn) or not undecided.any():
            kept = _sorted(can_draw & candidates["was_sampled"], turns, candidates["lot"])
            return kept, kept[:0]
        # Past the first sample: the answers that each question has to draw from, and the share drawn by each turn.
        pool = np.maximum(candidates["marks"] + np.bincount(question, can_draw)[question] - FIRST_SAMPLE, 1)
        progress = np.maximum(turns - FIRST_SAMPLE + 0.5, 0) / pool
        shuffled = _sorted(can_draw, np.minimum(turns, FIRST_SAMPLE), progress, candidates["lot"])
        questions, pooled = (
            len(np.unique(question[drawn])),
            pool[np.unique(question, return_index=True)[1]].sum(),
        )
        useful = shuffled[undecided[question[shuffled]] > 0]
        share = 0.0 if (turns[useful] < FIRST_SAMPLE).any() else min(SAMPLE_SHARE, SAMPLE_IN_ALL / pooled)
        if share and len(useful) and not self.is_bounded:
            step = ROUND * questions / pooled
            share += step * max(0, np.ceil((progress[useful].min() - share) / step + 1e-9))
        due = useful[progress[useful] <= share]
        if share and self.is_bounded and len(due) >= undecided.sum():
            due = due[:0]  # It could not save as many marks as it costs.
        wanted = max(len(due), 2 * questions if self.is_bounded else max(self.more_marks, 10 * questions))
        is_kept = candidates["was_sampled"][shuffled]
        if 2 * is_kept.sum() < wanted:
            is_kept |= np.cumsum(~is_kept) <= wanted - is_kept.sum()
            is_kept |= np.isin(shuffled, due)
        return shuffled[is_kept], due[np.isin(due, shuffled[is_kept])]


@dataclass(frozen=True)
class LeastSureFirst:
    """For an estimate: the answers in review, the least sure first, after any random sample of each question."""

    with_scheme: int = 0  # The random sample of a question that has a mark scheme.
    fewest_marks: int = 0  # Until every question has these, an answer that is nearly sure enough can wait.

    def select(self, candidates: np.ndarray) -> Selection:
        in_review, can_check, question = (
            candidates["in_review"],
            candidates["can_check"],
            _questions(candidates),
        )
        turns, is_open = (
            _turns(candidates, can_check),
            np.bincount(question, in_review & can_check)[question] > 0,
        )
        is_sampled = can_check & is_open & (turns < candidates["has_scheme"] * self.with_scheme)
        sample = _sorted(is_sampled, turns, candidates["lot"])
        order = np.concatenate([sample, _by_worth(candidates, in_review & ~is_sampled)])
        is_thin = in_review & can_check & (candidates["taught"] < self.fewest_marks)
        can_wait = can_check & ~is_thin & (candidates["confidence"] >= NEARLY_SURE) & is_thin.any()
        return Selection(order, is_sampled, is_sampled | (in_review & ~can_wait))


def _questions(candidates: np.ndarray) -> np.ndarray:
    return np.unique(candidates["question"], return_inverse=True)[1]


def _turns(candidates: np.ndarray, chosen: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """The marks that each chosen candidate's question would have before it, taking them by `keys`, then by lot."""
    question = _questions(candidates)
    ordered = _sorted(chosen, question, *keys, candidates["lot"])
    turns = candidates["marks"].astype(np.int64)
    turns[ordered] += np.arange(len(ordered)) - np.searchsorted(question[ordered], question[ordered])
    return turns


def _by_worth(candidates: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Worth is the wrong marks that a mark would prevent. Each mark on a question makes the next teach less."""
    worth = (1.01 - candidates["confidence"]) * candidates["size"] ** 0.5
    turns = _turns(candidates, chosen, -worth)
    return _sorted(chosen, -worth / (1 + turns / 10), candidates["lot"])


def _sorted(chosen: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """The places where `chosen` is true, by the first key, then by the next, and at last by place."""
    places = np.flatnonzero(chosen)
    return places[np.lexsort([key[places] for key in reversed(keys)])]
