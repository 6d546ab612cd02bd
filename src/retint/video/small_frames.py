"""The small copies of a film's frames on which colour is carried, and the motion between them."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import islice
from math import sqrt
from pathlib import Path
from typing import Generic, Self, TypeVar

import cv2

from retint.core.arrays import Floats
from retint.core.progress import Progress, emit
from retint.io.picture import Picture
from retint.io.video.source import Film, Frame, Kind
from retint.vision import cuts
from retint.vision.filters import scaled_shape
from retint.vision.motion import flow_confidence, optical_flow, resized_flow, standardized, warp, warp_cubic

Item = TypeVar("Item")

SIDE, _MOST_SIDE, _DETAILED_SIDE = 384, 480, 576
"""The longer side of the copies: half the frame's, between the first two, or the last with more `detail`."""
_FLOW_SCALE = 2 / 3
"""Motion is found on a copy of this size. A coarser one lets colours slip against the picture, which flickers."""
_BLANK_DEVIATION = 2
"""A frame whose L* varies less shows nothing but grain."""


@dataclass(frozen=True)
class SmallFrame(Generic[Kind]):
    index: int
    source: Kind
    lightness: Floats
    begins_shot: bool


@dataclass(frozen=True)
class Flow:
    """From a frame's pixels to the same things in a neighbour. Many are held, so it keeps its small size."""

    vectors: Floats
    confidence: Floats

    def pull(self, planes: Floats) -> Floats:
        """The neighbour's planes, moved to where they are in this frame."""
        return warp_cubic(planes, resized_flow(self.vectors, planes.shape[:2]))


@dataclass(frozen=True)
class MotionFrame:
    """A small frame, and how it moved from the one before."""

    lightness: Floats
    standardized: Floats
    coarse: Floats
    flows: tuple[Flow, Flow] | None
    """From this frame to the one before, and from that to this. None for a shot's first."""

    @classmethod
    def of(cls, lightness: Floats, previous: Self | None = None) -> Self:
        plane = standardized(lightness)
        coarse = cv2.resize(plane, scaled_shape(plane.shape, max(plane.shape) * _FLOW_SCALE)[::-1])
        if previous is None:
            return cls(lightness, plane, coarse, None)
        back = optical_flow(coarse, previous.coarse)
        forth = -warp(back, -back)  # as good as finding it anew, but for occluded pixels, which get no confidence
        backward = Flow(back, flow_confidence(coarse, previous.coarse, back, forth))
        forward = Flow(forth, flow_confidence(previous.coarse, coarse, forth, back))
        return cls(lightness, plane, coarse, (backward, forward))


def grid_side(canvas: Picture, detail: int) -> int:
    """The copies' longer side. A squarer frame gets no more cells than a 16:9 one, so it takes no more time."""
    shorter, longer = sorted((canvas.width, canvas.height))
    side = min(max(longer / 2, SIDE), _MOST_SIDE) if detail == 1 else _DETAILED_SIDE
    return round(side * min(1.0, sqrt(longer / shorter * 9 / 16)))


def read_small_frames(film: Film[Kind], start: int, side: int) -> Iterator[SmallFrame[Kind]]:
    """From the frame with this index on. A few earlier ones are read too, so that the cuts are the same."""
    first = max(0, start - cuts.REACH - 1)
    marked = cuts.with_cuts(((frame, frame.lightness(side)) for frame in film.frames(first)), lambda pair: pair[1])
    for index, ((frame, lightness), is_cut) in enumerate(islice(marked, start - first, None), start):
        yield SmallFrame(index, frame, lightness, is_cut)


def is_blank(lightness: Floats) -> bool:
    return bool(lightness.std() <= _BLANK_DEVIATION)


def with_progress(frames: Iterator[Item], film: Film[Frame], doing: str) -> Generator[Item]:
    """Reports a pass over the film that comes before the one that paints it."""
    task, done = f"{doing} {Path(film.first.name).name}", 0
    try:
        for done, frame in enumerate(frames, 1):
            emit(Progress(task, done, max(film.length, done + 1)))
            yield frame
    finally:
        emit(Progress(task, done, done))


def with_motion(frames: Iterator[SmallFrame[Kind]]) -> Iterator[tuple[SmallFrame[Kind], MotionFrame]]:
    motion = None
    for frame in frames:
        motion = MotionFrame.of(frame.lightness, None if frame.begins_shot else motion)
        yield frame, motion
