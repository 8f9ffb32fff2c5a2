"""The shipped graphs give the numbers of the libraries that define the models."""

import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from markbook.encoders import backend, runtime
from markbook.encoders.embedder import ENGLISH, MULTILINGUAL, Embedder, unit
from markbook.encoders.entailment import NLI, Entailment
from markbook.encoders.pretrained import PINNED, locate

# The last is longer than the distance up to which DeBERTa tells every position apart.
TEXTS = [
    "Ice floats.",
    "no",
    "冰的密度比水小，所以浮在水上。",
    "Salt water is denser, and so it sinks. " * 16,
]


def read(checkpoint, precision, inputs):
    graph = runtime.Graph(checkpoint, precision, ThreadPoolExecutor(1))
    return [graph(np.array([ids])) for ids in inputs]


@pytest.mark.parametrize("name", [ENGLISH, MULTILINGUAL])
def test_a_sentence_encoder_gives_what_sentence_transformers_gives(name):
    from sentence_transformers import SentenceTransformer

    checkpoint, texts = locate(name), [text[:300] for text in TEXTS]
    theirs = SentenceTransformer(str(checkpoint.folder), device="cpu").encode(
        texts, normalize_embeddings=True
    )
    inputs = [backend.tokenizer(checkpoint).encode(text).ids for text in texts]
    exact = unit(np.concatenate([vector for [vector] in read(checkpoint, "float32", inputs)]))
    assert np.allclose(exact, theirs, atol=1e-5)
    assert (Embedder(name).embed(texts) * theirs).sum(1).min() > 0.995


@pytest.mark.parametrize("name", [name for name in PINNED if name not in (ENGLISH, MULTILINGUAL)])
def test_an_nli_model_gives_what_transformers_gives(name):
    from markbook.encoders.library import pair_network

    checkpoint = locate(name)
    inputs = [backend.tokenizer(checkpoint).encode(text, "Ice sinks.").ids for text in TEXTS[::3]]
    network = pair_network(checkpoint)
    exact, rounded = (read(checkpoint, precision, inputs) for precision in ("float32", "int8"))
    for ids, *outputs in zip(inputs, exact, rounded, strict=True):
        for theirs, ours, ours_rounded in zip(
            network(np.array([ids]), np.zeros((1, len(ids)))), *outputs, strict=True
        ):
            assert np.allclose(ours, theirs, atol=2e-3)
            assert np.linalg.norm(ours_rounded - theirs) < 0.15 * np.linalg.norm(theirs)


@pytest.mark.parametrize("precision", ["", "float32"])
def test_a_text_gets_the_same_bits_whatever_is_read_with_it(precision, monkeypatch):
    monkeypatch.setenv("MARKBOOK_PRECISION", precision)
    monkeypatch.setenv("MARKBOOK_CACHE_MB", "0")
    texts = [
        *"ice salt water steam sand air wood".split(),
        "It floats.",
        "It sinks.",
        "It melts.",
        *TEXTS[:3],
    ]
    embed, judge = Embedder(ENGLISH).embed, Entailment(NLI).judge
    assert np.array_equal(embed(texts), [embed([text])[0] for text in texts])
    pairs = [(text, "Ice floats.") for text in texts]
    assert np.array_equal(np.hstack(judge(pairs)), [np.hstack(judge([pair]))[0] for pair in pairs])


def test_no_two_neighbouring_weights_can_overflow_sixteen_bits():
    weight = np.random.default_rng(0).standard_t(3, (200, 128)).astype(np.float32)
    rounded, scales = runtime.quantised(weight)
    assert 255 * np.abs(rounded[::2].astype(int) + rounded[1::2]).max() < 2**15
    restored = np.kron(np.eye(2), runtime.rotation()) @ (rounded * scales)
    assert np.linalg.norm(restored.T - weight) < 0.015 * np.linalg.norm(weight)


@pytest.mark.parametrize("name", [ENGLISH, NLI])
def test_the_script_makes_the_shipped_graphs(name):
    graph_of = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "make_graphs.py"))["graph_of"]
    assert graph_of(name, "int8") == runtime.graph_file(name, "int8").read_bytes()


def test_onnx_runtime_keeps_no_identifier_or_events_to_report(tmp_path):
    program = f"from markbook.encoders.embedder import Embedder; Embedder({str(locate(ENGLISH).folder)!r}).embed(['a'])"
    environment = {"PYTHONPATH": os.pathsep.join(sys.path), "HOME": str(tmp_path), "MARKBOOK_CACHE_MB": "0"}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
    assert list(tmp_path.iterdir()) == []
