"""ADDA's second phase: a copy of the trained extractor learns to make the target look like the source."""

import copy
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call

from markbook.difficulty.neural.alignment.adversary import domain_loss
from markbook.difficulty.neural.network import Network, Perceptron
from markbook.difficulty.neural.training import Lesson
from markbook.difficulty.settings import Settings
from markbook.training.hardware import seeded
from markbook.training.loop import Plan, train


def adapt(
    network: Network, lesson: Lesson, settings: Settings, seed: int, checkpoint: Path | None = None
) -> None:
    """Give the network its `target_extractor`. The source's extractor and the predictor stay as they are.

    No label can say when to stop, so this runs for half the settings' steps, at a tenth of their rate.
    """
    extractor = copy.deepcopy(network.extractor)
    with seeded(seed):
        discriminator = Perceptron(extractor.size, settings.width, settings.dropout).to(network.device)
    sources = np.concatenate([lesson.train, lesson.unlabelled_source])

    def loss_at(step: int) -> Tensor:
        random = np.random.default_rng([seed, step])
        courses = sources, lesson.targets[step % len(lesson.targets)]
        source_rows, target_rows = (random.choice(rows, settings.batch_size) for rows in courses)
        with torch.no_grad():
            source = network.extractor(lesson.pick(source_rows))
        target = extractor(lesson.pick(target_rows))
        # The extractor plays against a frozen discriminator, with the target's label inverted.
        frozen = {name: value.detach().clone() for name, value in discriminator.state_dict().items()}
        logits = functional_call(discriminator, frozen, torch.cat([source, target]))[len(source) :]
        return domain_loss(discriminator, source, target.detach()) + nn.functional.softplus(logits).mean()

    network.extractor.train()  # Dropout on one side alone would give the course away.
    rates = [(extractor, settings.learning_rate / 10), (discriminator, settings.learning_rate)]
    train(
        nn.ModuleList([extractor, discriminator]),
        torch.optim.Adam(
            [{"params": part.parameters(), "lr": rate} for part, rate in rates], betas=(0.5, 0.999)
        ),
        loss_at,
        Plan(max(settings.steps // 2, 1), seed=seed, clip=5.0),
        checkpoint=checkpoint,
        run=lesson.fingerprint("adda", settings) if checkpoint else "",
        description="Adapting",
    )
    network.target_extractor = extractor
    network.eval()
