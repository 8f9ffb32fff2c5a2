"""Encoders run by torch: packed where packed.py knows the network, and otherwise by transformers."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from markbook.encoders import packed
from markbook.encoders.backend import Backend, Input
from markbook.encoders.pretrained import PretrainedModel
from markbook.training.hardware import precision

_CPU = torch.device("cpu")


def sentence_backend(checkpoint: PretrainedModel) -> Backend:
    first_token = checkpoint.settings("1_Pooling/config.json").get("pooling_mode_cls_token", False)

    def pool(states: Sequence[torch.Tensor]) -> torch.Tensor:
        return torch.stack([text[0] if first_token else text.mean(0) for text in states])

    if _gpu() is None and packed.supports(checkpoint, classifier=False):
        bert = packed.PackedBert(checkpoint, precision(_CPU))
        return _backend(lambda inputs: pool(bert.token_states([ids for ids, _ in inputs])))
    model = _library_model(checkpoint, "AutoModel")

    def run(inputs: Sequence[Input]) -> torch.Tensor:
        states = _call(model, inputs).last_hidden_state
        return pool([text[: len(ids)] for text, (ids, _) in zip(states, inputs, strict=True)])

    return _backend(run)


def pair_backend(checkpoint: PretrainedModel) -> Backend:
    depth = 2 * checkpoint.settings().get("num_hidden_layers", 0) // 3

    def join(inputs: Sequence[Input], top: torch.Tensor, inner: Sequence[torch.Tensor]) -> torch.Tensor:
        means = []
        for (ids, segments), states in zip(inputs, inner, strict=True):
            middle = min(segments.count(0), len(ids) - 1)
            means.append(torch.cat([states[:middle].mean(0), states[middle : len(ids)].mean(0)]))
        return torch.cat([top, torch.stack(means)], dim=1)

    if _gpu() is None and packed.supports(checkpoint, classifier=True):
        deberta = packed.PackedDeberta(checkpoint, precision(_CPU))
        return _backend(lambda inputs: join(inputs, *deberta.classify([ids for ids, _ in inputs], depth)))
    model = _library_model(checkpoint, "AutoModelForSequenceClassification")

    def run(inputs: Sequence[Input]) -> torch.Tensor:
        output = _call(model, inputs, output_hidden_states=True)
        top = torch.cat([output.logits, output.hidden_states[-1][:, 0]], dim=1)
        return join(inputs, top, output.hidden_states[depth])

    return _backend(run)


def _backend(network: Callable[[Sequence[Input]], torch.Tensor]) -> Backend:
    return torch.inference_mode()(lambda inputs: network(inputs).cpu().float().numpy())


def _gpu() -> str | None:
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None


def _library_model(checkpoint: PretrainedModel, kind: str) -> Any:
    """In float32, where the noise that padding brings is below what the cache's float16 keeps."""
    import transformers

    transformers.logging.disable_progress_bar()
    model = getattr(transformers, kind).from_pretrained(
        checkpoint.folder, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
    )
    return model.to(_gpu() or "cpu").eval()


def _call(model: Any, inputs: Sequence[Input], **options: bool) -> Any:
    def padded(rows: list[list[int]], filler: int = 0) -> torch.Tensor:
        longest = max(map(len, rows))
        return torch.tensor([row + [filler] * (longest - len(row)) for row in rows], device=model.device)

    tensors = {
        "input_ids": padded([ids for ids, _ in inputs], model.config.pad_token_id or 0),
        "attention_mask": padded([[1] * len(ids) for ids, _ in inputs]),
    }
    if getattr(model.config, "type_vocab_size", 0) > 1:
        tensors["token_type_ids"] = padded([segments for _, segments in inputs])
    return model(**tensors, **options)
