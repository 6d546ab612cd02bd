"""Writing the trained restoration network as the ONNX model that ships."""

from pathlib import Path

import torch
from torch import Tensor, nn

from retint.restoration.sampling import QUANTILES
from training.export import write_onnx
from training.restoration.network import RestorationNetwork


class _OnePhoto(nn.Module):
    def __init__(self, network: RestorationNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(
        self,
        colors: Tensor,
        neighbors: Tensor,
        weights: Tensor,
        prior: Tensor,
        palette: Tensor,
        quantiles: Tensor,
        queries: Tensor,
    ) -> tuple[Tensor, Tensor]:
        log_prior = (prior + 3e-6).log()
        results, logits = self.network(
            colors.T[None], neighbors.T[None], weights[None], log_prior[None], palette, quantiles[None], queries.T[None]
        )
        return results[-1][0].T.clamp(0, 1), logits[0].softmax(-1)


def export(network: RestorationNetwork, path: Path) -> None:
    example = {
        "colors": torch.rand(50, 3),
        "neighbors": torch.rand(50, 3),
        "weights": torch.rand(50),
        "prior": torch.rand(50, 20),
        "palette": torch.rand(20, 2),
        "quantiles": torch.rand(3, len(QUANTILES)),
        "queries": torch.rand(70, 3),
    }
    free_axes = [(0,), (0,), (0,), (0, 1), (0,), (), (0,)]
    write_onnx(_OnePhoto(network), example, free_axes, ["restored", "diagnosis"], path)
