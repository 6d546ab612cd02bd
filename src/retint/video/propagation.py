"""Carrying colour from key frames to the frames between them, along the motion."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import cv2
import numpy as np

from retint.core.arrays import Floats
from retint.core.kernels import kernel
from retint.video.small_frames import Flow, MotionFrame
from retint.vision.filters import resize

Held = TypeVar("Held")

f32 = np.float32
_TEMPORAL_SMOOTHING = 0.45
"""The share of a key frame's colour that comes from the earlier ones, where the motion is sure."""
_DRIFT = 0.5
"""A change of standardized lightness since the key frame that halves the weight of its colour."""
_LEAST_CONFIDENCE = 1e-4
"""Where neither key frame was followed, this leaves a blend by their nearness."""


@dataclass(frozen=True)
class Keyframe:
    colors: Callable[[], Floats | None]
    """Waits for its a*b* on the small grid. None if it has colours of its own."""
    is_smoothed: bool = True
    """Whether the earlier key frames of its shot have a share in its colours."""
    picked: tuple[str, ...] = ()
    """The photos that it has from a library."""


@dataclass(frozen=True)
class ColoredFrame:
    lightness: Floats
    colors: Floats | None
    """None if the key frames around it have colours of their own."""
    borders_color: bool = False
    """Whether just one of them has."""
    picked: tuple[str, ...] = ()
    """Those of the latest key frame."""


def propagate_colors(
    frames: Iterator[tuple[MotionFrame, Keyframe | None, Held]],
) -> Iterator[tuple[ColoredFrame, Held]]:
    """Each frame in colour, as soon as the next key frame or the end of its shot has come, with what it held."""
    span, waiting = None, deque[Held]()
    picked: tuple[str, ...] = ()
    for motion, keyframe, held in frames:
        if span and motion.flows is None:
            yield from ((replace(frame, picked=picked), waiting.popleft()) for frame in span.tail())
            span = None
        waiting.append(held)
        if span:
            span.add(motion)
        if keyframe:
            colors = keyframe.colors()
            if span:
                if colors is not None and keyframe.is_smoothed:
                    colors = span.smoothed(colors)
                yield from ((replace(frame, picked=picked), waiting.popleft()) for frame in span.between(colors))
            picked = keyframe.picked
            yield ColoredFrame(motion.lightness, colors, picked=picked), waiting.popleft()
            span = _Span(motion, colors)
    if span:
        yield from ((replace(frame, picked=picked), waiting.popleft()) for frame in span.tail())


@dataclass(frozen=True)
class _Warped:
    """A key frame's colours as they lie in some frame."""

    planes: Floats
    """(h, w, 4): a*, b*, the confidence left, and the key frame's standardized lightness."""

    @classmethod
    def of(cls, colors: Floats | None, standardized: Floats) -> Self:
        if colors is None:
            return cls(np.zeros((*standardized.shape, 4), f32))
        return cls(np.dstack([colors, np.ones_like(standardized), standardized]))

    def moved(self, flow: Flow, standardized: Floats) -> tuple["_Warped", Floats, Floats]:
        """In the frame of this lightness: the warped planes, their colours, and the colours' weight."""
        shape = standardized.shape
        planes, colors, weight = flow.pull(self.planes), np.empty((*shape, 2), f32), np.empty(shape, f32)
        confidence = resize(flow.confidence, shape)
        _weigh(planes.reshape(-1), confidence.ravel(), standardized.ravel(), colors.ravel(), weight.ravel())
        return _Warped(planes), colors, weight


@kernel
def _weigh(planes: Floats, confidence: Floats, standardized: Floats, colors: Floats, weight: Floats) -> None:
    for i in range(len(standardized)):
        colors[2 * i], colors[2 * i + 1] = planes[4 * i], planes[4 * i + 1]
        planes[4 * i + 2] = left = max(min(planes[4 * i + 2], f32(1)) * confidence[i], f32(_LEAST_CONFIDENCE))
        # Motion slips a little in each step, which only the key frame's own lightness shows.
        drift = (planes[4 * i + 3] - standardized[i]) * f32(1 / _DRIFT)
        weight[i] = left / (f32(1) + drift * drift)


@dataclass(frozen=True)
class _Waiting:
    """A frame that waits for the next key frame, with the colours of the last."""

    lightness: Floats
    standardized: Floats
    from_previous: Flow
    colors: Floats
    weight: Floats


class _Span:
    """The frames since a key frame. All arrays are on one small grid; colours are (h, w, 2) a*b*."""

    def __init__(self, keyframe: MotionFrame, colors: Floats | None) -> None:
        self._forward, self._begins_in_color = _Warped.of(colors, keyframe.standardized), colors is None
        self._frames: list[_Waiting] = []

    def add(self, motion: MotionFrame) -> None:
        assert motion.flows is not None
        to_previous, from_previous = motion.flows
        self._forward, colors, weight = self._forward.moved(to_previous, motion.standardized)
        self._frames.append(_Waiting(motion.lightness, motion.standardized, from_previous, colors, weight))

    def smoothed(self, colors: Floats) -> Floats:
        """A fresh estimate for the latest frame, drawn towards what was carried there."""
        return _blend(colors, self._frames[-1].colors, self._frames[-1].weight * f32(_TEMPORAL_SMOOTHING))

    def tail(self) -> list[ColoredFrame]:
        """The frames, if their shot ends with no other key frame."""
        return [ColoredFrame(each.lightness, None if self._begins_in_color else each.colors) for each in self._frames]

    def between(self, last: Floats | None) -> list[ColoredFrame]:
        """The frames before the latest, which is a key frame with these colours. This uses the span up.

        Each pixel blends the two key frames by their nearness, and by how surely they were followed.
        """
        count, later = len(self._frames), self._frames.pop()
        if last is None:
            return [ColoredFrame(each.lightness, each.colors, borders_color=True) for each in self.tail()]
        backward, done = _Warped.of(last, later.standardized), []
        for at in range(count - 1, 0, -1):
            frame = self._frames.pop()
            backward, colors, weight = backward.moved(later.from_previous, frame.standardized)
            share = weight / (frame.weight * f32((count - at) / at) + weight)
            done.append(ColoredFrame(frame.lightness, _blend(frame.colors, colors, share), self._begins_in_color))
            later = frame
        return done[::-1]


def _blend(first: Floats, second: Floats, share: Floats) -> Floats:
    return cv2.blendLinear(first, second, 1 - share, share)
