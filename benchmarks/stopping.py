"""How often the app's 90% bound fails, though it is tested after every mark.

    python benchmarks/stopping.py

A simulated teacher follows the bound's order of marking until no answer is due. Each world says how the model's
chance of an error depends on its confidence, so the truth is known. A run fails if the automatic marks that it leaves
are wrong more often than the bound that it states. The test for marks that come all at once is shown beside it.
"""

from collections.abc import Callable

import numpy as np

from markbook.grading.acceptance.bound import BoundPolicy
from markbook.grading.acceptance.policy import Errors
from markbook.grading.acceptance.selection import STANDING

MAX_ERROR, QUESTIONS = 0.05, 8
World = Callable[[np.ndarray], np.ndarray]
WORLDS: dict[str, World] = {
    "as sure as it should be": lambda confidence: 1 - confidence,
    "twice as wrong as it thinks": lambda confidence: 2 * (1 - confidence),
    "2% wrong throughout": lambda confidence: np.full(len(confidence), 0.02),
    "4% wrong throughout": lambda confidence: np.full(len(confidence), 0.04),
    "5.5% wrong throughout": lambda confidence: np.full(len(confidence), 0.055),
}


def run(policy: BoundPolicy, world: World, answers: int, seed: int) -> tuple[bool, float]:
    """Whether the stated bound failed, and the share of the answers that was automatic."""
    random = np.random.default_rng(seed)
    found = np.zeros(answers, STANDING)
    found["size"], found["can_check"], found["question"] = 1, True, np.arange(answers) % QUESTIONS
    found["confidence"], found["lot"] = 1 - 0.5 * random.beta(0.5, 4, answers), random.permutation(answers)
    wrong = random.random(answers) < world(found["confidence"])
    is_marked, is_test = np.zeros((2, answers), bool)
    due: list[tuple[int, bool]] = []
    threshold = None
    while True:
        left, tests = np.flatnonzero(~is_marked), (found["confidence"][is_test], wrong[is_test])
        acceptance, errors = policy.settle(tests, found[left], Errors())
        found["in_review"] = found["confidence"] < (acceptance.threshold or np.inf)
        if not due or acceptance.threshold != threshold:
            found["marks"] = np.bincount(found["question"][is_test], minlength=QUESTIONS)[found["question"]]
            chosen, threshold = policy.strategy(acceptance).select(found[left]), acceptance.threshold
            due = [(left[at], chosen.is_sampled[at]) for at in chosen.order[::-1] if chosen.is_due[at]]
        if not due:
            automatic = left[~found["in_review"][left]]
            has_failed = bool(len(automatic)) and wrong[automatic].mean() > (errors.limit or 0.0)
            return has_failed, len(automatic) / answers
        answer, is_sampled = due.pop()
        is_marked[answer], is_test[answer] = True, is_sampled


if __name__ == "__main__":
    for name, world in WORLDS.items():
        for is_retested in (True, False):
            runs = np.array(
                [run(BoundPolicy(MAX_ERROR, is_retested), world, 600, seed) for seed in range(50)]
            )
            test = "the app's test" if is_retested else "one look's test"
            print(
                f"{name}, {test}: fails in {runs[:, 0].mean():.0%}; {runs[:, 1].mean():.0%} automatic",
                flush=True,
            )
