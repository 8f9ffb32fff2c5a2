"""Skips work that a cross-encoder's output does not depend on. The numbers stay the same."""

from typing import Any

from torch import Tensor, nn

_READ_FIRST_TOKEN = {"bert", "deberta-v2", "electra", "roberta", "xlm-roberta"}


def add_shortcuts(network: Any) -> None:
    kind = network.config.model_type
    if kind not in _READ_FIRST_TOKEN:
        return
    layers = network.base_model.encoder.layer
    if not getattr(network.config, "conv_kernel_size", 0):
        layers[-1].attention.output.register_forward_pre_hook(_first_token_only)
    if kind == "deberta-v2" and network.config.relative_attention:
        for layer in layers:
            layer.attention.self.register_forward_pre_hook(_near_positions_only, with_kwargs=True)


def _first_token_only(_: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    """The head reads the first token, so after the last attention the others need no more work."""
    return tuple(states[:, :1] for states in inputs)


def _near_positions_only(attention: Any, inputs: tuple[Tensor, ...], named: dict[str, Any]) -> Any:
    """DeBERTa projects all 512 relative positions in every layer; a short pair uses a few dozen."""
    table = named.get("rel_embeddings")
    if table is None:
        return None
    middle = len(table) // 2
    span = attention.pos_ebd_size = min(middle, inputs[0].shape[1])
    return inputs, named | {"rel_embeddings": table[middle - span : middle + span]}
