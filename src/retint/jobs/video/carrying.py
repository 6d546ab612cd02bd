"""Carrying colour from key frames to the frames between them, along the motion."""

from dataclasses import dataclass

import cv2
import numpy as np

from retint.core.arrays import Floats
from retint.vision.filters import resize, scaled_shape
from retint.vision.motion import find_motion, levelled, pulled, pulled_sharply, resized_motion, trust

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
        return pulled_sharply(planes, resized_motion(self.motion, planes.shape[:2]))


@dataclass(frozen=True)
class Sight:
    """A small frame, and how it moved from the one before."""

    lightness: Floats
    level: Floats
    coarse: Floats
    steps: tuple[_Step, _Step] | None
    """Into this frame, and back into the one before. None for a shot's first."""

    @classmethod
    def of(cls, lightness: Floats, previous: "Sight | None" = None) -> "Sight":
        level = levelled(lightness)
        coarse = cv2.resize(level, scaled_shape(level.shape, max(level.shape) * _MOTION_SIZE)[::-1])
        if previous is None:
            return cls(lightness, level, coarse, None)
        there = find_motion(coarse, previous.coarse)
        back = -pulled(there, -there)  # as good as finding it anew, but for hidden pixels, which get no trust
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

    def moved(self, step: _Step) -> "_Load":
        planes = step.pull(self.planes)
        planes[..., 2] = np.maximum(planes[..., 2].clip(0, 1) * resize(step.trust, planes.shape), f32(_LEAST_TRUST))
        return _Load(planes)

    def weight(self, level: Floats) -> Floats:
        """Motion slips a little in each step, which only the key frame's own lightness shows."""
        drift = np.square((self.planes[..., 3] - level) * f32(1 / _DRIFT))
        return np.asarray(self.planes[..., 2] / (1 + drift))

    @property
    def colors(self) -> Floats:
        colors = np.empty((*self.planes.shape[:2], 2), f32)
        cv2.mixChannels([self.planes], [colors], [0, 0, 1, 1])
        return colors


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

    def __init__(self, key: Sight, colors: Floats | None) -> None:
        """Without `colors`, only the next key frame has a say."""
        self._carried = _Load.of(colors, key.level)
        self._frames: list[_Waiting] = []

    def add(self, sight: Sight) -> None:
        assert sight.steps is not None
        into, back = sight.steps
        self._carried = load = self._carried.moved(into)
        self._frames.append(_Waiting(sight.lightness, sight.level, back, load.colors, load.weight(sight.level)))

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
            backward, frame = backward.moved(later.back), self._frames.pop()
            weight = backward.weight(frame.level) * f32(at)
            share = weight / (frame.weight * f32(count - at) + weight)
            done.append((frame.lightness, _mixed(frame.colors, backward.colors, share)))
            later = frame
        return done[::-1]


def _mixed(first: Floats, second: Floats, share: Floats) -> Floats:
    return np.asarray(first + (second - first) * cv2.merge([share, share]))
