"""A sentence encoder that reads answer and reference apart, and a head that compares their vectors.

Such an encoder was pretrained to read one text and have its tokens averaged. Read as a cross-encoder, its first token
hardly varies from answer to answer, and a new head on it takes more steps to grow than a small set gives.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from markbook.grading.scorers.trained.cross_encoder import Pair, PairReader, TransformerScorer
from markbook.training.batches import by_length

# Texts run in groups of like length and about this size, which spares most of the padding.
_TOKENS_A_PASS = 512


class SeparateReader(PairReader):
    """A pair is the answer's tokens, in segment 0, and then the reference's, in segment 1."""

    def pair(self, answer: str, reference: str) -> Pair:
        first, second = (self.tokenizer.encode(text).ids or [self.padding] for text in (answer, reference))
        return Pair(first + second, [0] * len(first) + [1] * len(second))

    def is_cut(self, pair: Pair) -> bool:
        return pair.segments.count(0) == self.max_tokens


class ComparingNetwork(nn.Module):
    def __init__(self, encoder: Any, outputs: int) -> None:
        super().__init__()
        self.encoder, self.config = encoder, encoder.config
        self.head = nn.Linear(4 * encoder.config.hidden_size, outputs)

    def train(self, mode: bool = True) -> Self:
        """Without dropout: drawing its masks takes a third of a CPU's time, and the head was fitted without it."""
        return super().train(False)


class BiEncoder(TransformerScorer):
    reads_apart = True
    tokens_per_batch = 65_536  # A batch reads each reference once, and is run in small passes.

    def tokens_held(self, answers: Sequence[list[Pair]]) -> int:
        return sum(map(len, {text for pairs in answers for pair in pairs for text in _halves(pair)}))

    def pair_outputs(self, pairs: Sequence[Pair]) -> tuple[Tensor, Tensor]:
        features = self.features(pairs)
        with torch.autocast(
            self.device.type, enabled=False
        ):  # The head's terms are large, and mostly cancel.
            return self.network.head(features), features[:, : self.network.config.hidden_size].detach()

    def features(self, pairs: Sequence[Pair]) -> Tensor:
        """The answer's vector c, the reference's u, |c - u| and c * u. Each distinct text is read once."""
        numbers: dict[tuple[int, ...], int] = {}
        halves = [numbers.setdefault(text, len(numbers)) for pair in pairs for text in _halves(pair)]
        texts = [Pair(list(ids), [0] * len(ids)) for ids in numbers]
        groups = list(by_length([len(text.ids) for text in texts], _TOKENS_A_PASS))
        means = torch.cat([self._mean_vectors([texts[row] for row in rows]) for rows in groups])
        vectors = means[torch.from_numpy(np.argsort(np.concatenate(groups))[halves]).to(self.device)]
        c, u = vectors[0::2], vectors[1::2]
        return torch.cat([c, u, (c - u).abs(), c * u], dim=1)

    @torch.no_grad()
    def start_head(self, pairs: Sequence[Pair], shares: np.ndarray, verdicts: np.ndarray) -> None:
        """Fit the head to the frozen encoder by ridge regression, so that fine-tuning starts from a useful model.

        `verdicts` has a 0-or-1 column for each. A share's line becomes the logistic curve that touches it at the mean.
        """
        from sklearn.linear_model import RidgeCV

        features = self.features(pairs).double().cpu().numpy()
        targets = np.column_stack([shares, verdicts])
        penalties = np.logspace(-2, 3, 11) * max(features.var(axis=0).mean(), 1e-9) * 100
        ridge, means = RidgeCV(penalties).fit(features, targets), targets.mean(axis=0).clip(0.05, 0.95)
        gain = 1 / (means * (1 - means))
        self.network.head.weight.copy_(torch.from_numpy(ridge.coef_.reshape(len(gain), -1) * gain[:, None]))
        self.network.head.bias.copy_(
            torch.from_numpy(np.log(means / (1 - means)) + gain * (ridge.intercept_ - means))
        )

    def _mean_vectors(self, texts: Sequence[Pair]) -> Tensor:
        inputs = self.reader.padded(texts, self.device)
        states, real = (
            self.network.encoder(**inputs).last_hidden_state.float(),
            inputs["attention_mask"][..., None],
        )
        return (states * real).sum(1) / real.sum(1)


def _halves(pair: Pair) -> tuple[tuple[int, ...], tuple[int, ...]]:
    middle = pair.segments.count(0)
    return tuple(pair.ids[:middle]), tuple(pair.ids[middle:])
