"""From a photo, or a few frames of a shot, to what is wrong with it and the colour map that mends it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from retint.color.baking import TableMap, bake
from retint.color.difference import delta_e
from retint.color.lut import Lut, identity_table
from retint.color.space import SRGB
from retint.colormap.levels import Levels
from retint.core.arrays import Array, Floats
from retint.core.blas import serial_blas
from retint.io.picture import Picture
from retint.restoration.grain import without_speckle
from retint.restoration.network import TABLE_SIZE, predict_correction
from retint.restoration.photograph import crop_photograph
from retint.restoration.sampling import Samples, sample_pixels
from retint.vision.monochrome import is_monochrome
from retint.vision.prior import PriorPrediction, predict_prior

Kind: TypeAlias = Literal["color", "monochrome"]

_TOKENS, STRIDE = 400, 3.5
"""As in the network's training."""
_SAMPLES = 2000
_LEAST_CHANGE = 2.0
"""A smaller mean CIEDE2000, times the probability of a fault, is within the estimate's own error."""


@dataclass(frozen=True, eq=False)
class Restoration:
    kind: Kind
    mapping: TableMap
    change: float
    """The mean CIEDE2000 by which the map moves the photograph."""
    is_sound: bool
    levels: Levels | None = None
    """For a monochrome print: the map's change of tones alone."""


@serial_blas()
def estimate_restoration(pictures: Sequence[Picture]) -> Restoration:
    """One restoration for all the pictures."""
    photographs = [found for picture in pictures if (found := crop_photograph(picture))]
    if not photographs:
        return Restoration("color", TableMap(Lut(identity_table(2)), SRGB), change=0.0, is_sound=True)
    colors = np.concatenate([each.lab[each.inside] for each in photographs])
    if all(is_monochrome(each.lab, each.inside.astype(np.float32)) for each in photographs):
        return _neutral_levels(colors)
    priors = [predict_prior(each.grey(), tokens=_TOKENS, stride=STRIDE) for each in photographs]
    photos = [(SRGB.lab_to_rgb(each.points), each.telling_pixels) for each in photographs]
    correction = predict_correction(_pooled_samples(photos, priors), priors[0].palette)
    mapping = TableMap(without_speckle(correction.lut, photos), SRGB)
    change = _mean_change(mapping, colors)
    is_sound = (1 - correction.sound) * change < _LEAST_CHANGE
    return Restoration("color", mapping, change, is_sound)


def _pooled_samples(photos: Sequence[tuple[Floats, Array]], priors: Sequence[PriorPrediction]) -> Samples:
    found = (sample_pixels(rgb, prior, telling, _SAMPLES) for (rgb, telling), prior in zip(photos, priors, strict=True))
    return Samples(*map(np.concatenate, zip(*found, strict=True)))


def _neutral_levels(colors: Floats) -> Restoration:
    levels = Levels.fit(colors[:, 0])
    mapping = TableMap(bake(lambda lab: levels(lab) * np.array([1, 0, 0], np.float32), SRGB, TABLE_SIZE), SRGB)
    change = _mean_change(mapping, colors)
    return Restoration("monochrome", mapping, change, change < _LEAST_CHANGE, levels)


def _mean_change(mapping: TableMap, colors: Floats) -> float:
    few = colors[:: max(1, len(colors) // 5000)]
    return float(delta_e(few, mapping(few)).mean())
