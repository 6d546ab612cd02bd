"""DINOv2-small's transformer blocks (Oquab et al., 2023) as an ONNX graph with integer matrix products."""

from itertools import count
from typing import Any

import numpy as np

from retint.core.arrays import Array, Floats

WIDTH = 384
BLOCKS = (5, 9, 12)
"""The blocks whose outputs the graph returns, counted from 1."""
_HEADS = 6
_WEIGHT_LIMIT = 63
"""Seven bits. With eight, the 16-bit sums of x86 processors without VNNI can saturate."""
_CONTRIB = "com.microsoft"


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._names = map(str, count())

    def add(self, operator: str, *inputs: str | Array, outputs: int = 1, **attributes: Any) -> list[str]:
        from onnx import helper

        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        results = [next(self._names) for _ in range(outputs)]
        self.nodes.append(helper.make_node(operator, names, results, **attributes))
        return results

    def _constant(self, array: Array) -> str:
        from onnx import numpy_helper

        self.constants.append(numpy_helper.from_array(array, name := next(self._names)))
        return name

    def linear(self, rows: str, matrix: Floats, bias: Floats) -> str:
        """`matrix` is (outputs, inputs), and each output gets its own scale."""
        scales = np.abs(matrix).max(1).clip(1e-20) / np.float32(_WEIGHT_LIMIT)
        integers = np.rint(matrix / scales[:, None]).astype(np.int8).T
        return self.add("DynamicQuantizeMatMul", rows, integers, scales, "", bias, domain=_CONTRIB)[0]

    def standardize(self, rows: str) -> str:
        return self.add("LayerNormalization", rows, np.ones(WIDTH, np.float32), epsilon=1e-6)[0]


def build_graph(weights: dict[str, Floats]) -> bytes:
    """A serialised model from embedded patches (1, tokens, 384) to the standardised outputs of `BLOCKS`."""
    from onnx import TensorProto, helper

    builder, state, outputs = _Builder(), "state", []
    for index in range(BLOCKS[-1]):
        prefix = f"encoder.layer.{index}."
        state = _add_block(builder, state, {name.removeprefix(prefix): value for name, value in weights.items()})
        if index + 1 in BLOCKS:
            outputs.append(builder.standardize(state))
    ends = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "n", WIDTH]) for name in ["state", *outputs]]
    graph = helper.make_graph(builder.nodes, "dinov2-small", ends[:1], ends[1:], builder.constants)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
    return bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())


def _add_block(builder: _Builder, state: str, weights: dict[str, Floats]) -> str:
    """The norms' gains and the layer scales are folded into the linear layers."""

    def after_norm(rows: str, norm: str, *layers: str) -> str:
        matrix, bias = (np.concatenate([weights[f"{name}.{part}"] for name in layers]) for part in ("weight", "bias"))
        gain, shift = weights[f"{norm}.weight"], weights[f"{norm}.bias"]
        return builder.linear(builder.standardize(rows), matrix * gain, bias + (matrix * shift).sum(1))

    def residual(rows: str, branch: str, layer: str, scale: str) -> str:
        gain = weights[f"{scale}.lambda1"]
        update = builder.linear(branch, weights[f"{layer}.weight"] * gain[:, None], weights[f"{layer}.bias"] * gain)
        return builder.add("Add", rows, update)[0]

    projected = after_norm(state, "norm1", *(f"attention.attention.{name}" for name in ("query", "key", "value")))
    parts = builder.add("Split", projected, outputs=3, axis=2)
    (attended,) = builder.add("MultiHeadAttention", *parts, num_heads=_HEADS, domain=_CONTRIB)
    state = residual(state, attended, "attention.output.dense", "layer_scale1")
    (hidden,) = builder.add("FastGelu", after_norm(state, "norm2", "mlp.fc1"), domain=_CONTRIB)
    return residual(state, hidden, "mlp.fc2", "layer_scale2")
