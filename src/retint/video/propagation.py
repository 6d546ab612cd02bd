"""Carrying colour from key frames to the frames between them, along the motion."""

from dataclasses import dataclass

import cv2
import numpy as np

from retint.core.arrays import Floats
from retint.core.kernels import kernel
from retint.vision.filters import resize, scaled_shape
from retint.vision.motion import optical_flow, resized_flow, standardized, trust, warp, warp_cubic

f32 = np.float32
_MEMORY = 0.45
"""The share of a key frame's colour that comes from the earlier ones, where the motion is sure."""
_DRIFT = 0.5
"""A change of levelled lightness since the key frame that halves the weight of its colour."""
_LEAST_TRUST = 1e-4
_MOTION_SIZE = 2 / 3
"""Motion is found on a copy of this size. A coarser one lets colours slip against the picture, which flickers."""


@dataclass(frozen=True)
class _Step:
    """Into a frame, from one of its neighbours. It waits long, so it is kept at the size at which it was found."""

    motion: Floats
    trust: Floats

    def pull(self, planes: Floats) -> Floats:
        return warp_cubic(planes, resized_flow(self.motion, planes.shape[:2]))


@dataclass(frozen=True)
class MotionFrame:
    """A small frame, and how it moved from the one before."""

    lightness: Floats
    level: Floats
    coarse: Floats
    steps: tuple[_Step, _Step] | None
    """Into this frame, and back into the one before. None for a shot's first."""

    @classmethod
    def of(cls, lightness: Floats, previous: "MotionFrame | None" = None) -> "MotionFrame":
        level = standardized(lightness)
        coarse = cv2.resize(level, scaled_shape(level.shape, max(level.shape) * _MOTION_SIZE)[::-1])
        if previous is None:
            return cls(lightness, level, coarse, None)
        there = optical_flow(coarse, previous.coarse)
        back = -warp(there, -there)  # as good as finding it anew, but for hidden pixels, which get no trust
        into = _Step(there, trust(coarse, previous.coarse, there, back))
        return cls(lightness, level, coarse, (into, _Step(back, trust(previous.coarse, coarse, back, there))))


@dataclass(frozen=True)
class _Load:
    """A key frame's colours as they lie in some frame."""

    planes: Floats
    """(h, w, 4): a*, b*, the trust left, and the key frame's levelled lightness."""

    @classmethod
    def of(cls, colors: Floats | None, level: Floats) -> "_Load":
        if colors is None:
            return cls(np.zeros((*level.shape, 4), f32))
        return cls(np.dstack([colors, np.ones_like(level), level]))

    def moved(self, step: _Step, level: Floats) -> tuple["_Load", Floats, Floats]:
        """In the frame of this levelled lightness: the load, its colours, and their weight."""
        planes, colors, weight = step.pull(self.planes), np.empty((*level.shape, 2), f32), np.empty(level.shape, f32)
        _arrive(
            planes.reshape(-1), resize(step.trust, level.shape).ravel(), level.ravel(), colors.ravel(), weight.ravel()
        )
        return _Load(planes), colors, weight


@kernel
def _arrive(planes: Floats, trust: Floats, level: Floats, colors: Floats, weight: Floats) -> None:
    for i in range(len(level)):
        colors[2 * i], colors[2 * i + 1] = planes[4 * i], planes[4 * i + 1]
        planes[4 * i + 2] = left = max(min(planes[4 * i + 2], f32(1)) * trust[i], f32(_LEAST_TRUST))
        # Motion slips a little in each step, which only the key frame's own lightness shows.
        drift = (planes[4 * i + 3] - level[i]) * f32(1 / _DRIFT)
        weight[i] = left / (f32(1) + drift * drift)


@dataclass(frozen=True)
class _Waiting:
    """A frame that waits for the next key frame, with the colours of the last."""

    lightness: Floats
    level: Floats
    back: _Step
    colors: Floats
    weight: Floats


class Span:
    """The frames since a key frame. All arrays are on one small grid; colours are (h, w, 2) a*b*."""

    def __init__(self, key: MotionFrame, colors: Floats | None) -> None:
        """Without `colors`, only the next key frame has a say."""
        self._carried = _Load.of(colors, key.level)
        self._frames: list[_Waiting] = []

    def add(self, sight: MotionFrame) -> None:
        assert sight.steps is not None
        into, back = sight.steps
        self._carried, colors, weight = self._carried.moved(into, sight.level)
        self._frames.append(_Waiting(sight.lightness, sight.level, back, colors, weight))

    def steadied(self, colors: Floats) -> Floats:
        """A fresh estimate for the latest frame, drawn towards what was carried there."""
        return _mixed(colors, self._frames[-1].colors, self._frames[-1].weight * f32(_MEMORY))

    def colored(self, last: Floats | None) -> list[tuple[Floats, Floats]]:
        """The lightness and colours of each frame after the key frame, only once. `last` makes the latest
        a key frame too: each pixel then blends the two by their nearness and by how surely they were followed.
        """
        if last is None:
            return [(each.lightness, each.colors) for each in self._frames]
        count, later = len(self._frames), self._frames.pop()
        backward, done = _Load.of(last, later.level), [(later.lightness, last)]
        for at in range(count - 1, 0, -1):
            frame = self._frames.pop()
            backward, colors, weight = backward.moved(later.back, frame.level)
            share = weight / (frame.weight * f32((count - at) / at) + weight)
            done.append((frame.lightness, _mixed(frame.colors, colors, share)))
            later = frame
        return done[::-1]


def _mixed(first: Floats, second: Floats, share: Floats) -> Floats:
    return cv2.blendLinear(first, second, 1 - share, share)
