"""Vectors of texts from an encoder's table of word pieces alone: blind to order, but very fast."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
from safetensors import safe_open
from scipy import sparse
from tokenizers import Tokenizer

from markbook.encoders import backend
from markbook.encoders.embedder import unit
from markbook.encoders.pretrained import ModelError, PretrainedModel
from markbook.notices import Notice

_TEXTS_AT_ONCE = 5_000


def token_vectors(checkpoint: PretrainedModel, texts: Sequence[str]) -> np.ndarray:
    """The unit mean of each text's word pieces; zero for an empty text."""
    tokenizer = backend.tokenizer(checkpoint) if checkpoint.pinned else _tokenizer(checkpoint)
    pieces = [
        encoding.ids
        for start in range(0, len(texts), _TEXTS_AT_ONCE)
        for encoding in tokenizer.encode_batch_fast(
            list(texts[start : start + _TEXTS_AT_ONCE]), add_special_tokens=False
        )
    ]
    used, columns = np.unique(np.fromiter(chain([0], *pieces), dtype=np.int64), return_inverse=True)
    starts = np.cumsum([0, *map(len, pieces)])
    counts = sparse.csr_array((np.ones(starts[-1], np.float32), columns[1:], starts), (len(texts), len(used)))
    path, name = _table(checkpoint)
    with safe_open(path, framework="numpy") as weights:
        table = weights.get_slice(name)  # Row by row, as the whole table can be 400 MB.
        rows = np.concatenate([table[row : row + 1] for row in used.tolist()]).astype(np.float32)
    return unit(counts @ rows)


@cache
def _tokenizer(checkpoint: PretrainedModel) -> Tokenizer:
    path = checkpoint.folder / "tokenizer.json"
    if not path.is_file():
        template = "This encoder cannot be used: it has no tokenizer.json."
        raise ModelError(Notice("encoder_without_tokenizer", template), file=checkpoint.name)
    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


@cache
def _table(checkpoint: PretrainedModel) -> tuple[Path, str]:
    for path in sorted(checkpoint.folder.glob("model*.safetensors")):
        with safe_open(path, framework="numpy") as weights:
            for name in weights.keys():  # noqa: SIM118 (not a dict)
                if name.endswith("word_embeddings.weight") and weights.get_slice(name).get_dtype() != "BF16":
                    return path, name
    template = "This encoder cannot be used: it is not of the BERT family."
    raise ModelError(Notice("encoder_not_bert", template), file=checkpoint.name)
