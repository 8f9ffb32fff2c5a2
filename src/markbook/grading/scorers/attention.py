"""Training and running the attention model, and its variant without attention."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor

from markbook.encoders.embedder import unit
from markbook.encoders.word_vectors import WordVectors
from markbook.grading.scorers.trained.attention_network import AttentionNetwork, SentenceTable, segmented
from markbook.grading.scorers.trained.base import (
    Fitted,
    TrainedScorer,
    TrainingJob,
    resumed,
    starting_vectors,
)
from markbook.grading.scorers.trained.examples import NetworkOutput, Rows
from markbook.notices import Phrase
from markbook.progress import progress
from markbook.tables.questions import Question
from markbook.text.cleaning import clean
from markbook.training.batches import Batches, by_length
from markbook.training.checkpoint import History, fingerprint, from_arrays, to_arrays
from markbook.training.folder import SavedModel
from markbook.training.hardware import best_device, seeded
from markbook.training.loop import Plan, train

EPOCHS, PATIENCE, BATCH_SIZE, LEARNING_RATE = 30, 6, 32, 0.001
# Momentum makes the weights wander, so the model that is kept is their running mean over this many epochs.
AVERAGED_EPOCHS = 3
_WORDS_PER_BATCH = 4096


class AttentionScorer(TrainedScorer):
    def __init__(self, vectors: WordVectors, settings: dict[str, Any]) -> None:
        self.vectors, self.settings, self.device = vectors, settings, best_device()
        matrix = torch.from_numpy(vectors.matrix).to(self.device)
        self.network = AttentionNetwork(matrix, **settings).to(self.device).eval()

    def score(self, questions: Sequence[Question], answers: Sequence[str]) -> NetworkOutput:
        with progress(Phrase("Reading answers"), len(answers)) as advance:
            return self.read(
                SentenceTable(self.vectors, questions, answers), np.arange(len(answers)), advance
            )

    @torch.no_grad()
    def read(
        self, table: SentenceTable, rows: Rows, advance: Callable[[int], None] | None = None
    ) -> NetworkOutput:
        shares, vectors = np.zeros(len(rows)), np.zeros((len(rows), self.network.encoder.size), np.float32)
        for some in by_length(table.sizes(rows), _WORDS_PER_BATCH):
            output = self.network(table.batch(rows[some], self.device))
            shares[some], vectors[some] = output.shares.cpu().numpy(), output.vectors.cpu().numpy()
            if advance:
                advance(len(some))
        return NetworkOutput(shares, unit(vectors))

    @torch.no_grad()
    def attention(
        self, questions: Sequence[Question], answers: Sequence[str]
    ) -> list[list[tuple[str, float]]]:
        table = SentenceTable(self.vectors, questions, answers)
        weighed: list[list[tuple[str, float]]] = [[] for _ in answers]
        for rows in by_length(table.sizes(np.arange(len(answers))), _WORDS_PER_BATCH):
            weights = self.network(table.batch(rows, self.device)).weights.tolist()
            for row, padded in zip(rows, weights, strict=True):
                sentences = [text for text, _ in segmented(clean(answers[row]))]
                weighed[row] = list(zip(sentences, padded, strict=False))
        return weighed

    def weights(self) -> SavedModel:
        arrays = to_arrays(self.network) | self.vectors.to_arrays()
        return SavedModel("grader", self.name, arrays, {"network": self.settings})


def restore(saved: SavedModel) -> AttentionScorer:
    model = AttentionScorer(WordVectors.from_arrays(saved.arrays), saved.config["network"])
    from_arrays(model.network, saved.arrays)
    return model.restored(saved)


def fit(job: TrainingJob) -> Fitted:
    """Find on held-out answers how many epochs are best, then train that long on every answer."""
    examples, options, split = job.examples, job.options, job.split
    vectors, notes = starting_vectors(examples, options)
    table = SentenceTable(vectors, examples.questions, examples.answers)
    measured, history, epochs = _train(job, "measured", vectors, table, split.train, options.epochs or EPOCHS)
    final, last, _ = _train(job, "final", vectors, table, np.arange(len(examples.answers)), epochs)
    return Fitted(final, measured.read(table, split.held_out), notes + resumed(history, last))


def objective(predicted: Tensor, truth: Tensor, network: AttentionNetwork, l2: float) -> Tensor:
    """Eq. 6: mean squared error, plus l2 times the squared norm of the parameters."""
    return (predicted - truth).square().mean() + l2 * sum(p.square().sum() for p in network.parameters())


def _train(
    job: TrainingJob, stage: str, vectors: WordVectors, table: SentenceTable, rows: Rows, epochs: int
) -> tuple[AttentionScorer, History, int]:
    """The model, its history and the number of epochs after which it was best."""
    options, shares = job.options, job.examples.shares
    settings = {"cell": options.cell, "head": options.head, "dropout": options.dropout}
    with seeded(options.seed):
        model = AttentionScorer(vectors, settings | {"attend": job.method == "attention"})
    network = deepcopy(model.network, {id(model.network.word_vectors): model.network.word_vectors}).to(
        model.device
    )
    truth = torch.tensor(shares, dtype=torch.float32, device=model.device)
    batches = Batches(len(rows), options.batch_size or BATCH_SIZE, seed=options.seed)
    stopping = job.split.stopping(options.use or "same-questions")

    def loss_at(step: int) -> Tensor:
        with torch.no_grad():
            share = 1 / min(1 + step / 2, AVERAGED_EPOCHS * batches.per_epoch)
            for mean, latest in zip(model.network.parameters(), network.parameters(), strict=True):
                mean.lerp_(latest, share)
        some = rows[batches.at(step)]
        return objective(network(table.batch(some, model.device)).shares, truth[some], network, options.l2)

    def validate() -> float:
        return float(np.mean((model.read(table, stopping).shares - shares[stopping]) ** 2))

    history = train(
        torch.nn.ModuleList([network, model.network]),
        torch.optim.RMSprop(
            network.parameters(),
            lr=options.learning_rate or LEARNING_RATE,
            alpha=options.rms_decay,
            momentum=options.momentum,
            foreach=True,
        ),
        loss_at,
        Plan(epochs * batches.per_epoch, batches.per_epoch, PATIENCE, options.seed),
        validate=validate if stage == "measured" else None,
        checkpoint=job.checkpoint_of(stage),
        run=fingerprint(job.method, table.answers, table.references, vectors.matrix, shares, options),
        description=Phrase("Training") if stage == "measured" else Phrase("Training on all the answers"),
    )
    return model, history, max(1, history.best_step // batches.per_epoch)
