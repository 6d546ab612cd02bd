"""Which frames of a film get the full model."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np

from retint.video.propagation import MotionFrame

Item = TypeVar("Item")

SHORTEST_GAP, _LONGEST_GAP = 20, 72
FRESH_START = 3 * _LONGEST_GAP
"""Every so many frames, a key frame owes nothing to the past, so that a resumed job can start there."""
_MOST_CHANGE = 4.8
"""Times the frames since the last key frame: a slow change may grow less large than a quick one."""
_LONGEST_TAIL = SHORTEST_GAP // 2
"""A shot that ends this soon after a key frame gets no other."""


def with_keyframes(frames: Iterator[tuple[Item, MotionFrame]], start: int) -> Iterator[tuple[Item, MotionFrame, bool]]:
    """Each frame from the one with this index on, and whether it is a key frame."""
    gap, carried = 0, np.empty(0, np.float32)
    for index, (current, following) in enumerate(pairwise(chain(frames, [None])), start):
        assert current is not None
        frame, sight = current
        is_key = True
        if sight.steps is not None:
            gap, carried = gap + 1, sight.steps[0].pull(carried)
            is_last = following is None or following[1].steps is None
            is_key = (is_last and gap > _LONGEST_TAIL) or _is_due(index, gap, np.abs(carried - sight.level).mean())
        if is_key:
            gap, carried = 0, sight.level
        yield frame, sight, is_key


def _is_due(index: int, gap: int, change: float) -> bool:
    """Key frames fall on a fixed beat, and between its beats where motion no longer explains the picture."""
    if index % FRESH_START == 0:
        return True
    if gap < SHORTEST_GAP or 0 < -index % _LONGEST_GAP < SHORTEST_GAP:
        return False
    return index % _LONGEST_GAP == 0 or change * gap >= _MOST_CHANGE
