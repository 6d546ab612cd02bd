"""Training the restoration network on sampled pixels, with faults drawn anew for each step."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from retint.core.arrays import Array, Floats
from retint.restoration.sampling import channel_quantiles
from training.descent import Schedule, descend
from training.restoration.faults import FAMILIES, Fault, spoil, toned_print
from training.restoration.network import RestorationNetwork, to_lab
from training.restoration.samples import SURPRISAL_SCALE

f32 = np.float32
_BATCH, _BATCHES_PER_STEP = 40, 4
"""A batch fits the processor's cache."""
_PIXELS, _QUERIES = 320, 48
"""Of each photo, the network sees this many pixels, and the loss is taken on this many others."""
_RATE = 2e-3
_STAGE_WEIGHTS = 0.15, 0.25, 1.0
_DIAGNOSIS_WEIGHT = 1.5
_SOUND_WEIGHT = 0.1
"""Of the map's error on a sound photo. The diagnosis leaves those alone, so the map need not hedge much for them."""
_SOUND_ERROR = 1.5
"""A fault of a smaller mean colour difference counts as none."""
_EXPOSED_SHARE, _WHITE_QUANTILE, _DIMMEST_WHITE, _LIGHTER = 0.25, 0.96, 0.75, 0.95
_INTRUDED_SHARE, _DULLED_SHARE, _MOST_GRAIN = 0.35, 0.3, 0.018
"""Web photos nearly all reach black and white. Real scans do so less reliably, and the network must not count on it."""
_CHECKPOINT_STEPS = 2000


@dataclass
class Examples:
    inputs: tuple[Tensor, ...]
    """The network's arguments, with the queries last."""
    truth: Tensor
    """The queries' true colours."""
    is_monochrome: Tensor


def fit(training: dict[str, Array], validation: dict[str, Array], checkpoint: Path, steps: int) -> RestorationNetwork:
    torch.manual_seed(0)
    network = RestorationNetwork()

    def losses(rng: Generator) -> Iterator[Tensor]:
        while True:
            photos = rng.integers(len(training["colors"]), size=_BATCH)
            yield _loss(network, draw_examples(training, photos, _PIXELS, rng))

    schedule = Schedule(steps, _BATCHES_PER_STEP, _CHECKPOINT_STEPS, _RATE, _RATE / 3, largest_gradient=5)
    return descend(network, losses, partial(validate, samples=validation), schedule, checkpoint)


def validate(network: RestorationNetwork, samples: dict[str, Array]) -> str:
    """For each family of faults, the mean colour difference before and after, and the probability of "sound"."""
    rng, lines = np.random.default_rng(0), []
    for fault in list(FAMILIES)[:-1]:
        errors, sound = [], []
        for photos in np.array_split(np.arange(len(samples["colors"])), 1 + len(samples["colors"]) // _BATCH):
            examples = draw_examples(samples, photos, samples["colors"].shape[2], rng, {fault: 1})
            (*_, result), logits = network(*examples.inputs)
            results = examples.inputs[-1], result.clamp(0, 1)
            sound.append(logits.softmax(-1)[:, 0])
            errors.append(torch.stack(_color_differences(results, examples.truth)))
        before, after = torch.cat(errors, 1).mean(1)
        lines.append(f"{fault.__name__} {before:.2f} -> {after:.2f} (sound {torch.cat(sound).mean():.2f})")
    return ", ".join(lines)


def draw_examples(
    samples: dict[str, Array], photos: Array, pixels: int, rng: Generator, families: dict[Fault, float] = FAMILIES
) -> Examples:
    weights = samples["weights"][photos]
    count = weights.shape[1]
    chosen = rng.permutation(count)[:pixels]
    queries = rng.random((len(photos), 1), f32) + np.arange(_QUERIES, dtype=f32)
    queries = (weights.cumsum(1)[:, None, :-1] < queries[..., None] / _QUERIES).sum(-1)[:, None]
    truth = _varied(np.dstack([samples["colors"][photos], samples["neighbors"][photos][..., chosen]]) / f32(255), rng)
    spoilt, faults = spoil(truth, rng, families)
    truth, queries = (np.take_along_axis(each, queries, -1) for each in (truth, spoilt))
    truth[faults == toned_print] = truth[faults == toned_print].mean(1, keepdims=True)
    spoilt = _with_grain(spoilt, rng)
    _add_intruders(spoilt, rng)
    colors, neighbors = np.split(spoilt, [count], -1)
    log_prior = samples["surprisals"][photos[:, None], chosen] * f32(-1 / SURPRISAL_SCALE)
    weights = _without_extremes(colors, weights, rng)
    quantiles = channel_quantiles(colors, weights)
    inputs = colors[..., chosen], neighbors, weights[:, chosen], log_prior, samples["palette"][0], quantiles, queries
    return Examples(
        tuple(torch.from_numpy(np.ascontiguousarray(each)) for each in inputs),
        torch.from_numpy(truth),
        torch.from_numpy(faults == toned_print),
    )


def _varied(rgb: Floats, rng: Generator) -> Floats:
    """Slightly other originals, so that the network cannot learn each photo's colours by heart.

    Web photos tend to be dark, and a restored print should not be. So all are lightened, and some exposed to white.
    """
    gamma, saturation, exposure = np.exp(rng.normal(0, 0.05, (3, len(rgb), 1, 1))).astype(f32)
    grey = rgb.mean(1, keepdims=True)
    white = np.quantile(rgb.max(1, keepdims=True), _WHITE_QUANTILE, -1, keepdims=True).clip(_DIMMEST_WHITE)
    gain = np.where(rng.random(white.shape) < _EXPOSED_SHARE, np.maximum(exposure, 1) / white, 1).astype(f32)
    return (gain * (grey + saturation * (rgb - grey))).clip(1e-4, 1) ** (gamma * f32(_LIGHTER))


def _with_grain(rgb: Floats, rng: Generator) -> Floats:
    """Grain and a scanner's noise widen the range of tones that a faded print seems to have."""
    sizes = rng.uniform(-1, 1, (len(rgb), 1, 1)).clip(0).astype(f32) ** 2 * f32(_MOST_GRAIN)
    noise = rng.standard_normal((4, rgb.shape[2]), f32)
    return (rgb + sizes * (noise[:3] + rng.random(sizes.shape, f32) * 2 * noise[3])).clip(0, 1)


def _without_extremes(colors: Floats, weights: Floats, rng: Generator) -> Floats:
    """Weights that hide some photos' lightest or darkest pixels, as if they showed nothing white or black."""
    order = colors.mean(1).argsort()
    ranks = np.empty_like(weights)
    np.put_along_axis(ranks, order, np.take_along_axis(weights, order, 1).cumsum(1), 1)
    low, high = (rng.random((2, len(colors), 1)) < _DULLED_SHARE) * 10 ** rng.uniform(-2.7, -1.1, (2, len(colors), 1))
    return np.where((ranks >= low) & (ranks <= 1.001 - high), weights, f32(1e-12))


def _add_intruders(spoilt: Floats, rng: Generator) -> None:
    """Give some pixels a colour that did not fade with the photo: dust, a date stamp or a border that was not found."""
    for photo in spoilt[rng.random(len(spoilt)) < _INTRUDED_SHARE]:
        stamp, white, black = (1, rng.uniform(0.3, 0.9), rng.uniform(0, 0.3)), rng.uniform(0.9, 1), rng.uniform(0, 0.06)
        color, most = ((stamp, 0.015), (white, 0.2), (black, 0.2), (white, 0.01), (black, 0.01))[rng.integers(5)]
        photo[:, rng.random(photo.shape[1]) < most * rng.random() ** 2] = np.reshape(color, (-1, 1))


def _loss(network: RestorationNetwork, examples: Examples) -> Tensor:
    results, logits = network(*examples.inputs)
    # Clipping hides an overshoot, but a little of it is counted, to keep a gradient there.
    clipped = [torch.lerp(each.clamp(0, 1), each, 0.15) for each in results]
    before, *after = _color_differences((examples.inputs[-1], *clipped), examples.truth)
    errors = sum(weight * each for weight, each in zip(_STAGE_WEIGHTS, after, strict=True))
    diagnosis = torch.where(examples.is_monochrome, 2, (before > _SOUND_ERROR).long())
    errors = torch.where(diagnosis == 0, _SOUND_WEIGHT, 1.0) * errors
    return errors.mean() + _DIAGNOSIS_WEIGHT * functional.cross_entropy(logits, diagnosis)


def _color_differences(results: tuple[Tensor, ...], truth: Tensor) -> list[Tensor]:
    """Each photo's mean difference, with CIEDE2000's weights of lightness, chroma and hue taken at the true colour."""
    lab = to_lab(truth)
    lightness, a, b = lab.unbind(1)
    stretch = 1.5 - 0.5 * torch.sigmoid(7 * torch.log(torch.hypot(a, b) / 25 + 1e-6)).sqrt()
    chroma, hue = torch.hypot(a * stretch, b) + 2, torch.atan2(b, a * stretch)
    cosine, sine = hue.cos(), hue.sin()
    scales = 1 + 0.015 * (lightness - 50).abs(), 1 + 0.045 * chroma, 1 + 0.015 * chroma
    differences = []
    for result in results:
        d_lightness, d_a, d_b = (to_lab(result) - lab).unbind(1)
        parts = d_lightness, d_a * (stretch * cosine) + d_b * sine, d_b * cosine - d_a * (stretch * sine)
        squares = sum((part / scale) ** 2 for part, scale in zip(parts, scales, strict=True))
        differences.append((squares + 0.01).sqrt().mean(1))
    return differences
