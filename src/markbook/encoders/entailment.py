"""Whether one English text entails or contradicts another, from a frozen NLI cross-encoder."""

import os
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from tokenizers import Encoding

from markbook.encoders import backend
from markbook.encoders.cache import cached
from markbook.encoders.pretrained import ModelError, PretrainedModel, locate
from markbook.notices import Notice, Phrase

NLI = "cross-encoder/nli-deberta-v3-xsmall"
_VERDICTS = ("entail", "neutral", "contra")
# For one pair: the model's layers, times its width, times the tokens in all its windows.
_MOST_WORK = 12 * 384 * 1024


class Entailment:
    def __init__(self, name: str | os.PathLike[str], commit: str | None = None) -> None:
        self.checkpoint = locate(name, commit)
        labels = {
            str(label).lower(): int(at)
            for at, label in self.checkpoint.settings().get("id2label", {}).items()
        }
        self._order = [
            at for verdict in _VERDICTS for label, at in labels.items() if label.startswith(verdict)
        ]
        if len(self._order) != 3 or len(labels) != 3:
            template = "{name} is no NLI model: its labels must be entailment, neutral and contradiction."
            raise ModelError(Notice("model_not_nli", template, name=os.fspath(name)))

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
            pieces.append([np.array([pair.ids, pair.type_ids], np.int64).T for pair in joined])
            claim_counts.append(len(claims))
        network = _network(self.checkpoint)
        for batch in backend.run_in_batches(self.checkpoint, network, pieces, Phrase("Comparing meanings")):
            merged = [self._merge(rows, claim_counts[index]) for index, rows in batch]
            yield [todo[index] for index, _ in batch], np.stack(merged)

    def _merge(self, rows: np.ndarray, claims: int) -> np.ndarray:
        grid = rows.reshape(claims, -1, rows.shape[1])
        support = grid[:, :, self._order[0]] - np.logaddexp.reduce(grid[:, :, :3], axis=2)
        return grid[np.arange(claims), support.argmax(1)].mean(0)


@backend.once
def _network(checkpoint: PretrainedModel) -> Callable[[list[np.ndarray]], np.ndarray]:
    """For each pair's (id, segment) rows: the logits, the first token's last state, and each text's mean state.

    The means are taken three quarters of the way up, where the states still say more than the verdict.
    """
    if backend.has_graph(checkpoint):
        graph = backend.graph(checkpoint)
        network = lambda ids, segments: graph(ids)  # noqa: E731
    else:
        from markbook.encoders.library import pair_network

        network = pair_network(checkpoint)

    def run(pairs: list[np.ndarray]) -> np.ndarray:
        ids, segments = np.stack(pairs).transpose(2, 0, 1)
        logits, first, inner = network(ids, segments)
        middles = (segments == 0).sum(1).clip(max=ids.shape[1] - 1)
        means = [
            np.concatenate([states[:middle].mean(0), states[middle:].mean(0)])
            for states, middle in zip(inner, middles, strict=True)
        ]
        return np.hstack([logits, first, means])

    return run


def _likeliest(premises: list[Encoding], claim: Encoding, most: int) -> list[Encoding]:
    """Those that hold most of the claim's tokens."""
    if len(premises) <= most:
        return premises
    return sorted(premises, key=lambda premise: len(set(claim.ids) - set(premise.ids)))[:most]
