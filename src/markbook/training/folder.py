"""The model folder: a manifest, safetensors weights and a card. Nothing in it is ever run."""

import hashlib
import json
import os
import shutil
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from markbook.errors import InputError
from markbook.notices import Notice, Phrase, Remedy

Kind = Literal["grader", "predictor"]

FORMAT = "markbook-model"
FORMAT_VERSION = 2  # The latest that can be read.
MANIFEST, WEIGHTS, CARD = "manifest.json", "weights.safetensors", "README.md"
MAX_MANIFEST_BYTES = 50_000_000
_USED_BY = {
    "grader": Remedy("Use it with `markbook grade --model`."),
    "predictor": Remedy("Use it with `markbook predict --model`."),
}
# Left by file managers; they do not make a folder the user's own.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


@dataclass
class SavedModel:
    """What a folder holds. `config`, `encoder` and `validation` must be fit for JSON.

    `encoder` is the name and revision of the pretrained model that it was built on, if any.
    """

    kind: Kind
    method: str
    arrays: dict[str, NDArray[Any]]
    config: dict[str, Any] = field(default_factory=dict)
    features: list[str] = field(default_factory=list)
    encoder: dict[str, Any] = field(default_factory=dict)
    validation: dict[str, Any] = field(default_factory=dict)
    card: str = ""
    format_version: int = 1  # The earliest that describes it, so that an older Markbook reads what it can.


def checkpoint_path(folder: str | Path) -> Path:
    """Where an unfinished run for `folder` is kept: beside it, so that the folder stays whole."""
    folder = Path(folder).resolve()
    return folder.with_name(f"{folder.name}.checkpoint")


def check_destination(folder: str | Path) -> None:
    """Refuse, before any long work, a place where saving would fail or destroy something."""
    folder = Path(folder)
    if folder.exists():
        if not folder.is_dir():
            raise InputError(
                Notice("model_is_file", "This is a file; a model is saved as a folder."), file=folder
            )
        names = {entry.name for entry in folder.iterdir()} - _LITTER
        if names and not (names <= {MANIFEST, WEIGHTS, CARD} and _is_model(folder)):
            template = (
                "This folder holds files that are not part of a Markbook model, so it will not be replaced. "
                "Name a new or empty folder."
            )
            raise InputError(Notice("model_folder_taken", template), file=folder)
        if folder.resolve() == Path.cwd():
            template = "A model needs a folder of its own, not the current one."
            raise InputError(Notice("model_in_current_folder", template), file=folder)
    parent = next(above for above in folder.resolve().parents if above.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        template = "A folder cannot be made in {parent}."
        raise InputError(Notice("model_folder_not_made", template, parent=parent), file=folder)


def save(folder: str | Path, model: SavedModel) -> None:
    """Write the folder whole or not at all. Only an earlier model is ever replaced."""
    check_destination(folder)
    target = Path(folder).resolve()
    fresh = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.new")
    earlier = fresh.with_suffix(".old")
    try:
        fresh.mkdir(parents=True)
        _write(fresh, model)
        if target.exists():
            target.rename(earlier)
        fresh.rename(target)
    except (OSError, SafetensorError) as error:
        raise InputError(
            Notice("model_not_saved", "The model could not be saved: {cause}", cause=str(error)), file=folder
        ) from error
    finally:
        if earlier.exists() and not target.exists():
            earlier.rename(target)
        shutil.rmtree(fresh, ignore_errors=True)
        shutil.rmtree(earlier, ignore_errors=True)


def load(folder: str | Path, kind: Kind) -> SavedModel:
    """Read a folder, refusing one that is damaged, of another kind or from a newer Markbook."""
    folder = Path(folder)
    manifest = _read_manifest(folder)
    version, found = manifest.get("format_version"), manifest.get("kind")
    if not isinstance(version, int) or version < 1:
        raise damaged(folder, Phrase("{file} has no format version", file=MANIFEST))
    if version > FORMAT_VERSION:
        template = (
            "This model is in format {version}, and this Markbook reads up to format {latest}. Upgrade "
            "Markbook to use it."
        )
        raise InputError(
            Notice("model_too_new", template, version=version, latest=FORMAT_VERSION), file=folder
        )
    if found != kind:
        template = "This model is a {found}, not a {kind}."
        remedy = _USED_BY.get(str(found))
        raise InputError(Notice("model_other_kind", template, remedy, found=found, kind=kind), file=folder)
    shapes = {"method": str, "config": dict, "features": list, "encoder": dict, "validation": dict}
    for name, shape in shapes.items():
        if not isinstance(manifest.get(name), shape):
            raise damaged(folder, Phrase("{file} has no valid '{name}'", file=MANIFEST, name=name))
    if not (folder / WEIGHTS).is_file():
        raise damaged(folder, Phrase("{file} is missing", file=WEIGHTS))
    try:
        if _checksum(folder / WEIGHTS) != manifest.get("weights_sha256"):
            raise damaged(folder, Phrase("{file} is not the file that was saved", file=WEIGHTS))
        arrays = load_file(folder / WEIGHTS)
        card = (folder / CARD).read_text("utf-8", "replace") if (folder / CARD).is_file() else ""
    except (OSError, SafetensorError, TypeError) as error:
        raise damaged(folder, str(error)) from error
    return SavedModel(
        kind, arrays=arrays, card=card, format_version=version, **{name: manifest[name] for name in shapes}
    )


def kind_of(folder: str | Path) -> Kind:
    """Which to `load` it as. A folder of neither kind gets its error there."""
    return "predictor" if _read_manifest(Path(folder)).get("kind") == "predictor" else "grader"


def damaged(folder: str | Path, why: str) -> InputError:
    """The error for a folder whose contents do not make a model."""
    template = "This model folder is damaged: {cause}. Copy it again, or train the model again."
    return InputError(Notice("model_folder_damaged", template, cause=why), file=folder)


def _write(folder: Path, model: SavedModel) -> None:
    # safetensors writes an array's memory as it lies, which would scramble a transposed view.
    arrays = {name: np.asarray(array, order="C") for name, array in model.arrays.items()}
    save_file(arrays, folder / WEIGHTS)
    manifest = {"format": FORMAT, "format_version": model.format_version}
    manifest |= {  # A stored name never changes.
        "kind": model.kind,
        "method": model.method,
        "config": model.config,
        "features": model.features,
        "encoder": model.encoder,
        "validation": model.validation,
    }
    manifest["weights_sha256"] = _checksum(folder / WEIGHTS)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1, ensure_ascii=False) + "\n", "utf-8")
    (folder / CARD).write_text(model.card, "utf-8")
    # safetensors makes its file private, and a model is often served by another account.
    shutil.copymode(folder / MANIFEST, folder / WEIGHTS)


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not folder.is_dir():
        raise InputError(Notice("model_not_found", "There is no model folder here."), file=folder)
    if not path.is_file():
        template = "This is not a Markbook model: it has no {manifest}."
        raise InputError(Notice("model_no_manifest", template, manifest=MANIFEST), file=folder)
    if path.stat().st_size > MAX_MANIFEST_BYTES:
        raise damaged(
            folder, Phrase("{file} is over {most} MB", file=MANIFEST, most=MAX_MANIFEST_BYTES // 1_000_000)
        )
    try:
        manifest = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise damaged(folder, Phrase("{file} cannot be read as JSON", file=MANIFEST)) from error
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        template = "This is not a Markbook model: its {manifest} is not ours."
        raise InputError(Notice("model_not_ours", template, manifest=MANIFEST), file=folder)
    return manifest


def _is_model(folder: Path) -> bool:
    try:
        _read_manifest(folder)
    except InputError:
        return False
    return True


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
