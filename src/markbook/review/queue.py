"""The order of marking: by question, in three visits to each.

1. A few random answers, to teach the model, and then those that it is far from sure of.
2. A random sample of the rest, which bounds the error. It is drawn late so that it is like the automatic answers.
3. Whatever is still in review. That is left to the last, when the most can be automatic.

What is automatic is the grader's decision alone: this only chooses what she sees next.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markbook.review.groups import AnswerGroup, QuestionGroups

FIRST_SAMPLE = 4  # marks a question
SAMPLE_SHARE = 0.2  # of the distinct answers left, on the second visit
SAMPLE_IN_ALL = 350  # More would tighten the bound by less than it costs her.
ROUND = 4  # further marks a question at a time, while the error has no bound
FAR_FROM_SURE = 4  # times the error allowed


@dataclass(frozen=True)
class Turn:
    group: AnswerGroup
    is_sampled: bool


class Queue:
    def __init__(self, questions: Sequence[QuestionGroups], is_bounded: bool, max_error: float) -> None:
        self._questions, self._is_bounded = questions, is_bounded
        self._least_confidence = 1 - FAR_FROM_SURE * max_error
        self._quotas = {grouped: FIRST_SAMPLE for grouped in questions if grouped.undecided}
        if all(grouped.fair_marks >= FIRST_SAMPLE for grouped in self._quotas):
            self._quotas = _second_sample(list(self._quotas), is_bounded)
        self._short = [grouped for grouped, quota in self._quotas.items() if grouped.fair_marks < quota]

    def stage(self, grouped: QuestionGroups) -> str:
        """One of: marking, enough (for now: other questions come first), done."""
        if not grouped.counts["review"]:
            return "done"
        if not self._short or grouped in self._short or any(map(self._is_urgent, grouped.having("review"))):
            return "marking"
        return "enough"

    def next_question(self, after: int | None = None) -> int | None:
        """Where her time is best spent; None when she can stop."""
        wanted = [grouped.question for grouped in self._short or self._questions if grouped.counts["review"]]
        later = [number for number in wanted if after is None or number > after]
        return next(iter(later or wanted), None)

    def turns(self, grouped: QuestionGroups) -> Iterator[Turn]:
        """The question's answers as they would come if the model learnt no more."""
        doubtful = sorted(grouped.having("review"), key=lambda group: (-_worth(group), group.lot))
        sample = grouped.to_draw_from
        quota, fair, taken = self._quotas.get(grouped, 0), grouped.fair_marks, set()
        # Each part is (groups, the number of fair marks at which it ends); None is for doubtful ones.
        parts: list[tuple[list[AnswerGroup], float | None]] = [
            ([group for group in doubtful if group.first.apart], None),
            (sample, min(quota, FIRST_SAMPLE)),
            ([group for group in doubtful if self._is_urgent(group)], None),
            (sample, quota if self._is_bounded or not quota else float("inf")),
            (doubtful, None),
        ]
        for groups, enough in parts:
            for group in groups:
                if enough is not None and fair >= enough:
                    break
                if group.first.id not in taken:
                    taken.add(group.first.id)
                    fair += enough is not None
                    yield Turn(group, enough is not None)

    def _is_urgent(self, group: AnswerGroup) -> bool:
        """Whether it is hers to mark however well the model turns out to do."""
        confidence = group.suggestion and group.suggestion.confidence
        return not group.can_be_sampled or (confidence is not None and confidence < self._least_confidence)


def _second_sample(questions: Sequence[QuestionGroups], is_bounded: bool) -> dict[QuestionGroups, int]:
    """The fair marks wanted on each question: the same share of what is left in each."""
    pools = {grouped: grouped.fair_marks - FIRST_SAMPLE + len(grouped.to_draw_from) for grouped in questions}
    share = min(SAMPLE_SHARE, SAMPLE_IN_ALL / max(1, sum(pools.values())))
    quotas = {grouped: FIRST_SAMPLE + round(share * size) for grouped, size in pools.items()}
    missing = [quota - grouped.fair_marks for grouped, quota in quotas.items()]
    if is_bounded:
        could_save = sum(grouped.undecided for grouped in questions)
        return quotas if could_save > sum(max(0, number) for number in missing) else {}
    rounds = -max(missing, default=0) // ROUND + 1
    return {grouped: quota + ROUND * max(0, rounds) for grouped, quota in quotas.items()}


def _worth(group: AnswerGroup) -> float:
    """The wrong marks that hers would prevent."""
    confidence = (group.suggestion and group.suggestion.confidence) or 0.0
    return (1.01 - confidence) * len(group.answers) ** 0.5
