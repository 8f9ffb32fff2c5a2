"""Finding a pretrained model: in a folder, in the hub's local cache, or by downloading it once."""

import hashlib
import json
import os
import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from markbook.encoders.downloads import downloads, fetch_checked, folders_for, snapshot
from markbook.errors import InputError
from markbook.notices import Notice, Phrase, Remedy
from markbook.progress import progress

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")

_COMMIT = re.compile("[0-9a-f]{40}")
_ONE_AT_A_TIME = threading.Lock()

_DAMAGED = Notice("model_damaged", "This file is damaged. Download or copy it again.")

_NLI_FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")
_SENTENCE_FILES = (*_NLI_FILES, "modules.json", "sentence_bert_config.json", "1_Pooling/config.json")


class Pin(NamedTuple):
    commit: str
    files: tuple[str, ...]  # Those that are read.
    fingerprint: str
    digest: str  # Of those files, by which a copy is known under any name.
    checksum: str  # Of their every byte, which a mirror must match.


# The shipped priors were fitted on these very weights, and each model has a graph.
PINNED = {
    "sentence-transformers/all-MiniLM-L6-v2": Pin(
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        _SENTENCE_FILES,
        "91fd13315fc24709",
        "59f22e36086227ccbbb79325c2918560",
        "01ebfaf55cb92ee9ca7fa0f2ca4d8bb9b1ca5533f52ebb1b459ceebd422575c5",
    ),
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": Pin(
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        _SENTENCE_FILES,
        "a33b123a061aa054",
        "309d7eadeefbc12c21c6e5625c653ab8",
        "224968733b71088d8f7fa33d3f415049e461899a9dd3cf6a6be1b1414ec7be6a",
    ),
    "cross-encoder/nli-deberta-v3-xsmall": Pin(
        "a150876415327c80daeff35ca6f68f5ed8cf5c24",
        _NLI_FILES,
        "b9a8f8504d06f789",
        "d3c7951f6b80229d7463a7f2118bc611",
        "91c4cb2fa351da895321cbdcb3373ec0316c551f813b5436c91853dc7d1ff1f2",
    ),
    "cross-encoder/nli-deberta-v3-small": Pin(
        "fa2804872c3b4bd748f38c0185cc85775361e735",
        _NLI_FILES,
        "8fc56a2aae53905f",
        "9efabe2a575b84d4acfa4326742e44ed",
        "69c97c602eaae989da20296364351dcc84a44d4d429517bf821139e5e0482c3c",
    ),
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli": Pin(
        "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
        _NLI_FILES,
        "a10d1d4c7dc4d223",
        "8d3c5a2fc3b1a2cc2f9e3d9ce67916e8",
        "40133c8f60f803d243e16204e379a853d2a56cbcb0ebc99fee1ae41bf28e0ea1",
    ),
}


class ModelError(InputError):
    """A pretrained model cannot be found or loaded, which is no fault of the table being read."""


@dataclass(frozen=True)
class PretrainedModel:
    name: str
    folder: Path
    revision: str  # The hub's commit, or "local".

    @cached_property
    def pinned(self) -> str | None:
        """The name of the pinned model that this is, or is a copy of."""
        for name, pin in PINNED.items():
            if self.revision == pin.commit:
                return name
        for name, pin in PINNED.items():
            if self.fingerprint == pin.fingerprint and self._digest(pin.files) == pin.digest:
                whole = self.settings("config_sentence_transformers.json")
                return None if whole.get("default_prompt_name") or whole.get("truncate_dim") else name
        return None

    def settings(self, file: str = "config.json", kind: type = dict) -> Any:
        """A JSON file's object or list, which is empty if there is no such file."""
        path = self.folder / file
        try:
            found = json.loads(path.read_text(encoding="utf-8")) if path.is_file() else kind()
        except (OSError, ValueError) as error:
            raise ModelError(_DAMAGED, file=path) from error
        if not isinstance(found, kind):
            raise ModelError(_DAMAGED, file=path)
        return found

    @cached_property
    def identity(self) -> str:
        """Covers all that an output depends on: weights, tokenizer, pooling and settings. A commit fixes those."""
        if self.pinned:
            return PINNED[self.pinned].commit
        paths = sorted([*self.folder.glob("*"), *self.folder.glob("[0-9]*/*")])
        read = [path for path in paths if path.suffix in (".json", ".txt", ".model", ".safetensors")]
        return self._digest(path.relative_to(self.folder).as_posix() for path in read)

    def _digest(self, files: Iterable[str]) -> str:
        digest = hashlib.sha256(self.fingerprint.encode())
        for file in files:
            if (path := self.folder / file).is_file():
                digest.update(file.encode())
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


def locate(name_or_folder: str | os.PathLike[str], commit: str | None = None) -> PretrainedModel:
    """The model's files. The network is used only for a hub name that is nowhere on this computer.

    `commit` is the one that a saved model was fitted with. A pinned model has its own.
    """
    name = os.fspath(name_or_folder)
    folders = [Path(name).expanduser()]
    if is_hub_name := bool(_HUB_NAME.fullmatch(name)):
        if shelf := os.environ.get("MARKBOOK_MODELS"):
            folders += folders_for(name, Path(shelf))
        is_hub_name = not ("/" in name and Path(name).parent.is_dir())
    for folder in folders:
        if folder.is_dir():
            if not _is_complete(folder):
                template = "This folder holds no model: config.json and model.safetensors are needed."
                raise ModelError(Notice("model_incomplete", template), file=folder)
            return PretrainedModel(name, folder, "local")
    if not is_hub_name:
        raise ModelError(Notice("model_not_found", "There is no such model folder."), file=name)
    commit = PINNED[name].commit if name in PINNED else commit if _COMMIT.fullmatch(commit or "") else None
    folder = _cached(name, commit) or _download(name, commit)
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
            raise ModelError(_DAMAGED, file=path) from error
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


def _cached(name: str, commit: str | None) -> Path | None:
    """None unless the download was finished. The hub's client puts each file in place only once it is whole."""
    if name in PINNED:
        folder = _pinned_folder(name)
        return folder if all((folder / file).is_file() for file in PINNED[name].files) else None
    try:
        # It checks the files against the hub's list of them.
        folder = snapshot(name, revision=commit, local_files_only=True)
    except (OSError, ValueError):
        return None
    return folder if _is_complete(folder) else None


def _pinned_folder(name: str) -> Path:
    """Without the rest of the hub's client, which takes a while to import."""
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE, "models--" + name.replace("/", "--"), "snapshots", PINNED[name].commit)


def _download(name: str, commit: str | None) -> Path:
    with _ONE_AT_A_TIME, progress(Phrase("Downloading {name} (once only)", name=name), 1):
        downloads.name, downloads.done, downloads.total, downloads.is_running = name, 0, 0, True
        source = downloads.source
        try:
            folder = _cached(name, commit) or _fetch(name, commit)
            downloads.failure = None
        except ModelError as error:
            downloads.failure = error.message if downloads.source == source else None
            raise
        finally:
            downloads.is_running = False
    return folder


def _fetch(name: str, commit: str | None) -> Path:
    try:
        if name in PINNED and not downloads.is_from_hub:
            pin, folder = PINNED[name], _pinned_folder(name)
            is_right = fetch_checked(name, pin.commit, pin.files, pin.checksum, folder)
        elif isinstance(downloads.source, Path):
            raise FileNotFoundError
        else:
            is_right, folder = True, snapshot(name, revision=commit)
        if (
            is_right and commit and not _cached(name, commit)
        ):  # Offline, the client hands back whatever it has.
            raise ConnectionError
    except Exception as error:  # The hub's client passes on errors of several HTTP libraries.
        raise ModelError(_failure(name, commit, error)) from error
    if not is_right:
        template = "The files of {name} from this mirror or folder are not the ones that Markbook needs. None was kept."
        raise ModelError(Notice("model_differs", template, name=name))
    if not _is_complete(folder):
        template = "The model {name} has no safetensors weights, and other kinds can run code."
        raise ModelError(Notice("model_not_safetensors", template, name=name))
    return folder


def _failure(name: str, commit: str | None, error: Exception) -> Notice:
    cause, short_name = type(error).__name__, name.split("/")[-1]
    if isinstance(downloads.source, Path):
        template = "The model {name} could not be copied from the folder {folder} ({cause})."
        folder = str(downloads.source / short_name)
        return Notice("model_not_copied", template, name=name, folder=folder, cause=cause)
    remedy = Remedy(
        "To use a mirror, set the environment variable HF_ENDPOINT to its address. To use a local folder, run"
        " `{command}` on a computer that is online, copy the folder `models` here, and set MARKBOOK_MODELS to its"
        " path.",
        "Check that this computer is online and try again, or use a mirror or a folder. It is needed only once.",
    )
    template = "The model {name} could not be downloaded ({cause})."
    return Notice(
        "model_not_downloaded", template, remedy, name=name, cause=cause, command=command_for(name, commit)
    )


def command_for(name: str, commit: str | None) -> str:
    """It fetches the model into a folder of models."""
    revision = f" --revision {commit}" if commit else ""
    return f"hf download {name}{revision} --local-dir models/{name.split('/')[-1]}"
