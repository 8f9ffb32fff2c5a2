"""The figures of docs/measurements/difficulty.md: `python benchmarks/stan_methods.py [speed memory]`."""

import copy
import sys
import time
from functools import partial
from typing import Any

import polars as pl
import torch
from difficulty import bank_of, peak_memory
from harness import data_set, remembered
from torch import Tensor, nn

from markbook.difficulty.neural.fitting import domains_of, trainer_for, word_reader
from markbook.difficulty.neural.inputs import PaddedQuestions
from markbook.difficulty.neural.training import Trainer
from markbook.difficulty.settings import NetworkSettings

TIMED_STEPS = 30  # One renewal of the pseudo-labels falls in this many steps of a default run.


def math_to_physics() -> pl.DataFrame:
    """CJEval's choice questions in both subjects, with physics unlabelled."""
    frame = data_set("questions/cjeval_zh").filter(
        pl.col("type") == "choice", pl.col("course").is_in(["math", "physics"])
    )
    return frame.with_columns(difficulty=pl.when(pl.col("course") == "math").then("difficulty"))


class PaddedLstm(nn.Module):
    """torch's own BiLSTM over the padding too: wrong for the backward direction, but its fastest form."""

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        width = settings.width
        self.lstm = nn.LSTM(
            width, width // 2, 2, batch_first=True, bidirectional=True, dropout=settings.dropout
        )

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        return self.lstm(vectors)[0]


def padded(trainer: Trainer) -> Trainer:
    """The same network on the same batches, each padded to its longest text."""
    plain = copy.deepcopy(trainer)
    extractor = plain.network.extractor
    extractor.encoder = PaddedLstm(trainer.settings)

    def whole_batch(questions: list[Any]) -> Tensor:
        batch = PaddedQuestions.of(questions, extractor.vectors.device)
        return extractor.extract(batch, extractor.vectors[batch.ids])

    extractor.forward = whole_batch
    return plain


def speed() -> None:
    def measure() -> dict[str, float]:
        bank, settings = bank_of(math_to_physics()), NetworkSettings()
        reader = word_reader(bank, settings, 0, parse=True)
        ours = trainer_for("stan", reader, domains_of(bank, reader, 0)[0], settings, 0)
        sides = {"ours": ours, "padded": padded(ours)}
        optimizers = {
            name: torch.optim.Adam(side.parameters(), fused=side is ours) for name, side in sides.items()
        }
        seconds = dict.fromkeys(sides, 0.0)
        for step in range(TIMED_STEPS):
            for name, side in sides.items():
                start = time.process_time()
                side.zero_grad()
                side.loss_at(step).backward()
                optimizers[name].step()
                seconds[name] += time.process_time() - start
        return {name: TIMED_STEPS / spent for name, spent in seconds.items()}

    rates = remembered("stan/speed", measure)
    print(f"Steps a CPU second: {rates['ours']:.2f}, padded {rates['padded']:.2f}, ", end="")
    print(f"{rates['ours'] / rates['padded']:.2f} times")


def memory() -> None:
    measure = partial(peak_memory, "--method", "stan", "--set", "steps=20")
    print("STAN on all of CJEval, 20 steps:", remembered("stan/memory", measure))


if __name__ == "__main__":
    sections = {section.__name__: section for section in (speed, memory)}
    for wanted in sys.argv[1:] or sections:
        sections[wanted]()
