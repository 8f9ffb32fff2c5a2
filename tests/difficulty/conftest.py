import numpy as np
import pytest

from markbook.difficulty.bank import Item, QuestionBank

WORDS = {
    "biology": "cell membrane enzyme protein leaf root blood tissue gene organism",
    "botany": "cell leaf root stem pollen seed tissue gene flower organism",
    "history": "king empire treaty war revolution parliament colony trade army republic",
    "law": "court judge treaty statute parliament contract witness appeal crime republic",
}


@pytest.fixture
def make_bank():
    """Courses at the given levels, in which a longer stem is harder by `slope`."""

    def make(levels, size=60, slope=0.1, noise=0.05, seed=0):
        random = np.random.default_rng(seed)
        items, labels = [], []
        for course, level in levels.items():
            for length in random.integers(4, 30, size):
                key, *distractors = map(str, random.choice(WORDS[course].split(), 4, replace=False))
                stem = " ".join(random.choice(WORDS[course].split(), length))
                items.append(Item(course, "choice", stem, (key,), tuple(sorted(distractors))))
                labels.append(level + slope * (length - 16.5) / 7.5 + noise * random.normal())
        return QuestionBank(items, np.array(labels))

    return make


@pytest.fixture
def word_pieces_only(monkeypatch):
    """Treat a small bank like a large one, which the whole encoder does not read."""
    monkeypatch.setattr("markbook.difficulty.default.features.ENCODER_BUDGET_BYTES", 0)
