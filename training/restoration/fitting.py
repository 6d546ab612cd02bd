"""Training the restoration network on sampled pixels, with faults drawn anew for each step."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from retint.core.arrays import Array, Floats
from retint.restoration.sampling import channel_quantiles
from training.restoration.faults import FAMILIES, Fault, spoil
from training.restoration.network import RestorationNetwork, to_lab
from training.restoration.samples import SURPRISAL_SCALE

f32 = np.float32
_BATCH, _BATCHES_PER_STEP = 64, 2
"""A batch fits the processor's cache."""
_PIXELS, _QUERIES = 144, 48
"""Of each photo, the network sees this many pixels, and the loss is taken on this many others."""
_RATE, _WARM_UP, _COOL_DOWN, _WEIGHT_DECAY = 2.5e-3, 40, 0.6, 0.05
_STAGE_WEIGHTS = 0.15, 0.25, 1.0
_DIAGNOSIS_WEIGHT = 1.5
_SOUND_ERROR = 1.5
"""A fault of a smaller mean colour difference counts as none."""
_INTRUDED_SHARE = 0.15
_CHECKPOINT_STEPS = 250


@dataclass
class Examples:
    inputs: tuple[Tensor, ...]
    """The network's arguments, with the queries last."""
    truth: Tensor
    """The queries' true colours."""
    is_monochrome: Tensor


def fit(training: dict[str, Array], validation: dict[str, Array], checkpoint: Path, steps: int) -> RestorationNetwork:
    """The network after `steps` steps in all. A stopped run resumes from its checkpoint."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network = RestorationNetwork()
    inner = {name: each for name, each in network.named_parameters() if each.ndim == 2 and "_head" not in name}
    rest = [each for name, each in network.named_parameters() if name not in inner]
    muon = torch.optim.Muon(inner.values(), weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw")
    adam = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    parts = {"network": network, "muon": muon, "adam": adam}
    saved = torch.load(checkpoint) if checkpoint.exists() else None
    for name, part in parts.items() if saved else ():
        part.load_state_dict(saved[name])

    first = saved["step"] + 1 if saved else 1
    rng = np.random.default_rng(first)
    for step in range(first, steps + 1):
        for _ in range(_BATCHES_PER_STEP):
            photos = rng.integers(len(training["colors"]), size=_BATCH)
            _loss(network.train(), draw_examples(training, photos, _PIXELS, rng)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0, error_if_nonfinite=True)
        share = min(step / _WARM_UP, 1, (steps + 1 - step) / (_COOL_DOWN * steps))
        for optimizer, rate in ((muon, _RATE), (adam, _RATE / 3)):
            optimizer.param_groups[0]["lr"] = rate * share
            optimizer.step()
            optimizer.zero_grad()
        if step % _CHECKPOINT_STEPS == 0 or step == steps:
            torch.save({name: part.state_dict() for name, part in parts.items()} | {"step": step}, f"{checkpoint}~")
            Path(f"{checkpoint}~").replace(checkpoint)
        if step % (4 * _CHECKPOINT_STEPS) == 0 or step == steps:
            print(f"step {step}, {time.process_time():.0f} s: {validate(network, validation)}", flush=True)
    return network.eval()


@torch.no_grad()
def validate(network: RestorationNetwork, samples: dict[str, Array]) -> str:
    """For each family of faults, the mean colour difference before and after."""
    rng, lines = np.random.default_rng(0), []
    for fault in list(FAMILIES)[:-1]:
        errors = []
        for photos in np.array_split(np.arange(len(samples["colors"])), 16):
            examples = draw_examples(samples, photos, samples["colors"].shape[2], rng, {fault: 1})
            results = examples.inputs[-1], network.eval()(*examples.inputs)[0][-1].clamp(0, 1)
            errors.append(torch.stack(_color_differences(results, examples.truth)))
        lines.append("{} {:.2f} -> {:.2f}".format(fault.__name__, *torch.cat(errors, 1).mean(1)))
    return ", ".join(lines)


def draw_examples(
    samples: dict[str, Array], photos: Array, pixels: int, rng: Generator, families: dict[Fault, float] = FAMILIES
) -> Examples:
    chosen = rng.permutation(samples["colors"].shape[2])[:pixels]
    parts = samples["colors"][photos][..., chosen], samples["neighbors"][photos][..., chosen], samples["tones"][photos]
    truth = _varied(np.concatenate(parts, -1) / f32(255), rng)
    spoilt, is_monochrome = spoil(truth, rng, families)
    truth[is_monochrome] = truth[is_monochrome].mean(1, keepdims=True)
    queries = spoilt[..., -_QUERIES:].copy()
    _add_intruders(spoilt, rng)
    colors, neighbors, tones = np.split(spoilt, [pixels, 2 * pixels], -1)
    log_prior = samples["surprisals"][photos[:, None], chosen] * f32(-1 / SURPRISAL_SCALE)
    inputs = colors, neighbors, log_prior, samples["palette"][0], channel_quantiles(tones), queries
    return Examples(
        tuple(torch.from_numpy(np.ascontiguousarray(each)) for each in inputs),
        torch.from_numpy(truth[..., -_QUERIES:].copy()),
        torch.from_numpy(is_monochrome),
    )


def _varied(rgb: Floats, rng: Generator) -> Floats:
    """Slightly other originals, so that the network cannot learn each photo's colours by heart."""
    gamma, saturation = np.exp(rng.normal(0, 0.05, (2, len(rgb), 1, 1))).astype(f32)
    grey = rgb.mean(1, keepdims=True)
    return (grey + saturation * (rgb - grey)).clip(1e-4, 1) ** gamma


def _add_intruders(spoilt: Floats, rng: Generator) -> None:
    """Give some pixels a colour that did not fade with the photo: a date stamp, or a border that was not found."""
    for photo in spoilt[rng.random(len(spoilt)) < _INTRUDED_SHARE]:
        stamp, white, black = (1, rng.uniform(0.3, 0.9), rng.uniform(0, 0.3)), rng.uniform(0.9, 1), rng.uniform(0, 0.06)
        color, most = ((stamp, 0.015), (white, 0.2), (black, 0.2))[rng.integers(3)]
        photo[:, rng.random(photo.shape[1]) < most * rng.random() ** 2] = np.reshape(color, (-1, 1))


def _loss(network: RestorationNetwork, examples: Examples) -> Tensor:
    results, logits = network(*examples.inputs)
    # Clipping hides an overshoot, but a little of it is counted, to keep a gradient there.
    clipped = [torch.lerp(each.clamp(0, 1), each, 0.15) for each in results]
    before, *after = _color_differences((examples.inputs[-1], *clipped), examples.truth)
    errors = sum(weight * each for weight, each in zip(_STAGE_WEIGHTS, after, strict=True))
    diagnosis = torch.where(examples.is_monochrome, 2, (before > _SOUND_ERROR).long())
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
