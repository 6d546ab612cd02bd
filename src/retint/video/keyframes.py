"""Which frames of a film get the full model."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from retint.io.video.source import Kind
from retint.video.hint_tracking import HintedShot, shot_with
from retint.video.small_frames import MotionFrame, SmallFrame

SHORTEST_GAP, _LONGEST_GAP = 20, 72
"""In frames. The first bounds the time that key frames take, and the second the memory between two."""
RESTART_INTERVAL = 3 * _LONGEST_GAP
"""Every so many frames, a key frame does not depend on earlier ones, so that a resumed job can start there."""
_MOST_CHANGE = 4.8
"""Of the mean mismatch with the last key frame, times the frames since: a small change counts if it lasts."""
_SHORTEST_HINTED_GAP, _MOST_HINTED_CHANGE = 6, 2.0
"""In a shot with hints. Their strong colours would leave a trail on what no key frame has seen."""
_LONGEST_TAIL = SHORTEST_GAP // 2
"""A shot that ends this soon after a key frame gets no other."""


def choose_keyframes(
    frames: Iterator[tuple[SmallFrame[Kind], MotionFrame]], hinted: Sequence[HintedShot]
) -> Iterator[tuple[SmallFrame[Kind], MotionFrame, bool]]:
    """Each frame, and whether it is a key frame. One with hints always is."""
    gap, warped = 0, np.empty(0, np.float32)
    for current, following in pairwise(chain(frames, [None])):
        assert current is not None
        frame, motion = current
        is_key = True
        shot = shot_with(frame.index, hinted)
        if motion.flows is not None and not (shot and shot.has_hints_at(frame.index)):
            gap, warped = gap + 1, motion.flows[0].pull(warped)
            ends_shot = following is None or following[0].begins_shot
            change = np.abs(warped - motion.standardized).mean()
            is_key = (ends_shot and gap > _LONGEST_TAIL) or _is_due(frame.index, gap, change)
            if shot and gap >= _SHORTEST_HINTED_GAP and change * gap >= _MOST_HINTED_CHANGE:
                is_key = True
        if is_key:
            gap, warped = 0, motion.standardized
        yield frame, motion, is_key


def _is_due(index: int, gap: int, change: float) -> bool:
    """Key frames come at fixed intervals, and between those where motion no longer explains the picture."""
    if index % RESTART_INTERVAL == 0:
        return True
    if gap < SHORTEST_GAP or 0 < -index % _LONGEST_GAP < SHORTEST_GAP:
        return False
    return index % _LONGEST_GAP == 0 or change * gap >= _MOST_CHANGE
