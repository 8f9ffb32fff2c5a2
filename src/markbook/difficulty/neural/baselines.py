"""The extractors of the baselines that see only the source: LSTM, ACNN and a fine-tuned BERT."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from markbook.difficulty.bank import Item
from markbook.difficulty.neural.inputs import EncodedQuestion, PaddedQuestions, WordExtractor
from markbook.difficulty.settings import NetworkSettings
from markbook.encoders.bilstm import BiLSTM, mask_of, masked_mean
from markbook.encoders.pretrained import PretrainedModel
from markbook.training.batches import by_length


class LstmExtractor(WordExtractor):
    """The mean states of the stem, of the answer statement, and of the distractors' statements."""

    def __init__(self, vectors: np.ndarray, settings: NetworkSettings) -> None:
        super().__init__(vectors)
        self.encoder = BiLSTM(vectors.shape[1], settings.width // 2, layers=2, dropout=settings.dropout)
        self.size = 3 * settings.width

    def extract(self, batch: PaddedQuestions, words: Tensor) -> Tensor:
        texts, count = masked_mean(self.encoder(words, batch.lengths), batch.lengths), len(batch)
        return torch.cat(
            [texts[:count], texts[count : 2 * count], batch.pool(texts[batch.rivals], "mean")], dim=1
        )


class AcnnExtractor(WordExtractor):
    """Two convolutions over each text. The stem's vector then attends to the words of each statement."""

    def __init__(self, vectors: np.ndarray, settings: NetworkSettings) -> None:
        super().__init__(vectors)
        width = settings.width
        self.convolutions = nn.ModuleList(
            nn.Conv1d(size, width, 3, padding=1) for size in (vectors.shape[1], width)
        )
        self.dropout = nn.Dropout(settings.dropout)
        self.size = 3 * width

    def extract(self, batch: PaddedQuestions, words: Tensor) -> Tensor:
        real, count = mask_of(batch.lengths, words.shape[1]), len(batch)
        first, second = self.convolutions
        # Padding is zeroed between the layers, or the second would read what the first made of it.
        states = self.dropout(first(words.transpose(1, 2)).relu() * real[:, None])
        states = second(states).relu().transpose(1, 2)
        stems = masked_mean(states[:count], batch.lengths[:count])

        def attend(texts: Tensor, queries: Tensor) -> Tensor:
            scores = (states[texts] @ queries[:, :, None]) / queries.shape[1] ** 0.5
            return (scores.masked_fill(~real[texts, :, None], -torch.inf).softmax(dim=1) * states[texts]).sum(
                dim=1
            )

        answers = attend(torch.arange(count, 2 * count, device=words.device), stems)
        return torch.cat(
            [stems, answers, batch.pool(attend(batch.rivals, stems[batch.owners]), "mean")], dim=1
        )


_TOKENS_AT_ONCE = 512


@dataclass(frozen=True)
class PieceReader:
    """The stem as one segment; the key and then the distractors as the other."""

    encoder: PretrainedModel
    max_tokens: int

    def read(self, items: Sequence[Item]) -> list[EncodedQuestion]:
        options = [" | ".join([item.key, *item.distractors]) for item in items]
        stems = [item.stem for item in items]
        pieces = self._tokenizer(stems, options, truncation=True, max_length=self.max_tokens)["input_ids"]
        return [EncodedQuestion([np.array(ids)], np.zeros(0, dtype=np.float32)) for ids in pieces]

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

    def forward(self, questions: Sequence[EncodedQuestion]) -> Tensor:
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
