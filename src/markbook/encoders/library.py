"""Models that are not pinned, and any model on a GPU: sentence-transformers and transformers run them, in float32."""

from collections.abc import Callable
from typing import Any

import numpy as np

from markbook.encoders.pretrained import ModelError, PretrainedModel
from markbook.notices import Notice
from markbook.training.extra import train_extra

with train_extra():
    import torch
    import transformers

    from markbook.training.hardware import encoding_device


def tokenizer(checkpoint: PretrainedModel) -> Any:
    loaded = transformers.AutoTokenizer.from_pretrained(checkpoint.folder, trust_remote_code=False)
    return loaded.backend_tokenizer


class SentenceModel:
    def __init__(self, checkpoint: PretrainedModel) -> None:
        with train_extra():
            from sentence_transformers import SentenceTransformer

        _network(checkpoint, "AutoModel")  # sentence-transformers would not say that weights are missing.
        self._model = SentenceTransformer(
            str(checkpoint.folder),
            device=str(encoding_device()),
            local_files_only=True,
            model_kwargs={"use_safetensors": True, "dtype": torch.float32},
            processor_kwargs={"split_special_tokens": True},
        )
        prompt = self._model.prompts.get(self._model.default_prompt_name) or ""
        stated = self._model.max_seq_length if checkpoint.settings("modules.json", list) else 256
        # The tokens of a text that it reads at once.
        self.window = min(stated, self._model.max_seq_length) - len(tokenizer(checkpoint).encode(prompt)) - 2
        self(["a"])  # A model that cannot run fails here, where the error is put down to it.

    def __call__(self, texts: list[str]) -> np.ndarray:
        """On a CPU each text is read alone, as a batch would change its last digits."""
        size = 1 if self._model.device.type == "cpu" else 32
        return self._model.encode(texts, batch_size=size, show_progress_bar=False)


def pair_network(checkpoint: PretrainedModel) -> Callable[[np.ndarray, np.ndarray], list[np.ndarray]]:
    """From (texts, tokens) of ids and of segments to the outputs that an NLI model's graph has."""
    model = _network(checkpoint, "AutoModelForSequenceClassification").to(encoding_device())
    depth = 3 * checkpoint.settings().get("num_hidden_layers", 0) // 4

    @torch.inference_mode()
    def run(ids: np.ndarray, segments: np.ndarray) -> list[np.ndarray]:
        if len(ids) > 1 and model.device.type == "cpu":
            alone = map(run, ids[:, None], segments[:, None])
            return [np.concatenate(outputs) for outputs in zip(*alone, strict=True)]
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        inputs |= {"token_type_ids": segments} if getattr(model.config, "type_vocab_size", 0) > 1 else {}
        tensors = {name: torch.tensor(value, device=model.device) for name, value in inputs.items()}
        output = model(**tensors, output_hidden_states=True)
        states = output.get("hidden_states") or output.encoder_hidden_states
        return [part.cpu().numpy() for part in (output.logits, states[-1][:, 0], states[depth])]

    run(np.array([[1, 2]]), np.array([[0, 0]]))
    return run


def _network(checkpoint: PretrainedModel, kind: str) -> Any:
    transformers.logging.disable_progress_bar()
    model, loading = getattr(transformers, kind).from_pretrained(
        checkpoint.folder,
        use_safetensors=True,
        trust_remote_code=False,
        dtype=torch.float32,
        output_loading_info=True,
    )
    # transformers would fill them with random numbers. A sentence's vector does not use the pooler.
    if missing := [
        name for name in loading["missing_keys"] if not (kind == "AutoModel" and "pooler" in name)
    ]:
        template = "The model lacks some of its weights, such as {weight}."
        raise ModelError(Notice("model_lacks_weights", template, weight=min(missing)), file=checkpoint.name)
    return model.eval()
