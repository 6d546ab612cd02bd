"""The object decoder, which describes each pixel, and the hint network, which weighs hints against the estimate."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from retint.colorization.hint_propagation import KERNEL_WIDTH, KERNELS, TRAITS
from retint.vision.selection import SKIN_RAMP
from training.decoder import HIDDEN, PixelDecoder

_EMBEDDING = 32
_DEPTH, _PAIR_WIDTH = 2, 40
_AGREEMENT = 5, 0.3
"""A hint supports one on another object if their errors differ by about the first, plus this share of the lesser."""
_SURE_ODDS = 0.3, 0.8
"""Over these odds, times its support, a hint comes to act outside its object. Hedging there would leave faint tints."""
_RIVAL_COLORS = 35, 55
"""A hint keeps off the object of a firm one whose colour is this far from its own."""
_FIRM_ERRORS = 18, 29
"""Over these distances from the estimate, a hint comes to fill its object in one even colour."""
_LEAST_ODDS, _MOST_ODDS = 0.2, 6
"""Of a firm hint and of any hint inside its object, as multiples of the mask's own odds."""


class ObjectDecoder(PixelDecoder):
    def __init__(self) -> None:
        super().__init__(_DEPTH)
        self.object_head = nn.Linear(HIDDEN, _EMBEDDING + KERNELS * KERNEL_WIDTH + TRAITS)

    def forward(self, features: Tensor, grey: Tensor, rows: Tensor, columns: Tensor) -> tuple[Tensor, Tensor]:
        """A unit embedding that is close within an object, and a context that only the hint network reads."""
        described = self.object_head(self.describe(features, grey, rows, columns)).float()
        return functional.normalize(described[..., :_EMBEDDING], dim=-1), described[..., _EMBEDDING:]


class HintNetwork(nn.Module):
    """Each pixel takes a softmax over the hints and its own estimate. Leading dimensions are a batch."""

    def __init__(self) -> None:
        super().__init__()
        self.read_pixels, self.read_hints = nn.Linear(7 + TRAITS, _PAIR_WIDTH), nn.Linear(14 + TRAITS, _PAIR_WIDTH)
        self.read_pairs = nn.Linear(8 + KERNELS, _PAIR_WIDTH)
        self.hidden, self.offer_head = nn.Linear(_PAIR_WIDTH, _PAIR_WIDTH), nn.Linear(_PAIR_WIDTH, 3)

    def forward(
        self, pixels: Tensor, at_hints: Tensor, wanted: Tensor, distances: Tensor, masks: Tensor, shared: Tensor
    ) -> Tensor:
        """The (pixels, 2) a*b* that meet the (hints, 2) `wanted`.

        Rows of `pixels` and `at_hints` hold the estimate's a*, b* and spread, the probability of skin, L* and the
        traits. `masks` is (pixels, hints), and `distances` adds an axis: in the embedding, each kernel and the picture.
        `shared` is (hints, hints): the masks at the hints.
        """
        colors, hint_colors = pixels[..., :2], at_hints[..., :2]
        more_skin, lighter = (pixels[..., :, None, 3:5] - at_hints[..., None, :, 3:5]).split(1, -1)
        # Each input is scaled to a spread of about 1.
        pairs = [
            masks[..., None],
            2 * distances[..., :1] - 2,
            2 * distances[..., 1:-1].log1p() - 1,
            (distances[..., -1:] + 0.02).log() / 1.5 + 0.7,
            *(_apart(colors, hint_colors), _apart(colors, wanted)),
            *(2 * more_skin.relu(), lighter / 25, lighter.abs() / 25),
        ]
        misses = wanted - hint_colors
        errors = (misses.square().sum(-1, keepdim=True) + 1).sqrt()
        tolerances = _AGREEMENT[0] + _AGREEMENT[1] * torch.minimum(errors, errors.mT)
        agreement = torch.exp(_squared_distances(misses, misses)[..., 0] / (-2 * tolerances**2))
        support = (agreement * (1 - torch.maximum(shared, shared.mT))).sum(-1, keepdim=True)
        hints = torch.cat([_scaled(at_hints), _polar(wanted), _polar(misses), support.log1p()], -1)
        singles = self.read_pixels(_scaled(pixels))[..., :, None, :] + self.read_hints(hints)[..., None, :, :]
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            hidden = self.read_pairs(torch.cat(pairs, -1))
            hidden = self.hidden((hidden + singles.to(hidden.dtype)).relu()).relu()
        logits, detail, shade = self.offer_head(hidden.float()).unbind(-1)

        firmness, inside = ramp(errors.mT, *_FIRM_ERRORS), masks / (1.02 - masks)
        odds = logits.clamp(-20, 8).exp()
        if not self.training:  # in training, the network would only learn its way round these bounds
            outside = ramp(odds * support.mT.clamp(max=1), *_SURE_ODDS) * (1 - ramp(more_skin[..., 0], *SKIN_RAMP))
            rivals = ramp(_squared_distances(wanted, wanted)[..., 0].sqrt(), *_RIVAL_COLORS)
            outside = outside * (1 - (masks * firmness) @ rivals).relu()
            odds = torch.maximum(1 / (1 / odds + 1 / (_MOST_ODDS * inside + 1e-6)), odds * outside)
        odds = odds + _LEAST_ODDS * firmness * inside
        weights = odds / (1 + odds.sum(-1, keepdim=True))
        # A hint offers its own colour, shaded, plus a share of how the estimate differs from that at the hint.
        detail = weights * detail.sigmoid() * (1 - firmness * masks)
        gains = (1 + 0.3 * shade).clamp(0.7 * firmness * masks, 2 - 0.9 * firmness.expand_as(masks))
        offers = (weights * gains) @ wanted - detail @ hint_colors
        return offers + colors * (1 - (weights - detail).sum(-1, keepdim=True))


def ramp(values: Tensor, low: float, high: float) -> Tensor:
    return ((values - low) / (high - low)).clamp(0, 1)


def _scaled(pixels: Tensor) -> Tensor:
    spread, skin, lightness = pixels[..., 2:5].split(1, -1)
    tone = lightness / 25 - 2
    return torch.cat([_polar(pixels[..., :2]), spread / 10 - 2, 2 * skin, tone, tone**2 / 2, pixels[..., 5:]], -1)


def _polar(colors: Tensor) -> Tensor:
    return torch.asinh(torch.cat([colors, (colors.square().sum(-1, keepdim=True) + 0.1).sqrt()], -1) / 12)


def _apart(colors: Tensor, others: Tensor) -> Tensor:
    return (_squared_distances(colors, others) / 36 + 1).log() / 2 - 1


def _squared_distances(colors: Tensor, others: Tensor) -> Tensor:
    """(colours, others, 1)"""
    return (colors[..., :, None, :] - others[..., None, :, :]).square().sum(-1, keepdim=True)
