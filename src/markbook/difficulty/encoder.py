"""Recording which pretrained encoder a model was fitted with, and finding the same one again."""

from pathlib import Path
from typing import Any

from markbook.encoders.pretrained import PretrainedModel, locate
from markbook.errors import InputError


def describe_encoder(encoder: PretrainedModel) -> dict[str, str]:
    # A folder is recorded in full, so that the model still loads from another working directory.
    name = str(encoder.folder.resolve()) if Path(encoder.name).is_dir() else encoder.name
    return {"name": name, "revision": encoder.revision, "fingerprint": encoder.fingerprint}


def find_encoder(description: dict[str, Any]) -> PretrainedModel:
    encoder = locate(description["name"])
    if encoder.fingerprint != description["fingerprint"]:
        raise InputError(
            f"The weights of the encoder {encoder.name} are not those that this model was fitted with "
            f"(revision {description['revision']}). Use that revision, or train the model again."
        )
    return encoder
