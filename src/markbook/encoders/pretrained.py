"""Finding a pretrained model: in a folder, in the hub's local cache, or by downloading it once."""

import hashlib
import json
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from markbook.errors import InputError
from markbook.progress import progress

# No pickled weights and no code are ever fetched.
_FILES = ["*.json", "model*.safetensors", "*_Dense/model.safetensors", "*.txt", "*.model"]
_SKIPPED = ["onnx/*", "openvino/*"]
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")

_NLI_FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")
_SENTENCE_FILES = (*_NLI_FILES, "modules.json", "sentence_bert_config.json", "1_Pooling/config.json")

# The shipped priors were fitted on these very weights. Each has its commit, and the files that are read.
PINNED = {
    "sentence-transformers/all-MiniLM-L6-v2": ("1110a243fdf4706b3f48f1d95db1a4f5529b4d41", _SENTENCE_FILES),
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        _SENTENCE_FILES,
    ),
    "cross-encoder/nli-deberta-v3-xsmall": ("a150876415327c80daeff35ca6f68f5ed8cf5c24", _NLI_FILES),
    "cross-encoder/nli-deberta-v3-small": ("fa2804872c3b4bd748f38c0185cc85775361e735", _NLI_FILES),
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli": ("8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c", _NLI_FILES),
}


class ModelError(InputError):
    """A pretrained model cannot be found or loaded, which is no fault of the table being read."""


@dataclass(frozen=True)
class PretrainedModel:
    name: str
    folder: Path
    revision: str  # The hub's commit, or "local".

    @property
    def is_pinned(self) -> bool:
        return self.name in PINNED and self.revision == PINNED[self.name][0]

    def settings(self, file: str = "config.json", kind: type = dict) -> Any:
        """A JSON file's object or list, which is empty if there is no such file."""
        path = self.folder / file
        try:
            found = json.loads(path.read_text(encoding="utf-8")) if path.is_file() else kind()
        except (OSError, ValueError) as error:
            raise ModelError(f"This file is damaged: {error}.", file=path) from error
        if not isinstance(found, kind):
            raise ModelError("This file is damaged: it holds the wrong kind of JSON.", file=path)
        return found

    @cached_property
    def identity(self) -> str:
        """Covers all that an output depends on: weights, tokenizer, pooling and settings. A commit fixes those."""
        if self.is_pinned:
            return self.fingerprint
        digest = hashlib.sha256(self.fingerprint.encode())
        for path in sorted([*self.folder.glob("*"), *self.folder.glob("[0-9]*/*")]):
            if path.suffix in (".json", ".txt", ".model", ".safetensors") and path.is_file():
                digest.update(path.relative_to(self.folder).as_posix().encode())
                digest.update(
                    _each_tensors_start(path) if path.suffix == ".safetensors" else path.read_bytes()
                )
        return digest.hexdigest()[:32]

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same weights wherever they lie. It samples the files, as hashing all takes seconds."""
        digest = hashlib.sha256()
        for path in sorted(self.folder.glob("model*.safetensors")):
            size = path.stat().st_size
            with path.open("rb") as weights:
                for part in range(64):
                    weights.seek(max(0, size - 4096) * part // 63)
                    digest.update(weights.read(4096))
        return digest.hexdigest()[:16]


def locate(name_or_folder: str | os.PathLike[str]) -> PretrainedModel:
    """The model's files. The network is used only for a hub name that is nowhere on this computer."""
    name = os.fspath(name_or_folder)
    folders = [Path(name).expanduser()]
    if is_hub_name := bool(_HUB_NAME.fullmatch(name)):
        if shelf := os.environ.get("MARKBOOK_MODELS"):
            folders += [Path(shelf, name), Path(shelf, name.split("/")[-1])]
        is_hub_name = not ("/" in name and Path(name).parent.is_dir())
    for folder in folders:
        if folder.is_dir():
            if not _is_complete(folder):
                raise ModelError(
                    "This folder holds no model: config.json and model.safetensors are needed.", file=folder
                )
            return PretrainedModel(name, folder, "local")
    if not is_hub_name:
        raise ModelError("There is no such model folder.", file=name)
    folder = _cached(name) or _download(name)
    return PretrainedModel(name, folder, folder.name)


def _each_tensors_start(path: Path) -> bytes:
    """Tuning only a model's head changes too little of the file for the fingerprint's samples to meet."""
    with path.open("rb") as file:
        size, samples = min(int.from_bytes(file.read(8), "little"), path.stat().st_size), []
        try:
            starts = [
                one["data_offsets"][0] for one in json.loads(file.read(size)).values() if "shape" in one
            ]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError("This file is damaged. Download or copy it again.", file=path) from error
        for start in sorted(starts):
            file.seek(8 + size + start)
            samples.append(file.read(4096))
    return b"".join(samples)


def _is_complete(folder: Path) -> bool:
    tokenizer = ("tokenizer.json", "vocab.txt", "vocab.json", "spm.model", "sentencepiece.bpe.model")
    return (
        (folder / "config.json").is_file()
        and any(folder.glob("model*.safetensors"))
        and any((folder / name).is_file() for name in tokenizer)
    )


def _cached(name: str) -> Path | None:
    """None unless the download was finished. The hub's client puts each file in place only once it is whole."""
    from huggingface_hub.constants import HF_HUB_CACHE

    if name in PINNED:  # Without the rest of the client, which takes a while to import.
        commit, files = PINNED[name]
        folder = Path(HF_HUB_CACHE, "models--" + name.replace("/", "--"), "snapshots", commit)
        return folder if all((folder / file).is_file() for file in files) else None
    try:
        folder = _snapshot(name, local_files_only=True)  # It checks the files against the hub's list of them.
    except (OSError, ValueError):
        return None
    return folder if _is_complete(folder) else None


def _download(name: str) -> Path:
    commit = PINNED[name][0] if name in PINNED else None
    try:
        with progress(f"Downloading {name} (once only)", 1):
            folder = _snapshot(name, revision=commit)
        if commit and not _cached(name):  # Offline, the client hands back whatever it has.
            raise ConnectionError
    except Exception as error:  # The hub's client passes on errors of several HTTP libraries.
        command = f"hf download {name}" + (f" --revision {commit}" if commit else "")
        raise ModelError(
            f"The model {name} could not be downloaded ({type(error).__name__}). To use a local folder, run "
            f"`{command} --local-dir models/{name.split('/')[-1]}` on a computer that is online, copy "
            "the folder `models` here, and set the environment variable MARKBOOK_MODELS to its path."
        ) from error
    if not _is_complete(folder):
        raise ModelError(f"The model {name} has no safetensors weights, and other kinds can run code.")
    return folder


def _snapshot(name: str, **options: Any) -> Path:
    from huggingface_hub import constants, snapshot_download

    options |= {"allow_patterns": _FILES, "ignore_patterns": _SKIPPED, "cache_dir": constants.HF_HUB_CACHE}
    return Path(snapshot_download(name, **options))
