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
_FILES = ["*.json", "model*.safetensors", "*.txt", "*.model"]
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


class ModelError(InputError):
    """A pretrained model cannot be found or loaded, which is no fault of the table being read."""


@dataclass(frozen=True)
class PretrainedModel:
    name: str
    folder: Path
    revision: str  # The hub's commit, or "local".

    def settings(self, file: str = "config.json") -> dict[str, Any]:
        path = self.folder / file
        try:
            return dict(json.loads(path.read_text(encoding="utf-8"))) if path.is_file() else {}
        except (ValueError, TypeError) as error:
            raise ModelError(f"This file is damaged: {error}.", file=path) from error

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


def _is_complete(folder: Path) -> bool:
    tokenizer = ("tokenizer.json", "vocab.txt", "vocab.json", "spm.model", "sentencepiece.bpe.model")
    return (
        (folder / "config.json").is_file()
        and any(folder.glob("model*.safetensors"))
        and any((folder / name).is_file() for name in tokenizer)
    )


def _cached(name: str) -> Path | None:
    from huggingface_hub.constants import HF_HUB_CACHE

    home = Path(HF_HUB_CACHE, "models--" + name.replace("/", "--"))
    if not (home / "refs" / "main").is_file():
        return None
    folder = home / "snapshots" / (home / "refs" / "main").read_text().strip()
    return folder if _is_complete(folder) else None


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        with progress(f"Downloading {name} (once only)", 1):
            folder = Path(
                snapshot_download(name, allow_patterns=_FILES, ignore_patterns=["onnx/*", "openvino/*"])
            )
    except Exception as error:  # The hub's client passes on errors of several HTTP libraries.
        raise ModelError(
            f"The model {name} could not be downloaded ({type(error).__name__}). To use a local folder, run "
            f"`hf download {name} --local-dir models/{name.split('/')[-1]}` on a computer that is online, copy "
            "the folder `models` here, and set the environment variable MARKBOOK_MODELS to its path."
        ) from error
    if not _is_complete(folder):
        raise ModelError(f"The model {name} has no safetensors weights, and other kinds can run code.")
    return folder
