"""How often `analyze --by` flags fair and unfair questions: python benchmarks/dif.py"""

import json
from functools import partial

import numpy as np
import polars as pl
from harness import remembered
from scipy.special import expit

import markbook

REPEATS = 60
USUAL = {"students": 500, "questions": 20, "shifted": 2, "gap": 1.0, "top": 1, "slopes": False}
SIMULATIONS = {
    "usual": {},
    "none shifted": {"shifted": 0},
    "a fifth shifted": {"shifted": 4},
    "six questions": {"questions": 6, "shifted": 1},
    "unequal slopes": {"slopes": True},
    "unequal slopes, six questions": {"slopes": True, "questions": 6, "shifted": 1},
    "part marks": {"top": 3},
    "part marks, unequal slopes": {"top": 3, "slopes": True},
    "100 students": {"students": 100},
}


def simulate(
    seed: int, students: int, questions: int, shifted: int, gap: float, top: int, slopes: bool
) -> np.ndarray:
    """Partial-credit scores, a row a student. The second half of the students is `gap` logits weaker."""
    random = np.random.default_rng(seed)
    is_focal = np.repeat([0, 1], students)
    ability = random.normal(size=2 * students) - gap * is_focal
    slope = random.uniform(0.6, 1.8, questions) if slopes else np.ones(questions)
    logits = slope * (ability[:, None] - random.uniform(-1.5, 1, questions))
    logits -= np.outer(is_focal, np.arange(questions) < shifted)
    return random.binomial(top, expit(logits))


def rates(settings: dict) -> dict[str, float | None]:
    """The share flagged, beside that of a test of the groups' means which ignores ability."""
    from scipy.stats import ttest_ind

    flags, unmatched, students, shifted = [], [], settings["students"], settings["shifted"]
    for seed in range(REPEATS):
        scores = simulate(seed, **settings)
        student, question = np.indices(scores.shape).reshape(2, -1)
        rows = pl.DataFrame({"student_id": student, "question_id": question, "score": scores.ravel()})
        rows = rows.with_columns(max_score=settings["top"], cohort=pl.col("student_id") // students)
        flags.append(markbook.analyze(rows, by="cohort").table["flags"].str.contains("differs_by_group"))
        unmatched.append(ttest_ind(scores[:students], scores[students:]).pvalue < 0.05)
    flagged = np.array([column.to_numpy() for column in flags])
    return {
        "fair": round(flagged[:, shifted:].mean(), 3),
        "shifted": round(flagged[:, :shifted].mean(), 3) if shifted else None,
        "fair, ignoring ability": round(np.array(unmatched)[:, shifted:].mean(), 3),
    }


if __name__ == "__main__":
    for number, (name, changes) in enumerate(SIMULATIONS.items()):
        print(name, json.dumps(remembered(f"dif-{number}", partial(rates, USUAL | changes))), flush=True)
