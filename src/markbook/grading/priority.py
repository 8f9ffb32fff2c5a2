"""The order in which answers are worth the teacher's time, and the random sample mixed into it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import islice

import numpy as np

from markbook.grading.policy import FEWEST_MARKS, Policy


@dataclass(frozen=True)
class Candidate:
    """A set of equal, unmarked answers."""

    question: int
    name: str  # The same in any order of rows.
    size: int
    confidence: float
    in_review: bool
    can_check: bool  # Her mark on it would test the model, so it may be in the random sample.
    was_sampled: bool


def put_forward(
    candidates: Sequence[Candidate], marks: Mapping[int, int], policy: Policy, seed: int
) -> tuple[list[int], set[int]]:
    """The candidates to mark, first first, and those that are in the random sample.

    Until the error can be bounded, four in five come from the sample; after that, one in three.
    """
    is_settled = policy.threshold is not None
    questions = len({candidate.question for candidate in candidates if candidate.can_check})
    wanted = 2 * questions if is_settled else max(policy.more_marks, 10 * questions)
    if not any(candidate.in_review and candidate.can_check for candidate in candidates):
        wanted = 0
    shuffled = _random_order(candidates, marks, seed)
    sample = [index for index in shuffled if candidates[index].was_sampled]
    if 2 * len(sample) < wanted:
        sample += [index for index in shuffled if not candidates[index].was_sampled][: wanted - len(sample)]
    sampled = set(sample)
    doubtful = [index for index in _doubtful_order(candidates, marks) if index not in sampled]
    turns = (
        [(iter(doubtful), 2), (iter(sample), 1)] if is_settled else [(iter(sample), 4), (iter(doubtful), 1)]
    )
    order: list[int] = []
    while len(order) < len(sample) + len(doubtful):
        for queue, count in turns:
            order.extend(islice(queue, count))
    return order, sampled


def _random_order(candidates: Sequence[Candidate], marks: Mapping[int, int], seed: int) -> list[int]:
    """Random within each question, and spread over the questions in proportion to their answers."""
    lots = {
        index: blake2b(f"{seed} {candidate.name}".encode(), digest_size=8).digest()
        for index, candidate in enumerate(candidates)
        if candidate.can_check
    }
    sizes = Counter(candidates[index].question for index in lots)
    taken: Counter[int] = Counter()
    places = {}
    for index in sorted(lots, key=lots.__getitem__):
        question = candidates[index].question
        before = marks.get(question, 0)
        turn = before + taken[question]
        places[index] = (min(turn, FEWEST_MARKS), (turn + 0.5) / (before + sizes[question]), lots[index])
        taken[question] += 1
    return sorted(places, key=places.__getitem__)


def _doubtful_order(candidates: Sequence[Candidate], marks: Mapping[int, int]) -> list[int]:
    """By the wrong marks that hers would prevent. Each mark on a question makes the next there teach less."""
    worth = {
        index: (1.01 - candidate.confidence) * candidate.size**0.5
        for index, candidate in enumerate(candidates)
        if candidate.in_review
    }
    turns: defaultdict[int, int] = defaultdict(int, marks)
    for index in sorted(worth, key=lambda index: (-worth[index], candidates[index].name)):
        question = candidates[index].question
        worth[index] /= 1 + turns[question] / 10
        turns[question] += 1
    return sorted(worth, key=lambda index: (-worth[index], candidates[index].name))


def was_her_own_choice(priorities: np.ndarray, newly_marked: np.ndarray) -> bool:
    """Whether she ignored the order put forward, judging by where her new marks stood in it.

    `priorities` are those of the unsampled rows that were unmarked last time, infinite where there was none.
    """
    if not newly_marked.any() or np.isinf(priorities).all():
        return False
    ordered = np.sort(priorities)
    places = np.searchsorted(ordered, priorities, "left") + np.searchsorted(ordered, priorities, "right")
    # Marks chosen without regard to the order stand halfway down it on average; the top ones stand at half their share.
    seen, if_following = places[newly_marked].mean() / (2 * len(ordered)), newly_marked.mean() / 2
    spread = (12 * newly_marked.sum()) ** -0.5
    return bool(seen >= max(0.5 - 2 * spread, (0.5 + if_following) / 2))
