"""Which answers are held out of training, to stop it in time and to measure the model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from markbook.grading.scorer import Examples, question_key

HELD_OUT = 0.1
# A small set gives up as much as a fifth to reach this many.
ENOUGH_HELD_OUT = 300
# More would cost training data and time, and make the estimate little better.
MOST_HELD_OUT = 3000

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Split:
    """Row numbers. `seen` answers belong to questions in `train`; `unseen` ones are whole questions."""

    train: Rows
    seen: Rows
    unseen: Rows

    @property
    def held_out(self) -> Rows:
        return np.concatenate([self.seen, self.unseen])

    def stopping(self, use: str) -> Rows:
        """The held-out rows that are like the answers the model will be used on."""
        rows = {"same-questions": self.seen, "new-questions": self.unseen}.get(use, self.held_out)
        return rows if len(rows) else self.held_out


def hold_out(examples: Examples, seed: int) -> Split:
    """Set aside a tenth of the questions whole, then a tenth of the answers to the others."""
    random = np.random.default_rng(seed)
    keys = {question: question_key(question) for question in set(examples.questions)}
    _, groups, sizes = np.unique(
        [keys[question] for question in examples.questions], return_inverse=True, return_counts=True
    )
    # One question says little about the next, so a small set gives up to three.
    wanted = max(round(HELD_OUT * len(sizes)), min(3, len(sizes) // 4))
    room = min(0.3 * len(groups), max(MOST_HELD_OUT, 3 * sizes.mean()))
    chosen: list[int] = []
    for group in random.permutation(len(sizes)):
        if len(chosen) < wanted and sizes[group] <= room:
            chosen.append(group)
            room -= sizes[group]
    unseen = np.isin(groups, chosen)

    rest = random.permutation(np.flatnonzero(~unseen))
    # Each question keeps an answer in training, or it would not be a seen question.
    spare = np.delete(rest, np.unique(groups[rest], return_index=True)[1])
    enough = max(HELD_OUT * len(rest), min(2 * HELD_OUT * len(rest), ENOUGH_HELD_OUT))
    seen = spare[: min(MOST_HELD_OUT, round(enough))]
    return Split(np.setdiff1d(rest, seen), np.sort(seen), np.flatnonzero(unseen))


def take(examples: Examples, rows: Rows) -> Examples:
    return Examples(
        [examples.questions[row] for row in rows],
        [examples.answers[row] for row in rows],
        examples.shares[rows],
        examples.labels and [examples.labels[row] for row in rows],
    )
