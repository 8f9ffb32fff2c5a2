"""BERT and DeBERTa-v3 for inference on a CPU, on texts laid end to end.

This gives transformers' numbers (a test holds it to that), and differs in three ways that matter here:

- No padding. Attention runs on each text alone, and matrix products on blocks of one fixed shape, so a text's
  numbers are the same to the last bit in any batch. That keeps classmates' answers out of a student's mark.
- DeBERTa's position tables are projected once, not for every batch, and only the rows in reach are used.
- A classifier reads only the first token, so its last layer is computed for that token alone.
"""

import math
from itertools import accumulate, pairwise
from typing import Any

import torch
import torch.nn.functional as F
from safetensors import safe_open

from markbook.encoders.pretrained import PretrainedModel

_BLOCK = 256  # Rows in a matrix product; smaller blocks are slower.
_FIRST_TOKEN_BLOCK = 16
_DEBERTA_V3 = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "position_buckets": 256,
    "max_position_embeddings": 512,
    "type_vocab_size": 0,
}


def supports(checkpoint: PretrainedModel, *, classifier: bool) -> bool:
    config = checkpoint.settings()
    if config.get("hidden_act") != "gelu" or not (checkpoint.folder / "model.safetensors").is_file():
        return False
    if classifier:
        return (
            all(config.get(name) == value for name, value in _DEBERTA_V3.items())
            and set(config.get("pos_att_type", ())) == {"p2c", "c2p"}
            and config.get("max_relative_positions", -1) < 1
            and not config.get("conv_kernel_size")
        )
    absolute = config.get("position_embedding_type", "absolute") == "absolute"
    return absolute and config.get("architectures") == ["BertModel"]


class _Packed:
    """The layers that the two families share."""

    def __init__(self, checkpoint: PretrainedModel, precision: torch.dtype) -> None:
        self.config: dict[str, Any] = checkpoint.settings()
        self.layers = [f"encoder.layer.{index}" for index in range(self.config["num_hidden_layers"])]
        self.precision = precision
        self.weights: dict[str, torch.Tensor] = {}
        with safe_open(checkpoint.folder / "model.safetensors", "pt") as file:
            for name in file.keys():  # noqa: SIM118 (not a dict)
                # Only the large products are cast: sums and norms in bfloat16 would lose far more.
                is_product = "encoder.layer." in name and "LayerNorm" not in name
                weight = file.get_tensor(name).to(precision if is_product else torch.float32)
                self.weights[name.removeprefix("deberta.")] = weight

    def linear(self, name: str, states: torch.Tensor, block: int = _BLOCK) -> torch.Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        rows = len(states)
        padded = states.to(weight.dtype)
        if rows % block:
            padded = F.pad(padded, (0, 0, 0, -rows % block))
        products = torch.empty(len(padded), len(weight), dtype=weight.dtype)
        for part, product in zip(padded.split(block), products.split(block), strict=True):
            torch.addmm(bias, part, weight.T, out=product)
        return products[:rows].float()

    def norm(self, name: str, states: torch.Tensor) -> torch.Tensor:
        weight, bias = self.weights[f"{name}.LayerNorm.weight"], self.weights[f"{name}.LayerNorm.bias"]
        return F.layer_norm(states, weight.shape, weight, bias, self.config["layer_norm_eps"])

    def heads(self, name: str, states: torch.Tensor, block: int = _BLOCK) -> torch.Tensor:
        """(tokens, width) projected to (heads, tokens, width / heads)."""
        return (
            self.linear(name, states, block)
            .unflatten(1, (self.config["num_attention_heads"], -1))
            .transpose(0, 1)
        )

    def finish(
        self, layer: str, states: torch.Tensor, attended: list[torch.Tensor], block: int
    ) -> torch.Tensor:
        """The rest of a layer, after attention."""
        context = torch.cat([text.transpose(0, 1).flatten(1) for text in attended])
        states = states + self.linear(f"{layer}.attention.output.dense", context, block)
        states = self.norm(f"{layer}.attention.output", states)
        inner = F.gelu(self.linear(f"{layer}.intermediate.dense", states, block))
        return self.norm(f"{layer}.output", states + self.linear(f"{layer}.output.dense", inner, block))

    def words(self, texts: list[list[int]]) -> tuple[torch.Tensor, list[slice]]:
        ids = torch.tensor([token for text in texts for token in text])
        spans = [slice(*ends) for ends in pairwise(accumulate(map(len, texts), initial=0))]
        return self.weights["embeddings.word_embeddings.weight"][ids], spans


class PackedBert(_Packed):
    def token_states(self, texts: list[list[int]]) -> list[torch.Tensor]:
        states, spans = self.words(texts)
        places = self.weights["embeddings.position_embeddings.weight"]
        states = states + self.weights["embeddings.token_type_embeddings.weight"][0]
        states = self.norm("embeddings", states + torch.cat([places[: len(text)] for text in texts]))
        for layer in self.layers:
            query, key, value = (
                self.heads(f"{layer}.attention.self.{part}", states)[None]
                for part in ("query", "key", "value")
            )
            attended = [
                F.scaled_dot_product_attention(query[:, :, span], key[:, :, span], value[:, :, span])[0]
                for span in spans
            ]
            states = self.finish(layer, states, attended, _BLOCK)
        return [states[span] for span in spans]


class PackedDeberta(_Packed):
    def __init__(self, checkpoint: PretrainedModel, precision: torch.dtype) -> None:
        super().__init__(checkpoint, precision)
        table = self.norm("encoder", self.weights["encoder.rel_embeddings.weight"])
        self.places = {
            (layer, part): self.heads(f"{layer}.attention.self.{part}_proj", table).contiguous()
            for layer in self.layers
            for part in ("query", "key")
        }
        # The table's row for each pair of tokens: exact to a distance of 128, logarithmic beyond.
        distance = torch.arange(512)[:, None] - torch.arange(512)
        far = torch.ceil(torch.log(distance.abs().clamp(min=128) / 128) / math.log(511 / 128) * 127) + 128
        self.rows = (torch.where(distance.abs() <= 128, distance, far.long() * distance.sign()) + 256).clamp(
            0, 511
        )

    def classify(self, texts: list[list[int]], depth: int) -> tuple[torch.Tensor, list[torch.Tensor]]:
        """Each text's logits followed by its first token's last state; and its states after `depth` layers."""
        states, spans = self.words(texts)
        states = inner = self.norm("embeddings", states)
        for done, layer in enumerate(self.layers):
            if done == depth:
                inner = states
            key, value = (
                self.heads(f"{layer}.attention.self.{part}_proj", states) for part in ("key", "value")
            )
            asking, block = spans, _BLOCK
            if layer == self.layers[-1]:
                states, block = states[[span.start for span in spans]], _FIRST_TOKEN_BLOCK
                asking = [slice(index, index + 1) for index in range(len(spans))]
            query = self.heads(f"{layer}.attention.self.query_proj", states, block)
            attended = [
                self._attend(
                    layer, query[:, ask].contiguous(), key[:, span].contiguous(), value[:, span].contiguous()
                )
                for ask, span in zip(asking, spans, strict=True)
            ]
            states = self.finish(layer, states, attended, block)
        pooled = F.gelu(self.linear("pooler.dense", states, _FIRST_TOKEN_BLOCK))
        logits = self.linear("classifier", pooled, _FIRST_TOKEN_BLOCK)
        return torch.cat([logits, states], dim=1), [inner[span] for span in spans]

    def _attend(
        self, layer: str, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor
    ) -> torch.Tensor:
        """Disentangled attention: content to content, content to position and position to content."""
        rows = self.rows[: query.shape[1], : key.shape[1]]
        reach = slice(int(rows[0, -1]), int(rows[-1, 0]) + 1)
        rows = (rows - reach.start).expand(len(query), -1, -1)
        scores = query @ key.mT
        scores += (query @ self.places[layer, "key"][:, reach].mT).gather(2, rows)
        scores += (self.places[layer, "query"][:, reach] @ key.mT).gather(1, rows)
        return torch.softmax(scores / math.sqrt(3 * query.shape[2]), dim=-1) @ value
