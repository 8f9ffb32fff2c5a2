"""Fetching a pretrained model from the hub, or from a mirror or a folder that the user chose, and how that is going."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# No pickled weights and no code are ever fetched.
_FILES = ["*.json", "model*.safetensors", "*_Dense/model.safetensors", "*.txt", "*.model"]
_SKIPPED = ["onnx/*", "openvino/*"]


@dataclass
class Downloads:
    """One model is fetched at a time, whoever needs it."""

    source: str | Path | None = None  # A mirror's address or a folder, as chosen in the app.
    name: str | None = None  # The model that is being fetched, or that could not be.
    is_running: bool = False
    done: int = 0  # bytes
    total: int = 0
    failure: str | None = None

    @property
    def is_from_hub(self) -> bool:
        return not (self.source or os.environ.get("HF_ENDPOINT"))


downloads = Downloads()


def snapshot(name: str, **options: Any) -> Path:
    """Into the hub's local cache, unless `local_dir` is given."""
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.utils import tqdm

    class Counted(tqdm):
        """The client makes a bar for all the files' bytes. Of several, the last counts those on the disk."""

        def __init__(self, *arguments: Any, **settings: Any) -> None:
            super().__init__(*arguments, **settings)
            if settings.get("unit") == "B":
                bars.append(self)

        def update(self, n: float | None = 1) -> Any:
            if downloads.source != source:  # She has given up on it.
                raise InterruptedError
            if bars and self is bars[-1]:
                downloads.done, downloads.total = downloads.done + int(n or 0), int(self.total or 0)
            return super().update(n)

    bars: list[Counted] = []
    source = downloads.source
    # Either would have the client call on the hub's own servers, whatever the endpoint.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    constants.HF_HUB_DISABLE_XET |= not downloads.is_from_hub
    if isinstance(source, str):
        options |= {"endpoint": source, "token": False}
    usual: dict[str, Any] = {
        "allow_patterns": _FILES,
        "ignore_patterns": _SKIPPED,
        "cache_dir": constants.HF_HUB_CACHE,
    }
    return Path(snapshot_download(name, tqdm_class=Counted, **usual | options))


def fetch_checked(name: str, commit: str, files: Sequence[str], checksum: str, folder: Path) -> bool:
    """From the mirror or the chosen folder. Nothing reaches `folder` unless every byte is as expected."""
    unchecked = folder.parents[1] / "unchecked"
    if isinstance(downloads.source, Path):
        _copy(folders_for(name, downloads.source), files, unchecked)
    else:
        snapshot(name, revision=commit, allow_patterns=list(files), local_dir=unchecked)
    if is_right := checksum_of(unchecked, files) == checksum:
        for file in files:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (unchecked / file).replace(folder / file)
    shutil.rmtree(unchecked)
    return is_right


def folders_for(name: str, shelf: Path) -> list[Path]:
    """Where a folder of models may hold this one."""
    return [shelf / name, shelf / name.split("/")[-1]]


def checksum_of(folder: Path, files: Sequence[str]) -> str:
    digest = hashlib.sha256()
    for file in files:
        with (folder / file).open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


def _copy(folders: list[Path], files: Sequence[str], target: Path) -> None:
    folder = next(filter(Path.is_dir, folders), folders[0])
    downloads.total = sum((folder / file).stat().st_size for file in files)
    for file in files:
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        downloads.done += shutil.copyfile(folder / file, target / file).stat().st_size
