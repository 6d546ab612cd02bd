"""What the prior is trained to predict."""

import torch
from torch import Tensor
from torch.nn import functional

_SOFTNESS = 4
"""A pixel also counts for palette colours about this much further from it than the nearest."""
_AFFINITY_SCALE, _AFFINITY_BIAS = 12.0, -8.0
"""The logit that two pixels share a colour is this straight line in the cosine of their embeddings."""
_ANCHORS = 64
_VIVID = 25
"""From this chroma on, a pixel is fully trusted to say which others belong to its object."""
_SAME_RELATIVE, _SAME_ABSOLUTE = 0.36, 0.045
"""Chromaticities count as the same within this share of the anchor's, plus this much."""


def color_loss(logits: Tensor, lab: Tensor, palette: Tensor) -> Tensor:
    """Cross-entropy against soft targets (Zhang et al., 2016). All are (batch, pixels, n)."""
    closeness = (lab[..., 1:] @ palette.T - palette.square().sum(1) / 2) / _SOFTNESS**2
    targets = (closeness - closeness.amax(-1, keepdim=True)).clamp(min=-30).softmax(-1)
    return functional.cross_entropy(logits.flatten(0, 1), targets.flatten(0, 1))


def affinity_loss(embedding: Tensor, lab: Tensor) -> Tensor:
    """Binary cross-entropy of whether a pixel has an anchor's colour, shading aside.

    Anchors are drawn by how vivid and rare their colour is. A red dress marks out one object, while grey is shared
    by many, and from the grey picture the network cannot tell which it was given.
    """
    chromaticity = lab[..., 1:] / (lab[..., :1] + 16)  # the same in light and shade
    vividness = (lab[..., 1:].norm(dim=-1) / _VIVID).clamp(max=1).square() + 0.04
    commonness = same_color(chromaticity, chromaticity[:, ::13]).mean(-1) + 0.05
    anchors = torch.multinomial(vividness / commonness, _ANCHORS, replacement=True)[..., None]
    targets = same_color(chromaticity.take_along_dim(anchors, 1), chromaticity)
    cosines = embedding.take_along_dim(anchors, 1) @ embedding.mT
    losses = functional.binary_cross_entropy_with_logits(
        _AFFINITY_SCALE * cosines + _AFFINITY_BIAS, targets, reduction="none"
    )
    # Black and white hold no colour, so they say nothing about their object.
    weights = ((lab[..., 0] - 4) / 10).clamp(0.05, 1) * ((99 - lab[..., 0]) / 8).clamp(0.05, 1)
    return (losses * weights[:, None]).mean()


def same_color(anchors: Tensor, pixels: Tensor) -> Tensor:
    tolerance = _SAME_RELATIVE * anchors.norm(dim=-1, keepdim=True) + _SAME_ABSOLUTE
    return torch.sigmoid(6 * (1 - torch.cdist(anchors, pixels) / tolerance))
