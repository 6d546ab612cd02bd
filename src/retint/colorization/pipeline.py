"""Every stage of colorizing one picture, from its working copy to the lines that `ChromaPainter` paints."""

from typing import TypeAlias

import numpy as np

from retint.colorization.chroma import Chroma
from retint.colorization.estimate import Estimate
from retint.colorization.hint_propagation import HintSamples, propagate_hints
from retint.colorization.local import LocalMethod
from retint.colorization.paper import PaperMethod
from retint.colorization.posterior import (
    ColorPosterior,
    copy_exact_matches,
    geometric_median,
    pool_objects,
    smooth_surfaces,
)
from retint.colorization.pretrained import PretrainedMethod
from retint.colorization.semantic import SemanticMethod
from retint.colorization.upsampling import GuidedUpsampler, unguided
from retint.core.arrays import Array, Floats
from retint.core.blas import serial_blas
from retint.vision.filters import resize
from retint.vision.mounts import bounds_of, find_photograph
from retint.vision.objects import ObjectMap
from retint.vision.planes import stretched

Method: TypeAlias = PretrainedMethod | SemanticMethod | LocalMethod | PaperMethod

SIDE = 576
"""The longer side of the working copy, at detail 1."""
_SURE, _UNSURE = 13, 38
"""The spread in a*b* at full confidence and at none."""


@serial_blas()
def estimate_colors(method: Method, lab: Floats, *, detail: int = 1) -> Estimate:
    """The slow part, from the working copy in CIELAB."""
    lightness = lab[..., 0].copy()
    if isinstance(method, PaperMethod):
        return _as_published(method, lightness)
    inside = find_photograph(lightness)
    posterior = method.predict(lab[bounds_of(inside)], detail=detail)
    return decide_colors(posterior, lightness, inside)


def decide_colors(posterior: ColorPosterior, lightness: Floats, inside: Array) -> Estimate:
    """From a histogram for each pixel to one colour."""
    posterior = pool_objects(posterior)
    colors, spread = geometric_median(posterior)
    colors = smooth_surfaces(posterior, colors)
    colors = copy_exact_matches(posterior, colors)
    sureness = posterior.coverage * np.clip((_UNSURE - spread) / (_UNSURE - _SURE), 0, 1)
    upsample = GuidedUpsampler(lightness[bounds_of(inside)])
    return Estimate(lightness, inside, posterior.objects, colors, spread, sureness, upsample, posterior)


@serial_blas()
def render_chroma(estimate: Estimate, hints: HintSamples, saturation: float) -> Chroma:
    """The quick part. `saturation` scales the estimate, and leaves the hints as they were painted."""
    colors = estimate.colors * np.float32(saturation)
    colors = propagate_hints(estimate, colors, hints)
    lines = estimate.upsample(colors)
    return Chroma(lines if estimate.inside.all() else estimate.placed(lines))


def _as_published(method: PaperMethod, lightness: Floats) -> Estimate:
    """The paper colours the whole scan, and smooths nothing."""
    colors, probability = method.predict(lightness)
    grey = stretched(lightness)
    objects = ObjectMap.from_texture(resize(grey, probability.shape), grey)
    spread = np.full_like(probability, _UNSURE)
    return Estimate(lightness, np.ones(lightness.shape, bool), objects, colors, spread, probability, unguided)
