"""How the picture moves from one frame to another."""

from functools import lru_cache

import cv2
import numpy as np

from retint.core.arrays import Array, Floats
from retint.vision.filters import blur, resize

f32 = np.float32
_LEAST_SIDE = 48
"""OpenCV's flow crashes on pictures that are much smaller."""
_LEAST_CONTRAST = 4
_UNLIKE, _ASTRAY = 0.4, 4.0
"""Each leaves a third of the trust: this mismatch, or a way there and back that misses by so many pixels."""


def levelled(lightness: Floats) -> Floats:
    """L* with mean 0 and deviation 1, which hides fades and the unsteady exposure of old film."""
    mean, deviation = (float(each[0, 0]) for each in cv2.meanStdDev(lightness))
    return (lightness - f32(mean)) * f32(1 / max(deviation, _LEAST_CONTRAST))


def find_motion(frame: Floats, other: Floats) -> Floats:
    """(h, w, 2): the step in x and y from each pixel of a levelled frame to the same thing in the other."""
    shape = max(frame.shape[0], _LEAST_SIDE), max(frame.shape[1], _LEAST_SIDE)
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(1)
    finder.setVariationalRefinementIterations(1)
    finder.setGradientDescentIterations(8)
    steps = finder.calc(_bytes(frame, shape), _bytes(other, shape), None)  # type: ignore[call-overload]
    if shape == frame.shape:
        return np.asarray(steps)
    return np.asarray(resize(steps, frame.shape) * np.divide(frame.shape, shape)[::-1], f32)


def pulled(planes: Floats, steps: Floats, *, sharp: bool = False) -> Floats:
    """The other frame's planes, moved to where they are in this one. `sharp` bears being repeated."""
    interpolation = cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR
    places = steps + _grid(*steps.shape[:2])
    return cv2.remap(planes, places, None, interpolation, borderMode=cv2.BORDER_REPLICATE)


def mismatch(frame: Floats, other: Floats, steps: Floats) -> Floats:
    """(h, w): how far two levelled frames differ once the motion is taken out. Grain averages away."""
    return np.abs(blur(frame - pulled(other, steps), 1))


def trust(frame: Floats, other: Floats, steps: Floats, steps_back: Floats) -> Floats:
    """(h, w) in 0..1: low where the other frame hides a pixel or leaves it out, or the motion is wrong."""
    astray = cv2.transform(np.square(steps + pulled(steps_back, steps)), np.full((1, 2), _ASTRAY**-2))
    doubt = np.square(mismatch(frame, other, steps) * f32(1 / _UNLIKE)) + astray
    inside = cv2.inRange(steps + _grid(*frame.shape), (-1, -1), frame.shape[::-1])
    doubt[inside == 0] += 1
    return cv2.exp(-np.minimum(doubt, f32(8)))


def _bytes(frame: Floats, shape: tuple[int, int]) -> Array:
    return (resize(frame, shape) * f32(48) + f32(128.5)).clip(0, 255).astype(np.uint8)


@lru_cache(8)
def _grid(height: int, width: int) -> Floats:
    return np.dstack(np.meshgrid(np.arange(width, dtype=f32), np.arange(height, dtype=f32)))
