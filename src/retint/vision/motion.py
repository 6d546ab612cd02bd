"""How the picture moves from one frame to another."""

from functools import lru_cache

import cv2
import numpy as np

from retint.core.arrays import Array, Floats
from retint.core.kernels import kernel
from retint.vision.filters import blur, resize

f32 = np.float32
_LEAST_SIDE = 48
"""OpenCV's flow crashes on pictures that are much smaller."""
_LEAST_CONTRAST = 4
_UNLIKE, _ASTRAY = 0.4, 2.7
"""Each leaves a third of the trust: this mismatch, or a way there and back that misses by so many pixels."""


def standardized(lightness: Floats) -> Floats:
    """L* with mean 0 and deviation 1, which hides fades and the unsteady exposure of old film."""
    mean, deviation = (float(each[0, 0]) for each in cv2.meanStdDev(lightness))
    return (lightness - f32(mean)) * f32(1 / max(deviation, _LEAST_CONTRAST))


def optical_flow(frame: Floats, other: Floats, *, rough: bool = False) -> Floats:
    """(h, w, 2): the step in x and y from each pixel of a levelled frame to the same thing in the other."""
    shape = max(frame.shape[0], _LEAST_SIDE), max(frame.shape[1], _LEAST_SIDE)
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(int(rough))
    finder.setVariationalRefinementIterations(1)
    finder.setVariationalRefinementAlpha(8)
    finder.setGradientDescentIterations(8)
    steps = finder.calc(_bytes(frame, shape), _bytes(other, shape), None)  # type: ignore[call-overload]
    return resized_flow(steps, frame.shape)


def resized_flow(steps: Floats, shape: tuple[int, ...]) -> Floats:
    if steps.shape[:2] == shape:
        return steps
    return resize(cv2.transform(steps, np.diag(np.divide(shape, steps.shape[:2])[::-1])), shape)


def warp(planes: Floats, steps: Floats) -> Floats:
    """The other frame's planes, moved to where they are in this one."""
    return cv2.remap(planes, steps + _grid(*steps.shape[:2]), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def warp_cubic(planes: Floats, steps: Floats) -> Floats:
    """As `warp`, in a way that bears being repeated."""
    places = steps + _grid(*steps.shape[:2])
    _hold_back(places.reshape(-1))
    return cv2.remap(planes, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


@kernel
def _hold_back(places: Floats) -> None:
    """OpenCV's cubic moves a soft edge half as far again as a small step says. This nearly undoes that."""
    for i in range(len(places)):
        t = places[i] - np.floor(places[i])
        places[i] -= f32(0.4) * t * (f32(1) - t) * (f32(1) - t - t)


def mismatch(frame: Floats, other: Floats, steps: Floats) -> Floats:
    """(h, w): how far two levelled frames differ once the motion is taken out. Grain averages away."""
    return np.abs(blur(frame - warp(other, steps), 1))


def trust(frame: Floats, other: Floats, steps: Floats, steps_back: Floats) -> Floats:
    """(h, w) in 0..1: low where the other frame hides a pixel or leaves it out, or the motion is wrong."""
    astray = cv2.transform(np.square(steps + warp(steps_back, steps)), np.full((1, 2), _ASTRAY**-2))
    doubt = np.square(mismatch(frame, other, steps) * f32(1 / _UNLIKE)) + astray
    inside = cv2.inRange(steps + _grid(*frame.shape), (-1, -1), frame.shape[::-1])
    doubt[inside == 0] += 1
    return cv2.exp(-np.minimum(doubt, f32(8)))


def _bytes(frame: Floats, shape: tuple[int, int]) -> Array:
    return (resize(frame, shape) * f32(48) + f32(128.5)).clip(0, 255).astype(np.uint8)


@lru_cache(8)
def _grid(height: int, width: int) -> Floats:
    return np.dstack(np.meshgrid(np.arange(width, dtype=f32), np.arange(height, dtype=f32)))
