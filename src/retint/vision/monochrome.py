"""Telling grey and toned pictures from colour ones, by a tiny network that `training/monochrome` fits."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import load_file

from retint.core.arrays import Array, Floats
from retint.core.errors import MissingError
from retint.vision.filters import resize, scaled_shape
from retint.vision.mounts import bounds_of, find_photograph
from retint.vision.planes import stretched
from retint.vision.toning import SIDE, residual_correlation, shrink_along_toning, toning_statistics
from retint.vision.weights import has_weights

f32 = np.float32
WEIGHTS = Path(__file__).with_suffix(".safetensors")
_NEUTRAL_CHROMA = 2.0
"""A picture whose a* and b* all stay below this is plain grey. JPEG leaves about so much in one."""
_SAMPLED_SIDE = 192
"""The long side at which the picture is sampled and its mount is looked for."""
_COLOR_LOGIT = -0.4
"""Odds of 2 to 3 are enough for colour, because replacing true colours is worse than skipping a print."""
_DOUBTFUL_LOGITS = (-3.0, 1.5)
"""In between, the prior is asked. What is left of a scene's colours follows the prior's, and stains do not."""
_SCENE_CORRELATIONS = (0.42, 0.17)
"""The correlation that proves a scene's colours, at each of those two logits."""
_PRIOR_TOKENS = 256
_MOST_OFF_HUE = 12.0
"""No toning strays further from its own hue. The network has seen none that does, so it cannot judge them."""


def is_neutral(lab: Floats) -> bool:
    """Whether a picture in CIELAB is plain grey, with no toning."""
    return bool(np.abs(lab[..., 1:]).max() < _NEUTRAL_CHROMA)


def is_monochrome(lab: Floats, alpha: Floats | None = None) -> bool:
    """Whether a picture is black-and-white, however toned, stained or mounted.

    A doubtful picture is also compared with the prior's colours, but only if the backbone's weights are already on
    this machine: nothing is downloaded.

    Parameters
    ----------
    lab : (height, width, 3) float32
        CIELAB, with L* in 0..100. A preview of a few hundred pixels is enough.
    alpha : (height, width) float32, optional
        Opacity in 0..1. Pixels at 0.5 or below are ignored.

    Examples
    --------
    >>> is_monochrome(retint.Picture.open("sepia.jpg").preview(448).lab)
    True
    """
    if is_neutral(lab):
        return True
    shape = scaled_shape(lab.shape, min(_SAMPLED_SIDE, max(lab.shape[:2])))
    samples = cv2.resize(lab, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)  # an average would leave the curve
    shown = find_photograph(resize(lab[..., 0].copy(), shape))
    if alpha is not None:
        shown &= resize((alpha <= 0.5).astype(f32), shape) == 0
    if not shown.any():
        return True
    window = bounds_of(shown)
    square, in_square = shrink_along_toning(samples[window], shown[window])
    if _distance_from_one_hue(square[in_square, 1:]) > _MOST_OFF_HUE:
        return False
    logit = color_logit(toning_statistics(square, in_square))
    if not _DOUBTFUL_LOGITS[0] < logit < _DOUBTFUL_LOGITS[1]:
        return logit < _COLOR_LOGIT
    if square[in_square, 2].mean() < 0:  # snow, sea and haze are bluish far more often than a print is
        return False
    if (expected := _expected_colors(lab[..., 0])) is None:
        return logit < _COLOR_LOGIT
    expected = resize(resize(expected, shape)[window], (SIDE, SIDE))
    enough = float(np.interp(logit, _DOUBTFUL_LOGITS, _SCENE_CORRELATIONS))
    return residual_correlation(square, expected, in_square) < enough


def color_logit(statistics: Floats) -> float:
    """The log odds that a picture with these `toning_statistics` is in colour."""
    network = _network()
    hidden = np.maximum(statistics @ network["hidden_weights"] + network["hidden_bias"], 0)
    return float((hidden @ network["output_weights"] + network["output_bias"]).item())


def _distance_from_one_hue(colors: Floats) -> float:
    """How far a tenth of these a*b* lie from the colours that have their mean hue."""
    hue = colors.mean(0) / (np.linalg.norm(colors.mean(0)) + 1e-6)
    return float(np.percentile(np.linalg.norm(colors - (colors @ hue).clip(0)[:, None] * hue, axis=1), 90))


@cache
def _network() -> dict[str, Array]:
    return load_file(WEIGHTS)


def _expected_colors(lightness: Floats) -> Floats | None:
    """The prior's a*b*, or None if the backbone's weights are not on this machine."""
    # Few pictures come this far.
    from retint.vision.prior import predict_prior

    if not has_weights():
        return None
    try:
        return predict_prior(stretched(lightness.copy()), tokens=_PRIOR_TOKENS).mean
    except MissingError:
        return None
