"""The restoration network: from a set of pixels and the prior's histograms at them to one smooth colour map.

Colours are encoded sRGB as (photos, 3, count). Each of three stages looks at the colours as corrected so far, and
adds per-channel levels, per-channel curves and a colour matrix.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from retint.color.space import SRGB
from retint.restoration.sampling import QUANTILES

_STAGES = 3
_PIXEL_WIDTH, _HEADS, _WIDTH = 96, 6, 176
KERNEL_WIDTH = 7.0
"""In a*b* units: how near a palette colour must be to explain a pixel."""
_PROBES = (
    (0, 0, 3), (0, 0, 8), (3, 10, 5), (-2, -8, 5), (14, 16, 7), (20, 32, 12),
    (-12, 20, 10), (-28, 35, 15), (-3, -28, 12), (48, 28, 20), (0, 55, 18),
)  # fmt: skip
"""a*, b* and width of neutral, cream, skin, foliage, sky and vivid colours. Their probabilities sum up a histogram."""
_PRIOR_INPUTS, _COLOR_INPUTS = 5 + len(_PROBES), 17
_PARAMETERS = 9
"""Of one stage's map, for each channel."""
_NEAR_WHITE = 0.86
_TO_XYZ = torch.from_numpy(SRGB.to_xyz)
_TO_LAB = torch.tensor([[0.0, 116, 0], [500, -500, 0], [0, 200, -200]])


def to_lab(rgb: Tensor) -> Tensor:
    linear = torch.where(rgb > 0.04045, (2.4 * ((rgb.clamp(min=0.04) + 0.055) / 1.055).log()).exp(), rgb / 12.92)
    xyz = _TO_XYZ.expand(len(rgb), 3, 3) @ linear
    compressed = torch.where(xyz > 0.008856, (xyz.clamp(min=0.008).log() / 3).exp(), 7.787 * xyz + 4 / 29)
    return _TO_LAB.expand(len(rgb), 3, 3) @ (compressed - 4 / 29)


class Stage(nn.Module):
    """A set network (Zaheer et al., 2017). It pools by weighted means, so any number of pixels may be given."""

    def __init__(self) -> None:
        super().__init__()
        self.read_quantiles = nn.Linear(6 * len(QUANTILES), _WIDTH)
        self.condition = nn.Linear(_WIDTH, _PIXEL_WIDTH)
        self.read_pixels = nn.Linear(_PRIOR_INPUTS + _COLOR_INPUTS, _PIXEL_WIDTH, bias=False)
        self.hidden = nn.Linear(_PIXEL_WIDTH, _PIXEL_WIDTH)
        self.attention_head = nn.Linear(_PIXEL_WIDTH, _HEADS)
        self.read_pooled = nn.Linear(_HEADS * (_PIXEL_WIDTH + 6), _WIDTH)
        self.mlp = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, _WIDTH))
        self.map_head = nn.Linear(_WIDTH, 3 * _PARAMETERS)
        nn.init.zeros_(self.map_head.weight)
        nn.init.zeros_(self.map_head.bias)

    def forward(self, state: Tensor, pixels: Tensor, weights: Tensor, quantiles: Tensor) -> tuple[Tensor, Tensor]:
        """The photo's new state, and the parameters of this stage's map."""
        grey = quantiles.mean(1, keepdim=True)
        tones = torch.cat([4 * quantiles - 2, torch.asinh(20 * (quantiles - grey))], 1)
        state = state + functional.silu(self.read_quantiles(tones.flatten(1)))
        condition = self.condition(state)[:, None]
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            hidden = self.read_pixels(pixels)
            hidden = self.hidden((hidden + condition.to(hidden.dtype)).relu()).relu()
            attention = (self.attention_head(hidden).mT.float() + weights.log()[:, None]).softmax(-1)
            pooled = torch.cat([attention @ hidden, attention @ pixels[..., :6]], -1)
        state = state + self.read_pooled(pooled.flatten(1).float())
        state = state + self.mlp(state)
        return state, 0.1 * self.map_head(state).unflatten(1, (3, _PARAMETERS))


class RestorationNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(Stage() for _ in range(_STAGES))
        self.diagnosis_head = nn.Linear(_WIDTH, 3)

    def forward(
        self,
        colors: Tensor,
        neighbors: Tensor,
        weights: Tensor,
        log_prior: Tensor,
        palette: Tensor,
        quantiles: Tensor,
        queries: Tensor,
    ) -> tuple[list[Tensor], Tensor]:
        """The `queries` after each stage, and the logits of (sound, faulty, monochrome).

        `log_prior` is (photos, count, colours), over the (colours, 2) a*b* of `palette`.
        """
        expected = _summarize_prior(log_prior, palette)
        edges = torch.asinh(_opponents(torch.log((colors + 0.05) / (neighbors + 0.05))) * 6)
        state, results, mapped = colors.new_zeros(len(colors), _WIDTH), [], queries
        for stage in self.stages:
            pixels = torch.cat([_describe_colors(colors, expected, log_prior, palette), edges, expected], 1)
            state, parameters = stage(state, pixels.mT.contiguous(), weights, quantiles)
            mapped = _apply(mapped, parameters, quantiles)
            results.append(_keep_white(mapped, queries))
            colors, quantiles = (_apply(each, parameters.detach(), quantiles) for each in (colors, quantiles))
        return results, self.diagnosis_head(state)


def _opponents(rgb: Tensor) -> Tensor:
    return torch.tensor([[0.15, 0.25, 0.1], [2, -2, 0], [1, 1, -2]]).expand(len(rgb), 3, 3) @ rgb


def _summarize_prior(log_prior: Tensor, palette: Tensor) -> Tensor:
    """Each histogram's mean, spread and probes. Unlike its bins, these keep their meaning with another palette."""
    probes, scaled = torch.tensor(_PROBES, dtype=torch.float32), palette / 15
    nearness = torch.exp(-0.5 * ((palette[:, None] - probes[:, :2]) ** 2).sum(-1) / probes[:, 2] ** 2)
    terms = torch.cat([scaled, scaled**2, scaled[:, :1] * scaled[:, 1:], nearness], 1)
    moments = (log_prior.exp() @ terms).mT.contiguous()
    mean = moments[:, :2]
    spread = ((moments[:, 2:4] - mean**2).clamp(min=0) + 0.01).sqrt()
    correlation = (moments[:, 4:5] - mean[:, :1] * mean[:, 1:]) / (spread[:, :1] * spread[:, 1:])
    return torch.cat([mean, spread.log() + 0.7, correlation, 4 * moments[:, 5:] - 0.7], 1)


def _describe_colors(colors: Tensor, expected: Tensor, log_prior: Tensor, palette: Tensor) -> Tensor:
    """Each colour, its likelihood under the prior, and the mean shift (Comaniciu and Meer, 2002) that raises that."""
    lab = to_lab(colors)
    chroma, centers = lab[:, 1:] / KERNEL_WIDTH, palette / KERNEL_WIDTH
    # One product gives all squared distances between pixels and palette colours.
    left = torch.cat([chroma, -0.5 * (chroma**2).sum(1, keepdim=True), torch.ones_like(lab[:, :1])], 1)
    ones = torch.ones_like(centers[:, :1])
    right = torch.cat([centers, ones, -0.5 * (centers**2).sum(1, keepdim=True)], 1)
    joint = (left.mT.contiguous() @ right.T).add_(log_prior).clamp_(min=-30).exp_()
    sums = (joint @ torch.cat([ones, centers], 1)).mT.contiguous()
    likelihood = sums[:, :1] + 1e-4
    shift = (sums[:, 1:] - chroma * sums[:, :1]) / likelihood
    residual = lab[:, 1:] / 15 - expected[:, :2]
    clipping = (40 * (colors.amax(1, keepdim=True) - 0.95)).clamp(0, 2)
    described = [2 * shift, residual, lab[:, :1] / 25 - 2, likelihood.log() / 2 + 1, torch.asinh(lab[:, 1:] / 6)]
    darkness = (2 - 20 * colors.amin(1, keepdim=True)).clamp(0, 2)
    return torch.cat([*described, 4 * colors - 2, chroma.norm(dim=1, keepdim=True) / 2 - 1, clipping, darkness], 1)


def _levels(parameters: Tensor, quantiles: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's gain and offset. They can follow automatic levels by any share, which is easy to learn."""
    low, high = quantiles[..., 2:3], quantiles[..., -3:-2]
    span = (high - low).clamp(0.15, 1.0)
    gain = torch.exp(parameters[..., 0:1] - 3 * parameters[..., 1:2] * span.log())
    return gain, low * (1 - gain) + 0.5 * parameters[..., 2:3] - 3 * parameters[..., 3:4] * low


def _apply(rgb: Tensor, parameters: Tensor, quantiles: Tensor) -> Tensor:
    """Levels, then a cubic curve whose bounds keep it rising, then a matrix that keeps greys."""
    gain, offset = _levels(parameters, quantiles)
    rgb = rgb * gain + offset
    bounded, bends = rgb.clamp(0, 1), torch.tanh(3 * parameters[..., 4:6])
    rgb = rgb + bounded * (1 - bounded) * (0.55 * bends[..., :1] + 0.8 * bends[..., 1:] * (bounded - 0.5))
    mixing = parameters[..., 6:]
    return (torch.eye(3) + mixing - mixing.mean(-1, keepdim=True)) @ rgb


def _keep_white(mapped: Tensor, original: Tensor) -> Tensor:
    """Blown highlights and white borders have no cast to remove, and would take on the opposite one."""
    whiteness = ((original.amin(1, keepdim=True) - _NEAR_WHITE) / (1 - _NEAR_WHITE)).clamp(0, 1) ** 2
    return mapped + whiteness * (original - mapped).relu()
