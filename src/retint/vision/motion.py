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
"""A deviation of L* below this is grain on a blank frame, which must not be amplified."""
_LEVELS_PER_DEVIATION = 48
"""OpenCV's flow takes bytes, which then hold 2.7 deviations on either side."""
_REFINEMENTS, _SMOOTHNESS, _DESCENT_STEPS = 1, 8, 8
"""Of dense inverse search (Kroeger et al., 2016). They are below OpenCV's "fast" preset, as frames differ little."""
_CUBIC_OVERSHOOT = 0.4
"""OpenCV's cubic moves a soft edge about this much too far for a small step."""

_MISMATCH_SCALE, _ROUND_TRIP_SCALE = 0.4, 2.7
"""Confidence falls by a factor of e at this mismatch, or at a forward-backward error of so many pixels."""
_MOST_ERROR = 8
"""Keeps products of confidences clear of denormal numbers, which are slow."""


def standardized(lightness: Floats) -> Floats:
    """L* with mean 0 and deviation 1, which hides fades and the unsteady exposure of old film."""
    mean, deviation = (float(each[0, 0]) for each in cv2.meanStdDev(lightness))
    return (lightness - f32(mean)) * f32(1 / max(deviation, _LEAST_CONTRAST))


def optical_flow(frame: Floats, other: Floats, *, rough: bool = False) -> Floats:
    """(h, w, 2): the step in x and y from each pixel of a standardized frame to the same thing in the other."""
    shape = max(frame.shape[0], _LEAST_SIDE), max(frame.shape[1], _LEAST_SIDE)
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(int(rough))
    finder.setVariationalRefinementIterations(_REFINEMENTS)
    finder.setVariationalRefinementAlpha(_SMOOTHNESS)
    finder.setGradientDescentIterations(_DESCENT_STEPS)
    flow = finder.calc(_bytes(frame, shape), _bytes(other, shape), None)  # type: ignore[call-overload]
    return resized_flow(flow, frame.shape)


def resized_flow(flow: Floats, shape: tuple[int, ...]) -> Floats:
    if flow.shape[:2] == shape:
        return flow
    return resize(cv2.transform(flow, np.diag(np.divide(shape, flow.shape[:2])[::-1])), shape)


def warp(planes: Floats, flow: Floats) -> Floats:
    """The other frame's planes, moved to where they are in this one."""
    return cv2.remap(planes, flow + _grid(*flow.shape[:2]), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def warp_cubic(planes: Floats, flow: Floats) -> Floats:
    """As `warp`, but sharp enough to be repeated over many frames."""
    places = flow + _grid(*flow.shape[:2])
    _correct_overshoot(places.reshape(-1))
    return cv2.remap(planes, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


@kernel
def _correct_overshoot(places: Floats) -> None:
    for i in range(len(places)):
        t = places[i] - np.floor(places[i])
        places[i] -= f32(_CUBIC_OVERSHOOT) * t * (f32(1) - t) * (f32(1) - t - t)


def mismatch(frame: Floats, other: Floats, flow: Floats) -> Floats:
    """(h, w): how far two standardized frames differ once the motion is taken out. Grain averages away."""
    return np.abs(blur(frame - warp(other, flow), 1))


def flow_confidence(frame: Floats, other: Floats, flow: Floats, backward: Floats) -> Floats:
    """(h, w) in 0..1: low where the other frame hides a pixel or leaves it out, or the motion is wrong."""
    round_trip = cv2.transform(np.square(flow + warp(backward, flow)), np.full((1, 2), _ROUND_TRIP_SCALE**-2))
    error = np.square(mismatch(frame, other, flow) * f32(1 / _MISMATCH_SCALE)) + round_trip
    inside = cv2.inRange(flow + _grid(*frame.shape), (-1, -1), frame.shape[::-1])
    error[inside == 0] += 1
    return cv2.exp(-np.minimum(error, f32(_MOST_ERROR)))


def _bytes(frame: Floats, shape: tuple[int, int]) -> Array:
    return (resize(frame, shape) * f32(_LEVELS_PER_DEVIATION) + f32(128.5)).clip(0, 255).astype(np.uint8)


@lru_cache(8)
def _grid(height: int, width: int) -> Floats:
    return np.dstack(np.meshgrid(np.arange(width, dtype=f32), np.arange(height, dtype=f32)))
