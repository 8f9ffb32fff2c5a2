"""Four heavier ways to read a question, alone and beside the default: `python benchmarks/difficulty_text.py`.

It is sized for one core: a sample of CJEval's training split, with half of the subjects hidden at a time, and short
training. The figures are in docs/measurements/difficulty.md.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from unittest.mock import patch

import numpy as np
import polars as pl
import torch
from difficulty_choices import subjects
from harness import remembered
from torch import Tensor, nn

from markbook.difficulty.bank import QuestionBank, centred, rows_by
from markbook.difficulty.default import features
from markbook.difficulty.fitting import Fitter
from markbook.difficulty.loading import read_bank
from markbook.difficulty.neural.inputs import readability_of
from markbook.difficulty.neural.network import Perceptron
from markbook.difficulty.neural.stan import StimulusModule, TaskModule
from markbook.encoders.bilstm import masked_mean
from markbook.encoders.embedder import MULTILINGUAL
from markbook.encoders.pretrained import locate
from markbook.metrics import bootstrap, spearman
from markbook.training.hardware import seeded

QUESTIONS_A_CELL = 60
SHARE_IN_BLEND = 1 / 3  # Set beforehand, and the same for every method.
WIDTH, RIVALS = 64, 3


@cache
def sample() -> QuestionBank:
    place = pl.int_range(pl.len()).shuffle(seed=0).over("course", "type")
    return read_bank(subjects().filter(split="train").filter(place < QUESTIONS_A_CELL)).bank


def within_courses() -> QuestionBank:
    """Labels less their course's and type's mean, so that no network spends itself on telling subjects apart."""
    return replace(sample(), labels=sample().deviations)


def default(hidden: np.ndarray, budget: int) -> np.ndarray:
    with patch.object(features, "ENCODER_BUDGET_BYTES", budget):
        fitter = Fitter(sample())
        return fitter.forecast(fitter.fit(hidden), hidden).predicted


def network(hidden: np.ndarray, method: str, **settings: int) -> np.ndarray:
    fitter = Fitter(within_courses(), method, settings)
    return fitter.forecast(fitter.fit(hidden), hidden).predicted


@cache
def frozen_states() -> list[Tensor]:
    """Token states and lengths of the stems, the keys and each rival. A blank's rival is its stem."""
    from transformers import AutoModel, AutoTokenizer

    folder, items = locate(MULTILINGUAL).folder, sample().items
    tokenizer, encoder = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder).eval()

    @torch.no_grad()
    def read(texts: list[str], most: int) -> list[Tensor]:
        distinct = sorted(set(texts), key=len)
        states, lengths = (
            torch.zeros(len(distinct), most, encoder.config.hidden_size),
            torch.zeros(len(distinct)).long(),
        )
        for at in range(0, len(distinct), 32):
            batch = tokenizer(
                distinct[at : at + 32], truncation=True, max_length=most, padding=True, return_tensors="pt"
            )
            found = encoder(**batch).last_hidden_state
            states[at : at + 32, : found.shape[1]], lengths[at : at + 32] = (
                found,
                batch["attention_mask"].sum(dim=1),
            )
        places = {text: place for place, text in enumerate(distinct)}
        return [part[[places[text] for text in texts]] for part in (states, lengths)]

    rivals = [text for item in items for text in np.resize(item.distractors or (item.stem,), RIVALS).tolist()]
    return [
        *read([item.stem for item in items], 96),
        *read([item.key for item in items], 24),
        *read(rivals, 24),
    ]


class FrozenStan(nn.Module):
    """STAN's stimulus and task modules on the pretrained encoder's states, in place of the BiLSTM's."""

    def __init__(self) -> None:
        super().__init__()
        raw = readability_of(sample().items)
        self.readability = torch.tensor((raw - raw.mean(axis=0)) / np.maximum(raw.std(axis=0), 1e-3)).clamp(
            -4, 4
        )
        self.project = nn.Linear(frozen_states()[0].shape[2], WIDTH)
        self.stimulus, self.task = StimulusModule(raw.shape[1], WIDTH), TaskModule(WIDTH)
        self.head = Perceptron(4 * WIDTH + raw.shape[1], WIDTH, 0.2)

    def forward(self, rows: np.ndarray) -> Tensor:
        stems, stem_lengths, keys, key_lengths, rivals, rival_lengths = frozen_states()
        owners, others = rows.repeat(RIVALS), np.add.outer(rows * RIVALS, range(RIVALS)).ravel()
        stem, readability = self.project(masked_mean(stems[rows], stem_lengths[rows])), self.readability[rows]
        misleading = self.task(
            self.project(keys[owners]),
            key_lengths[owners],
            self.project(rivals[others]),
            rival_lengths[others],
        ).view(len(rows), RIVALS, WIDTH)
        parts = [
            stem,
            self.stimulus(stem, readability),
            readability,
            misleading.mean(dim=1),
            misleading.amax(dim=1),
        ]
        return self.head(torch.cat(parts, dim=1))


def frozen_stan(hidden: np.ndarray, steps: int = 100) -> np.ndarray:
    bank, random = sample(), np.random.default_rng(0)
    known, labels = bank.hiding(hidden).labelled, torch.tensor(bank.deviations / bank.spread).float()
    with seeded(0):
        model = FrozenStan()
        optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
        for _ in range(steps):
            rows = random.choice(known, 32, replace=False)
            optimizer.zero_grad()
            nn.functional.mse_loss(model(rows), labels[rows]).backward()
            optimizer.step()
    return model.eval()(hidden).detach().numpy()


METHODS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "default, word pieces only": partial(default, budget=0),
    "default, whole encoder": partial(default, budget=10**9),
    "STAN's modules on the frozen encoder": frozen_stan,
    "STAN": partial(network, method="stan", steps=120, width=WIDTH, max_tokens=64),
    "fine-tuned encoder": partial(network, method="bert", steps=60, max_tokens=48),
}


def _left_out(method: Callable[[np.ndarray], np.ndarray]) -> dict:
    started, scores = time.process_time(), np.zeros(len(sample()))
    for _, hidden in rows_by(sample().courses % 2):
        scores[hidden] = method(hidden)
    return {"scores": scores.tolist(), "seconds": time.process_time() - started}


def by_subject(scores: np.ndarray) -> np.ndarray:
    bank = sample()
    cells = [
        (bank.courses[rows[0]], spearman(bank.labels[rows], scores[rows])) for _, rows in rows_by(bank.cells)
    ]
    courses, ranks = np.array(cells).T
    return np.array([np.nanmean(ranks[courses == course]) for course in np.unique(courses)])


def standardised(scores: np.ndarray) -> np.ndarray:
    return (deviations := centred(scores, sample().cells)) / deviations.std()


def main() -> None:
    items, base = sample().items, None
    stems = np.array([len(item.stem) for item in items])
    whole = stems + [len(item.key) + sum(map(len, item.distractors)) for item in items]
    print(
        f"{len(items)} questions; stem's length {by_subject(stems).mean():.3f}, whole {by_subject(whole).mean():.3f}"
    )
    for name, method in METHODS.items():
        run = remembered(f"difficulty/text-{name}", partial(_left_out, method))
        scores = standardised(np.array(run["scores"]))
        base = scores if base is None else base
        blend = by_subject((1 - SHARE_IN_BLEND) * base + SHARE_IN_BLEND * scores)
        gain = bootstrap(lambda new, old: np.mean(new - old), blend, by_subject(base))
        print(
            f"{name}: alone {by_subject(scores).mean():.3f}; in the blend {blend.mean():.3f}, a gain of "
            f"{gain[0]:.3f} ({gain[1]:.3f} to {gain[2]:.3f}); {run['seconds']:.0f} CPU seconds",
            flush=True,
        )


if __name__ == "__main__":
    main()
