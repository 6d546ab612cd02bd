"""What colorizing without hints makes of a view. Hints are learnt as corrections to that."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from retint.colorization.patches import Patches, patch_arrays
from retint.colorization.pipeline import decide_colors
from retint.colorization.posterior import ColorPosterior
from retint.colorization.semantic import SemanticMethod
from retint.colorization.settings import ForestSettings
from retint.core.arrays import Array, Floats
from retint.vision.components import unit_length
from training.extraction import prior_of_view

STRIDE = 2
"""Hints are trained on every second row and column of a view's grey."""
_REFERENCES, _SCENE = 15, 55
"""A scene is so many like views, of which the first number are references for the others."""
_COLOR_WEIGHT = 0.8


def estimate_of(posterior: ColorPosterior) -> dict[str, Array]:
    """a*, b*, their spread and the probability of skin."""
    grey = posterior.objects.grey
    estimate = decide_colors(posterior, 100 * grey, np.ones(grey.shape, bool))
    return {"estimate": np.dstack([estimate.colors, estimate.spread, estimate.objects.skin]).astype(np.float16)}


def find_scenes(views: Sequence[Path]) -> Iterator[list[Path]]:
    """Groups of the views nearest to a random one. None is in two groups.

    Colour counts too, because people choose references whose colours are right.
    """
    rng, unused = np.random.default_rng(0), np.arange(len(views))
    content, colors = (unit_length(each - np.mean(each, 0)) for each in zip(*map(_summary, views), strict=True))
    features = np.hstack([content, _COLOR_WEIGHT * colors])
    while len(unused) >= _SCENE:
        nearest = unused[np.argsort(-(features @ features[rng.choice(unused)])[unused])[:_SCENE]]
        unused = np.setdiff1d(unused, nearest)
        yield [views[index] for index in rng.permutation(nearest)]


def steered_estimates(scene: Sequence[Path]) -> Iterator[tuple[Path, dict[str, Array]]]:
    """Estimates that were made with references. They err in other ways than the prior's, and less."""
    references = []
    for arrays in map(load_file, scene[:_REFERENCES]):
        lab, weights = arrays["lab"].astype(np.float32), np.ones(arrays["grey"].shape, np.float32)
        references.append(Patches(**patch_arrays(prior_of_view(arrays, STRIDE), lab, weights, seed=0)))
    method = SemanticMethod.fit(references, ForestSettings().completed("semantic"), seed=0)
    for view in scene[_REFERENCES:]:
        arrays = load_file(view)
        yield view, estimate_of(method.steer(prior_of_view(arrays, STRIDE), arrays["lab"][..., 0].astype(np.float32)))


def _summary(view: Path) -> tuple[Floats, Floats]:
    """Its mean features, and the square root of its a*b* histogram."""
    arrays = load_file(view)
    counts = np.histogramdd(arrays["lab"][..., 1:].reshape(-1, 2).clip(-56, 56), 15, [(-60, 60)] * 2)[0]
    return arrays["features"].mean((0, 1), np.float32).ravel(), np.sqrt(counts / counts.sum(), dtype=np.float32).ravel()
