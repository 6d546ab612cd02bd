"""What the network is told about a pixel."""

import cv2
import numpy as np

from retint.colorization.grey_image import GreyImage
from retint.colorization.patch_index import DIMENSIONS
from retint.core.arrays import Array, Floats

f32 = np.float32
_STEPS = (24, 10, 8, 8, 6, 6)
"""For L* as the view has it and as scanned, the least and most L* nearby, and roughness at two scales."""
_STEP_HEIGHT, _FEATURE_SIZE = 5, 1.5
_ROUGHEST = 0.8
_KIN_SHARE, _KIN_TEMPERATURE = 0.5, 0.15
_MOST_KIN = 1000

COUNT = sum(_STEPS) + DIMENSIONS


class NetworkInputs:
    def __init__(self, view: GreyImage, directions: Floats) -> None:
        self._tones, self._features = view.tones, _with_kin(directions)
        window = np.ones((5, 5), np.uint8)
        shades = view.lightness, view.scanned, cv2.erode(view.lightness, window), cv2.dilate(view.lightness, window)
        planes = np.dstack([np.dstack(shades) / f32(100), view.roughness / f32(_ROUGHEST)])
        self._planes = planes.reshape(-1, len(_STEPS)).clip(0, 1)

    def at(self, pixels: Array) -> Floats:
        """(pixels, COUNT). Planes come as soft steps, because each colour has its own few lightnesses."""
        steps = np.concatenate([np.arange(count, dtype=f32) for count in _STEPS])
        gaps = np.repeat(self._planes[pixels] * (np.array(_STEPS, f32) - 1), _STEPS, 1) - steps
        heights = f32(_STEP_HEIGHT) * np.exp(np.maximum(gaps * gaps * f32(-0.5), -20))
        return np.hstack([heights, self._tones.sample(self._features, pixels)])


def noise_for(references: int) -> Floats:
    """How much to disturb each cue while learning. The fewer the photos, the more their tones are chance."""
    return np.repeat(np.array([0.2 + 3 / references, 0.35 * _FEATURE_SIZE], f32), [sum(_STEPS), DIMENSIONS])


def _with_kin(directions: Floats) -> Floats:
    """Patches (rows, columns, DIMENSIONS) of unit length, each drawn towards the like ones in its picture."""
    own = directions.reshape(-1, DIMENSIONS)
    kin = own[:: 1 + len(own) // _MOST_KIN]
    weights = np.exp((own @ kin.T - 1) / f32(_KIN_TEMPERATURE))
    mixed = own + f32(_KIN_SHARE) * (weights @ kin / weights.sum(1, keepdims=True) - own)
    return np.reshape(mixed * f32(_FEATURE_SIZE * DIMENSIONS**0.5), directions.shape)
