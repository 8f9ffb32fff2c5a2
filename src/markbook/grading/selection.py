"""The order in which answers are worth the teacher's time, and the random sample mixed into it.

An answer's standing among those to its question is worked out with that question. Only a few numbers for each
are then needed to put all the questions' answers in one order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from markbook.grading.policy import FEWEST_MARKS, Acceptance

STANDING = np.dtype(
    [
        ("size", np.uint32),
        ("in_review", bool),
        ("can_check", bool),
        ("was_sampled", bool),
        ("is_first", bool),  # The first of its question to be drawn.
        ("turn", np.uint8),  # The marks that its question would have by then, up to FEWEST_MARKS.
        ("progress", float),  # The share of its question's answers that would be marked by then.
        ("lot", np.uint64),
        ("worth", float),
    ]
)


@dataclass(frozen=True)
class Candidate:
    """A set of equal, unmarked answers."""

    name: str  # The same in any order of rows.
    size: int
    confidence: float
    in_review: bool
    can_check: bool  # Her mark on it would test the model, so it may be in the random sample.
    was_sampled: bool


def standings(candidates: Sequence[Candidate], marks: int, seed: int) -> np.ndarray:
    """For the candidates of one question, on which she has given `marks` marks. Ties go by their order."""
    found = np.zeros(len(candidates), STANDING)
    for name in ("size", "in_review", "can_check", "was_sampled"):
        found[name] = [getattr(candidate, name) for candidate in candidates]
    # The sample is random within each question, and spread over the questions in proportion to their answers.
    found["lot"] = [
        int.from_bytes(blake2b(f"{seed} {candidate.name}".encode(), digest_size=8).digest())
        for candidate in candidates
    ]
    drawn = _sorted(found["can_check"], found["lot"])
    turns = marks + np.arange(len(drawn))
    found["is_first"][drawn[:1]] = True
    found["turn"][drawn] = np.minimum(turns, FEWEST_MARKS)
    found["progress"][drawn] = (turns + 0.5) / (marks + len(drawn))
    # Worth is the wrong marks that hers would prevent. Each mark on a question makes the next there teach less.
    found["worth"] = [(1.01 - candidate.confidence) * candidate.size**0.5 for candidate in candidates]
    doubtful = _sorted(found["in_review"], -found["worth"])
    found["worth"][doubtful] /= 1 + (marks + np.arange(len(doubtful))) / 10
    return found


def put_forward(candidates: np.ndarray, acceptance: Acceptance) -> tuple[np.ndarray, np.ndarray]:
    """Of all the questions' standings: the candidates to mark, first first, and those in the random sample.

    Until the error can be bounded, four in five come from the sample; after that, one in three.
    """
    is_settled, questions = acceptance.threshold is not None, int(candidates["is_first"].sum())
    wanted = 2 * questions if is_settled else max(acceptance.more_marks, 10 * questions)
    if not (candidates["in_review"] & candidates["can_check"]).any():
        wanted = 0
    shuffled = _sorted(candidates["can_check"], candidates["turn"], candidates["progress"], candidates["lot"])
    was_sampled = candidates["was_sampled"][shuffled]
    sample = shuffled[was_sampled]
    if 2 * len(sample) < wanted:
        sample = np.concatenate([sample, shuffled[~was_sampled][: wanted - len(sample)]])
    is_doubtful = candidates["in_review"].copy()
    is_doubtful[sample] = False
    doubtful = _sorted(is_doubtful, -candidates["worth"])
    queues = [(doubtful, 2), (sample, 1)] if is_settled else [(sample, 4), (doubtful, 1)]
    rounds = np.concatenate([np.arange(len(queue)) // count for queue, count in queues])
    return np.concatenate([queue for queue, _ in queues])[np.argsort(rounds, kind="stable")], sample


def _sorted(chosen: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """The places where `chosen` is true, by the first key, then by the next, and at last by place."""
    places = np.flatnonzero(chosen)
    return places[np.lexsort([key[places] for key in reversed(keys)])]
