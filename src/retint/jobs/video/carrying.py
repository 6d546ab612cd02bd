"""Carrying colour from key frames to the frames between them, along the motion."""

from collections.abc import Iterator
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
    """Into a frame, from one of its neighbours."""

    motion: Floats
    trust: Floats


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

        def step(frame: Floats, other: Floats, motion: Floats, reverse: Floats) -> _Step:
            return _Step(resized_motion(motion, level.shape), resize(trust(frame, other, motion, reverse), level.shape))

        there = find_motion(coarse, previous.coarse)
        back = -pulled(there, -there)  # as good as finding it anew, but for hidden pixels, which get no trust
        steps = step(coarse, previous.coarse, there, back), step(previous.coarse, coarse, back, there)
        return cls(lightness, level, coarse, steps)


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
        planes = pulled_sharply(self.planes, step.motion)
        planes[..., 2] = np.maximum(planes[..., 2].clip(0, 1) * step.trust, f32(_LEAST_TRUST))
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


class Span:
    """The frames since a key frame. All arrays are on one small grid; colours are (h, w, 2) a*b*."""

    def __init__(self, key: Sight, colors: Floats | None) -> None:
        """Without `colors`, only the next key frame has a say."""
        self._lightnesses, self._levels = [key.lightness], [key.level]
        self._forwards = [_Load.of(colors, self._levels[0])]
        self._steps_back: list[_Step] = []

    def __len__(self) -> int:
        """Not counting the key frame."""
        return len(self._steps_back)

    def add(self, sight: Sight) -> None:
        assert sight.steps is not None
        into, back = sight.steps
        self._forwards.append(self._forwards[-1].moved(into))
        self._steps_back.append(back)
        self._lightnesses.append(sight.lightness)
        self._levels.append(sight.level)

    def steadied(self, colors: Floats) -> Floats:
        """A fresh estimate for the latest frame, drawn towards what was carried there."""
        carried = self._forwards[-1]
        return _mixed(colors, carried.colors, carried.weight(self._levels[-1]) * f32(_MEMORY))

    def colored(self, last: Floats | None) -> Iterator[tuple[Floats, Floats]]:
        """The lightness and colours of each frame after the key frame. `last` makes the latest a key
        frame too: each pixel then blends the two by their nearness and by how surely they were followed.
        """
        colors = [load.colors for load in self._forwards]
        if last is not None:
            colors[-1], backward = last, _Load.of(last, self._levels[-1])
            for at in range(len(self) - 1, 0, -1):
                backward, level = backward.moved(self._steps_back[at]), self._levels[at]
                later = backward.weight(level) * f32(at)
                earlier = self._forwards[at].weight(level) * f32(len(self) - at)
                colors[at] = _mixed(colors[at], backward.colors, later / (earlier + later))
        return zip(self._lightnesses[1:], colors[1:], strict=True)


def _mixed(first: Floats, second: Floats, share: Floats) -> Floats:
    return np.asarray(first + (second - first) * cv2.merge([share, share]))
