import sys

import numpy as np
import psutil
import pytest

from markbook import InputError
from markbook.encoders.embedder import ENGLISH, Embedder
from markbook.encoders.pretrained import ModelError, locate
from markbook.encoders.sidecar import current_sidecar, encoding_in_sidecar


def test_a_sidecar_gives_the_same_bits_passes_errors_on_and_may_die(monkeypatch, tmp_path):
    monkeypatch.setenv("MARKBOOK_CACHE_MB", "0")
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    texts, embedder = [f"Ice floats {'very ' * n}well." for n in range(40)], Embedder(ENGLISH)
    here, before = embedder.embed(texts), set(psutil.Process().children())
    for name in ("config.json", "tokenizer.json"):
        (tmp_path / name).symlink_to(embedder.checkpoint.folder / name)
    (tmp_path / "model.safetensors").write_bytes(b"damaged")
    with encoding_in_sidecar():
        assert current_sidecar() is None  # torch is imported already.

    with monkeypatch.context() as patch:
        patch.delitem(sys.modules, "torch")
        with encoding_in_sidecar():
            patch.undo()
            (process,) = set(psutil.Process().children()) - before
            assert np.array_equal(embedder.embed(texts), here)
            with pytest.raises(ModelError, match="cannot be loaded") as refused:
                current_sidecar().call("sentence_encoder", locate(tmp_path), None).result()
            assert refused.value.file == str(tmp_path)
            process.kill()
            with pytest.raises(InputError, match="has ended"):
                embedder.embed(texts)
    assert not process.is_running() and np.array_equal(embedder.embed(texts), here)
