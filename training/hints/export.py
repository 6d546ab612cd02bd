"""Writing the object decoder and the hint network as the ONNX models that ship."""

from pathlib import Path

import torch
from torch import Tensor, nn

from retint.colorization.hint_propagation import KERNELS, TRAITS
from training.export import write_decoder, write_onnx
from training.hints.fitting import Networks
from training.hints.networks import ObjectDecoder


class _OnePicture(nn.Module):
    def __init__(self, decoder: ObjectDecoder) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(self, features: Tensor, grey: Tensor, rows: Tensor, columns: Tensor) -> tuple[Tensor, Tensor]:
        embedding, context = self.decoder(features[None], grey[None], rows, columns)
        return embedding[0], context[0]


def export(networks: Networks, decoder_path: Path, hints_path: Path) -> None:
    write_decoder(_OnePicture(networks.decoder), ["embedding", "context"], decoder_path)
    example = {
        "pixels": torch.rand(50, 5 + TRAITS),
        "at_hints": torch.rand(7, 5 + TRAITS),
        "wanted": torch.rand(7, 2),
        "links": torch.rand(50, 7, 3 + KERNELS),
        "hint_links": torch.rand(7, 7, 3 + KERNELS),
    }
    write_onnx(networks.hints, example, [(0,), (0,), (0,), (0, 1), (0, 1)], ["hinted"], hints_path)
