"""Finding where one shot of a film ends and the next begins."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from statistics import median
from typing import TypeVar

from retint.core.arrays import Floats
from retint.vision.filters import resize, scaled_shape
from retint.vision.motion import mismatch, optical_flow, standardized

Item = TypeVar("Item")

SIDE = 128
"""The longer side at which frames are compared."""
REACH = 2
"""A frame is judged against this many on either side."""
_LEAST_CHANGE = 0.18
"""The mean mismatch of standardized lightness that a cut exceeds, and grain or a flash of exposure does not."""
_LEAST_RATIO = 2.5
"""A cut's mismatch is at least this many times the median of its neighbours'."""


def with_cuts(frames: Iterable[Item], lightness_of: Callable[[Item], Floats]) -> Iterator[tuple[Item, bool]]:
    """Each frame, and whether it begins a shot. The first one does.

    A cut is a change that no motion explains. Unlike fast action, it stands out from those around it.
    """
    waiting: deque[tuple[Item, float | None]] = deque()
    earlier: deque[float | None] = deque(maxlen=REACH)

    def judged() -> tuple[Item, bool]:
        frame, change = waiting.popleft()
        around = [each for each in (*earlier, *(later for _, later in waiting)) if each is not None]
        earlier.append(change)
        return frame, change is None or change > max(_LEAST_CHANGE, _LEAST_RATIO * median(around or [0]))

    previous = None
    for frame in frames:
        small = _reduced(lightness_of(frame))
        waiting.append((frame, None if previous is None else _change(small, previous)))
        previous = small
        if len(waiting) > REACH:
            yield judged()
    while waiting:
        yield judged()


def is_same_view(lightness: Floats, other: Floats) -> bool:
    """Whether motion explains the difference between two frames."""
    return _change(_reduced(lightness), _reduced(other)) <= _LEAST_CHANGE


def _reduced(lightness: Floats) -> Floats:
    return standardized(resize(lightness, scaled_shape(lightness.shape, SIDE)))


def _change(frame: Floats, other: Floats) -> float:
    return float(mismatch(frame, other, optical_flow(frame, other, rough=True)).mean())
