"""Running the prior over the extracted views once, and keeping a few hundred pixels of each."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from retint.color.space import SRGB
from retint.core.arrays import Array, Floats
from retint.restoration.pipeline import STRIDE
from retint.restoration.sampling import QUANTILES, channel_quantiles, sample_pixels
from retint.vision.components import squared_distances
from training.extraction import View, crop_of, prior_of_view
from training.restoration.network import KERNEL_WIDTH

SURPRISAL_SCALE = 20
"""Probabilities are stored as uint8 of -20 log p."""
_PIXELS = 512
_GRADED_BLACK, _GRADED_WHITE = 48, 195
"""Of 255. A channel that stays above the first, or below the second, shows fading, a grade or a wrong white balance."""
_WELL_EXPOSED, _LEVELLED_SHARE, _LIKELIER = 215, 0.25, 0.06
"""Sunsets and flowers lack white too. But one channel passes the first, and the second share of automatic levels
lowers the mean log likelihood of their colours by the third. It raises that of a cast."""


def samples_of(view: View) -> dict[str, Array]:
    photo, prior = crop_of(view, view.generator()), prior_of_view(load_file(view.path), STRIDE)
    samples = sample_pixels(photo, prior, np.ones(photo.shape[:2], bool), _PIXELS)
    return {
        "colors": np.rint(samples.colors.T * 255).astype(np.uint8, order="C"),
        "neighbors": np.rint(samples.neighbors.T * 255).astype(np.uint8, order="C"),
        "weights": samples.weights,
        "surprisals": np.rint(-SURPRISAL_SCALE * np.log(samples.probabilities + 3e-6)).clip(0, 255).astype(np.uint8),
        "palette": prior.palette,
    }


def stack_samples(paths: Sequence[Path]) -> dict[str, Array]:
    """The samples in these files, without those of photos that are faulty or graded already, and so are no truth."""
    stacked, count = {}, 0
    for samples in filter(_is_ungraded, map(load_file, paths)):
        stacked = stacked or {name: np.empty((len(paths), *each.shape), each.dtype) for name, each in samples.items()}
        for name, each in samples.items():
            stacked[name][count] = each
        count += 1
    return {name: each[:count] for name, each in stacked.items()}


def _is_ungraded(samples: dict[str, Array]) -> bool:
    quantiles = channel_quantiles(samples["colors"], samples["weights"])
    black, white = (quantiles[:, QUANTILES.index(share)].astype(np.float32) for share in (0.01, 0.998))
    if black.max() >= _GRADED_BLACK:
        return False
    if white.min() > _GRADED_WHITE or white.max() <= _WELL_EXPOSED:
        return bool(white.min() > _GRADED_WHITE)
    colors = samples["colors"].T.astype(np.float32, order="C")
    own, levelled = colors / 255, ((colors - black) / np.maximum(white - black, 1)).clip(0, 1)
    levelled = own + _LEVELLED_SHARE * (levelled - own)
    return _log_likelihood(own, samples) > _log_likelihood(levelled, samples) + _LIKELIER


def _log_likelihood(rgb: Floats, samples: dict[str, Array]) -> float:
    distances = squared_distances(SRGB.rgb_to_lab(rgb)[:, 1:], samples["palette"])
    joint = np.exp(samples["surprisals"] / -SURPRISAL_SCALE - distances / (2 * KERNEL_WIDTH**2))
    return float(samples["weights"] @ np.log(joint.sum(1) + 1e-4))
