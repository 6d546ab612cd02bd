"""python -m training.backbone_graph: write DINOv2-small's blocks (Oquab et al., 2023) as an ONNX graph.

The graph holds no weights. `retint.vision.backbone` makes them from the published ones when it loads.
"""

from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from retint.vision.backbone import BLOCKS, GRAPH, WIDTH

_HEADS = 6
_CONTRIB = "com.microsoft"


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.initializers = [numpy_helper.from_array(np.ones(WIDTH, np.float32), "ones")]
        self._names = map(str, count())

    def add(self, operator: str, *inputs: str, outputs: int = 1, **attributes: Any) -> list[str]:
        results = [next(self._names) for _ in range(outputs)]
        self.nodes.append(helper.make_node(operator, inputs, results, **attributes))
        return results

    def linear(self, rows: str, name: str, inputs: int, outputs: int) -> str:
        matrix = self._external(f"{name}.matrix", TensorProto.INT8, inputs, outputs)
        scales, bias = (self._external(f"{name}.{part}", TensorProto.FLOAT, outputs) for part in ("scales", "bias"))
        return self.add("DynamicQuantizeMatMul", rows, matrix, scales, "", bias, domain=_CONTRIB)[0]

    def standardize(self, rows: str) -> str:
        return self.add("LayerNormalization", rows, "ones", epsilon=1e-6)[0]

    def block(self, state: str, index: int) -> str:
        projected = self.linear(self.standardize(state), f"{index}.project", WIDTH, 3 * WIDTH)
        parts = self.add("Split", projected, outputs=3, axis=2)
        (attended,) = self.add("MultiHeadAttention", *parts, num_heads=_HEADS, domain=_CONTRIB)
        (state,) = self.add("Add", state, self.linear(attended, f"{index}.mix", WIDTH, WIDTH))
        widened = self.linear(self.standardize(state), f"{index}.widen", WIDTH, 4 * WIDTH)
        (hidden,) = self.add("FastGelu", widened, domain=_CONTRIB)
        return self.add("Add", state, self.linear(hidden, f"{index}.narrow", 4 * WIDTH, WIDTH))[0]

    def _external(self, name: str, kind: int, *shape: int) -> str:
        tensor = TensorProto(name=name, data_type=kind, dims=shape, data_location=TensorProto.EXTERNAL)
        tensor.external_data.add(key="location", value="given-when-loading")
        self.initializers.append(tensor)
        return name


builder, state, outputs = _Builder(), "state", []
for index in range(BLOCKS[-1]):
    state = builder.block(state, index)
    if index + 1 in BLOCKS:
        outputs.append(builder.standardize(state))
ends = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "n", WIDTH]) for name in ["state", *outputs]]
graph = helper.make_graph(builder.nodes, "dinov2-small", ends[:1], ends[1:], builder.initializers)
versions = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
GRAPH.write_bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())
