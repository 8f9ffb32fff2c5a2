"""Write the ONNX graphs of the pinned models, without their weights, to src/markbook/encoders/graphs.

    python scripts/make_graphs.py

They are built from ONNX Runtime's fused operators, and not traced. A test holds
each to the numbers of transformers. A graph's input is the word embeddings of texts of one length, so it has no mask.
If a change here changes any number, rename the feature cache's file.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from markbook.encoders.pretrained import PINNED, PretrainedModel, locate
from markbook.encoders.runtime import graph_file, rotation, weights_of

_FUSED = ("BiasGelu", "FusedMatMul", "MatMulIntegerToFloat", "MultiHeadAttention")


class Builder:
    """The layers that BERT and DeBERTa share. A value is a name, and states are (texts x tokens, width)."""

    def __init__(self, checkpoint: PretrainedModel, precision: str) -> None:
        self.config = checkpoint.settings()
        self.width, self.heads = self.config["hidden_size"], self.config["num_attention_heads"]
        self.layers = [f"encoder.layer.{index}" for index in range(self.config["num_hidden_layers"])]
        self.weights = dict(weights_of(checkpoint, precision, ThreadPoolExecutor(1)))
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []
        self._made: dict[object, str] = {}
        self.length = self.op("Shape", "words", start=1, end=2)

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An operator's output. An input that is no name is a constant. Nothing is computed twice."""
        names = [one if isinstance(one, str) else self._constant(np.asarray(one)) for one in inputs]
        if (key := (kind, *names, repr(attributes))) not in self._made:
            self._made[key] = output = f"v{len(self._made)}"
            domain = "com.microsoft" if kind in _FUSED else ""
            self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return self._made[key]

    def _constant(self, value: np.ndarray) -> str:
        if (key := (value.dtype.str, value.shape, value.tobytes())) not in self._made:
            self._made[key] = f"c{len(self._made)}"
            self._constants.append(numpy_helper.from_array(value, self._made[key]))
        return self._made[key]

    def flat(self, states: str) -> str:
        return self.op("Reshape", states, [-1, self.width])

    def by_text(self, states: str) -> str:
        shape = self.op("Concat", self.op("Shape", "words", end=1), [-1, self.width], axis=0)
        return self.op("Reshape", states, shape)

    def rotated(self, states: str, width: int) -> str:
        blocks = self.op("Reshape", states, [-1, len(rotation())])
        return self.op("Reshape", self.op("MatMul", blocks, rotation()), [-1, width])

    def linear(self, name: str, states: str) -> str:
        return self.op("Add", self.product(name, states), f"{name}.bias")

    def product(self, name: str, states: str) -> str:
        op, weight = self.op, f"{name}.weight"
        if f"{weight}.scales" not in self.weights:
            return op("MatMul", states, weight)
        states = self.rotated(states, len(self.weights[weight]))
        peaks = op("Max", op("ReduceMax", op("Abs", states), [1], keepdims=0), np.float32(1e-9))
        scales, zero = op("Div", peaks, np.float32(127)), np.uint8(128)
        rounded = op("QuantizeLinear", states, scales, op("Expand", zero, op("Shape", scales)), axis=0)
        products = op("MatMulIntegerToFloat", rounded, weight, np.float32(1), f"{weight}.scales", zero)
        return op("Mul", products, op("Unsqueeze", scales, [1]))

    def norm(self, name: str, states: str) -> str:
        weights = f"{name}.LayerNorm.weight", f"{name}.LayerNorm.bias"
        return self.op("LayerNormalization", states, *weights, epsilon=self.config["layer_norm_eps"])

    def finish(self, layer: str, states: str, attended: str) -> str:
        """The rest of a layer, after attention."""
        first, inner, last = (
            f"{layer}.{part}" for part in ("attention.output", "intermediate.dense", "output")
        )
        states = self.norm(first, self.op("Add", self.linear(f"{first}.dense", self.flat(attended)), states))
        wide = self.op("BiasGelu", self.product(inner, states), f"{inner}.bias")
        return self.norm(last, self.op("Add", self.linear(f"{last}.dense", wide), states))

    def model(self, outputs: list[str]) -> ModelProto:
        absent = []
        for name, weight in self.weights.items():
            kind = helper.np_dtype_to_tensor_dtype(weight.dtype)
            absent.append(TensorProto(name=name, dims=weight.shape, data_type=kind, data_location="EXTERNAL"))
            absent[-1].external_data.add(key="location", value="given")
        words = helper.make_tensor_value_info("words", TensorProto.FLOAT, ["texts", "tokens", self.width])
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self._nodes, "encoder", [words], results, [*self._constants, *absent])
        versions = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9)


class Bert(Builder):
    def outputs(self) -> list[str]:
        """The mean of each text's last states, which is how both pinned sentence encoders pool."""
        op = self.op
        segment = op("Gather", "embeddings.token_type_embeddings.weight", 0)
        places = op("Slice", op("Add", "embeddings.position_embeddings.weight", segment), [0], self.length)
        states = self.flat(self.norm("embeddings", op("Add", "words", places)))
        for layer in self.layers:
            names = (f"{layer}.attention.self.{part}" for part in ("query", "key", "value"))
            projected = [self.by_text(self.linear(name, states)) for name in names]
            states = self.finish(layer, states, op("MultiHeadAttention", *projected, num_heads=self.heads))
        return [op("ReduceMean", self.by_text(states), [1], keepdims=0)]


class Deberta(Builder):
    """DeBERTa-v3 (He et al. 2021). Attention adds two terms, content to position and position to content."""

    def outputs(self) -> list[str]:
        """The logits, the first token's last state, and every token's state three quarters of the way up."""
        op = self.op
        states = self.flat(self.norm("embeddings", "words"))
        for done, layer in enumerate(self.layers):
            if done == 3 * len(self.layers) // 4:
                inner = self.by_text(states)
            names = [f"{layer}.attention.self.{part}_proj" for part in ("query", "key", "value")]
            query, key, value = (self.by_text(self.linear(name, states)) for name in names)
            to_places, from_places = self.by_distance(query, names[1], -1), self.by_distance(key, names[0], 1)
            bias = op("Add", to_places, op("Transpose", from_places, perm=[0, 1, 3, 2]))
            attended = op(
                "MultiHeadAttention", query, key, value, "", "", bias, num_heads=self.heads, scale=self.scale
            )
            if layer == self.layers[-1]:  # Only its first token is read.
                states, attended = (op("Gather", self.by_text(one), 0, axis=1) for one in (states, attended))
            states = self.finish(layer, states, attended)
        return [self.linear("classifier", op("Gelu", self.linear("pooler.dense", states))), states, inner]

    @property
    def scale(self) -> float:
        return (3 * self.width / self.heads) ** -0.5

    def places(self, name: str) -> str:
        """(heads, 512, width / heads): the position table, projected. It is computed once, as the graph is loaded."""
        op, weight = self.op, f"{name}.weight"
        table = self.norm("encoder", "encoder.rel_embeddings.weight")
        if f"{weight}.scales" in self.weights:
            products = op("MatMul", self.rotated(table, self.width), op("Cast", weight, to=TensorProto.FLOAT))
            projected = op("Add", op("Mul", products, f"{weight}.scales"), f"{name}.bias")
        else:
            projected = self.linear(name, table)
        scaled = op("Mul", projected, np.float32(self.scale))
        return op("Transpose", op("Reshape", scaled, [0, self.heads, -1]), perm=[1, 0, 2])

    def by_distance(self, states: str, name: str, sign: int) -> str:
        """(texts, heads, n, n): token i's product with the position at the distance sign x (j - i).

        Each token meets the 2n + 1 distances from -n to n. With those products laid out in rows of n, every second
        row is one that is wanted, which is far quicker than picking them out (as in Huang et al. 2019).
        """
        op, n = self.op, self.length
        distances = sign * np.arange(-512, 513)
        far = np.ceil(np.log(np.abs(distances).clip(128) / 128) / math.log(511 / 128) * 127) + 128
        buckets = np.where(np.abs(distances) <= 128, distances, far * np.sign(distances)) + 256
        reach = op("Slice", buckets.clip(0, 511).astype(np.int32), op("Sub", [512], n), op("Add", [513], n))
        heads = op("Transpose", op("Reshape", states, [0, 0, self.heads, -1]), perm=[0, 2, 1, 3])
        products = op("FusedMatMul", heads, op("Gather", self.places(name), reach, axis=1), transB=1)
        return op(
            "Slice", op("Reshape", products, op("Concat", [0, 0, -1], n, axis=0)), [1], [1025], [2], [2]
        )


def graph_of(name: str, precision: str) -> bytes:
    checkpoint = locate(name)
    builder = (Bert if checkpoint.settings()["model_type"] == "bert" else Deberta)(checkpoint, precision)
    return builder.model(builder.outputs()).SerializeToString()


if __name__ == "__main__":
    for name in PINNED:
        for precision in ("int8", "float32"):
            graph_file(name, precision).write_bytes(graph_of(name, precision))
