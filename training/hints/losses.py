"""What the object decoder and the hint network are trained to predict. Tensors are (batch, pixels, n)."""

import torch
from torch import Tensor
from torch.nn import functional

from retint.colorization.hint_propagation import KERNEL_WIDTH, KERNELS
from retint.vision.selection import SELECTION_RAMP
from training.hints.networks import HintNetwork, ramp
from training.losses import same_color

_WHOLE, _PART = 0, 2
"""Of the teacher's three masks. The other is for parts of parts, such as a pocket."""
_EVEN_SHARE = 0.8
"""A whole thing is one object if this share of it has one colour, as a lawn does and a person does not."""
_LIKE_LIGHTNESS = 22
_LIKE_FEATURES = 0.3, 0.62
_TRUSTED_SCORES = 0.25, 0.7
_ANCHORS = 2
_SHARPNESS = 14
"""The log odds that a pixel is on an anchor's object rise by this much with their cosine."""
_HINT_SETS, _SCORED_PIXELS = 6, 660
_PLAIN_SHARE = 0.06
"""Of the batches, which go without a context, as the methods do that have no backbone."""


def object_targets(masks: Tensor, scores: Tensor, lab: Tensor, features: Tensor, tokens: Tensor) -> tuple[Tensor, ...]:
    """From the teacher's (batch, spots, 3, pixels) masks: the anchors, their objects, and each pixel's weight.

    An object also takes in what has its colour and its kind of features, such as the sky beyond a tree.
    `features` is (batch, patches, n), and `tokens` says which patch each pixel is in.
    """
    chromaticity, part = lab[..., 1:] / (lab[..., :1] + 16), masks[:, :, _PART]
    shares = functional.normalize(part, p=1, dim=-1)
    alike = same_color(shares @ chromaticity, chromaticity)
    alike *= torch.sigmoid(6 * (1 - (shares @ lab[..., :1] - lab[:, None, :, 0]).abs() / _LIKE_LIGHTNESS))
    evenness = (functional.normalize(masks[:, :, _WHOLE], p=1, dim=-1) * alike).sum(-1)
    is_even = (evenness > _EVEN_SHARE) & (scores[..., _WHOLE] > _TRUSTED_SCORES[0])
    chosen = torch.where(is_even[..., None], masks[:, :, _WHOLE], part)
    trust = ramp(torch.where(is_even, scores.amax(-1), scores[..., _PART]), *_TRUSTED_SCORES) * (chosen.sum(-1) > 1)

    features = functional.normalize(features - features.mean(1, keepdim=True), dim=-1)
    typical = functional.normalize(
        features.new_zeros(*shares.shape[:2], features.shape[1]).index_add_(2, tokens, shares) @ features, dim=-1
    )
    kinship = (typical @ features.mT)[..., tokens]
    joined = alike * ramp(kinship, _LIKE_FEATURES[1] - 0.1, _LIKE_FEATURES[1] + 0.1)
    doubtful = alike * ramp(kinship, *_LIKE_FEATURES) * (1 - chosen) * (1 - joined)
    anchors = torch.multinomial((chosen * (alike + 0.3) + 1e-6).flatten(0, 1), _ANCHORS, True).unflatten(
        0, (len(lab), -1)
    )
    return anchors, torch.maximum(chosen, joined), 1 - 0.7 * doubtful, trust


def selection_loss(
    embedding: Tensor, anchors: Tensor, targets: Tensor, weights: Tensor, trust: Tensor
) -> tuple[Tensor, Tensor]:
    """Cross-entropy plus Dice (Milletari et al., 2016) of each anchor's mask, and the masks' mean IoU."""
    cosines = (embedding.take_along_dim(anchors.flatten(1)[..., None], 1) @ embedding.mT).unflatten(1, (-1, _ANCHORS))
    logits, targets, weights = (
        _SHARPNESS * (cosines - sum(SELECTION_RAMP) / 2),
        targets[:, :, None],
        weights[:, :, None],
    )
    entropy = (functional.softplus(logits) - logits * targets).mul(weights).mean(-1)
    found = logits.sigmoid() * weights
    dice = 1 - 2 * (found * targets).sum(-1) / (found + targets * weights).sum(-1).add(1e-3)
    overlap = ((logits > 0) & (targets > 0.5)).sum(-1) / ((logits > 0) | (targets > 0.5)).sum(-1)
    trust = trust[..., None] / (_ANCHORS * trust.sum() + 1e-3)
    return ((3 * entropy + dice) * trust).sum(), (overlap * trust).sum()


def hint_error(
    network: HintNetwork, embedding: Tensor, context: Tensor, estimate: Tensor, places: Tensor, lab: Tensor, count: int
) -> Tensor:
    """The mean a*b* error after `count` hints in the true colours. Several sets of them are drawn."""
    *kernels, traits = context.split(KERNEL_WIDTH, -1)
    if network.training and torch.rand(()) < _PLAIN_SHARE:
        kernels, traits = [embedding.detach()] * KERNELS, torch.zeros_like(traits)
    spaces = [embedding, *kernels, places.expand(len(lab), -1, -1)]
    pixels = torch.cat([estimate, lab[..., :1], traits], -1)
    order = torch.randperm(lab.shape[1])
    hinted, scored = (each.view(_HINT_SETS, -1) for each in (order[: _HINT_SETS * count], order[-_SCORED_PIXELS:]))

    def links(rows: Tensor) -> Tensor:
        masks = ramp((embedding[:, rows] @ embedding[:, hinted].mT).detach(), *SELECTION_RAMP)
        return torch.stack([masks, *(_distances(each[:, rows], each[:, hinted]) for each in spaces)], -1)

    result = network(pixels[:, scored], pixels[:, hinted], lab[:, hinted, 1:], links(scored), links(hinted))
    return ((result - lab[:, scored, 1:]).square().sum(-1) + 1).sqrt().mean()


def _distances(rows: Tensor, others: Tensor) -> Tensor:
    squares = rows.square().sum(-1, keepdim=True) + others.square().sum(-1)[..., None, :] - 2 * rows @ others.mT
    return (squares.relu() + 1e-4).sqrt()
