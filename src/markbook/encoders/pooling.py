"""What a sentence-transformers model does around its network, read from its own files. What is not known is refused."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # It loads `special` on first use, which spares the sidecar a fifth of a second.
from safetensors import SafetensorError
from safetensors.numpy import load_file

from markbook.encoders.pretrained import ModelError, PretrainedModel

Step = Callable[[np.ndarray], np.ndarray]

# Each mode's key in older files, and its formula on (tokens, width). Several modes are joined in this order.
_MODES: dict[str, tuple[str, Step]] = {
    "cls": ("cls_token", lambda states: states[0]),
    "max": ("max_tokens", lambda states: states.max(0)),
    "mean": ("mean_tokens", lambda states: states.mean(0)),
    "mean_sqrt_len_tokens": ("mean_sqrt_len_tokens", lambda states: states.sum(0) / len(states) ** 0.5),
    "weightedmean": ("weightedmean_tokens", lambda states: np.average(states, 0, 1 + np.arange(len(states)))),
    "lasttoken": ("lasttoken", lambda states: states[-1]),
}
_ACTIVATIONS: dict[str, Step] = {
    "Identity": lambda values: values,
    "Tanh": np.tanh,
    "ReLU": lambda values: values.clip(0),
    "GELU": lambda values: values * (1 + scipy.special.erf(values / 2**0.5)) / 2,
    "Sigmoid": lambda values: scipy.special.expit(values),
}
# Settings that change a model's vectors, and the only value of each that is handled.
_USUAL_NETWORK = {
    "transformer_task": "feature-extraction",
    "module_output_name": "token_embeddings",
    **dict.fromkeys(["processing_kwargs", "model_args", "tokenizer_args", "config_args"], None),
    **dict.fromkeys(["model_kwargs", "processor_kwargs", "config_kwargs"], None),
}
_USUAL_DENSE = {
    "module_input_name": "sentence_embedding",
    "module_output_name": "sentence_embedding",
    "use_residual": None,
}


@dataclass(frozen=True)
class SentenceSettings:
    prompt: str  # It goes before every text.
    lower_case: bool
    window: int  # tokens
    modes: tuple[str, ...]
    steps: tuple[Step, ...]

    def prepare(self, text: str) -> str:
        return (self.prompt + text).lower() if self.lower_case else self.prompt + text

    def pool(self, states: np.ndarray) -> np.ndarray:
        """One text's vector, from its tokens' states."""
        vector = np.concatenate([_MODES[mode][1](states) for mode in self.modes])
        for step in self.steps:
            vector = step(vector)
        return vector.astype(np.float32)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def sentence_settings(checkpoint: PretrainedModel) -> SentenceSettings:
    config, network = checkpoint.settings(), checkpoint.settings("sentence_bert_config.json")
    whole, modules = checkpoint.settings("config_sentence_transformers.json"), _modules(checkpoint)
    if config.get("is_encoder_decoder"):
        raise _refusal(checkpoint, "it has a decoder as well as an encoder")
    _check_usual(checkpoint, network, _USUAL_NETWORK)
    prompt = (whole.get("prompts") or {}).get(whole.get("default_prompt_name")) or ""
    if modules:
        if [kind for kind, _ in modules[:2]] != ["Transformer", "Pooling"]:
            raise _refusal(checkpoint, "its first modules are not a Transformer and a Pooling")
        modes = _pooling_modes(checkpoint, modules[1][1], has_prompt=bool(prompt))
    else:
        is_causal = (config.get("architectures") or [""])[0].endswith("ForCausalLM")
        modes = ("lasttoken",) if is_causal and config.get("is_causal", True) else ("mean",)
    steps = [_step(checkpoint, kind, path) for kind, path in modules[2:]]
    if steps[-1:] == [unit]:
        steps.pop()  # The embedder does it, after taking the mean of a long text's windows.
    if kept := whole.get("truncate_dim"):
        steps.append(lambda vector: vector[:kept])
    stated = checkpoint.settings("tokenizer_config.json").get("model_max_length") if modules else None
    positions = config.get("max_position_embeddings") or config.get("n_positions") or 512
    # RoBERTa's first two positions are not for tokens.
    window = int(min(network.get("max_seq_length") or stated or 256, positions - 2))
    return SentenceSettings(prompt, bool(network.get("do_lower_case")), window, modes, tuple(steps))


def _modules(checkpoint: PretrainedModel) -> list[tuple[str, str]]:
    """Each one's class and folder."""
    listed = checkpoint.settings("modules.json", list)
    if not listed and (checkpoint.folder / "1_Pooling").is_dir():
        return [("Transformer", ""), ("Pooling", "1_Pooling")]
    for module in listed:
        if not isinstance(module, dict) or not str(module.get("type")).startswith("sentence_transformers."):
            raise _refusal(checkpoint, "it has a module with code of its own")
    return [(module["type"].rpartition(".")[2], str(module.get("path", ""))) for module in listed]


def _pooling_modes(checkpoint: PretrainedModel, path: str, *, has_prompt: bool) -> tuple[str, ...]:
    if not (config := checkpoint.settings(f"{path}/config.json".lstrip("/"))):
        raise _refusal(checkpoint, f"{path}/config.json is missing")
    if has_prompt and not config.get("include_prompt", True):
        raise _refusal(checkpoint, "it leaves its prompt out of the pooling")
    older = [mode for mode, (key, _) in _MODES.items() if config.get(f"pooling_mode_{key}")]
    named = config.get("pooling_mode") or older or "mean"
    modes = tuple(map(str, named if isinstance(named, list) else [named]))
    if unknown := [mode for mode in modes if mode not in _MODES]:
        raise _refusal(checkpoint, f"it pools by '{unknown[0]}'")
    return modes


def _step(checkpoint: PretrainedModel, kind: str, path: str) -> Step:
    if kind == "Normalize":
        return unit
    if kind != "Dense":
        raise _refusal(checkpoint, f"it has a {kind} module")
    config = checkpoint.settings(f"{path}/config.json".lstrip("/"))
    _check_usual(checkpoint, config, _USUAL_DENSE)
    name = str(config.get("activation_function", "torch.nn.Tanh"))
    activation = _ACTIVATIONS.get(name.rpartition(".")[2]) if name.startswith("torch.") else None
    if activation is None:
        raise _refusal(checkpoint, f"its Dense module uses {name}")
    try:
        weights = load_file(checkpoint.folder / path / "model.safetensors")
        weight, bias = weights["linear.weight"].astype(np.float32), weights.get("linear.bias", 0)
    except (OSError, KeyError, TypeError, SafetensorError) as error:
        raise _refusal(checkpoint, f"{path}/model.safetensors is missing or cannot be read") from error
    return lambda vector: activation(weight @ vector + bias)


def _check_usual(checkpoint: PretrainedModel, config: dict[str, Any], usual: dict[str, Any]) -> None:
    for key, value in usual.items():
        if config.get(key) and config[key] != value:
            raise _refusal(checkpoint, f"it sets {key}")


def _refusal(checkpoint: PretrainedModel, reason: str) -> ModelError:
    return ModelError(f"Markbook cannot read texts with this encoder: {reason}.", file=checkpoint.name)
