"""Writing the trained prior as the ONNX model that ships."""

import math
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from retint.vision.backbone import BLOCKS, WIDTH
from retint.vision.prior import GREYS_PER_TOKEN
from training.decoder import Decoder

_SMALL_WEIGHTS = 1000


class _OnePicture(nn.Module):
    def __init__(self, decoder: Decoder) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(self, features: Tensor, grey: Tensor, rows: Tensor, columns: Tensor) -> tuple[Tensor, ...]:
        logits, embedding = self.decoder(features[None], grey[None], rows, columns)
        return logits[0].softmax(-1), embedding[0], self.decoder.palette.clone()


def export(decoder: Decoder, path: Path) -> None:
    write_decoder(_OnePicture(decoder), ["probabilities", "embedding", "palette"], path)


def write_decoder(module: nn.Module, outputs: list[str], path: Path) -> None:
    """For a module that takes `PriorPrediction.inputs`."""
    example = {
        "features": torch.zeros(5, 6, len(BLOCKS) * WIDTH),
        "grey": torch.zeros(5 * GREYS_PER_TOKEN, 6 * GREYS_PER_TOKEN),
        "rows": torch.arange(9),
        "columns": torch.arange(11),
    }
    write_onnx(module, example, [(0, 1), (0, 1), (0,), (0,)], outputs, path)


def write_onnx(
    module: nn.Module, example: dict[str, Tensor], free_axes: list[tuple[int, ...]], outputs: list[str], path: Path
) -> None:
    """`example` names the inputs, and `free_axes` lists for each the axes that may have any size."""
    program = torch.onnx.export(
        module.eval(),
        tuple(example.values()),
        input_names=list(example),
        output_names=outputs,
        dynamic_shapes=[dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in free_axes],
        opset_version=18,
        verbose=False,
    )
    model = program.model_proto
    model.ir_version = 8
    # The exporter notes where each node came from, with local paths.
    for part in (model.graph, *model.graph.node, *model.graph.input, *model.graph.output, *model.graph.value_info):
        del part.metadata_props[:]
    _halve_weights(model.graph)
    onnx.save(model, path)


def _halve_weights(graph: onnx.GraphProto) -> None:
    """Store the large ones in 16 bits. ONNX Runtime casts them back once, when it loads the model."""
    for weight in graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT and math.prod(weight.dims) > _SMALL_WEIGHTS:
            name, half = weight.name, onnx.numpy_helper.to_array(weight).astype("float16")
            weight.CopyFrom(onnx.numpy_helper.from_array(half, f"{name}.half"))
            graph.node.insert(0, onnx.helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT))
