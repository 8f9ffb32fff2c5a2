"""What a question is about, and how close its options are in meaning, from a frozen encoder."""

from collections.abc import Sequence

import numpy as np

from markbook.difficulty.bank import Item
from markbook.difficulty.default.surface import ANSWER, OPTIONS
from markbook.encoders.embedder import Embedder
from markbook.encoders.pretrained import PretrainedModel
from markbook.encoders.token_vectors import token_vectors

FEATURES = {
    "key_near_stem": ANSWER,
    "nearest_distractor_in_meaning": OPTIONS,
    "mean_distractor_in_meaning": OPTIONS,
    "distractor_nearer_stem": OPTIONS,
}
# About 100,000 tokens in any script, or a minute of one core. Running the whole encoder over a large bank
# takes a quarter of an hour, and a large bank has labels enough for the word pieces to do nearly as well.
ENCODER_BUDGET_BYTES = 400_000


def parts_to_encode(items: Sequence[Item]) -> list[str]:
    """The parts that the whole encoder reads: the most useful first, for as long as the budget lasts."""
    parts, spent = [], 0
    for part in ("keys", "distractors", "stems"):
        spent += sum(len(text.encode()) for text in set(_texts(items, part)))
        if spent <= ENCODER_BUDGET_BYTES:
            parts.append(part)
    return parts


def meaning_features(
    items: Sequence[Item], encoder: PretrainedModel, parts: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The values of FEATURES, and vectors of each item's stem and key side by side."""
    quick = {part: token_vectors(encoder, _texts(items, part)) for part in ("stems", "keys")}
    full = {part: _embed(encoder, _texts(items, part), part, quick["keys"].shape[1]) for part in parts}
    if "distractors" not in full:
        quick["distractors"] = token_vectors(encoder, _texts(items, "distractors"))
    # Only vectors of one kind can be compared.
    options = full if "distractors" in full else quick
    with_stem = full if "stems" in full else quick
    if "distractors" not in with_stem:
        with_stem["distractors"] = token_vectors(encoder, _texts(items, "distractors"))
    features = np.full((len(items), len(FEATURES)), np.nan)
    end = 0
    for row, item in enumerate(items):
        start, end = end, end + len(item.distractors)
        if item.keys:
            stem = with_stem["stems"][row]
            features[row, 0] = with_stem["keys"][row] @ stem
            if item.distractors:
                to_key = options["distractors"][start:end] @ options["keys"][row]
                lure = np.max(with_stem["distractors"][start:end] @ stem) - features[row, 0]
                features[row, 1:] = to_key.max(), to_key.mean(), lure
    if options is quick:  # Word pieces show shared words, not shared meaning, and one expert rests on this.
        features[:, 2] = np.nan
    vectors = [kind[part] for kind in (quick, full) for part in ("stems", "keys") if part in kind]
    return features, np.hstack(vectors, dtype=np.float32)


def _texts(items: Sequence[Item], part: str) -> list[str]:
    if part == "distractors":
        return [text for item in items for text in item.distractors]
    return [item.stem if part == "stems" else item.key for item in items]


def _embed(encoder: PretrainedModel, texts: list[str], part: str, size: int) -> np.ndarray:
    vectors = np.zeros((len(texts), encoder.settings().get("hidden_size", size)), dtype=np.float32)
    if filled := [row for row, text in enumerate(texts) if text]:
        vectors[filled] = Embedder(encoder.folder).embed([texts[row] for row in filled], f"Reading {part}")
    return vectors
