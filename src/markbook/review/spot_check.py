"""A spot check: the teacher marks, blind, some automatic answers drawn at random.

The draw is stored with the marks that the answers then had. So each of them counts, whenever it is marked and
whatever the model makes of it by then.
"""

from collections.abc import Iterator
from hashlib import blake2b
from itertools import islice
from typing import Any

import numpy as np
from scipy.special import bdtrc

from markbook.grading.acceptance.policy import RISK
from markbook.metrics import is_wrong
from markbook.review.groups import AnswerGroup
from markbook.review.session import ReviewSession

MOST_DRAWN = 20  # answers at a time


def draw(session: ReviewSession) -> None:
    """Begin a check, unless one is unfinished."""
    with session.book.changing("draw", session.suggestions.model) as action:
        if waiting(session):
            return
        number = 1 + max(
            (one.drawn["check"] for one in session.book.answers.values() if one.drawn), default=0
        )
        for group, share in sorted(_drawable(session), key=lambda pair: _lot(pair[0]))[:MOST_DRAWN]:
            for answer in group.answers:
                action.set(answer, drawn={"check": number, "share": share})


def waiting(session: ReviewSession) -> list[AnswerGroup]:
    """Drawn and not yet marked. A question's come together, so that the teacher reads each question once."""
    return [group for grouped in session.all_groups() for group in sorted(grouped.drawn, key=_lot)]


def tally(session: ReviewSession) -> dict[str, Any]:
    """How the blind marks compare with the automatic ones. `size` is how many the next check would draw."""
    shares = [
        (group.share(group.first.checked), group.share(group.first.score))
        for grouped in session.all_groups()
        for group in grouped.checked
        if group.first.checked is not None and group.first.score is not None
    ]
    wrong = int(is_wrong(*np.array(shares).T).sum()) if shares else 0
    is_too_many = wrong and bdtrc(wrong - 1, len(shares), session.book.settings["max_error"]) < RISK
    return {
        "checked": len(shares),
        "wrong": wrong,
        "failed": bool(is_too_many),
        "left": sum(len(grouped.drawn) for grouped in session.all_groups()),
        "size": len(list(islice(_drawable(session), MOST_DRAWN))),
    }


def _drawable(session: ReviewSession) -> Iterator[tuple[AnswerGroup, float]]:
    """The model's automatic marks, each as a share of the maximum."""
    return (
        (group, group.share(found.mark))
        for grouped in session.all_groups()
        for group in grouped.having("auto")
        if (found := group.suggestion)
        and found.can_check
        and found.status == "auto"
        and found.mark is not None
    )


def _lot(group: AnswerGroup) -> bytes:
    """A random order, independent of the one that the error was bounded on."""
    return blake2b(group.lot).digest()
