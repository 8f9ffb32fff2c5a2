"""The order of marking, by question.

First comes a random sample of each question, in rounds, until her marks bound the model's error. Then each
question is finished, most doubtful first, with a random answer now and then to keep the bound honest. What is
automatic is the grader's decision alone: this only chooses what she sees next.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil

from markbook.book.stacks import Group, Stack
from markbook.grading.policy import FEWEST_MARKS

ROUND = 10  # marks a question
ROUND_IN_ALL = 450  # With many questions, fewer marks on each tell as much.
DOUBTFUL_IN_A_ROW = 3


@dataclass(frozen=True)
class Turn:
    group: Group
    is_sampled: bool


class Order:
    def __init__(self, stacks: Sequence[Stack], is_bounded: bool) -> None:
        self._stacks, self._is_bounded = stacks, is_bounded
        self._round = max(FEWEST_MARKS, min(ROUND, ceil(ROUND_IN_ALL / max(1, len(stacks)))))
        fewest = min((stack.fair_marks for stack in stacks if stack.needs_sample), default=0)
        self._quota = self._round * (1 if is_bounded else fewest // self._round + 1)
        self._short = [stack for stack in stacks if stack.needs_sample and stack.fair_marks < self._quota]

    def stage(self, stack: Stack) -> str:
        """One of: sample, enough (for now: others need their sample), doubtful, done."""
        if not stack.counts["review"]:
            return "done"
        if stack in self._short:
            return "sample"
        return "enough" if self._short and stack.needs_sample else "doubtful"

    def still_to_sample(self, stack: Stack) -> int:
        return min(
            max(0, self._quota - stack.fair_marks), sum(group.can_be_sampled for group in stack.groups)
        )

    def next_question(self, after: int | None = None) -> int | None:
        """Where her time is best spent; None when she can stop."""
        wanted = [stack.question for stack in self._short or self._stacks if stack.counts["review"]]
        return next(
            (number for number in wanted if after is None or number > after), wanted[0] if wanted else None
        )

    def turns(self, stack: Stack) -> Iterator[Turn]:
        """The question's answers as they would come if the model learnt no more."""
        waiting = {group.first.id: group for group in stack.having("review")}
        sample = iter(sorted((g for g in stack.groups if g.can_be_sampled), key=lambda group: group.lot))
        doubtful = iter(sorted(waiting.values(), key=lambda group: (-_worth(group), group.lot)))
        fair, unfair, taken = stack.fair_marks, stack.doubtful_marks, set()
        while waiting:
            is_due = fair < self._quota or unfair >= DOUBTFUL_IN_A_ROW * (fair - self._quota + 1)
            wants_sample = stack.needs_sample and (is_due or not self._is_bounded)
            drawn = next((g for g in sample if g.first.id not in taken), None) if wants_sample else None
            group = drawn or next(g for g in doubtful if g.first.id not in taken)
            taken.add(group.first.id)
            waiting.pop(group.first.id, None)
            fair, unfair = fair + bool(drawn), unfair + (not drawn)
            yield Turn(group, bool(drawn))


def _worth(group: Group) -> float:
    """The wrong marks that hers would prevent. What she pulled out, she wants to see at once."""
    if group.first.apart:
        return float("inf")
    confidence = (group.suggestion and group.suggestion.confidence) or 0.0
    return (1.01 - confidence) * len(group.answers) ** 0.5
