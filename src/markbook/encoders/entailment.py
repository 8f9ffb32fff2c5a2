"""Whether one English text entails or contradicts another, from a frozen NLI cross-encoder."""

import os
from collections.abc import Iterator, Sequence

import numpy as np
from tokenizers import Encoding

from markbook.encoders import backend
from markbook.encoders.cache import cached
from markbook.encoders.pretrained import ModelError, locate

NLI = "cross-encoder/nli-deberta-v3-xsmall"
_VERDICTS = ("entail", "neutral", "contra")
# For one pair: the model's layers, times its width, times the tokens in all its windows.
_MOST_WORK = 12 * 384 * 1024


class Entailment:
    def __init__(self, name: str | os.PathLike[str]) -> None:
        self.checkpoint = locate(name)
        labels = {
            str(label).lower(): int(at)
            for at, label in self.checkpoint.settings().get("id2label", {}).items()
        }
        self._order = [
            at for verdict in _VERDICTS for label, at in labels.items() if label.startswith(verdict)
        ]
        if len(self._order) != 3 or len(labels) != 3:
            raise ModelError(
                f"{name} is no NLI model: its labels must be entailment, neutral and contradiction."
            )

    def judge(self, pairs: Sequence[tuple[str, str]]) -> tuple[np.ndarray, np.ndarray]:
        """For each (premise, claim): log-chances of entailment, neutral and contradiction, and the model's states.

        Long texts are read in windows. Each part of the claim takes the part of the premise that supports it
        best, and the parts of the claim are averaged. Past `_MOST_WORK`, only the likeliest parts are tried.
        """
        if not pairs:
            return np.empty((0, 3)), np.empty((0, 0))
        inputs = [f"{len(premise)} {premise}{claim}" for premise, claim in pairs]
        rows = cached(
            backend.cache_name("pair", self.checkpoint), inputs, lambda todo: self._encode(pairs, todo)
        )
        logits = rows[:, self._order]
        return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True), rows[:, 3:]

    def _encode(
        self, pairs: Sequence[tuple[str, str]], todo: list[int]
    ) -> Iterator[tuple[list[int], np.ndarray]]:
        tokenizer = backend.tokenizer(self.checkpoint)
        settings = self.checkpoint.settings()
        room = min(512, settings.get("max_position_embeddings", 512)) - 8
        size = settings.get("num_hidden_layers", 12) * max(384, settings.get("hidden_size", 768))
        most_tokens = _MOST_WORK // size
        pieces, claim_counts = [], []
        for premise, claim in (pairs[index] for index in todo):
            claims = backend.windows(claim, tokenizer, room // 2)
            premises = backend.windows(premise, tokenizer, room - len(claims[0]))
            most = max(1, most_tokens // (len(claims) * (len(premises[0]) + len(claims[0]))))
            # So long a premise has cost the sentence encoder dearly too. Half as many tokens again are no prose.
            if (length := sum(map(len, premises))) > most_tokens:
                most = 1
            if length > 1.5 * most_tokens:
                premises = backend.windows(premise, tokenizer, room // 4)
            joined = [
                tokenizer.post_process(first, second)
                for second in claims
                for first in _likeliest(premises, second, most)
            ]
            pieces.append([(pair.ids, pair.type_ids) for pair in joined])
            claim_counts.append(len(claims))
        for batch in backend.run_in_batches(
            backend.pair_encoder(self.checkpoint), pieces, "Comparing meanings"
        ):
            merged = [self._merge(rows, claim_counts[index]) for index, rows in batch]
            yield [todo[index] for index, _ in batch], np.stack(merged)

    def _merge(self, rows: np.ndarray, claims: int) -> np.ndarray:
        grid = rows.reshape(claims, -1, rows.shape[1])
        support = grid[:, :, self._order[0]] - np.logaddexp.reduce(grid[:, :, :3], axis=2)
        return grid[np.arange(claims), support.argmax(1)].mean(0)


def _likeliest(premises: list[Encoding], claim: Encoding, most: int) -> list[Encoding]:
    """Those that hold most of the claim's tokens."""
    if len(premises) <= most:
        return premises
    return sorted(premises, key=lambda premise: len(set(claim.ids) - set(premise.ids)))[:most]
