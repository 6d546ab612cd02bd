"""Running the prior over the extracted views once, and keeping a few hundred pixels of each."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load, load_file, save_file
from tqdm import tqdm

from retint.color.baking import nearest_rgb
from retint.core.arrays import Array, Floats
from retint.restoration.sampling import sample_pixels
from retint.vision.prior import decode_features
from training.decoder import GREYS_PER_TOKEN
from training.extraction import FEATURE_SCALE

SURPRISAL_SCALE = 20
"""Probabilities are stored as uint8 of -20 log p."""
_TONES = 768
_SHARD = 500
_GRADED_BLACK = 14, 9
"""A photo whose darkest hundredth exceeds this L* and this chroma is faded or graded already, so it is no truth."""


def prepare(views: Sequence[Path], folder: Path) -> dict[str, Array]:
    """The samples of all fit views, stacked. Shards in `folder` are reused, so a stopped run resumes."""
    folder.mkdir(parents=True, exist_ok=True)
    for start in tqdm(range(0, len(views), _SHARD), folder.name, mininterval=30):
        if not (path := folder / f"{start:06}.samples").exists():
            rng = np.random.default_rng(start)
            found = [each for view in views[start : start + _SHARD] if (each := _samples_of(view, rng))]
            save_file({name: np.stack([each[name] for each in found]) for name in found[0]}, f"{path}~")
            Path(f"{path}~").replace(path)
    shards = [load_file(path) for path in sorted(folder.glob("*.samples"))]
    return {name: np.concatenate([shard.pop(name) for shard in shards]) for name in list(shards[0])}


def _samples_of(path: Path, rng: np.random.Generator) -> dict[str, Array] | None:
    view = load(path.read_bytes())
    if _is_graded(view["lab"][::2, ::2].reshape(-1, 3)):
        return None
    features, grey = view["features"] / np.float32(FEATURE_SCALE), view["grey"] / np.float32(255)
    prior = decode_features(features, grey, stride=GREYS_PER_TOKEN)
    samples = sample_pixels(view["lab"], prior, np.ones(grey.shape, bool))
    tones = samples.tones[rng.choice(len(samples.tones), _TONES, replace=False)]
    return {
        "colors": _encoded(samples.colors, rng),
        "neighbors": _encoded(samples.neighbors, rng),
        "tones": _encoded(tones, rng),
        "surprisals": np.rint(-SURPRISAL_SCALE * np.log(samples.probabilities + 3e-6)).clip(0, 255).astype(np.uint8),
        "palette": prior.palette,
    }


def _is_graded(lab: Array) -> bool:
    black = lab[lab[:, 0] <= np.percentile(lab[:, 0], 1)].mean(0)
    return bool(black[0] > _GRADED_BLACK[0] and np.hypot(*black[1:]) > _GRADED_BLACK[1])


def _encoded(lab: Floats, rng: np.random.Generator) -> Array:
    """(3, count) uint8 sRGB. Views hold whole L*a*b* numbers, and dither hides that lattice from the network."""
    dithered = (lab + rng.uniform(-0.4, 0.4, lab.shape)).astype(np.float32)
    return np.rint(nearest_rgb(dithered).T * 255).astype(np.uint8, order="C")
