import numpy as np
import pytest
import torch

from markbook.difficulty.neural import inputs
from markbook.difficulty.neural.baselines import AcnnExtractor, LstmExtractor
from markbook.difficulty.neural.inputs import EncodedQuestion
from markbook.difficulty.neural.stan import StanExtractor
from markbook.difficulty.settings import NetworkSettings
from markbook.text.readability import FEATURES

SWITCHES = ["stimulus", "task", "readability"]


def extractor_of(kind=StanExtractor, **settings):
    torch.manual_seed(0)
    vectors = np.random.default_rng(0).normal(size=(30, 6)).astype(np.float32)
    return kind(
        vectors * (np.arange(30) > 0)[:, None].astype(np.float32), NetworkSettings(width=8, **settings)
    ).eval()


def questions_of(distractors):
    random = np.random.default_rng(1)
    return [
        EncodedQuestion(
            [random.integers(1, 30, random.integers(1, 3 + 8 * number)) for _ in range(2 + count)],
            random.normal(size=len(FEATURES)).astype(np.float32),
        )
        for number, count in enumerate(distractors)
    ][::-1]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (LstmExtractor, {}),
        (AcnnExtractor, {}),
        (StanExtractor, {}),
        (StanExtractor, {"concatenate": True}),
        *((StanExtractor, {part: False}) for part in SWITCHES),
    ],
)
def test_features_depend_on_neither_batch_nor_padding(kind, settings, monkeypatch):
    monkeypatch.setattr(inputs, "TOKENS_A_GROUP", 100)
    extractor, questions = extractor_of(kind, **settings), questions_of([3, 0, 1, 7, 0, 2])
    questions = [questions[place] for place in (3, 0, 5, 1, 4, 2)]
    assert 1 < len(inputs.length_groups(questions)) < len(questions)
    together = extractor(questions)
    assert together.shape == (6, extractor.size)
    torch.testing.assert_close(together, torch.cat([extractor([question]) for question in questions]))


@pytest.mark.parametrize("kind", [StanExtractor, LstmExtractor, AcnnExtractor])
def test_distractors_matter_but_not_their_order(kind):
    extractor, (question,) = extractor_of(kind), questions_of([4])
    stem, answer, *distractors = question.texts
    found = extractor(
        [
            question._replace(texts=[stem, answer, *chosen])
            for chosen in (distractors, distractors[::-1], [answer])
        ]
    )
    torch.testing.assert_close(found[0], found[1])
    assert not torch.allclose(found[0], found[2])


def test_for_a_blank_the_stem_stands_in_for_the_distractor():
    (blank,) = questions_of([0])
    found = extractor_of()([blank, blank._replace(texts=[*blank.texts, blank.texts[0]])])
    torch.testing.assert_close(found[0], found[1])
