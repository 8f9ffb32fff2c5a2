"""BERT and DeBERTa-v3 for inference on a CPU, on texts laid end to end.

This gives transformers' numbers (a test holds it to that), and differs in ways that matter here:

- No padding. Attention runs on each text alone, and matrix products on blocks of one fixed shape, so a text's
  numbers are the same to the last bit in any batch. That keeps classmates' answers out of a student's mark.
- DeBERTa's position tables are projected once, not for every batch, and only the rows in reach are used.
- A classifier reads only the first token, so its last layer is computed for that token alone.
- DeBERTa's first layer sees tokens without their places, so it projects each distinct token once.
"""

import math
from itertools import accumulate, pairwise
from typing import Any

import torch
import torch.nn.functional as F
from safetensors import safe_open

from markbook.encoders.backend import BLOCK
from markbook.encoders.pretrained import PretrainedModel

_FIRST_TOKEN_BLOCK = 16
# torch's usual float32 product is MKL's. On AMD's processors that runs at less than half of oneDNN's speed with
# AVX-512, and a fifth faster without it.
_HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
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
    """Only the forms that the tests compare with transformers, which runs every other."""
    config, path = checkpoint.settings(), checkpoint.folder / "model.safetensors"
    unusual = (
        "is_decoder",
        "is_causal",
        "auto_map",
        "quantization_config",
        "pruned_heads",
        "conv_kernel_size",
    )
    if config.get("hidden_act") != "gelu" or any(map(config.get, unusual)) or not path.is_file():
        return False
    with safe_open(path, "pt") as file:
        names = set(file.keys())
    if any(name.endswith(("gamma", "beta")) for name in names) or "layer_norm_eps" not in config:
        return False
    if classifier:
        return (
            all(config.get(name) == value for name, value in _DEBERTA_V3.items())
            and set(config.get("pos_att_type") or ()) == {"p2c", "c2p"}
            and config.get("max_relative_positions", -1) < 1
            and config.get("pooler_hidden_act", "gelu") == "gelu"
            and {"deberta.embeddings.LayerNorm.weight", "pooler.dense.weight", "classifier.weight"} <= names
            and "deberta.embeddings.embed_proj.weight" not in names
        )
    return (
        (config.get("model_type"), config.get("architectures")) == ("bert", ["BertModel"])
        and config.get("position_embedding_type", "absolute") == "absolute"
        and "embeddings.LayerNorm.weight" in names
    )


def _suits_onednn(precision: torch.dtype) -> bool:
    """Then each weight is laid out for it once, and not again for every block."""
    return _HAS_ONEDNN and (precision == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported())


class _Packed:
    """The layers that the two families share."""

    def __init__(self, checkpoint: PretrainedModel, precision: torch.dtype) -> None:
        self.config: dict[str, Any] = checkpoint.settings()
        self.layers = [f"encoder.layer.{index}" for index in range(self.config["num_hidden_layers"])]
        self.precision = precision
        self.weights: dict[str, torch.Tensor] = {}
        with safe_open(checkpoint.folder / "model.safetensors", "pt") as file:
            for name in file.keys():  # noqa: SIM118 (not a dict)
                weight = file.get_tensor(name)
                # Only the large products are cast: sums and norms in bfloat16 would lose far more.
                is_product = "encoder.layer." in name and "LayerNorm" not in name
                if "word_embeddings" not in name:  # That table stays on disk, but for the rows in use.
                    weight = weight.to(precision if is_product else torch.float32)
                if is_product and weight.ndim == 2 and _suits_onednn(precision):
                    weight = torch.ops.mkldnn._reorder_linear_weight(weight, BLOCK)
                self.weights[name.removeprefix("deberta.")] = weight

    def product(self, name: str, block: torch.Tensor, *, gelu: bool = False) -> torch.Tensor:
        """Of one block of rows, in the weight's precision."""
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        block = block.to(weight.dtype)
        if weight.is_mkldnn:
            after, approximation = ("gelu", "none") if gelu else ("none", "")
            return torch.ops.mkldnn._linear_pointwise(block, weight, bias, after, [], approximation)
        products = torch.addmm(bias, block, weight.T)
        return F.gelu(products) if gelu else products

    def linear(self, name: str, states: torch.Tensor, block: int = BLOCK) -> torch.Tensor:
        products = torch.empty(len(states), len(self.weights[f"{name}.bias"]))
        for part, rows in zip(_blocks(states, block), products.split(block), strict=True):
            rows.copy_(self.product(name, part)[: len(rows)])
        return products

    def norm(self, name: str, states: torch.Tensor) -> torch.Tensor:
        weight, bias = self.weights[f"{name}.LayerNorm.weight"], self.weights[f"{name}.LayerNorm.bias"]
        return F.layer_norm(states, weight.shape, weight, bias, self.config["layer_norm_eps"])

    def heads(self, name: str, states: torch.Tensor, block: int = BLOCK) -> torch.Tensor:
        """(tokens, width) projected to (heads, tokens, width / heads)."""
        return (
            self.linear(name, states, block)
            .unflatten(1, (self.config["num_attention_heads"], -1))
            .transpose(0, 1)
        )

    def finish(
        self, layer: str, states: torch.Tensor, attended: list[torch.Tensor], block: int
    ) -> torch.Tensor:
        """The rest of a layer, after attention. A block goes through all of it while it is in the CPU's cache."""
        context, finished = torch.cat([text.transpose(0, 1) for text in attended]).flatten(1), []
        for part, read in zip(_blocks(states, block), _blocks(context, block), strict=True):
            part = part + self.product(f"{layer}.attention.output.dense", read)
            part = self.norm(f"{layer}.attention.output", part)
            inner = self.product(f"{layer}.intermediate.dense", part, gelu=True)
            finished.append(self.norm(f"{layer}.output", part + self.product(f"{layer}.output.dense", inner)))
        return torch.cat(finished)[: len(states)]

    def words(self, texts: list[list[int]]) -> tuple[torch.Tensor, torch.Tensor, list[slice]]:
        """The distinct tokens' embeddings, which of them each token is, and where each text lies."""
        ids, which = torch.tensor([token for text in texts for token in text]).unique(return_inverse=True)
        spans = [slice(*ends) for ends in pairwise(accumulate(map(len, texts), initial=0))]
        return self.weights["embeddings.word_embeddings.weight"][ids].float(), which, spans


def _blocks(states: torch.Tensor, block: int) -> list[torch.Tensor]:
    *whole, last = states.split(block)
    return [*whole, F.pad(last, (0, 0, 0, block - len(last)))]


class PackedBert(_Packed):
    def token_states(self, texts: list[list[int]]) -> list[torch.Tensor]:
        words, which, spans = self.words(texts)
        places = self.weights["embeddings.position_embeddings.weight"]
        states = words[which] + self.weights["embeddings.token_type_embeddings.weight"][0]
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
            states = self.finish(layer, states, attended, BLOCK)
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
        words, which, spans = self.words(texts)
        words = self.norm("embeddings", words)
        states = inner = words[which]
        for done, layer in enumerate(self.layers):
            if done == depth:
                inner = states
            names = [f"{layer}.attention.self.{part}_proj" for part in ("query", "key", "value")]
            read, rows = (words, which) if done == 0 else (states, slice(None))
            key, value = (self.heads(name, read)[:, rows] for name in names[1:])
            if layer == self.layers[-1]:
                states, block = states[[span.start for span in spans]], _FIRST_TOKEN_BLOCK
                asking = [slice(index, index + 1) for index in range(len(spans))]
                query = self.heads(names[0], states, block)
            else:
                query, asking, block = self.heads(names[0], read)[:, rows], spans, BLOCK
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
