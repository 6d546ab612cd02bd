"""The object decoder, which describes each pixel, and the hint network, which weighs hints against the estimate."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from retint.colorization.hint_propagation import KERNEL_WIDTH, KERNELS, TRAITS
from retint.vision.selection import SKIN_RAMP
from training.decoder import HIDDEN, PixelDecoder

_EMBEDDING = 32
_DEPTH, _PAIR_WIDTH = 2, 48
_PIXEL_INPUTS, _HINT_INPUTS, _PAIR_INPUTS = 7 + TRAITS, 14 + TRAITS, 8 + KERNELS
_AGREEMENT = 5, 0.3
"""A hint supports one on another object if their errors differ by about the first, plus this share of the lesser."""
_SURE_ODDS = 0.3, 0.8
"""Over these odds, times its support, a hint comes to act outside its object. Hedging there would leave faint tints."""
_RIVAL_COLORS = 50, 70
"""A hint keeps off the object of a firm one whose colour is this far from its own."""
_FIRM_ERRORS = 18, 29
"""Over these distances from the estimate, a hint comes to fill its object in one even colour."""
_REPAINTING_ERRORS, _REPAINTING_ODDS = (34, 46), 0.6
"""Over these distances, its mask alone comes to decide where it acts, with so many times the mask's own odds."""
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


class PairEncoder(nn.Module):
    """(rows, hints, width) from what describes each row, each hint and each pair of them."""

    def __init__(self, row_inputs: int, hint_inputs: int) -> None:
        super().__init__()
        self.read_rows, self.read_hints = nn.Linear(row_inputs, _PAIR_WIDTH), nn.Linear(hint_inputs, _PAIR_WIDTH)
        self.read_pairs, self.hidden = nn.Linear(_PAIR_INPUTS, _PAIR_WIDTH), nn.Linear(_PAIR_WIDTH, _PAIR_WIDTH)

    def forward(self, rows: Tensor, hints: Tensor, pairs: Tensor) -> Tensor:
        hidden = (
            self.read_pairs(pairs) + self.read_rows(rows)[..., :, None, :] + self.read_hints(hints)[..., None, :, :]
        )
        return self.hidden(hidden.relu()).relu()


class HintNetwork(nn.Module):
    """Each pixel takes a softmax over the hints and its own estimate. Leading dimensions are a batch.

    As in an attentive neural process (Kim et al., 2019), the hints first read each other.
    """

    def __init__(self) -> None:
        super().__init__()
        self.among_hints = PairEncoder(_HINT_INPUTS, _HINT_INPUTS)
        self.to_pixels = PairEncoder(_PIXEL_INPUTS, _HINT_INPUTS + _PAIR_WIDTH)
        self.attention_head, self.offer_head = nn.Linear(_PAIR_WIDTH, 1), nn.Linear(_PAIR_WIDTH, 4)
        self.read_own, self.read_pooled = nn.Linear(_PAIR_WIDTH, _PAIR_WIDTH), nn.Linear(_PAIR_WIDTH, _PAIR_WIDTH)

    def forward(self, pixels: Tensor, at_hints: Tensor, wanted: Tensor, links: Tensor, hint_links: Tensor) -> Tensor:
        """The (pixels, 2) a*b* that meet the (hints, 2) `wanted`.

        Rows of `pixels` and `at_hints` hold the estimate's a*, b* and spread, the probability of skin, L* and the
        traits. `links` is (pixels, hints, n): the hint's mask, and the distances in the embedding, each kernel and the
        picture. `hint_links` is the same at the hints.
        """
        colors, hint_colors, masks = pixels[..., :2], at_hints[..., :2], links[..., 0]
        misses = wanted - hint_colors
        errors = (misses.square().sum(-1, keepdim=True) + 1).sqrt()
        support = _support(misses, errors, hint_links[..., 0])
        hints = torch.cat([_scaled(at_hints), _polar(wanted), _polar(misses), support.log1p()], -1)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            context = self.among_hints(hints, hints, _pairs(at_hints, at_hints, wanted, hint_links)).mean(-2)
            hints = torch.cat([hints, context], -1)
            hidden = self.to_pixels(_scaled(pixels), hints, _pairs(pixels, at_hints, wanted, links))
            pooled = self.attention_head(hidden).mT.softmax(-1) @ hidden
            hidden = hidden + (self.read_own(hidden) + self.read_pooled(pooled)).relu()
        offers = self.offer_head(hidden.float())
        logits, detail, shade, saturation = offers.unbind(-1)

        firmness, inside = ramp(errors.mT, *_FIRM_ERRORS), masks / (1.02 - masks)
        odds, firm = (logits - 2).clamp(-20, 8).exp(), firmness * masks
        gains = (1 + 0.3 * shade).clamp(0.7 * firm, 2 - 0.9 * firmness.expand_as(masks))
        if not self.training:  # in training, the network would only learn its way round these bounds
            more_skin = pixels[..., 3:4] - at_hints[..., 3:4].mT
            outside = ramp(odds * support.mT.clamp(max=1), *_SURE_ODDS) * (1 - ramp(more_skin, *SKIN_RAMP))
            rivals = ramp(_squared_distances(wanted, wanted)[..., 0].sqrt(), *_RIVAL_COLORS)
            outside = outside * (1 - firm @ rivals).relu()
            odds = torch.maximum(1 / (1 / odds + 1 / (_MOST_ODDS * inside + 1e-6)), odds * outside)
            # What the network makes of a hint depends on the other hints. A firm one's object must not.
            repainted = ramp(errors.mT, *_REPAINTING_ERRORS) * ramp(masks, 0, 0.1)
            odds, firm = torch.lerp(odds, _REPAINTING_ODDS * inside, repainted), torch.maximum(firm, repainted)
            lit = ((pixels[..., 4:5] + 16) / (at_hints[..., 4:5].mT + 16)).sqrt()
            gains = torch.lerp(gains, lit.clamp(0.7, 1.1), firm)
        odds = odds + _LEAST_ODDS * firmness * inside
        weights = odds / (1 + odds.sum(-1, keepdim=True))
        # A hint offers its own colour, shaded. Unless it is firm, it adds a share of how the estimate differs from
        # that at the hint, and corrects the estimate's saturation.
        pliant = weights * (1 - firm)
        detail = pliant * detail.sigmoid()
        kept = 1 - (weights - detail - pliant * saturation / 2).sum(-1, keepdim=True)
        return (weights * gains) @ wanted - detail @ hint_colors + kept * colors


def _support(misses: Tensor, errors: Tensor, shared: Tensor) -> Tensor:
    """(hints, 1): how many hints on other objects show the same error of the estimate."""
    tolerances = _AGREEMENT[0] + _AGREEMENT[1] * torch.minimum(errors, errors.mT)
    agreement = torch.exp(_squared_distances(misses, misses)[..., 0] / (-2 * tolerances**2))
    return (agreement * (1 - torch.maximum(shared, shared.mT))).sum(-1, keepdim=True)


def _pairs(pixels: Tensor, at_hints: Tensor, wanted: Tensor, links: Tensor) -> Tensor:
    """Each input is scaled to a spread of about 1."""
    masks, in_embedding, in_kernels, in_picture = links.split([1, 1, KERNELS, 1], -1)
    more_skin, lighter = (pixels[..., :, None, 3:5] - at_hints[..., None, :, 3:5]).split(1, -1)
    distances = 2 * in_embedding - 2, 2 * in_kernels.log1p() - 1, (in_picture + 0.02).log() / 1.5 + 0.7
    colors = _apart(pixels[..., :2], at_hints[..., :2]), _apart(pixels[..., :2], wanted)
    return torch.cat([masks, *distances, *colors, 2 * more_skin.relu(), lighter / 25, lighter.abs() / 25], -1)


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
