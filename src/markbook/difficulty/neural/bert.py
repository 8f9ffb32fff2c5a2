"""The BERT baseline: a pretrained encoder, fine-tuned on the source."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from markbook.difficulty.bank import Item
from markbook.difficulty.neural.inputs import Encoded
from markbook.encoders.bilstm import mask_of, masked_mean
from markbook.encoders.pretrained import PretrainedModel
from markbook.training.batches import by_length

_TOKENS_AT_ONCE = 512


@dataclass(frozen=True)
class PieceReader:
    """The stem as one segment; the key and then the distractors as the other."""

    encoder: PretrainedModel
    max_tokens: int

    def read(self, items: Sequence[Item]) -> list[Encoded]:
        options = [" | ".join([item.key, *item.distractors]) for item in items]
        stems = [item.stem for item in items]
        pieces = self._tokenizer(stems, options, truncation=True, max_length=self.max_tokens)["input_ids"]
        return [Encoded([np.array(ids)], np.zeros(0, dtype=np.float32)) for ids in pieces]

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(self.encoder.folder, trust_remote_code=False)


class BertExtractor(nn.Module):
    """The mean of the encoder's last states. Its table of word pieces, most of its size, stays frozen."""

    def __init__(self, encoder: PretrainedModel) -> None:
        from transformers import AutoModel
        from transformers.utils import logging

        super().__init__()
        logging.disable_progress_bar()
        self.encoder = AutoModel.from_pretrained(
            encoder.folder, trust_remote_code=False, use_safetensors=True, dtype=torch.float32
        )
        self.encoder.get_input_embeddings().requires_grad_(False)
        if getattr(self.encoder, "pooler", None) is not None:
            self.encoder.pooler = None  # Unused, and random if the checkpoint lacks it.
        self.size: int = self.encoder.config.hidden_size

    def forward(self, questions: Sequence[Encoded]) -> Tensor:
        device = self.encoder.device
        groups = list(by_length([question.length for question in questions], _TOKENS_AT_ONCE))
        parts = []
        for rows in groups:
            texts = [torch.from_numpy(questions[row].texts[0]) for row in rows]
            ids = nn.utils.rnn.pad_sequence(texts, batch_first=True).to(device)
            lengths = torch.tensor([len(text) for text in texts], device=device)
            states = self.encoder(ids, attention_mask=mask_of(lengths, ids.shape[1]).long()).last_hidden_state
            parts.append(masked_mean(states, lengths))
        return torch.cat(parts)[torch.as_tensor(np.argsort(np.concatenate(groups)), device=device)]
